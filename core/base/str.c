#include "core/base/str.h"

#include <string.h>

#include "core/base/memory.h"

struct str str_of(const char *text)
{
    return (struct str){text, text ? strlen(text) : 0};
}

struct str str_slice(struct str s, size_t start, size_t end)
{
    if (!s.data)
        return s;
    end = MIN(end, s.len);
    start = MIN(start, end);
    return (struct str){s.data + start, end - start};
}

struct str str_from(struct str s, size_t start)
{
    return str_slice(s, start, s.len);
}

struct str str_head(struct str s, size_t len)
{
    while (len && len < s.len && (s.data[len] & 0xc0) == 0x80)
        len--;
    return str_slice(s, 0, len);
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

struct str str_trim(struct str s)
{
    while (s.len && is_space(s.data[s.len - 1]))
        s.len--;
    while (s.len && is_space(s.data[0]))
        s.data++, s.len--;
    return s;
}

bool str_equal(struct str a, struct str b)
{
    return a.len == b.len && (!a.len || memcmp(a.data, b.data, a.len) == 0);
}

/* Most comparisons fail at their first byte, before the other text need be measured. */
static bool starts_otherwise(struct str s, const char *text)
{
    return text && text[0] && (!s.len || s.data[0] != text[0]);
}

bool str_is(struct str s, const char *text)
{
    return !starts_otherwise(s, text) && str_equal(s, str_of(text));
}

bool str_is_any(struct str s, const char *const *words)
{
    for (; *words; words++)
        if (s.len && s.data[0] == (*words)[0] && str_is(s, *words))
            return true;
    return false;
}

bool str_starts_with(struct str s, const char *prefix)
{
    if (starts_otherwise(s, prefix))
        return false;
    size_t len = strlen(prefix);
    return str_equal(str_slice(s, 0, len), (struct str){prefix, len});
}

bool str_ends_with(struct str s, const char *suffix)
{
    size_t len = strlen(suffix);
    return s.len >= len && str_equal(str_from(s, s.len - len), (struct str){suffix, len});
}

size_t str_find(struct str s, const char *needle)
{
    const char *hit = s.data ? memmem(s.data, s.len, needle, strlen(needle)) : NULL;
    return hit ? (size_t)(hit - s.data) : STR_NOT_FOUND;
}

bool str_contains(struct str s, const char *needle)
{
    return str_find(s, needle) != STR_NOT_FOUND;
}

bool str_starts_with_any(struct str s, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (str_starts_with(s, *prefixes))
            return true;
    return false;
}

bool str_contains_any(struct str s, const char *const *needles)
{
    for (; *needles; needles++)
        if (str_contains(s, *needles))
            return true;
    return false;
}

bool str_consume(struct str *s, const char *prefix)
{
    if (!str_starts_with(*s, prefix))
        return false;
    *s = str_from(*s, strlen(prefix));
    return true;
}

bool str_next_line(struct str *rest, struct str *line)
{
    if (!rest->len)
        return false;
    const char *newline = memchr(rest->data, '\n', rest->len);
    *line = str_slice(*rest, 0, newline ? (size_t)(newline - rest->data) : rest->len);
    *rest = str_from(*rest, line->len + 1);
    return true;
}
