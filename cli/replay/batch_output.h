/* Shows a batch: a line on stdout for each new result, and progress and a summary on stderr. */
#ifndef CLI_REPLAY_BATCH_OUTPUT_H
#define CLI_REPLAY_BATCH_OUTPUT_H

#include "cli/output/output.h"
#include "gpu/batch/plan.h"

/* A batch that Ctrl-C cancels and that shows its progress. It has no devices yet. */
struct batch batch_from_terminal(const struct invocation *invocation);

/* A tally that prints what is added to it. */
struct tally tally_to_output(struct output *out, bool as_json);

/* Sums it up on stderr. EXIT_NO unless every kernel passed. */
enum exit_status tally_print(const struct tally *tally);

/* The last words and the exit status of a batch. `error` is NULL if it did not fail. */
enum exit_status batch_conclude(const struct batch *batch, const struct tally *tally,
                                const struct error *error);

#endif
