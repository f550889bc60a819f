#include "gpu/measure/samples.h"

#include <math.h>

enum { HISTOGRAM_BINS = 20 };

/* Two machines with the same GPU differ by this much. */
#define MACHINE_MARGIN 0.05
/* Two loads of one kernel differ by this much, which no number of samples averages out. */
#define PLACEMENT_MARGIN 0.01
/* Student's t for 99% with the race's 12 blocks or more. */
#define RACE_ERRORS 3.11

double samples_mean(const struct samples *samples)
{
    double sum = 0;
    VEC_EACH (sample, samples)
        sum += *sample;
    return samples->len ? sum / (double)samples->len : NAN;
}

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double samples_quantile(struct samples *samples, double fraction)
{
    if (!samples->len)
        return NAN;
    qsort(samples->items, samples->len, sizeof *samples->items, compare_numbers);
    double place = fmin(fmax(fraction, 0), 1) * (double)(samples->len - 1);
    double below = samples->items[(size_t)floor(place)],
           above = samples->items[(size_t)ceil(place)];
    return below + (above - below) * (place - floor(place));
}

struct interval samples_mean_interval(const struct samples *samples, double errors)
{
    double mean = samples_mean(samples), squares = 0, count = (double)samples->len;
    VEC_EACH (sample, samples)
        squares += (*sample - mean) * (*sample - mean);
    double reach = count > 1 ? errors * sqrt(squares / (count - 1) / count) : INFINITY;
    return (struct interval){mean - reach, mean + reach};
}

struct interval samples_median_interval(struct samples *samples)
{
    double reach = 0.98 / sqrt((double)samples->len);
    return (struct interval){samples_quantile(samples, 0.5 - reach),
                             samples_quantile(samples, 0.5 + reach)};
}

/* The slowest 2% go in the last bin, or one outlier would squeeze the rest into the first. */
static struct histogram histogram(struct samples *samples, struct arena *arena)
{
    double low = samples_quantile(samples, 0), high = samples_quantile(samples, 0.98);
    int64_t *counts = arena_alloc(arena, HISTOGRAM_BINS * sizeof *counts);
    VEC_EACH (sample, samples)
        counts[high > low
                   ? (int)fmin((*sample - low) / (high - low) * HISTOGRAM_BINS, HISTOGRAM_BINS - 1)
                   : 0]++;
    return (struct histogram){low, high, {counts, HISTOGRAM_BINS, HISTOGRAM_BINS}};
}

struct sample_summary *samples_summary(struct samples *samples, struct arena *arena)
{
    struct sample_summary *summary = arena_alloc(arena, sizeof *summary);
    struct interval mean = samples_mean_interval(samples, 2);
    summary->count = (int64_t)samples->len;
    summary->mean_us = samples_mean(samples);
    summary->mean_low_us = mean.low;
    summary->mean_high_us = mean.high;
    summary->median_us = samples_quantile(samples, 0.5);
    summary->spread_us = samples_quantile(samples, 0.75) - samples_quantile(samples, 0.25);
    summary->min_us = samples_quantile(samples, 0);
    summary->max_us = samples_quantile(samples, 1);
    summary->histogram = histogram(samples, arena);
    return summary;
}

enum against_log compare_with_logged(double mean, struct interval mean_interval, double logged,
                                     double rounding)
{
    double reach = fmax(isnan(rounding) ? 0 : rounding, MACHINE_MARGIN * logged);
    if (fabs(mean - logged) <= reach)
        return AGAINST_LOG_REPRODUCED;
    if (mean_interval.high < logged - reach)
        return AGAINST_LOG_FASTER;
    return mean_interval.low > logged + reach ? AGAINST_LOG_SLOWER : AGAINST_LOG_INCONCLUSIVE;
}

struct interval ratio_interval(const struct samples *log_ratios)
{
    struct interval logarithms = samples_mean_interval(log_ratios, RACE_ERRORS);
    return (struct interval){exp(logarithms.low - PLACEMENT_MARGIN),
                             exp(logarithms.high + PLACEMENT_MARGIN)};
}
