/*
 * Scrolling, the cursor and finding, for everything on screen. A pane shows a sequence of items,
 * each one or more rows high, and lays out only those in sight.
 */
#ifndef TUI_WIDGETS_PANE_H
#define TUI_WIDGETS_PANE_H

#include "tui/keys.h"
#include "tui/screen/canvas.h"

#define NO_ITEM SIZE_MAX

struct pane;

struct pane_ops {
    bool one_row_each;
    size_t (*count)(struct pane *pane);
    /* Draws the item on a sheet that grows to hold it. */
    void (*layout)(struct pane *pane, size_t item, struct area sheet);
    /* The first match at or past `from`, unfolded, or NO_ITEM. `step` is 1 or -1. */
    size_t (*find)(struct pane *pane, const struct find_term *term, size_t from, int step);
    /* These may be NULL. */
    bool (*handle)(struct pane *pane, enum request request);
    void (*copy)(struct pane *pane, struct buf *out);
};

struct position {
    size_t item;
    int row;
};

/* The first member of what it shows, so that `ops` can cast it. */
struct pane {
    const struct pane_ops *ops;
    struct position top, cursor;
    struct area area; /* where it was last drawn */
    struct canvas sheet;
    enum { PLACE_KEEP, PLACE_IN_VIEW, PLACE_AT_MATCH } placing; /* left for the next drawing */
};

/* The columns that the cursor's mark and the scroll bar take. */
enum { PANE_LEFT_MARGIN = 1, PANE_MARGINS = 2 };

void pane_draw(struct pane *pane, struct area area, bool focused);
/* Movement, and whatever `ops` adds. */
bool pane_handle(struct pane *pane, enum request request);
void pane_scroll(struct pane *pane, int rows);
/* Moves the cursor to a row of the screen. True if it was on that item already. */
bool pane_click(struct pane *pane, int y);
/* Puts the cursor on the item, with some rows above and below it in sight. */
void pane_jump(struct pane *pane, size_t item);

/* Goes to the next match after the cursor, or to the first of all. Does not wrap around. */
bool pane_find(struct pane *pane, const struct find_term *term, int step, bool from_the_end);

void pane_release(struct pane *pane);

#endif
