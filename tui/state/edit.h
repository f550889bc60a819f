/* A copy of a version in the user's editor. */
#ifndef TUI_STATE_EDIT_H
#define TUI_STATE_EDIT_H

#include "tui/state/open_run.h"

/*
 * The edited copy, as the one version of a run that is not in the store; the caller drops that run.
 * Its file is kept. None, with the reason, if nothing was changed or the editor failed.
 */
struct version edit_copy(struct version version, struct error *error);

#endif
