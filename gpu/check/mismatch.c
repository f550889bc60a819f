#include "gpu/check/mismatch.h"

#include "core/base/units.h"

static void place_worst(struct wrong_values *values, struct arena *arena)
{
    size_t axes = values->shape.len;
    int64_t offset = MAX(values->offset, 0);
    values->index = (struct counts){arena_alloc(arena, axes * sizeof(int64_t)), axes, axes};
    while (axes-- > 0) {
        int64_t size = MAX(values->shape.items[axes], 1);
        values->index.items[axes] = offset % size;
        offset /= size;
    }
    values->absolute_error = fabs(values->actual - values->expected);
    values->relative_error = values->absolute_error / fabs(values->expected);
}

static void describe_values(struct buf *out, const struct wrong_values *values)
{
    buf_printf(out, "%s of %s elements differ; worst at ", format_count(values->wrong).text,
               format_count(values->elements).text);
    codec_append(out, &counts_codec, &values->index);
    buf_printf(out, ": got %.7g, expected %.7g", values->actual, values->expected);
    if (isfinite(values->absolute_error))
        buf_printf(out, " (absolute error %.3g, relative %.3g)", values->absolute_error,
                   values->relative_error);
}

struct failure mismatch_complete(struct mismatch *mismatch, int64_t seed, const char *inputs,
                                 struct arena *arena)
{
    struct buf sentence = {0};
    struct failure failure;
    mismatch->seed = seed;
    mismatch->inputs = arena_strdup(arena, inputs);
    if (mismatch->output > 0)
        buf_printf(&sentence, "output %d: ", (int)mismatch->output);
    if (mismatch->values) {
        place_worst(mismatch->values, arena);
        describe_values(&sentence, mismatch->values);
    } else {
        buf_printf(&sentence, "it gave %.*s where the reference gave %.*s",
                   STR_ARG(str_of(mismatch->actual_form)),
                   STR_ARG(str_of(mismatch->expected_form)));
    }
    failure_set(&failure, mismatch_cause(mismatch), "%s", sentence.data);
    buf_release(&sentence);
    return failure;
}
