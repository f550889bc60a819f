/* What can be done to the version under the cursor, in whichever view that is. */
#ifndef TUI_ACTIONS_H
#define TUI_ACTIONS_H

#include "tui/view.h"

/* For the end of a view's list of requests. */
#define VERSION_REQUESTS                                                                           \
    REQUEST_DIFF, REQUEST_REPLAY, REQUEST_REPLAY_ALL, REQUEST_SOURCE, REQUEST_MARK, REQUEST_EDIT
/* And these, where their keys are free. */
#define INSPECTION_REQUESTS REQUEST_MACHINE_CODE, REQUEST_COUNTERS
#define NOTE_REQUESTS REQUEST_WRITE_NOTE, REQUEST_TAG

/* These are false if the request is not one of those. */
bool action_on_version(struct view *view, enum request request);
bool action_on_note(struct view *view, enum request request);
/* The place for a note on the version; none for the reference. */
struct note_place note_place_of(struct version version);
bool action_copy(struct browser *browser, struct str text);

#endif
