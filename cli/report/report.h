/* The audit's tables, worded once for the text and the HTML page. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include "cli/output/listing.h"
#include "core/tally/audit.h"

enum report_table {
    TABLE_AGREEMENTS,
    TABLE_VERDICTS,
    TABLE_CAUSES,
    TABLE_RATES,
    TABLE_KERNELS, /* the kernels for which the audit names a cause */
    TABLE_COUNT
};

extern const char *const report_titles[TABLE_COUNT];

/* Sets the headings and adds the cells. It may have no rows. */
void report_fill(struct listing *listing, const struct audit *audit, enum report_table table);
/* One sentence that sums the audit up. */
void report_headline(struct buf *out, const struct audit *audit);
/* The devices and the profiles that judged its kernels, or nothing. */
void report_conditions(struct buf *out, const struct audit *audit);

void report_print_plot(struct output *out, const struct audit *audit);
/* One page that loads nothing and runs no script. */
void report_html(struct buf *out, const struct audit *audit, const char *filter);

#endif
