#include "core/base/yaml.h"

#include <math.h>
#include <string.h>
#include <yaml.h>

#include "core/base/map.h"

#define DIGITS "0123456789"

struct node {
    json_t *value; /* NULL after a fault */
    size_t weight, height;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct str text;
    bool as_text;
    VEC(struct node) anchored;
    struct map anchors;
    size_t repeated;
    struct error *error;
};

/* Takes digits and the underscores between them off *text. NAN if there is no digit. */
static long double take_digits(const char **text, const char *digits, int base)
{
    long double value = NAN;
    for (; **text && (**text == '_' || strchr(digits, **text)); ++*text)
        if (**text != '_')
            value = (isnan(value) ? 0 : value * base) +
                    (**text <= '9' ? **text - '0' : (**text | ' ') - 'a' + 10);
    return value;
}

/* Base 60, as in "1:30:00". */
static long double take_sixtieths(const char **text, long double value)
{
    for (size_t len; **text == ':'; *text += len + 1) {
        len = strspn(*text + 1, DIGITS);
        if (!len || len > 2 || (len == 2 && (*text)[1] > '5'))
            break;
        value = value * 60 + (long double)strtol(*text + 1, NULL, 10);
    }
    return value;
}

static long double whole_number(const char *text)
{
    long double value = NAN;
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'b')) {
        bool is_hex = text[1] == 'x';
        text += 2;
        value = take_digits(&text, is_hex ? DIGITS "abcdefABCDEF" : "01", is_hex ? 16 : 2);
    } else if (text[0] == '0') {
        value = take_digits(&text, "01234567", 8);
    } else if (text[0] != '_') {
        value = take_digits(&text, DIGITS, 10);
        value = take_sixtieths(&text, value);
    }
    return *text ? NAN : value;
}

/* YAML 1.1 wants a point, and a sign in the exponent: 1e-3 is a string. */
static double real_number(const char *text, bool is_signed)
{
    const char *point = text;
    long double whole = take_digits(&point, DIGITS, 10);
    whole = take_sixtieths(&point, whole);
    if (*point != '.' || text[0] == '_')
        return NAN;
    bool has_sixtieths = strchr(text, ':');
    const char *end = point + 1 + strspn(point + 1, DIGITS "_");
    if (!has_sixtieths && (*end | ' ') == 'e' && (end[1] == '+' || end[1] == '-') &&
        strspn(end + 2, DIGITS))
        end += 2 + strspn(end + 2, DIGITS);
    if (*end || (isnan(whole) && (is_signed || point != text || !strspn(point + 1, DIGITS))))
        return NAN;
    struct buf plain = {0};
    for (const char *at = has_sixtieths ? point : text; *at; at++)
        if (*at != '_')
            buf_putc(&plain, *at);
    double value = strtod(buf_cstr(&plain), NULL) + (has_sixtieths ? (double)whole : 0);
    buf_release(&plain);
    return value;
}

static json_t *typed_scalar(struct str text)
{
    static const char *const yes[] = {"yes",  "Yes", "YES", "true", "True",
                                      "TRUE", "on",  "On",  "ON",   NULL};
    static const char *const no[] = {"no",    "No",  "NO",  "false", "False",
                                     "FALSE", "off", "Off", "OFF",   NULL};
    static const char *const infinite[] = {".inf", ".Inf", ".INF", NULL};
    static const char *const undefined[] = {".nan", ".NaN", ".NAN", NULL};
    if (str_is_any(text, yes) || str_is_any(text, no))
        return json_boolean(str_is_any(text, yes));
    struct str number = text;
    int sign = str_consume(&number, "-") ? -1 : 1;
    bool is_signed = sign < 0 || str_consume(&number, "+");
    if (str_is_any(number, infinite) || str_is_any(text, undefined))
        return json_null();
    long double whole = sign * whole_number(number.data);
    if (whole >= -0x1p63L && whole < 0x1p63L)
        return json_integer((json_int_t)whole);
    double real = isnan(whole) ? sign * real_number(number.data, is_signed) : (double)whole;
    return isnan(real) ? json_of_str(text) : json_of_number(real);
}

static struct str scalar_text(const yaml_event_t *event)
{
    return (struct str){(const char *)event->data.scalar.value, event->data.scalar.length};
}

static json_t *scalar(const yaml_event_t *event, bool as_text)
{
    static const char *const nothing[] = {"~", "null", "Null", "NULL", NULL};
    static const char *const typed[] = {YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG, YAML_NULL_TAG,
                                        NULL};
    struct str text = scalar_text(event), tag = str_of((const char *)event->data.scalar.tag);
    if (!event->data.scalar.plain_implicit && !str_is_any(tag, typed))
        return json_of_str(text);
    if (!text.len || str_is_any(text, nothing))
        return json_null();
    if (as_text)
        return json_of_str(text);
    return str_is(tag, YAML_FLOAT_TAG) ? json_of_number(strtod(text.data, NULL))
                                       : typed_scalar(text);
}

static bool fail(struct reader *reader, const char *cause)
{
    return error_set(reader->error, "line %zu: %s", reader->event.start_mark.line + 1, cause);
}

static bool advance(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR)
        fatal("out of memory");
    size_t line = parser->problem_mark.line + 1;
    /* A fault of the encoding has only an offset. */
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < reader->text.len; i++)
        line += i < parser->problem_offset && reader->text.data[i] == '\n';
    if (parser->context && parser->context_mark.line + 1 != line)
        return error_set(reader->error, "line %zu: %s, %s from line %zu", line, parser->problem,
                         parser->context, parser->context_mark.line + 1);
    return error_set(reader->error, "line %zu: %s", line, parser->problem);
}

static struct node read_node(struct reader *reader, size_t depth, bool is_key);

