#include "gpu/check/compare.h"

enum { CHUNK = 1 << 25 }; /* elements: as many of the widest type as fill the mailbox */

static const struct output_facts *output_of(const struct kept_outputs *kept, size_t index)
{
    return index < kept->facts.outputs.len ? &kept->facts.outputs.items[index] : NULL;
}

static const char *form_of(const struct output_facts *output, struct arena *arena)
{
    if (!output)
        return "no tensor";
    struct buf form = {0};
    buf_add(&form, str_of(output->dtype));
    codec_append(&form, &counts_codec, &output->shape);
    const char *text = arena_strdup(arena, buf_cstr(&form));
    buf_release(&form);
    return text;
}

static bool compare_output(const struct kept_outputs *expected, const struct kept_outputs *actual,
                           size_t index, struct tolerance tolerance, struct difference *difference)
{
    const struct output_facts *output = output_of(expected, index);
    double rms = output->rms > 0 ? output->rms : 1, worst = 0, squares = 0;
    if (str_contains(str_of(output->dtype), "float")) /* integers do not round */
        tolerance.absolute += tolerance.of_rms * rms;
    struct wrong_values values = {.elements = 1, .shape = output->shape};
    VEC_EACH (size, &output->shape)
        values.elements = (int64_t)((uint64_t)values.elements * (uint64_t)*size);

    for (struct chunk chunk = {index, 0, CHUNK}; (int64_t)chunk.start < values.elements;
         chunk.start += CHUNK) {
        struct chunk_tally tally;
        if (!runner_tally(expected, actual, chunk, tolerance, &tally))
            return false;
        difference->largest_error = fmax(difference->largest_error, tally.largest / rms);
        difference->excess = fmax(difference->excess, tally.excess);
        difference->infinite += MAX(tally.infinite, 0);
        squares += tally.squares;
        if (tally.wrong > 0 && (!values.wrong || tally.worst > worst)) {
            values.offset = (int64_t)chunk.start + tally.offset;
            values.expected = tally.expected;
            values.actual = tally.actual;
            worst = tally.worst;
        }
        values.wrong += MAX(tally.wrong, 0);
        if (values.wrong && tolerance.stops_early)
            break;
    }
    double rms_error = sqrt(squares / (double)MAX(values.elements, 1)) / rms;
    difference->rms_error = fmax(difference->rms_error, rms_error);
    bool is_forgiven =
        (double)values.wrong <= tolerance.may_fail * (double)values.elements && isfinite(worst);
    if (values.wrong && !is_forgiven && !difference->mismatch) {
        struct arena *arena = expected->runner->evaluation->result->arena;
        difference->mismatch = codec_new(&mismatch_codec, arena);
        difference->mismatch->output = (int64_t)index;
        *(difference->mismatch->values = arena_alloc(arena, sizeof values)) = values;
    }
    return true;
}

static struct counts without_leading_ones(struct counts shape)
{
    for (; shape.len && shape.items[0] == 1; shape.len--)
        shape.items++;
    return shape;
}

/* Of all that broadcasting allows, only this leaves every element with one of its own. */
static bool shapes_match(const struct counts *wanted, const struct counts *got, bool broadcasts)
{
    struct counts a = without_leading_ones(*wanted), b = without_leading_ones(*got);
    return broadcasts ? counts_equal(&a, &b) : counts_equal(wanted, got);
}

bool compare_outputs(const struct kept_outputs *expected, const struct kept_outputs *actual,
                     struct tolerance tolerance, struct difference *difference)
{
    struct arena *arena = expected->runner->evaluation->result->arena;
    bool broadcasts = expected->runner->evaluation->job->rules.broadcasts;
    *difference = (struct difference){0};
    for (size_t i = 0; output_of(expected, i) || output_of(actual, i); i++) {
        const struct output_facts *wanted = output_of(expected, i), *got = output_of(actual, i);
        if (!wanted || !got || !shapes_match(&wanted->shape, &got->shape, broadcasts)) {
            *difference = (struct difference){arena_alloc(arena, sizeof(struct mismatch)), INFINITY,
                                              INFINITY, INFINITY, 0};
            *difference->mismatch =
                (struct mismatch){(int64_t)i, .expected_form = form_of(wanted, arena),
                                  .actual_form = form_of(got, arena)};
            return true;
        }
        if (!compare_output(expected, actual, i, tolerance, difference)) {
            difference->mismatch = NULL;
            return false;
        }
    }
    return true;
}
