/*
 * Compares outputs that two processes hold, a chunk at a time. The one with the expected outputs
 * judges, on the device; the other only posts its bytes to a mailbox that both have mapped.
 */
#ifndef GPU_CHECK_COMPARE_H
#define GPU_CHECK_COMPARE_H

#include "gpu/check/requests.h"

/* An element passes within absolute + relative * |expected| + of_rms * the output's RMS. */
struct tolerance {
    double absolute, relative, of_rms;
    double may_fail; /* the share of an output's elements that need only be finite */
};

struct difference {
    struct mismatch *mismatch; /* for the first output that fails; NULL if all pass */
    double largest_error;      /* over all outputs, relative to each one's RMS */
};

/* False if a process failed to deliver; its runner says why. */
bool compare_outputs(const struct kept_outputs *expected, const struct kept_outputs *actual,
                     struct tolerance tolerance, struct difference *difference);

#endif
