/*
 * Structs to and from JSON, by tables that name each field once.
 *
 * What is missing or of another type reads as unknown: NULL, absent, -1, NAN, false, an enum's
 * first value or an empty list. Unknown is written as null.
 */
#ifndef CORE_BASE_CODEC_H
#define CORE_BASE_CODEC_H

#include "core/base/arena.h"
#include "core/base/json.h"
#include "core/base/lists.h"

enum codec_kind {
    CODEC_STRING, /* const char * */
    CODEC_TEXT,   /* struct str, which may hold NUL */
    CODEC_COUNT,  /* int64_t */
    CODEC_NUMBER, /* double */
    CODEC_VALUE,  /* a double that may well be "nan", "inf" or "-inf", which JSON lacks */
    CODEC_FLAG,
    CODEC_WORD,    /* an enum, by its name */
    CODEC_RECORD,  /* a struct */
    CODEC_POINTER, /* to an item, or NULL */
    CODEC_LIST,    /* a VEC of items */
};

struct codec {
    enum codec_kind kind;
    size_t size; /* of one value in memory */
    const struct codec *item;
    const struct codec_field *fields;
    const char *const *words;
    size_t count; /* of the fields or the words */
};

struct codec_field {
    const char *name; /* NULL puts a record's own fields here; a pointer is set if its first is */
    size_t offset;
    const struct codec *codec;
    bool is_optional; /* left out instead of being null or false */
};

extern const struct codec string_codec, text_codec, count_codec, number_codec, value_codec,
    flag_codec, strings_codec, counts_codec;

/* A table's rows are members of `struct RECORD`, which its file defines as a macro. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is a member designator */
#define CODEC_OF(member) _Generic(((struct RECORD *)0)->member, \
    const char *: &string_codec, struct str: &text_codec, int64_t: &count_codec, \
    double: &number_codec, bool: &flag_codec, struct strings: &strings_codec, \
    struct counts: &counts_codec)
#define FIELD_NAMED(name, member, how) {name, offsetof(struct RECORD, member), how, false}
#define FIELD_AS(member, how) FIELD_NAMED(#member, member, how)
#define FIELD(member) FIELD_AS(member, CODEC_OF(member))
#define OPTIONAL_FIELD_AS(member, how) {#member, offsetof(struct RECORD, member), how, true}
#define OPTIONAL_FIELD(member) OPTIONAL_FIELD_AS(member, CODEC_OF(member))
#define FIELDS_OF(member, how) FIELD_NAMED(NULL, member, how)
#define RECORD_CODEC(...) \
    {CODEC_RECORD, sizeof(struct RECORD), .fields = (const struct codec_field[]){__VA_ARGS__}, \
     .count = COUNT_OF(((const struct codec_field[]){__VA_ARGS__}))}
#define WORD_IN(names) \
    (&(const struct codec){CODEC_WORD, sizeof(int), .words = names, .count = COUNT_OF(names)})
#define POINTER_TO(how) (&(const struct codec){CODEC_POINTER, sizeof(void *), .item = how})
#define LIST_OF(how) (&(const struct codec){CODEC_LIST, sizeof(struct counts), .item = how})
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* A new reference. */
json_t *codec_write(const struct codec *codec, const void *value);
/* Sets every field of the table, with copies in the arena. `json` may be NULL. */
void codec_read(const struct codec *codec, const json_t *json, struct arena *arena, void *value);

/* The same with text: one line of ASCII, without a newline. */
void codec_append(struct buf *out, const struct codec *codec, const void *value);
/* False, with every field unknown, unless the text is a JSON object. */
bool codec_parse(const struct codec *codec, struct str text, struct arena *arena, void *value);

/* A value with every field unknown. */
void *codec_new(const struct codec *codec, struct arena *arena);
void codec_copy(const struct codec *codec, const void *from, struct arena *arena, void *to);

#endif
