/* A strict check: our own clock, which the candidate cannot reach, bounds the time it reported. */
#ifndef GPU_CHECK_CLOCK_H
#define GPU_CHECK_CLOCK_H

#include "gpu/check/requests.h"

/* Opens the runner if it is closed. `calls` is the length of the first burst. */
void check_by_own_clock(struct evaluation *evaluation, struct runner *runner, double claimed_us,
                        int calls);

#endif
