/* A pane of one row for each thing, in columns. Columns that do not fit go, the least needed first.
 */
#ifndef TUI_WIDGETS_LIST_H
#define TUI_WIDGETS_LIST_H

#include "tui/widgets/pane.h"

enum { MAX_COLUMNS = 16, LIST_GAP = 2 };

struct list_column {
    const char *title; /* NULL ends a list */
    int least, most;   /* cells, if its contents need them */
    int dispensable;   /* the highest goes first; 0 stays */
    bool right;
};

typedef void list_cell_fn(void *owner, size_t row, int column, struct line *out);

struct list {
    struct pane pane;
    const struct list_column *columns;
    list_cell_fn *cell;
    void *owner;
    size_t count;
    int sorted_column; /* -1 for none */
    bool descending;
    int needed[MAX_COLUMNS]; /* by the widest cell seen so far */
    int widths[MAX_COLUMNS];
    struct line scratch;
};

void list_init(struct list *list, const struct list_column *columns, list_cell_fn *cell,
               void *owner);
/* Chooses the columns for this much room. Returns the width that they take. */
int list_fit(struct list *list, int width, int height);
/* With a row of titles. */
void list_draw(struct list *list, struct area area, bool focused);
/* The row under the cursor, or NO_ITEM if there are none. */
size_t list_current(const struct list *list);
/* The column at a cell of the screen, or -1. */
int list_column_at(const struct list *list, int x);
void list_release(struct list *list);

#endif
