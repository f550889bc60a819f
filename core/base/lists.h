/* Plain lists, empty when zeroed. Their owner says whether they live in an arena. */
#ifndef CORE_BASE_LISTS_H
#define CORE_BASE_LISTS_H

#include <stdint.h>

#include "core/base/buf.h"

struct strings {
    const char **items;
    size_t len, capacity;
};

struct counts {
    int64_t *items;
    size_t len, capacity;
};

double counts_product(const struct counts *counts);

bool counts_equal(const struct counts *a, const struct counts *b);
/* Appends them with runs shortened, as Slurm takes them too: "2,5-7". */
void counts_write_ranges(struct buf *out, const struct counts *counts);

#endif