/* "<<" brings the members of other mappings. Those that are there already stay. */
static bool merge(struct reader *reader, json_t *mapping, json_t *others)
{
    for (size_t i = 0; i < (json_is_array(others) ? json_array_size(others) : 1); i++)
        if (json_object_update_missing(mapping,
                                       json_is_array(others) ? json_array_get(others, i) : others))
            return fail(reader, "<< takes a mapping, or a list of them");
    return true;
}

static json_t *read_child(struct reader *reader, struct node *parent, size_t depth, bool is_key)
{
    struct node child = read_node(reader, depth + 1, is_key);
    parent->weight += child.weight;
    parent->height = MAX(parent->height, child.height + 1);
    return child.value;
}

static bool read_member(struct reader *reader, struct node *mapping, size_t depth)
{
    const yaml_event_t *event = &reader->event;
    bool merges = event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit &&
                  str_is(scalar_text(event), "<<");
    json_t *key = read_child(reader, mapping, depth, true), *value = NULL;
    bool ok = key && (json_is_string(key) || fail(reader, "a key is not text")) &&
              advance(reader) && (value = read_child(reader, mapping, depth, false));
    if (ok && merges)
        ok = merge(reader, mapping->value, value);
    else if (ok)
        json_object_set(mapping->value, json_string_value(key), value);
    json_decref(key);
    json_decref(value);
    return ok;
}

static struct node read_collection(struct reader *reader, size_t depth)
{
    bool is_list = reader->event.type == YAML_SEQUENCE_START_EVENT, ok = true;
    yaml_event_type_t end = is_list ? YAML_SEQUENCE_END_EVENT : YAML_MAPPING_END_EVENT;
    struct node node = {is_list ? json_array() : json_object(), 1, 0};
    while (ok && (ok = advance(reader)) && reader->event.type != end)
        ok = is_list ? !json_array_append_new(node.value, read_child(reader, &node, depth, false))
                     : read_member(reader, &node, depth);
    if (ok)
        return node;
    json_decref(node.value);
    return (struct node){0};
}

static struct node read_alias(struct reader *reader)
{
    int64_t index = map_get(&reader->anchors, str_of((char *)reader->event.data.alias.anchor));
    struct node node = index < 0 ? (struct node){0} : reader->anchored.items[index];
    reader->repeated += node.weight;
    if (!node.value || reader->repeated > YAML_MOST_REPEATED) {
        fail(reader, node.value ? "aliases repeat more than the limit of 1 MB"
                                : "the alias has no finished anchor before it");
        return (struct node){0};
    }
    json_incref(node.value);
    return node;
}

static struct node read_anchored(struct reader *reader, size_t depth, bool is_key)
{
    const yaml_event_t *event = &reader->event;
    bool is_scalar = event->type == YAML_SCALAR_EVENT;
    const yaml_char_t *name = is_scalar ? event->data.scalar.anchor
                              : event->type == YAML_SEQUENCE_START_EVENT
                                  ? event->data.sequence_start.anchor
                                  : event->data.mapping_start.anchor;
    size_t slot = reader->anchored.len;
    if (name) {
        map_put(&reader->anchors, str_of((const char *)name), (int64_t)slot);
        VEC_PUSH(&reader->anchored, (struct node){0});
    }
    struct node node = {0};
    if (is_scalar) {
        node.value = is_key ? json_of_str(scalar_text(event)) : scalar(event, reader->as_text);
        node.weight = 1 + event->data.scalar.length;
    } else {
        node = read_collection(reader, depth);
    }
    if (name) {
        reader->anchored.items[slot] = node;
        json_incref(node.value);
    }
    return node;
}

static struct node read_node(struct reader *reader, size_t depth, bool is_key)
{
    struct node node = {0};
    if (depth <= YAML_MOST_DEPTH)
        node = reader->event.type == YAML_ALIAS_EVENT ? read_alias(reader)
                                                      : read_anchored(reader, depth, is_key);
    if (depth > YAML_MOST_DEPTH || (node.value && depth + node.height > YAML_MOST_DEPTH)) {
        error_set(reader->error, "line %zu: it is nested deeper than the limit of %d",
                  reader->event.start_mark.line + 1, YAML_MOST_DEPTH);
        json_decref(node.value);
        node.value = NULL;
    }
    return node;
}

static bool skip_to_value(struct reader *reader)
{
    while (advance(reader)) {
        yaml_event_type_t type = reader->event.type;
        if (type != YAML_STREAM_START_EVENT && type != YAML_DOCUMENT_START_EVENT &&
            type != YAML_DOCUMENT_END_EVENT)
            return true;
    }
    return false;
}

static json_t *read_document(struct reader *reader)
{
    if (!skip_to_value(reader))
        return NULL;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return json_null();
    json_t *value = read_node(reader, 0, false).value;
    if (value && skip_to_value(reader) &&
        (reader->event.type == YAML_STREAM_END_EVENT || fail(reader, "a second document starts")))
        return value;
    json_decref(value);
    return NULL;
}

static json_t *parse(struct str text, bool as_text, struct error *error)
{
    struct reader reader = {.text = text, .as_text = as_text, .error = error};
    if (!yaml_parser_initialize(&reader.parser))
        fatal("out of memory");
    yaml_parser_set_input_string(&reader.parser, (const yaml_char_t *)(text.data ? text.data : ""),
                                 text.len);
    json_t *value = read_document(&reader);
    VEC_EACH (node, &reader.anchored)
        json_decref(node->value);
    VEC_RELEASE(&reader.anchored);
    map_release(&reader.anchors);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return value;
}

json_t *yaml_parse(struct str text, struct error *error)
{
    return parse(text, false, error);
}

json_t *yaml_parse_as_text(struct str text, struct error *error)
{
    return parse(text, true, error);
}
