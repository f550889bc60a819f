/* What can be done to the version under the cursor, in whichever view that is. */
#ifndef TUI_ACTIONS_H
#define TUI_ACTIONS_H

#include "tui/view.h"

/* For the end of a view's list of requests. */
#define VERSION_REQUESTS                                                                           \
    REQUEST_DIFF, REQUEST_REPLAY, REQUEST_REPLAY_ALL, REQUEST_SOURCE, REQUEST_MARK, REQUEST_EDIT
/* And these, where their keys are free. */
#define INSPECTION_REQUESTS REQUEST_MACHINE_CODE, REQUEST_COUNTERS

/* False if the request is not one of those. */
bool action_on_version(struct view *view, enum request request);
bool action_copy(struct browser *browser, struct str text);

#endif
