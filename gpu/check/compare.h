/*
 * Compares outputs that two processes hold, a chunk at a time. The one with the expected outputs
 * judges, on the device; the other only posts its bytes to a mailbox that both have mapped.
 */
#ifndef GPU_CHECK_COMPARE_H
#define GPU_CHECK_COMPARE_H

#include "gpu/check/requests.h"

/* The errors are the worst over all outputs, and only where both sides are finite. */
struct difference {
    struct mismatch *mismatch;       /* for the first output that fails; NULL if all pass */
    double largest_error, rms_error; /* relative to the expected output's RMS */
    double excess;                   /* the largest error over its tolerance */
    int64_t infinite;                /* elements that are finite on one side alone */
};

/* False if a process failed to deliver; its runner says why. */
bool compare_outputs(const struct kept_outputs *expected, const struct kept_outputs *actual,
                     struct tolerance tolerance, struct difference *difference);

#endif
