/* Where some runs' time went, as bars. It is added up in the background. */
#ifndef TUI_VIEWS_TIME_SPENT_H
#define TUI_VIEWS_TIME_SPENT_H

#include "tui/state/background.h"
#include "tui/state/catalog.h"
#include "tui/widgets/document.h"

/* Takes over `runs`. Drop the result with background_drop. */
struct background *time_spent_start(const struct store *store, struct run_set runs);
void time_spent_describe(struct document *document, struct background *time_spent);

#endif
