/* How many passed, and how fast those were. Unknown is NAN. */
#ifndef CORE_TALLY_RATES_H
#define CORE_TALLY_RATES_H

#include <stdint.h>

#include "core/base/arena.h"
#include "core/base/units.h"

/* A figure from fewer runs than this is marked. */
enum { FEW_RUNS = 10 };
#define FEW_MARK "*"
#define AT_LEAST_MARK "≥"

/* The speedups that fast_p must exceed. */
struct thresholds {
    const double *items;
    size_t len;
};

/* Those at which a curve is shown, unless the user names others. */
extern const struct thresholds curve_thresholds;

/* Empty when zeroed. */
struct rates {
    int64_t judged, passed;
    VEC(double) speedups; /* of the passes that have one */
};

void rates_add(struct rates *rates, struct arena *arena, bool passed, double speedup);
/* After the last rates_add. */
void rates_finish(struct rates *rates);

double pass_rate(const struct rates *rates);
/* The share of the judged that passed with a speedup above p. Unknown if no pass has a speedup. */
double fast_p(const struct rates *rates, double p);
double median_speedup(const struct rates *rates);
/* Whether some passes have a speedup and others none, so that fast_p is only a lower bound. */
bool rates_are_partial(const struct rates *rates);

/* With FEW_MARK, or for partial rates AT_LEAST_MARK, where that applies. */
struct label pass_rate_label(const struct rates *rates);
struct label fast_p_label(const struct rates *rates, double p);
struct label median_speedup_label(const struct rates *rates);
/* Those marks in words, for programs; NULL if none applies. */
const char *rates_caveat(const struct rates *rates, struct arena *arena);

extern const char few_mark_meaning[], at_least_mark_meaning[];

#endif
