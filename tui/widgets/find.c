#include "tui/widgets/find.h"

#include <string.h>

#include "core/base/memory.h"

static char lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c;
}

struct find_term find_term_of(struct str text)
{
    struct find_term term = {0};
    term.len = MIN(text.len, sizeof term.text - 1);
    for (size_t i = 0; i < term.len; i++) {
        term.text[i] = text.data[i];
        term.exact_case |= lower(text.data[i]) != text.data[i];
    }
    return term;
}

size_t find_term_offset(const struct find_term *term, struct str text)
{
    if (!term || !term->len || text.len < term->len)
        return STR_NOT_FOUND;
    if (term->exact_case)
        return str_find(text, term->text);
    for (size_t at = 0; at + term->len <= text.len; at++) {
        size_t same = 0;
        while (same < term->len && lower(text.data[at + same]) == term->text[same])
            same++;
        if (same == term->len)
            return at;
    }
    return STR_NOT_FOUND;
}

bool find_term_is_in(const struct find_term *term, struct str text)
{
    return find_term_offset(term, text) != STR_NOT_FOUND;
}
