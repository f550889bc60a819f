/* How full a launch can keep a multiprocessor, worked out without counters. */
#ifndef GPU_MEASURE_OCCUPANCY_H
#define GPU_MEASURE_OCCUPANCY_H

#include "core/model/result.h"
#include "gpu/devices.h"

/* In percent of the warps that it could hold; NAN for a copy. */
double possible_occupancy(const struct sm_limits *limits, const struct launch *launch);

#endif
