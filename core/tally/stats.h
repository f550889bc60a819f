/* Figures over many runs, from what their logs say. Unknown is NAN or UNKNOWN. */
#ifndef CORE_TALLY_STATS_H
#define CORE_TALLY_STATS_H

#include "core/tally/groups.h"
#include "core/tally/rates.h"

struct group_stats {
    struct run_group group;
    struct rates rates;              /* by run_standing */
    int64_t disagree;                /* runs whose label is at odds with their evidence */
    double wall_s, model_s, tools_s; /* sums, as are the tokens */
    int64_t tokens_in, tokens_out;
    int64_t faults[FAULT_COUNT]; /* runs, by summary.fault */
};

struct stats {
    struct arena arena;
    VEC(struct group_stats) groups; /* in the field's order */
    struct group_stats total;
};

/* Fills in zeroed `stats`, which points into `runs`. With no fields there is only the total. */
void stats_compute(struct stats *stats, const struct run_selection *runs,
                   const struct grouping *by);
void stats_release(struct stats *stats);

struct cause_count {
    const char *cause; /* by run_cause */
    enum fault fault;
    int64_t runs;
};

struct cause_counts {
    struct cause_count *items;
    size_t len, capacity;
};

/* Of the runs that failed, the commonest first. */
struct cause_counts count_causes(const struct run_selection *runs, struct arena *arena);

enum spender { SPENT_ON_MODEL, SPENT_ON_TOOL, SPENT_ON_OTHER };

struct time_share {
    enum spender spender;
    const char *name; /* "model", a tool's name, or "other" for time that no turn accounts for */
    double seconds;
    int64_t count;   /* replies or calls; UNKNOWN for "other" */
    double failed_s; /* the part spent in calls that failed */
};

struct time_shares {
    struct arena arena;
    struct time_share *items; /* the greatest first */
    size_t len, capacity;
    double total_s;
};

/* Where the runs' time went. Logs time a turn's calls together, so they share it equally. */
void stats_time(struct store *store, const struct run_selection *runs, struct time_shares *shares);
void time_shares_release(struct time_shares *shares);

#endif
