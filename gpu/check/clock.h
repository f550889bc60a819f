/* A strict check: our own clock, which the candidate cannot reach, bounds the time it reported. */
#ifndef GPU_CHECK_CLOCK_H
#define GPU_CHECK_CLOCK_H

#include "gpu/check/probe.h"

/*
 * In the candidate's runner, which has drawn its timed inputs. `calls` is the length of the first
 * burst. Gives the time by our clock if the claim is forged, and otherwise NAN.
 */
double check_by_own_clock(struct prober *prober, double claimed_us, int calls);

#endif
