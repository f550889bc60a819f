#include "core/base/codec.h"

#include <math.h>
#include <string.h>

const struct codec string_codec = {CODEC_STRING, .size = sizeof(char *)},
                   text_codec = {CODEC_TEXT, .size = sizeof(struct str)},
                   count_codec = {CODEC_COUNT, .size = sizeof(int64_t)},
                   number_codec = {CODEC_NUMBER, .size = sizeof(double)},
                   value_codec = {CODEC_VALUE, .size = sizeof(double)},
                   flag_codec = {CODEC_FLAG, .size = sizeof(bool)},
                   strings_codec = {CODEC_LIST, sizeof(struct strings), .item = &string_codec},
                   counts_codec = {CODEC_LIST, sizeof(struct counts), .item = &count_codec};

/* Any VEC. Lists and pointers are copied in and out, as their own types differ from ours. */
struct any_list {
    char *items;
    size_t len, capacity;
};

static json_t *write_record(const struct codec *codec, const char *record)
{
    json_t *object = json_object();
    for (const struct codec_field *field = codec->fields; field < codec->fields + codec->count;
         field++) {
        json_t *member = codec_write(field->codec, record + field->offset);
        if (!field->name)
            json_object_update_new(object, member);
        else if (!field->is_optional || !(json_is_null(member) || json_is_false(member)))
            json_object_set_new_nocheck(object, field->name, member);
    }
    return object;
}

static json_t *write_list(const struct codec *item, const void *value)
{
    struct any_list list;
    memcpy(&list, value, sizeof list);
    json_t *array = json_array();
    for (size_t i = 0; i < list.len; i++)
        json_array_append_new(array, codec_write(item, list.items + i * item->size));
    return array;
}

static json_t *write_value(double value)
{
    if (isfinite(value))
        return json_real(value);
    return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

json_t *codec_write(const struct codec *codec, const void *value)
{
    const void *item;
    switch (codec->kind) {
    case CODEC_STRING:
        return json_of_string(*(const char *const *)value);
    case CODEC_TEXT:
        return json_of_str(*(const struct str *)value);
    case CODEC_COUNT:
        return json_of_count(*(const int64_t *)value);
    case CODEC_NUMBER:
        return json_of_number(*(const double *)value);
    case CODEC_VALUE:
        return write_value(*(const double *)value);
    case CODEC_FLAG:
        return json_boolean(*(const bool *)value);
    case CODEC_WORD:
        return json_of_string(codec->words[*(const int *)value]);
    case CODEC_RECORD:
        return write_record(codec, value);
    case CODEC_LIST:
        return write_list(codec->item, value);
    case CODEC_POINTER:
        break;
    }
    memcpy(&item, value, sizeof item);
    return item ? codec_write(codec->item, item) : json_null();
}

static void read_record(const struct codec *codec, const json_t *object, struct arena *arena,
                        char *record)
{
    for (const struct codec_field *field = codec->fields; field < codec->fields + codec->count;
         field++) {
        const json_t *member = field->name ? json_object_get(object, field->name) : object;
        if (!field->name && field->codec->kind == CODEC_POINTER &&
            !json_object_get(object, field->codec->item->fields[0].name))
            member = NULL;
        codec_read(field->codec, member, arena, record + field->offset);
    }
}

/* A list of strings holds no NULL, so that its items can go to a command line. */
static void read_list(const struct codec *item, const json_t *array, struct arena *arena,
                      void *value)
{
    struct any_list list = {.capacity = json_array_size(array)};
    list.items = list.capacity ? arena_alloc(arena, list.capacity * item->size) : NULL;
    for (size_t i = 0; i < list.capacity; i++)
        if (item->kind != CODEC_STRING || json_is_string(json_array_get(array, i)))
            codec_read(item, json_array_get(array, i), arena, list.items + list.len++ * item->size);
    memcpy(value, &list, sizeof list);
}

static int read_word(const struct codec *codec, const json_t *json)
{
    for (size_t i = 0; json_is_string(json) && i < codec->count; i++)
        if (codec->words[i] && str_is(json_as_str(json), codec->words[i]))
            return (int)i;
    return 0;
}

void codec_read(const struct codec *codec, const json_t *json, struct arena *arena, void *value)
{
    void *item = NULL;
    switch (codec->kind) {
    case CODEC_STRING:
        *(const char **)value = arena_copy(arena, json_as_str(json)).data;
        break;
    case CODEC_TEXT:
        *(struct str *)value = arena_copy(arena, json_as_str(json));
        break;
    case CODEC_COUNT:
        *(int64_t *)value = json_as_count(json);
        break;
    case CODEC_NUMBER:
    case CODEC_VALUE:
        *(double *)value = codec->kind == CODEC_VALUE && json_is_string(json)
                               ? strtod(json_string_value(json), NULL)
                               : json_as_number(json);
        break;
    case CODEC_FLAG:
        *(bool *)value = json_is_true(json);
        break;
    case CODEC_WORD:
        *(int *)value = read_word(codec, json);
        break;
    case CODEC_RECORD:
        read_record(codec, json, arena, value);
        break;
    case CODEC_LIST:
        read_list(codec->item, json, arena, value);
        break;
    case CODEC_POINTER:
        if (json && !json_is_null(json))
            codec_read(codec->item, json, arena, item = arena_alloc(arena, codec->item->size));
        memcpy(value, &item, sizeof item);
    }
}

void codec_append(struct buf *out, const struct codec *codec, const void *value)
{
    json_t *json = codec_write(codec, value);
    json_append(out, json);
    json_decref(json);
}

bool codec_parse(const struct codec *codec, struct str text, struct arena *arena, void *value)
{
    json_t *json = json_loadb(text.data, text.len, JSON_ALLOW_NUL, NULL);
    bool is_object = json_is_object(json);
    codec_read(codec, json, arena, value);
    json_decref(json);
    return is_object;
}

void *codec_new(const struct codec *codec, struct arena *arena)
{
    void *value = arena_alloc(arena, codec->size);
    codec_read(codec, NULL, arena, value);
    return value;
}

void codec_copy(const struct codec *codec, const void *from, struct arena *arena, void *to)
{
    json_t *json = codec_write(codec, from);
    codec_read(codec, json, arena, to);
    json_decref(json);
}
