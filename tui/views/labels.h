/* How the views name things, so that all of them say it the same way. Each appends to a line. */
#ifndef TUI_VIEWS_LABELS_H
#define TUI_VIEWS_LABELS_H

#include "core/base/units.h"
#include "tui/state/open_run.h"
#include "tui/view.h"
#include "tui/widgets/document.h"

void say_verdict(struct line *line, enum verdict verdict);
/* The verdict with the time and the speedup, where they are known. */
void say_logged(struct line *line, const struct logged *logged);
void say_replayed(struct line *line, const struct replay_result *result);
/* For columns: the speedup only where there is no time. */
void say_logged_briefly(struct line *line, const struct logged *logged);
void say_replayed_briefly(struct line *line, const struct replay_result *result);
/* A spinner, whose frame follows the clock. */
void say_spinner(struct line *line);
/* The log's own label, with "!" if the evidence disagrees. */
void say_outcome(struct line *line, const struct run_summary *run);
/* What the evidence shows: in a few words, and in a few sentences. */
void say_happened(struct line *line, const struct run_summary *run);
void say_explanation(struct line *line, struct open_run *run);
void say_tokens(struct line *line, int64_t in, int64_t out);
void say_times(struct line *line, double wall_s, double model_s, double tools_s);
/* How a call ended, with the cause of a failure and whose fault it was. */
void say_call_result(struct line *line, const struct call *call);

/* The call that says most about a turn: a failure, else a test, else the last. NULL if none. */
const struct call *telling_call(const struct turn *turn);
/* UNKNOWN if the turn used none. */
int64_t last_version_in(const struct turn *turn);
/* "k3", "k3…5" or "g2", for the turn at that index. */
void say_turn_states(struct line *line, const struct open_run *run, size_t turn);

/* "k3" or "g2". */
void say_state(struct line *line, const struct state *state);
/* "t8-9". */
void say_state_turns(struct line *line, const struct state *state);
/* "submitted best". */
void say_state_tags(struct line *line, const struct open_run *run, const struct state *state);
/* One that is not ranked stands in brackets. */
void say_figure(struct line *line, const struct timeline *timeline, const struct state *state);

/* "k3" or "ref". */
void say_version(struct line *line, struct version version);
/* "= k3 but for a comment" or "k4 +22 -46", after a gap; nothing until that is worked out. */
void say_lineage(struct line *line, struct version version);
/* Its name, its turns and its logged and replayed results. */
void say_version_results(struct line *line, struct version version);
/* The same, with its tags and its twin. */
void say_version_summary(struct line *line, struct version version);

/* Its tags and its text, after a gap. These two do nothing for NULL. */
void say_note(struct line *line, const struct note *note);
void document_add_note(struct document *document, int depth, const struct note *note);

/* For a status line: the bundle's file under the cursor, if there is one. */
void say_file(struct line *line, struct str path);
void say_file_in_document(struct view *document_view, struct line *line);

/* Makes the section show the version's code. */
void section_set_version(struct section *section, struct version version, size_t fold_over);
/* The same for a diff's hunks, which it borrows. */
void section_set_patch(struct section *section, struct str patch, size_t fold_over);

#endif
