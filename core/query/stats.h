/* Figures over many runs, from what their logs say. Unknown is NAN or UNKNOWN. */
#ifndef CORE_QUERY_STATS_H
#define CORE_QUERY_STATS_H

#include "core/query/filter.h"

struct group_stats {
    const char *name; /* the field's value; NULL if unknown */
    int64_t runs;
    int64_t judged; /* passed or failed, by run_standing */
    int64_t passed;
    int64_t disagree;      /* runs whose label is at odds with their evidence */
    int64_t timed;         /* passed, with a speedup */
    double pass_rate;      /* passed / judged */
    double fast_p;         /* passed with a speedup above p / judged; unknown if no pass is timed */
    double median_speedup; /* of the timed */
    double wall_s, model_s, tools_s; /* sums, as are the tokens */
    int64_t tokens_in, tokens_out;
    int64_t faults[FAULT_COUNT]; /* runs, by summary.fault */
};

struct stats {
    struct arena arena;
    VEC(struct group_stats) groups; /* in the field's order */
    struct group_stats total;
};

/* Fills in zeroed `stats`. With `by` NULL there is only the total. Names last as long as the runs.
 */
void stats_compute(struct stats *stats, const struct run_selection *runs,
                   const struct run_field *by, double p);
void stats_release(struct stats *stats);

/* Sorts the values. NAN for none. */
double median_of(double *values, size_t count);
/* The run's value of the field, as the name of a group. NULL if it is unknown. */
const char *run_field_name(const struct run_field *field, const struct run_summary *run,
                           struct arena *arena);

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
