#include "gpu/measure/samples.h"

#include <math.h>

enum { HISTOGRAM_BINS = 20 };

/* Two machines with the same GPU differ by this much. */
#define MACHINE_MARGIN 0.05
/* Two loads of one kernel differ by this much, which no number of samples averages out. */
#define PLACEMENT_MARGIN 0.01
/* Student's t for 99% with the race's 12 blocks or more. */
#define RACE_ERRORS 3.11

size_t samples_add(struct samples *samples, const json_t *array)
{
    size_t before = samples->len, index;
    json_t *value;
    json_array_foreach (array, index, value)
        if (json_number_value(value) > 0)
            VEC_PUSH(samples, json_number_value(value));
    return samples->len - before;
}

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
static json_t *histogram(struct samples *samples)
{
    double low = samples_quantile(samples, 0), high = samples_quantile(samples, 0.98);
    int counts[HISTOGRAM_BINS] = {0};
    VEC_EACH (sample, samples)
        counts[high > low
                   ? (int)fmin((*sample - low) / (high - low) * HISTOGRAM_BINS, HISTOGRAM_BINS - 1)
                   : 0]++;
    json_t *bins = json_array();
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        json_array_append_new(bins, json_integer(counts[i]));
    return json_pack("{so so so}", "low_us", json_of_number(low), "high_us", json_of_number(high),
                     "counts", bins);
}

json_t *samples_summary(struct samples *samples)
{
    json_t *summary = json_object();
    json_put_count(summary, "count", (int64_t)samples->len);
    json_put_number(summary, "mean_us", samples_mean(samples));
    json_put_number(summary, "median_us", samples_quantile(samples, 0.5));
    json_put_number(summary, "spread_us",
                    samples_quantile(samples, 0.75) - samples_quantile(samples, 0.25));
    json_put_number(summary, "min_us", samples_quantile(samples, 0));
    json_put_number(summary, "max_us", samples_quantile(samples, 1));
    json_object_set_new(summary, "histogram", histogram(samples));
    return summary;
}

const char *compare_with_logged(double mean, struct interval mean_interval, double logged,
                                double rounding)
{
    double reach = fmax(isnan(rounding) ? 0 : rounding, MACHINE_MARGIN * logged);
    if (fabs(mean - logged) <= reach)
        return "reproduced";
    if (mean_interval.high < logged - reach)
        return "faster";
    return mean_interval.low > logged + reach ? "slower" : "inconclusive";
}

struct interval ratio_interval(const struct samples *log_ratios)
{
    struct interval logarithms = samples_mean_interval(log_ratios, RACE_ERRORS);
    return (struct interval){exp(logarithms.low - PLACEMENT_MARGIN),
                             exp(logarithms.high + PLACEMENT_MARGIN)};
}
