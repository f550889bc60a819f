/* A grid of harmless cells. Views draw on one and know no curses, so any size can be tested. */
#ifndef TUI_SCREEN_CANVAS_H
#define TUI_SCREEN_CANVAS_H

#include <stdint.h>
#include <wchar.h>

#include "tui/screen/line.h"
#include "tui/widgets/find.h"

enum { CELL_MARKS = 2 };

struct cell {
    wchar_t character; /* 0 in the right half of a wide one */
    wchar_t marks[CELL_MARKS];
    uint8_t role, ground;
};

/* Empty when zeroed. */
struct canvas {
    struct cell *cells;
    size_t capacity;
    int width, height;
    const struct find_term *term; /* text that is drawn shows its matches; may be NULL */
    int match_row;                /* the first row with a match, or -1 */
};

/* A part of a canvas. Whatever falls outside it is not drawn. */
struct area {
    struct canvas *canvas;
    int x, y, width, height;
};

/* Blanks the canvas and gives all of it. */
struct area canvas_reset(struct canvas *canvas, int width, int height);
/* The same with no rows yet: the canvas grows to hold what is drawn. */
struct area canvas_reset_growing(struct canvas *canvas, int width);
void canvas_release(struct canvas *canvas);

/* These cut a strip off *area and return it; it is smaller than asked if there is no more. */
struct area area_take_top(struct area *area, int rows);
struct area area_take_bottom(struct area *area, int rows);
struct area area_take_left(struct area *area, int columns);
struct area area_take_right(struct area *area, int columns);
struct area area_row(struct area area, int y);
bool area_contains(struct area area, int x, int y);

/* On the first row, cut with an ellipsis. These return the cells used. */
int area_put(struct area area, const struct line *line);
int area_put_right(struct area area, const struct line *line);
int area_printf(struct area area, enum role role, const char *format, ...) PRINTF_LIKE(3);
/* Breaks at spaces where it can, and indents later rows by `hang`. Returns the rows used. */
int area_wrap(struct area area, const struct line *line, int hang);

/* `character` is one cell wide. */
void area_set(struct area area, int x, int y, wchar_t character, enum role role);
void area_fill(struct area area, wchar_t character, enum role role);
/* Gives the ground to the cells that have none. */
void area_ground(struct area area, enum ground ground);
/* Copies a row of a canvas of the same width to the area's first row. */
void area_copy_row(struct area area, const struct canvas *from, int y);

#endif
