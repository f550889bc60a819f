#include "gpu/replay_thread.h"

#include "core/system/thread.h"

struct replay_thread {
    struct replayer *replayer;
    struct job *job;
    pthread_t id;
    atomic_bool cancel;
    pthread_mutex_t lock; /* guards the two below */
    struct replay_progress progress;
    struct replay_result *result;
};

static void note_progress(void *context, const struct replay_progress *progress)
{
    struct replay_thread *thread = context;
    pthread_mutex_lock(&thread->lock);
    thread->progress = *progress;
    pthread_mutex_unlock(&thread->lock);
}

static void *run_replay(void *context)
{
    struct replay_thread *thread = context;
    struct replay_watcher watcher = {
        .on_progress = note_progress, .context = thread, .cancel = &thread->cancel};
    struct replay_result *result = replayer_run(thread->replayer, thread->job, &watcher);
    pthread_mutex_lock(&thread->lock);
    thread->result = result;
    pthread_mutex_unlock(&thread->lock);
    return NULL;
}

struct replay_thread *replay_thread_start(struct replayer *replayer, struct job *job)
{
    struct replay_thread *thread = xcalloc(1, sizeof *thread);
    thread->replayer = replayer;
    thread->job = job;
    pthread_mutex_init(&thread->lock, NULL);

    thread->id = thread_start(run_replay, thread);
    return thread;
}

struct replay_progress replay_thread_progress(struct replay_thread *thread)
{
    pthread_mutex_lock(&thread->lock);
    struct replay_progress progress = thread->progress;
    pthread_mutex_unlock(&thread->lock);
    return progress;
}

struct replay_result *replay_thread_take_result(struct replay_thread *thread)
{
    pthread_mutex_lock(&thread->lock);
    struct replay_result *result = thread->result;
    thread->result = NULL;
    pthread_mutex_unlock(&thread->lock);
    return result;
}

void replay_thread_cancel(struct replay_thread *thread)
{
    atomic_store(&thread->cancel, true);
}

void replay_thread_free(struct replay_thread *thread)
{
    if (!thread)
        return;
    replay_thread_cancel(thread);
    pthread_join(thread->id, NULL);
    pthread_mutex_destroy(&thread->lock);
    job_free(thread->job);
    result_free(thread->result);
    free(thread);
}
