/* The first byte picks the options, and the first 0x01 after it parts the two sides. */
#include "core/diff/diff.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_order(const struct diff *diff, int side)
{
    size_t next = 0;
    VEC_EACH (row, &diff->rows) {
        if (row->line[side] == DIFF_NO_LINE)
            continue;
        if (row->line[side] < next || (row->line[side] > next && !diff->options.cuda_only))
            abort();
        next = row->line[side] + 1;
    }
    if (next != diff->side[side].lines.len && !diff->options.cuda_only)
        abort();
}

/* Taking the left line of each unchanged row and the right of the others must give the right side.
 */
static void check_result(const struct diff *diff)
{
    struct buf result = {0};
    VEC_EACH (row, &diff->rows) {
        int side = diff_row_differs(row) ? DIFF_RIGHT : DIFF_LEFT;
        if (row->line[side] == DIFF_NO_LINE)
            continue;
        buf_add(&result, diff->side[side].lines.items[row->line[side]].text);
        buf_add(&result, diff->side[side].lines.items[row->line[side]].ending);
    }
    if (!str_equal(buf_str(&result), diff->side[DIFF_RIGHT].text))
        abort();
    buf_release(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    struct diff_options options = {data[0] & 1, data[0] & 2, data[0] & 4, data[0] >> 6};
    const char *path = data[0] & 8 ? "k.py" : data[0] & 16 ? "k.cu" : NULL;
    struct str text = {(const char *)data + 1, size - 1};
    size_t split = MIN(str_find(text, "\x01"), text.len);
    struct diff diff;
    struct buf patch = {0};
    diff_init(&diff, (struct diff_source){str_slice(text, 0, split), path},
              (struct diff_source){str_from(text, split + 1), path}, options);
    check_order(&diff, DIFF_LEFT);
    check_order(&diff, DIFF_RIGHT);
    if (!(data[0] & 7) && !diff.files.len)
        check_result(&diff);
    diff_patch(&diff, &patch);
    buf_release(&patch);
    diff_release(&diff);
    return 0;
}
