/* Two versions' figures side by side: which is faster, what differs most, and what speaks for it.
 */
#ifndef CORE_EXPLAIN_FIGURE_DIFF_H
#define CORE_EXPLAIN_FIGURE_DIFF_H

#include "core/explain/figures.h"
#include "core/explain/reasons.h"
#include "core/explain/sheet.h"

/* A logged figure is never set against a replayed one. */
struct figure_change {
    const char *figure; /* its field in JSON */
    enum counter counter;
    enum figure_origin origin;
    double left, right; /* one may be NAN */
    double size;        /* 0 for no change; NAN if a side lacks the figure */
};

struct figure_diff {
    struct arena arena;
    struct version_figures side[2];
    enum figure_origin origin; /* of the times that are compared */
    const char *faster;        /* a side's name; NULL if neither is known to be */
    const char *verdict;       /* that, or why not, as a sentence */
    struct reasons reasons;
    VEC(struct figure_change) figures; /* the replayed first; within each, the largest change */
};

extern const struct codec figure_diff_codec;

/* Release it with arena_release(&diff.arena). */
struct figure_diff figure_diff_of(struct version_figures left, struct version_figures right);
/* Whether any figure that both sides have differs clearly. */
bool figures_differ(const struct figure_diff *diff);

/* The verdict and its reasons. */
void sheet_add_verdict(struct sheet *sheet, const struct figure_diff *diff);
/* The tables, the hottest lines and the roofline. */
void sheet_add_figure_changes(struct sheet *sheet, const struct figure_diff *diff);

#endif
