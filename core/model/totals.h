/* Sums that stay unknown until a known part is added. */
#ifndef CORE_MODEL_TOTALS_H
#define CORE_MODEL_TOTALS_H

#include "core/model/model.h"

static inline void add_count(int64_t *total, int64_t part)
{
    if (part != UNKNOWN && __builtin_add_overflow(MAX(*total, 0), part, total))
        *total = INT64_MAX;
}

static inline void add_seconds(double *total, double part)
{
    if (!isnan(part))
        *total = isnan(*total) ? part : *total + part;
}

#endif
