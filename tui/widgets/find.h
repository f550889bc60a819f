/* What the user searches for: literal, and blind to case unless it holds a capital. */
#ifndef TUI_WIDGETS_FIND_H
#define TUI_WIDGETS_FIND_H

#include "core/base/str.h"

struct find_term {
    char text[256];
    size_t len; /* 0 matches nothing */
    bool exact_case;
};

struct find_term find_term_of(struct str text);
/* The offset of the first match, or STR_NOT_FOUND. `term` may be NULL. */
size_t find_term_offset(const struct find_term *term, struct str text);
bool find_term_is_in(const struct find_term *term, struct str text);

#endif
