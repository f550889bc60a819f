#include "gpu/check/mismatch.h"

#include <math.h>

#include "core/base/units.h"

json_t *json_of_value(double value)
{
    return isfinite(value) ? json_real(value)
                           : json_string(isnan(value) ? "nan"
                                         : value > 0  ? "inf"
                                                      : "-inf");
}

double json_get_value(const json_t *object, const char *key)
{
    const char *name = json_get_string(object, key);
    return name ? strtod(name, NULL) : json_get_number(object, key);
}

void mismatch_complete(json_t *mismatch, int64_t seed, const char *inputs)
{
    json_put_count(mismatch, "seed", seed);
    json_put_string(mismatch, "inputs", inputs);
    int64_t offset = json_get_count(mismatch, "offset");
    if (offset < 0)
        return;
    const json_t *shape = json_object_get(mismatch, "shape");
    json_t *index = json_array();
    for (size_t axis = json_array_size(shape); axis-- > 0;) {
        int64_t size = MAX(json_integer_value(json_array_get(shape, axis)), 1);
        json_array_insert_new(index, 0, json_integer(offset % size));
        offset /= size;
    }
    json_object_set_new(mismatch, "index", index);
    double expected = json_get_value(mismatch, "expected"),
           error = fabs(json_get_value(mismatch, "actual") - expected);
    json_object_set_new(mismatch, "absolute_error", json_of_value(error));
    json_object_set_new(mismatch, "relative_error", json_of_value(error / fabs(expected)));
}

void mismatch_sentence(const json_t *mismatch, struct buf *out)
{
    if (json_get_count(mismatch, "output") > 0)
        buf_printf(out, "output %d: ", (int)json_get_count(mismatch, "output"));
    if (!json_object_get(mismatch, "index")) {
        buf_printf(out, "it gave %.*s where the reference gave %.*s",
                   STR_ARG(json_get_str(mismatch, "actual_form")),
                   STR_ARG(json_get_str(mismatch, "expected_form")));
        return;
    }
    buf_printf(out, "%s of %s elements differ; worst at ",
               format_count(json_get_count(mismatch, "wrong")).text,
               format_count(json_get_count(mismatch, "elements")).text);
    json_append(out, json_object_get(mismatch, "index"));
    buf_printf(out, ": got %.7g, expected %.7g", json_get_value(mismatch, "actual"),
               json_get_value(mismatch, "expected"));
    if (isfinite(json_get_value(mismatch, "absolute_error")))
        buf_printf(out, " (absolute error %.3g, relative %.3g)",
                   json_get_value(mismatch, "absolute_error"),
                   json_get_value(mismatch, "relative_error"));
}
