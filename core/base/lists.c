#include "core/base/lists.h"

#include <string.h>

bool counts_equal(const struct counts *a, const struct counts *b)
{
    return a->len == b->len &&
           (!a->len || memcmp(a->items, b->items, a->len * sizeof *a->items) == 0);
}

void counts_write_ranges(struct buf *out, const struct counts *counts)
{
    const int64_t *items = counts->items;
    for (size_t first = 0, last = 0; first < counts->len; first = ++last) {
        while (last + 1 < counts->len && items[last + 1] - 1 == items[last])
            last++;
        buf_printf(out, "%s%lld", first ? "," : "", (long long)items[first]);
        if (last > first)
            buf_printf(out, "-%lld", (long long)items[last]);
    }
}

double counts_product(const struct counts *counts)
{
    double product = 1;
    VEC_EACH (count, counts)
        product *= (double)*count;
    return product;
}
