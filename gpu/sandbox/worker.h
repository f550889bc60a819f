/*
 * The warm Python: it imports PyTorch once and forks a process for each session. It never touches
 * CUDA or a log's code, and it ends our forks when we go away. See gpu/runner/worker.py.
 */
#ifndef GPU_SANDBOX_WORKER_H
#define GPU_SANDBOX_WORKER_H

#include <stdatomic.h>

#include "core/system/process.h"
#include "gpu/sandbox/toolchain.h"

struct worker;

/* `wrapper` is a command to start Python under, or NULL. Blocks until PyTorch is imported. */
struct worker *worker_start(const char *python, const struct words *wrapper,
                            const atomic_bool *cancel, struct error *error);
/* The one that an earlier command has left, or else a new one that stays. See warm.h. */
struct worker *worker_find_or_start(const char *python, struct str description,
                                    const atomic_bool *cancel, struct error *error);
/* Disconnects from a worker that stays, and ends any other. `output` gets its text, or is NULL. */
void worker_stop(struct worker *worker, struct buf *output);
bool worker_is_alive(const struct worker *worker);

const struct toolchain *worker_toolchain(const struct worker *worker);
/* The folder that holds the unpacked gpu/runner, gpu/cxx and gpu/runtime.so. */
const char *worker_support(const struct worker *worker);

enum { FORK_CHANNEL, FORK_OUTPUT, FORK_STATUS, FORK_FD_COUNT };

/* Asks for a fork that gets these descriptors. Any thread may. */
bool worker_fork(struct worker *worker, struct str request, const int fds[FORK_FD_COUNT],
                 struct error *error);

#endif
