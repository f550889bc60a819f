/*
 * Compares outputs that two processes hold, a chunk at a time. The one with the expected outputs
 * judges, on the device; the other only posts its bytes to a mailbox that both have mapped.
 */
#ifndef GPU_CHECK_COMPARE_H
#define GPU_CHECK_COMPARE_H

#include "gpu/check/runner_client.h"

/* What a probe kept. */
struct kept {
    struct runner *runner;
    const char *name;
    bool is_yardstick; /* only its outputs matter, so it is run with no copies made */
    json_t *facts;     /* the probe's answer */
};

/* An element passes within absolute + relative * |expected| + of_rms * the output's RMS. */
struct tolerance {
    double absolute, relative, of_rms;
};

struct difference {
    json_t *mismatch;     /* new, for the first output that fails; NULL if all pass */
    double largest_error; /* over all outputs, relative to each one's RMS */
};

/* False if a process failed to deliver; its runner says why. */
bool streamed_compare(const struct kept *expected, const struct kept *actual,
                      struct tolerance tolerance, struct difference *difference);

#endif
