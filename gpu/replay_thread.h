/* A replay on a thread of its own, for callers that must not block. */
#ifndef GPU_REPLAY_THREAD_H
#define GPU_REPLAY_THREAD_H

#include "gpu/replay.h"

/* Takes over `job`. */
struct replay_task *replay_task_start(struct replayer *replayer, json_t *job);
struct replay_progress replay_task_progress(struct replay_task *task);
/* Borrowed from the task; NULL until it has ended. The caller stores it (core/store/replays.h). */
json_t *replay_task_result(struct replay_task *task);
/* Returns at once; the result follows shortly. */
void replay_task_cancel(struct replay_task *task);
/* Cancels the task if it is running, and waits for it. */
void replay_task_free(struct replay_task *task);

#endif
