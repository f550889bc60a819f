/* The run under a list's cursor, loaded: at once if it is short, else in the background. */
#ifndef TUI_STATE_PREVIEW_H
#define TUI_STATE_PREVIEW_H

#include "tui/screen/canvas.h"
#include "tui/state/background.h"
#include "tui/state/open_run.h"

struct browser;

/* Empty when zeroed. */
struct preview {
    struct open_run *run;
    int64_t run_version; /* of `run`, as store_run_version gave it */
    struct background *loading;
};

/* Borrowed until the next call. NULL, with a message, if it cannot be read. */
struct open_run *preview_open(struct preview *preview, struct browser *browser,
                              const struct run_summary *run);
/* The same without waiting: NULL while a long run loads. */
struct open_run *preview_if_loaded(struct preview *preview, struct browser *browser,
                                   const struct run_summary *run);
/* What the run is and what happened in it. */
void preview_draw(struct preview *preview, struct browser *browser, const struct run_summary *run,
                  struct area area);
void preview_release(struct preview *preview);

#endif
