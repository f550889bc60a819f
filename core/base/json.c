#include "core/base/json.h"

#include <math.h>
#include <strings.h>

#include "core/base/display.h"

json_t *json_of_str(struct str text)
{
    if (!text.data)
        return json_null();
    json_t *value = json_stringn(text.data, text.len);
    if (value)
        return value;
    struct buf repaired = {0};
    utf8_repair(&repaired, text);
    value = json_stringn(repaired.data, repaired.len);
    buf_release(&repaired);
    return value;
}

json_t *json_of_string(const char *text)
{
    return json_of_str(str_of(text));
}

json_t *json_of_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_of_count(int64_t count)
{
    return count >= 0 ? json_integer(count) : json_null();
}

void json_put_str(json_t *object, const char *key, struct str text)
{
    json_object_set_new(object, key, json_of_str(text));
}

void json_put_string(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_of_string(text));
}

void json_put_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, json_of_number(value));
}

void json_put_count(json_t *object, const char *key, int64_t count)
{
    json_object_set_new(object, key, json_of_count(count));
}

struct str json_as_str(const json_t *value)
{
    return (struct str){json_string_value(value), json_string_length(value)};
}

struct str json_get_str(const json_t *object, const char *key)
{
    return json_as_str(json_object_get(object, key));
}

const char *json_get_string(const json_t *object, const char *key)
{
    return json_get_str(object, key).data;
}

static _Thread_local struct number_watch *number_watch;

void json_watch_numbers(struct number_watch *watch)
{
    number_watch = watch;
}

double json_as_number(const json_t *value)
{
    if (!json_is_string(value))
        return json_is_number(value) ? json_number_value(value) : NAN;
    char *end;
    const char *text = json_string_value(value);
    double number = strtod(text, &end);
    return end > text && !str_trim(str_of(end)).len && isfinite(number) ? number : NAN;
}

static const json_t *number_member(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (number_watch && json_is_string(value) && isnan(json_as_number(value)) &&
        !text_means_nothing(json_as_str(value)))
        number_watch->on_text(number_watch->context, key, json_as_str(value));
    return value;
}

bool text_means_nothing(struct str text)
{
    return str_is_any(str_trim(text), NAMES("", "None", "nan", "NaN", "null", "NULL", "NA", "N/A"));
}

double json_get_number(const json_t *object, const char *key)
{
    return json_as_number(number_member(object, key));
}

int64_t json_as_count(const json_t *value)
{
    if (json_is_integer(value))
        return MAX(json_integer_value(value), -1);
    double number = json_as_number(value);
    return number >= 0 && number < 0x1p63 ? (int64_t)number : -1;
}

int64_t json_get_count(const json_t *object, const char *key)
{
    return json_as_count(number_member(object, key));
}

bool json_get_flag(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value) ||
           (json_is_string(value) && strcasecmp(json_string_value(value), "true") == 0);
}

bool json_has_flag(const json_t *object, const char *key)
{
    const char *text = json_get_string(object, key);
    return json_get_flag(object, key) || json_is_false(json_object_get(object, key)) ||
           (text && strcasecmp(text, "false") == 0);
}

bool json_member_is(const json_t *object, const char *key, const char *text)
{
    struct str member = json_get_str(object, key);
    return member.data && str_is(member, text);
}

static int append_chunk(const char *bytes, size_t len, void *out)
{
    buf_add(out, (struct str){bytes, len});
    return 0;
}

void json_append(struct buf *out, const json_t *value)
{
    json_dump_callback(value, append_chunk, out,
                       JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
}
