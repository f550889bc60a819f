/* The one place where untrusted text becomes something that a terminal may be sent. */
#ifndef CORE_BASE_DISPLAY_H
#define CORE_BASE_DISPLAY_H

#include "core/base/buf.h"

/* Takes the user's locale, or C.UTF-8 if that has no UTF-8. Call once, first. */
void display_init_locale(void);

/* One character, made harmless: ESC is "^[", U+009B is "<9b>", a bad byte is U+FFFD. */
struct glyph {
    char text[12]; /* UTF-8, terminated */
    int width;     /* cells; 0 for a combining mark */
    bool replaced; /* `text` stands for something that cannot be shown */
};

/* Takes one character off the non-empty *rest. Tab and newline count as controls here. */
struct glyph display_next(struct str *rest);

/* Appends harmless text that keeps its tabs and line breaks. */
void display_text(struct buf *out, struct str text);
/* Appends harmless text on one line, cut with an ellipsis to `cells`. Returns the cells used. */
size_t display_line(struct buf *out, struct str text, size_t cells);
/* The cells that display_line needs for all of `text`. */
size_t display_width(struct str text);

/* Appends `text` with U+FFFD for each invalid byte, as JSON needs. Controls stay. */
void utf8_repair(struct buf *out, struct str text);

#endif
