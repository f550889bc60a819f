/* A wrong answer in words. */
#ifndef GPU_CHECK_MISMATCH_H
#define GPU_CHECK_MISMATCH_H

#include "core/model/result.h"

/*
 * Works out the worst element's index and errors, and gives the failure, whose reason is as in
 * "3 of 4,096 elements differ; worst at [1, 7]: got 2, expected 1.5".
 */
struct failure mismatch_complete(struct mismatch *mismatch, int64_t seed, const char *inputs,
                                 struct arena *arena);

#endif
