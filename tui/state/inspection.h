/* A version's machine code and figures: from the store, or from a replay that makes them. */
#ifndef TUI_STATE_INSPECTION_H
#define TUI_STATE_INSPECTION_H

#include "core/explain/figures.h"
#include "tui/screen/line.h"
#include "tui/state/replays.h"

/* Empty when zeroed. What it points to changes at each call below. */
struct inspection {
    struct version version;
    char *name;
    struct version original;         /* of an edited copy, which lends it the task */
    const struct machine_code *code; /* or NULL */
    struct version_figures figures;
    struct replay *replays[PURPOSE_COUNT]; /* the last that was ordered for each, or NULL */
    struct replay_result *stored;
    struct arena arena;
};

/* Reads what is stored. `other` is the version that it is compared with, or none. */
void inspection_open(struct inspection *inspection, struct version version, struct version other);
/* After the store or a replay has changed. */
void inspection_refresh(struct inspection *inspection);
void inspection_release(struct inspection *inspection);

/* Orders a replay for that purpose, unless any is under way. */
void inspection_order(struct inspection *inspection, struct browser *browser, enum purpose purpose);
/* The same, but only if what it would give is missing, and it has not been tried. */
void inspection_complete(struct inspection *inspection, struct browser *browser,
                         enum purpose purpose);
bool inspection_is_busy(const struct inspection *inspection);
void inspection_cancel(struct inspection *inspection);

/* What its replay is doing, or nothing. */
void say_inspection_progress(struct line *line, const struct inspection *inspection);
/* Why it has no machine code yet, or at all. */
void say_missing_code(struct line *line, const struct inspection *inspection);
/* That its counters are being measured, or why they were not; or nothing. */
void say_measuring(struct line *line, const struct inspection *inspection);

#endif
