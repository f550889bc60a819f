/* --keep and --watch: a file's states as the versions of one run. */
#ifndef CLI_REPLAY_KEEP_H
#define CLI_REPLAY_KEEP_H

#include "cli/replay/output.h"
#include "cli/replay/resolve.h"
#include "core/store/kept.h"

/* Without a result yet. It lasts as long as the target, which is a file's; the job may go. */
struct kept_state kept_state_of(const struct target *target, const struct job *job);
/* Complains and is false if it cannot be stored. */
bool keep_state(struct store *store, const struct kept_state *state, struct kept_place *place);

/* replay_print, and where the state was kept and how it compares. */
void print_kept(struct output *out, const struct replay_result *result,
                const struct kept_place *place, bool as_json);
/* The same in one line. `result` is NULL for a state whose replay was stopped. */
void print_kept_briefly(struct output *out, const struct replay_result *result,
                        const struct kept_place *place);

/* Replays the command's one file at each save, until Ctrl-C. The settings follow the task's file.
 */
enum exit_status replay_on_save(const struct invocation *invocation,
                                struct replay_settings *settings, struct replayer *replayer,
                                struct output *out);

#endif
