#include "core/tally/rates.h"

#include <math.h>

static const double curve_points[] = {0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 5, 10};
const struct thresholds curve_thresholds = {curve_points, COUNT_OF(curve_points)};

const char few_mark_meaning[] =
    FEW_MARK " from fewer than 10 runs, or from only some of the passes";
const char at_least_mark_meaning[] =
    AT_LEAST_MARK " at least: a pass with no speedup is not counted as fast";

void rates_add(struct rates *rates, struct arena *arena, bool passed, double speedup)
{
    rates->judged++;
    rates->passed += passed;
    if (passed && isfinite(speedup))
        ARENA_PUSH(arena, &rates->speedups, speedup);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void rates_finish(struct rates *rates)
{
    if (rates->speedups.len)
        qsort(rates->speedups.items, rates->speedups.len, sizeof *rates->speedups.items, by_value);
}

double pass_rate(const struct rates *rates)
{
    return rates->judged ? (double)rates->passed / (double)rates->judged : NAN;
}

double fast_p(const struct rates *rates, double p)
{
    double fast = 0;
    VEC_EACH (speedup, &rates->speedups)
        fast += *speedup > p;
    return rates->judged && (rates->speedups.len || !rates->passed) ? fast / (double)rates->judged
                                                                    : NAN;
}

double median_speedup(const struct rates *rates)
{
    size_t count = rates->speedups.len;
    return count ? rates->speedups.items[(count - 1) / 2] / 2 + rates->speedups.items[count / 2] / 2
                 : NAN;
}

bool rates_are_partial(const struct rates *rates)
{
    return rates->speedups.len && (int64_t)rates->speedups.len < rates->passed;
}

static bool is_few(int64_t count)
{
    return count > 0 && count < FEW_RUNS;
}

struct label pass_rate_label(const struct rates *rates)
{
    return label_of("%s%s", format_share(pass_rate(rates)).text,
                    is_few(rates->judged) ? FEW_MARK : "");
}

struct label fast_p_label(const struct rates *rates, double p)
{
    double share = fast_p(rates, p);
    const char *mark = is_few(rates->judged) && !isnan(share) ? FEW_MARK : "";
    return rates_are_partial(rates)
               ? label_of(AT_LEAST_MARK "%.0f%%%s", floor(100 * share + 1e-9), mark)
               : label_of("%s%s", format_share(share).text, mark);
}

struct label median_speedup_label(const struct rates *rates)
{
    bool is_marked = is_few((int64_t)rates->speedups.len) || rates_are_partial(rates);
    return label_of("%s%s", format_speedup(median_speedup(rates)).text, is_marked ? FEW_MARK : "");
}

const char *rates_caveat(const struct rates *rates, struct arena *arena)
{
    if (rates_are_partial(rates))
        return arena_printf(arena, "only %zu of %lld passes have a speedup", rates->speedups.len,
                            (long long)rates->passed);
    if (is_few(rates->judged))
        return arena_printf(arena, "only %d judged", (int)rates->judged);
    return is_few((int64_t)rates->speedups.len)
               ? arena_printf(arena, "only %zu timed", rates->speedups.len)
               : NULL;
}
