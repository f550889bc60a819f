/* A pane of a diff's rows, side by side or unified, with what lies between hunks folded. */
#ifndef TUI_WIDGETS_DIFF_PANE_H
#define TUI_WIDGETS_DIFF_PANE_H

#include "core/diff/diff.h"
#include "tui/widgets/pane.h"

struct diff_item {
    struct diff_row row;
    size_t hunk;  /* the one that it lies in or before */
    bool is_fold; /* stands for the rows before that hunk */
};

struct diff_pane {
    struct pane pane;
    struct diff diff;
    VEC(struct diff_item) items;
    bool *unfolded; /* for the rows before each hunk, and those after the last */
    bool unified;
};

/* On a zeroed pane, or again for other sources. The cursor goes to the first change. */
void diff_pane_compare(struct diff_pane *pane, struct diff_source left, struct diff_source right,
                       struct diff_options options);
/* The cursor stays on its line. */
void diff_pane_set_unified(struct diff_pane *pane, bool unified);
/* The hunk at the cursor, from 0. There must be one. */
size_t diff_pane_hunk(const struct diff_pane *pane);
/* The bundle's file at the cursor, or an absent one. */
struct str diff_pane_file(const struct diff_pane *pane);
void diff_pane_release(struct diff_pane *pane);

#endif
