#include "gpu/check/compare.h"

#include "gpu/check/mismatch.h"

enum { CHUNK = 1 << 25 }; /* elements: as many of the widest as fill the mailbox */

static const json_t *output_of(const struct kept *kept, size_t index)
{
    return json_array_get(json_object_get(kept->facts, "outputs"), index);
}

/* The judge's mailbox is the only memory of its that the other process can reach. */
static bool share_mailbox(struct runner *judge, struct runner *other)
{
    if (judge->has_mailbox && other->has_mailbox)
        return true;
    json_t *made = runner_ask(judge, json_pack("{ss}", "op", "share_mailbox"));
    if (!made)
        return false;
    json_put_string(made, "op", "open_mailbox");
    session_send_with_file(other->session, made, session_received_file(judge->session));
    judge->has_mailbox = other->has_mailbox = succeeded(runner_await(other));
    return other->has_mailbox;
}

static json_t *form_of(const json_t *output)
{
    struct buf form = {0};
    buf_add(&form, output ? json_get_str(output, "dtype") : str_of("no tensor"));
    json_append(&form, json_object_get(output, "shape"));
    json_t *text = json_of_str(buf_str(&form));
    buf_release(&form);
    return text;
}

struct tally {
    size_t wrong, offset;
    double expected, actual, worst, largest;
};

static json_t *part_of(const struct kept *kept, const char *op, size_t output, size_t start)
{
    return json_pack("{ss ss sI sI si}", "op", op, "kept_as", kept->name, "output",
                     (json_int_t)output, "start", (json_int_t)start, "count", CHUNK);
}

static bool tally_chunk(const struct kept *expected, const struct kept *actual, size_t output,
                        size_t start, struct tolerance tolerance, struct tally *tally)
{
    bool is_posted = actual->runner != expected->runner;
    if (is_posted &&
        !(share_mailbox(expected->runner, actual->runner) &&
          succeeded(runner_ask(actual->runner, part_of(actual, "post", output, start)))))
        return false;
    json_t *request = part_of(expected, "tally", output, start);
    json_put_string(request, "against", is_posted ? NULL : actual->name);
    json_put_string(request, "dtype", json_get_string(output_of(actual, output), "dtype"));
    json_object_set_new(request, "absolute", json_of_value(tolerance.absolute));
    json_object_set_new(request, "relative", json_of_value(tolerance.relative));
    json_t *chunk = runner_ask(expected->runner, request);
    int64_t wrong = json_get_count(chunk, "wrong");
    tally->largest = fmax(tally->largest, json_get_value(chunk, "largest"));
    if (wrong > 0 && (!tally->wrong || json_get_value(chunk, "worst") > tally->worst)) {
        tally->offset = start + (size_t)json_get_count(chunk, "offset");
        tally->expected = json_get_value(chunk, "expected");
        tally->actual = json_get_value(chunk, "actual");
        tally->worst = json_get_value(chunk, "worst");
    }
    tally->wrong += (size_t)MAX(wrong, 0);
    return succeeded(chunk);
}

static bool compare_output(const struct kept *expected, const struct kept *actual, size_t index,
                           struct tolerance tolerance, struct difference *difference)
{
    const json_t *output = output_of(expected, index);
    json_t *shape = json_object_get(output, "shape");
    double rms = json_get_number(output, "rms");
    rms = rms > 0 ? rms : 1;
    if (str_contains(json_get_str(output, "dtype"), "float")) /* integers do not round */
        tolerance.absolute += tolerance.of_rms * rms;
    size_t elements = 1;
    for (size_t axis = 0; axis < json_array_size(shape); axis++)
        elements *= (size_t)json_integer_value(json_array_get(shape, axis));

    struct tally tally = {0};
    bool ok = true;
    for (size_t start = 0; ok && start < elements; start += CHUNK)
        ok = tally_chunk(expected, actual, index, start, tolerance, &tally);
    difference->largest_error = MAX(difference->largest_error, tally.largest / rms);
    if (ok && tally.wrong && !difference->mismatch)
        difference->mismatch = json_pack(
            "{si sI sI sO sI so so}", "output", (int)index, "elements", (json_int_t)elements,
            "wrong", (json_int_t)tally.wrong, "shape", shape, "offset", (json_int_t)tally.offset,
            "expected", json_of_value(tally.expected), "actual", json_of_value(tally.actual));
    return ok;
}

bool streamed_compare(const struct kept *expected, const struct kept *actual,
                      struct tolerance tolerance, struct difference *difference)
{
    *difference = (struct difference){0};
    for (size_t i = 0; output_of(expected, i) || output_of(actual, i); i++) {
        if (!json_equal(json_object_get(output_of(expected, i), "shape"),
                        json_object_get(output_of(actual, i), "shape"))) {
            json_decref(difference->mismatch);
            difference->largest_error = INFINITY;
            difference->mismatch = json_pack("{si so so}", "output", (int)i, "expected_form",
                                             form_of(output_of(expected, i)), "actual_form",
                                             form_of(output_of(actual, i)));
            return true;
        }
        if (!compare_output(expected, actual, i, tolerance, difference)) {
            json_decref(difference->mismatch);
            difference->mismatch = NULL;
            return false;
        }
    }
    return true;
}
