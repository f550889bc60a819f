/* Styled text, not yet laid out. It may hold any bytes: the canvas makes them harmless. */
#ifndef TUI_SCREEN_LINE_H
#define TUI_SCREEN_LINE_H

#include "core/base/buf.h"
#include "tui/screen/style.h"

/* Empty when zeroed. */
struct line {
    struct buf text;
    struct buf roles, grounds; /* one for each byte of the text */
};

void line_add(struct line *line, enum role role, struct str text);
/* NULL is unknown, and adds a faint "-". */
void line_puts(struct line *line, enum role role, const char *text);
void line_printf(struct line *line, enum role role, const char *format, ...) PRINTF_LIKE(3);
/* `roles` has one for each byte. */
void line_add_painted(struct line *line, struct str text, const char *roles);
void line_append(struct line *line, const struct line *other);
/* Two spaces, unless the line is empty. */
void line_gap(struct line *line);
/* Spaces, until the line is `cells` wide. */
void line_pad(struct line *line, int cells);
/* Puts the bytes from `start` to `end` on a ground. */
void line_ground(struct line *line, size_t start, size_t end, enum ground ground);

int line_width(const struct line *line);
void line_clear(struct line *line);
void line_release(struct line *line);

#endif
