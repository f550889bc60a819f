/* Borrowed bytes with a length. Log text may hold NUL, so it travels as a str. */
#ifndef CORE_BASE_STR_H
#define CORE_BASE_STR_H

#include <stdbool.h>
#include <stddef.h>

struct str {
    const char *data; /* NULL means absent, which differs from empty */
    size_t len;
};

#define STR_NOT_FOUND ((size_t)-1)
/* For "%.*s". */
#define STR_ARG(s) (int)(s).len, ((s).data ? (s).data : "")

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

struct str str_of(const char *text);
/* Offsets past the end are clamped. */
struct str str_slice(struct str s, size_t start, size_t end);
struct str str_from(struct str s, size_t start);
/* At most `len` bytes from its start, and no part of a character. */
struct str str_head(struct str s, size_t len);
struct str str_trim(struct str s);

bool str_equal(struct str a, struct str b);
bool str_is(struct str s, const char *text);
bool str_starts_with(struct str s, const char *prefix);
bool str_ends_with(struct str s, const char *suffix);
size_t str_find(struct str s, const char *needle);
bool str_contains(struct str s, const char *needle);

/* Each list ends with NULL, as one that NAMES makes does. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
bool str_is_any(struct str s, const char *const *words);
bool str_starts_with_any(struct str s, const char *const *prefixes);
bool str_contains_any(struct str s, const char *const *needles);

/* Drops `prefix` from *s if it is there. */
bool str_consume(struct str *s, const char *prefix);
/* Takes the next line, without its "\n", off *rest. False when nothing is left. */
bool str_next_line(struct str *rest, struct str *line);

#endif
