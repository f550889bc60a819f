/* A strict check: our own clock, which the candidate cannot reach, bounds the time it reported. */
#ifndef GPU_CHECK_CLOCK_H
#define GPU_CHECK_CLOCK_H

#include "gpu/check/probe.h"

/* `calls` is the length of the first burst. */
void check_by_own_clock(struct prober *prober, double claimed_us, int calls);

#endif
