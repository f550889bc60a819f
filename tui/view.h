/* A view is a table of callbacks and private state. The browser keeps a stack of them. */
#ifndef TUI_VIEW_H
#define TUI_VIEW_H

#include "tui/state/open_run.h"
#include "tui/widgets/pane.h"

struct view;

/* A run, or with one of the numbers its turn or its version. No run means none. */
struct note_place {
    const struct run_summary *run;
    int64_t turn, kernel;
    const struct hash *sha256; /* for a version that may have no number; else NULL */
};

/* `name`, `requests`, `draw` and `release` are needed, and `pane` unless there is an inner view. */
struct view_ops {
    const char *name;
    const enum request *requests; /* beyond the common ones, in the order of the hints */
    bool (*offers)(struct view *view, enum request request); /* false withdraws one for now */
    /* For the top row: its name in the trail, and what stands at the right. */
    void (*title)(struct view *view, struct line *crumb);
    void (*status)(struct view *view, struct line *status);
    void (*draw)(struct view *view, struct area area);
    struct pane *(*pane)(struct view *view); /* the one that has the focus */
    /* The mouse is at this cell: move the focus there. True if that used up a click. */
    bool (*point)(struct view *view, int x, int y, bool clicked);
    bool (*handle)(struct view *view, enum request request);
    /* In place of finding within the pane. */
    void (*find)(struct view *view, int step);
    struct version (*version)(struct view *view); /* under the cursor */
    struct note_place (*note_place)(struct view *view);
    /* The database or a replay has changed since the view was last on top. */
    void (*refresh)(struct view *view);
    /* Does a few milliseconds of long work, between keys. True if it did any. */
    bool (*work)(struct view *view);
    void (*release)(struct view *view);
};

/* The first member of each view's own struct. */
struct view {
    const struct view_ops *ops;
    struct browser *browser;
    struct view *inner; /* the open tab, which is asked first */
    unsigned seen;      /* the browser's `changes` at the last refresh */
};

/* A zeroed struct of `size` bytes that starts with a view. */
void *view_new(struct browser *browser, const struct view_ops *ops, size_t size);
void view_free(struct view *view);
struct view *view_innermost(struct view *view);

typedef VEC(enum request) request_list;

/* What the view and its tab offer now, without the common requests. The caller releases it. */
request_list view_requests(struct view *view);

#endif
