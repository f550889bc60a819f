/* The views, one file each. A view counts as a user of each open run that it is given. */
#ifndef TUI_VIEWS_VIEWS_H
#define TUI_VIEWS_VIEWS_H

#include "tui/state/catalog.h"
#include "tui/state/inspection.h"
#include "tui/view.h"
#include "tui/widgets/document.h"

/* These take over the set. `name` stands in the trail; NULL is for the first view. */
struct view *runs_view_new(struct browser *browser, struct run_set set, const char *name);
struct view *matrix_view_new(struct browser *browser, struct run_set set,
                             const struct run_summary *start);
struct view *audit_view_new(struct browser *browser, struct run_set set);
struct view *notes_view_new(struct browser *browser, struct run_set set);
struct view *sweep_view_new(struct browser *browser, struct run_set set);
void runs_view_select(struct view *view, int64_t key);

/* Of the runs with these keys. NULL, with a message, if one cannot be read. */
struct view *compare_view_new(struct browser *browser, int64_t left, int64_t right);
/* Another run of the same problem, by another model if there is one. May be NULL. */
const struct run_summary *rival_of(const struct run_selection *runs, const struct run_summary *run);

/* Asks what to search for, and then opens the view. */
void search_view_ask(struct browser *browser);

enum tab { TAB_TURNS, TAB_KERNELS, TAB_STATS, TAB_TASK, TAB_COUNT };

struct view *run_view_new(struct browser *browser, struct open_run *run);
/* Opens a tab; in a list, at the details of `row` unless that is NO_ITEM. Returns the document that
 * is then in sight. */
struct document *run_view_show(struct view *view, enum tab tab, size_t row);
/* The same at a version in the Kernels tab. */
struct document *run_view_show_version(struct view *view, int64_t kernel);
/* Opens the version, else the turn with that number, else the Task tab. */
void run_view_show_place(struct view *view, int64_t turn, int64_t kernel);

/* The tabs read the run through the run view's pointer, which changes when the log grows. */
struct view *turns_tab_new(struct browser *browser, struct open_run *const *run);
struct view *kernels_tab_new(struct browser *browser, struct open_run *const *run);
struct view *stats_tab_new(struct browser *browser, struct open_run *const *run);
struct view *task_tab_new(struct browser *browser, struct open_run *const *run);

/* All that happened in the turn at `index`. */
void describe_turn(struct document *document, struct open_run *run, size_t index);
/* What is known of the version, and its code; if asked, also the edit that made it. */
void describe_version(struct document *document, struct version version, bool with_story);
/* A state that is no version: its figures and its edit. */
void describe_gap(struct document *document, struct open_run *run, const struct state *state);
/* The parts that versions and gaps share. */
void describe_figures(struct document *document, struct open_run *run, const struct state *state);
void describe_story(struct document *document, struct open_run *run, const struct state *state);
/* Only what the agent said before it made the version. */
void describe_reason(struct document *document, struct version version);
/* That its counters are being measured, or why they were not; or nothing. */
void describe_measuring(struct document *document, const struct inspection *inspection);
/* Logged figures by section, with percentages as bars. */
void describe_metrics(struct document *document, int depth, const struct metrics *metrics);
/* A result beside the logged one, and what was printed. */
void describe_replay(struct document *document, int depth, const struct replay_result *result);

struct view *source_view_new(struct browser *browser, struct version version);
struct view *diff_view_new(struct browser *browser, struct version left, struct version right);
/* `shows` is its machine code or its counters. */
struct view *inspect_view_new(struct browser *browser, struct version version, enum purpose shows);
/* Of two kernels, neither of which is the reference. */
struct view *why_view_new(struct browser *browser, struct version left, struct version right);
struct view *replay_view_new(struct browser *browser, struct replay_order order);

struct view *help_view_new(struct view *subject);
struct view *warnings_view_new(struct browser *browser);

#endif
