/* What the tables of groups share: --by and -p, and how a group and its rates are shown. */
#ifndef CLI_STATS_GROUPS_H
#define CLI_STATS_GROUPS_H

#include "cli/output/listing.h"
#include "core/tally/groups.h"
#include "core/tally/rates.h"

extern const struct flag group_flags[];

/* Adds every --by and -p. With no -p the thresholds stay. Complains and is false if one is wrong.
 */
bool read_group_flags(const struct invocation *invocation, struct arena *arena, struct grouping *by,
                      struct thresholds *thresholds);
extern const struct thresholds default_thresholds;

/* selection_drop_kept, and says so. */
void leave_out_kept(struct run_selection *runs);

/* A column for each field, or one if there is none. */
void add_group_headings(struct listing *listing, const struct grouping *by);
/* The total for NULL. */
void add_group_cells(struct listing *listing, const struct grouping *by,
                     const struct run_group *group);
/* "gpt-5, 2", in the listing's arena. */
const char *group_title(struct listing *listing, const struct grouping *by,
                        const struct run_group *group);
/* A new record with the group's values. */
json_t *group_record(const struct grouping *by, const struct run_group *group);

/* A cell that may hold the marks of core/tally/rates.h, which then get their footnotes. */
void add_rate_cell(struct listing *listing, const char *text);

#endif
