#include "tui/widgets/find.h"

#include <string.h>

#include "core/base/memory.h"

static char lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c;
}

struct needle needle_of(struct str text)
{
    struct needle needle = {0};
    needle.len = MIN(text.len, sizeof needle.text - 1);
    for (size_t i = 0; i < needle.len; i++) {
        needle.text[i] = text.data[i];
        needle.exact_case |= lower(text.data[i]) != text.data[i];
    }
    return needle;
}

size_t needle_find(const struct needle *needle, struct str text)
{
    if (!needle || !needle->len || text.len < needle->len)
        return STR_NOT_FOUND;
    if (needle->exact_case)
        return str_find(text, needle->text);
    for (size_t at = 0; at + needle->len <= text.len; at++) {
        size_t same = 0;
        while (same < needle->len && lower(text.data[at + same]) == needle->text[same])
            same++;
        if (same == needle->len)
            return at;
    }
    return STR_NOT_FOUND;
}

bool needle_is_in(const struct needle *needle, struct str text)
{
    return needle_find(needle, text) != STR_NOT_FOUND;
}
