/* Statistics of timing samples. */
#ifndef GPU_MEASURE_SAMPLES_H
#define GPU_MEASURE_SAMPLES_H

#include "core/model/result.h"

struct samples {
    double *items;
    size_t len, capacity;
};

struct interval {
    double low, high;
};

/* NAN if there are none. Those that take a pointer to non-const sort the samples. */
double samples_mean(const struct samples *samples);
double samples_quantile(struct samples *samples, double fraction);
/* Where the true mean lies, `errors` standard errors to each side. */
struct interval samples_mean_interval(const struct samples *samples, double errors);
/* Where the true median lies, with 95% confidence and whatever the distribution. */
struct interval samples_median_interval(struct samples *samples);

struct sample_summary *samples_summary(struct samples *samples, struct arena *arena);

/* For a mean against a rounded logged time. */
enum against_log compare_with_logged(double mean, struct interval mean_interval, double logged,
                                     double rounding);

/* The interval of A's time over B's, from the logarithms of that ratio in paired blocks. */
struct interval ratio_interval(const struct samples *log_ratios);

#endif
