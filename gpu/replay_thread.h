/* A replay on a thread of its own, for callers that must not block. */
#ifndef GPU_REPLAY_THREAD_H
#define GPU_REPLAY_THREAD_H

#include "gpu/replay.h"

/* Takes over `job`. */
struct replay_thread *replay_thread_start(struct replayer *replayer, struct job *job);
struct replay_progress replay_thread_progress(struct replay_thread *thread);
/* Hands the result over, once; NULL until the replay has ended. */
struct replay_result *replay_thread_take_result(struct replay_thread *thread);
/* Returns at once; the result follows shortly. */
void replay_thread_cancel(struct replay_thread *thread);
/* Cancels the replay if it is running, and waits for it. */
void replay_thread_free(struct replay_thread *thread);

#endif
