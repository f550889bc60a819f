/* The tables of `warpback stats`. Each gives the listing its rows or its records. */
#ifndef CLI_STATS_TABLES_H
#define CLI_STATS_TABLES_H

#include "cli/stats/groups.h"
#include "core/tally/stats.h"

struct study {
    struct stats stats;
    struct grouping by;
    struct thresholds thresholds;
};

void list_rates(struct listing *listing, const struct study *study);
void list_curve(struct listing *listing, const struct study *study);
void list_failures(struct listing *listing, const struct study *study);
void list_time_spent(struct listing *listing, struct store *store,
                     const struct run_selection *runs);

#endif
