/* The forms of `warpback replay` that take many kernels: --all and --shard. */
#ifndef CLI_REPLAY_BATCH_H
#define CLI_REPLAY_BATCH_H

#include "cli/output/output.h"
#include "gpu/batch/cluster.h"

extern const struct flag batch_flags[];

/* Complains and is false if a flag of the batch is given without those that it needs. */
bool batch_flags_fit(const struct invocation *invocation);

enum exit_status replay_all(struct invocation *invocation, struct replay_options *options,
                            struct output *out);
enum exit_status replay_shard(struct invocation *invocation, struct output *out);

/* Runs job files `first`, `first + step` and so on of the folder. Opens no database. */
enum exit_status replay_files(const struct invocation *invocation, const struct cluster *cluster,
                              size_t first, size_t step, struct output *out);

/* Submits them with the arguments after "--", and says so. */
enum exit_status submit_files(const struct invocation *invocation, struct cluster *cluster,
                              const struct counts *files);

#endif
