/*
 * The warm Python: it imports PyTorch once and forks a process for each session. It never touches
 * CUDA or a log's code, and it ends our forks when we go away. See gpu/runner/worker.py.
 */
#ifndef GPU_SANDBOX_WORKER_H
#define GPU_SANDBOX_WORKER_H

#include <stdatomic.h>

#include "core/base/json.h"
#include "core/system/process.h"

struct worker;

/* `wrapper` is a command to start Python under, or NULL. Blocks until PyTorch is imported. */
struct worker *worker_start(const char *python, const struct words *wrapper,
                            const atomic_bool *cancel, struct error *error);
/* The one that an earlier command has left, or else a new one that stays. See gpu/sandbox/warm.h.
 */
struct worker *worker_find_or_start(const char *python, struct str description,
                                    const atomic_bool *cancel, struct error *error);
/* Lets go of one that stays, and ends any other. Appends what the worker has printed to `output`,
 * if any. */
void worker_stop(struct worker *worker, struct buf *output);
bool worker_is_alive(const struct worker *worker);

/* What it found: versions, paths and tools. See gpu/runner/toolchain.py. */
const json_t *worker_toolchain(const struct worker *worker);
/* The folder that holds the unpacked gpu/runner, gpu/cxx and gpu/runtime.so. */
const char *worker_support(const struct worker *worker);

enum { FORK_CHANNEL, FORK_OUTPUT, FORK_STATUS, FORK_FD_COUNT };

/* Asks for a fork that gets these descriptors. Any thread may. */
bool worker_fork(struct worker *worker, const json_t *request, const int fds[FORK_FD_COUNT],
                 struct error *error);

#endif
