/*
 * A view of a list and the details of its current row: side by side on a wide screen, else one at
 * a time. The functions that take a view fit straight into a `view_ops`.
 */
#ifndef TUI_WIDGETS_SPLIT_H
#define TUI_WIDGETS_SPLIT_H

#include "tui/view.h"
#include "tui/widgets/document.h"
#include "tui/widgets/list.h"

struct details {
    size_t row;
    struct document *document;
};

struct split {
    struct view view;
    struct list list;
    void (*fill)(struct split *split, size_t row, struct document *document);
    /* Takes room from below the list and draws in it. May be NULL. */
    void (*footer)(struct split *split, struct area *list_area);
    /* For finding in a long list: false if the row's texts surely lack the term. May be NULL. */
    bool (*may_hold)(struct split *split, size_t row, const struct find_term *term);
    VEC(struct details) details; /* of the current row, and of those whose folds were changed */
    bool stacked;                /* the details go below the list, at any width */
    bool in_details, shows_both;
    struct {
        size_t row, left; /* the next row to try, and how many more; 0 when none is going on */
        int step;
        unsigned key;
    } finding;
};

/* A view that lists these must list REQUEST_OPEN and REQUEST_FOLD before them. */
#define SPLIT_REQUESTS                                                                             \
    REQUEST_NEXT_ITEM, REQUEST_PREVIOUS_ITEM, REQUEST_PANE, REQUEST_FOLD_ALL, REQUEST_UNFOLD_ALL,  \
        REQUEST_NEXT_BLOCK, REQUEST_PREVIOUS_BLOCK

/* The current row's. Empty if the list is. */
struct document *split_details(struct split *split);
void split_select(struct split *split, size_t row);
/* Fills the details again, and keeps the folds and the cursor. */
void split_refill(struct split *split);

bool split_offers(struct view *view, enum request request);
void split_draw(struct view *view, struct area area);
struct pane *split_pane(struct view *view);
bool split_point(struct view *view, int x, int y, bool clicked);
bool split_handle(struct view *view, enum request request);
/* Looks through the details of every row, a few milliseconds at a time. */
void split_find(struct view *view, int step);
bool split_work(struct view *view);
void split_release(struct view *view);

#endif
