/* A roofline in text: work done against work for each byte of DRAM traffic, both logarithmic. */
#ifndef CORE_EXPLAIN_ROOFLINE_H
#define CORE_EXPLAIN_ROOFLINE_H

#include "core/explain/sheet.h"

enum { MOST_ROOFLINE_POINTS = 3 };

struct roofline_point {
    const char *name;
    const struct counters *counters; /* NULL leaves it out */
    enum tone tone;
};

/* Under a heading of its own. Adds nothing if no point has counters. */
void sheet_add_roofline(struct sheet *sheet,
                        const struct roofline_point points[MOST_ROOFLINE_POINTS]);

#endif
