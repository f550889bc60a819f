/* Two sets of runs, paired by problem: which did better on each, and how sure the difference is. */
#ifndef CORE_TALLY_PAIRING_H
#define CORE_TALLY_PAIRING_H

#include "core/query/filter.h"

enum { SIDE_A, SIDE_B };

enum pair_outcome { PAIR_WIN, PAIR_LOSS, PAIR_TIE, PAIR_ONLY_A, PAIR_ONLY_B, PAIR_OUTCOME_COUNT };

/* What settled a problem that both sides have. */
enum pair_ground {
    BY_PASSING,
    BY_SPEED,
    BY_BOTH_FAILING,
    BY_EQUAL_SPEED,
    BY_LACK_OF_TIMES, /* both passed, with no times that compare */
    PAIR_GROUND_COUNT
};

struct pair {
    const struct run_summary *best[2]; /* of each side's judged runs; NULL if it has none */
    int64_t samples[2];
    enum pair_outcome outcome; /* for A */
    enum pair_ground ground;
    double ratio; /* how many times as fast A is, or NAN */
};

/* With its 95% interval. NAN if unknown. */
struct estimate {
    double value, low, high;
};

struct pairing {
    struct arena arena;
    VEC(struct pair) pairs; /* in A's order, then those that only B has */
    int64_t outcomes[PAIR_OUTCOME_COUNT];
    int64_t unnamed; /* judged runs that name no problem */

    /* Of the problems in common. */
    int64_t problems;
    int64_t counts[PAIR_TIE + 1][PAIR_GROUND_COUNT];
    int64_t passed[2], samples[2];
    int64_t timed;             /* with a ratio */
    int64_t excused;           /* lost by a failure that was the machine's or the harness's */
    struct estimate lead;      /* wins less losses, as a share */
    struct estimate pass_lead; /* A's pass rate less B's */
    struct estimate ratio;     /* the geometric mean */
};

/* Fills in zeroed `pairing`, which points into the runs. Speeds within the share `margin` tie. */
void pairing_compute(struct pairing *pairing, const struct run_selection sides[2], double margin);
void pairing_release(struct pairing *pairing);

#endif
