/* What the user searches for: literal, and blind to case unless it holds a capital. */
#ifndef TUI_WIDGETS_FIND_H
#define TUI_WIDGETS_FIND_H

#include "core/base/str.h"

struct needle {
    char text[256];
    size_t len; /* 0 matches nothing */
    bool exact_case;
};

struct needle needle_of(struct str text);
/* The offset of the first match, or STR_NOT_FOUND. `needle` may be NULL. */
size_t needle_find(const struct needle *needle, struct str text);
bool needle_is_in(const struct needle *needle, struct str text);

#endif
