/* The diff of two versions' machine code, under its summary. */
#ifndef TUI_WIDGETS_CODE_PANE_H
#define TUI_WIDGETS_CODE_PANE_H

#include "core/explain/code_diff.h"
#include "tui/state/inspection.h"
#include "tui/widgets/diff_pane.h"

struct code_pane {
    struct diff_pane rows;
    VEC(struct line) summary; /* or why there is nothing to compare */
    bool has_code;
};

/* On a zeroed pane, or again. If the code is as it was, the cursor stays. */
void code_pane_compare(struct code_pane *pane, const struct inspection sides[2],
                       enum code_form form);
/* The summary takes at most half of the area. */
void code_pane_draw(struct code_pane *pane, struct area area, bool focused);
void code_pane_release(struct code_pane *pane);

#endif
