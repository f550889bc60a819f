/* Time by version, as bars: replayed times once there are two, else the logged ones. */
#ifndef TUI_VIEWS_VERSION_CHART_H
#define TUI_VIEWS_VERSION_CHART_H

#include "tui/screen/canvas.h"
#include "tui/state/open_run.h"

/* Takes room from below a list of the versions whose cursor is on row `cursor`. */
void version_chart_draw(struct open_run *run, size_t cursor, struct area *list_area);

#endif
