/* Shows replays on the command line: progress on stderr, results on stdout. */
#ifndef CLI_REPLAY_OUTPUT_H
#define CLI_REPLAY_OUTPUT_H

#include "cli/output/output.h"
#include "gpu/replay.h"

/* A watcher that Ctrl-C cancels, and that keeps a line of progress if stderr is a terminal. */
struct replay_watcher replay_watch_from_terminal(void);
/* From now on Ctrl-C and SIGTERM set this flag, the first time. */
atomic_bool *replay_catch_interrupts(void);
/* These do nothing unless stderr is a terminal. */
void replay_show_progress(struct str text);
void replay_clear_progress(void);
/* The line of progress, and once, on any stderr, a provisional error. */
void replay_show_stage(const struct replay_progress *progress);

void replay_print(struct output *out, const struct replay_result *result, bool as_json);

/* EXIT_NO if the kernel failed, strictly or not; EXIT_TROUBLE if it could not be run. */
enum exit_status replay_exit_status(const struct replay_result *result);

#endif
