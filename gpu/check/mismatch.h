/* A wrong answer as JSON: which output, how many elements, the worst one, the seed and shapes. */
#ifndef GPU_CHECK_MISMATCH_H
#define GPU_CHECK_MISMATCH_H

#include "core/base/json.h"

/* JSON has no NaN or infinity, so those are the strings "nan", "inf" and "-inf". */
json_t *json_of_value(double value);
double json_get_value(const json_t *object, const char *key);

/* From `offset`, `shape`, `expected` and `actual`, adds `index` and both errors; and the rest. */
void mismatch_complete(json_t *mismatch, int64_t seed, const char *inputs);

/* As in "3 of 4,096 elements differ; worst at [1, 7]: 2 for 1.5 (off by 0.5, 33%)". */
void mismatch_sentence(const json_t *mismatch, struct buf *out);

#endif
