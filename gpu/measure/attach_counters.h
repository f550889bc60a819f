/* Puts what Nsight Compute saw beside what a replay already knows of its launches. */
#ifndef GPU_MEASURE_ATTACH_COUNTERS_H
#define GPU_MEASURE_ATTACH_COUNTERS_H

#include "core/model/result.h"
#include "gpu/measure/ncu_report.h"

/*
 * Gives counters to each of the result's launches and to the whole call, with hot lines where it
 * has machine code. Those after a marker are the reference's. A result that lists no launches gets
 * the profiler's.
 */
void attach_counters(struct replay_result *result, struct ncu_launches *profiled);

#endif
