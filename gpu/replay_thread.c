#include "gpu/replay_thread.h"

#include <pthread.h>
#include <signal.h>

struct replay_task {
    struct replayer *replayer;
    json_t *job;
    pthread_t thread;
    atomic_bool cancel;
    pthread_mutex_t lock; /* guards the two below */
    struct replay_progress progress;
    json_t *result;
};

static void note_progress(void *context, const struct replay_progress *progress)
{
    struct replay_task *task = context;
    pthread_mutex_lock(&task->lock);
    task->progress = *progress;
    pthread_mutex_unlock(&task->lock);
}

static void *run_task(void *context)
{
    struct replay_task *task = context;
    struct replay_watcher watcher = {
        .on_progress = note_progress, .context = task, .cancel = &task->cancel};
    json_t *result = replayer_run(task->replayer, task->job, &watcher);
    pthread_mutex_lock(&task->lock);
    task->result = result;
    pthread_mutex_unlock(&task->lock);
    return NULL;
}

struct replay_task *replay_task_start(struct replayer *replayer, json_t *job)
{
    struct replay_task *task = xcalloc(1, sizeof *task);
    task->replayer = replayer;
    task->job = job;
    pthread_mutex_init(&task->lock, NULL);

    /* Ctrl-C and resizes belong to the caller's thread. */
    sigset_t terminal_signals, old;
    sigemptyset(&terminal_signals);
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP, SIGCONT};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&terminal_signals, signals[i]);
    pthread_sigmask(SIG_BLOCK, &terminal_signals, &old);
    if (pthread_create(&task->thread, NULL, run_task, task) != 0)
        fatal("cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return task;
}

struct replay_progress replay_task_progress(struct replay_task *task)
{
    pthread_mutex_lock(&task->lock);
    struct replay_progress progress = task->progress;
    pthread_mutex_unlock(&task->lock);
    return progress;
}

json_t *replay_task_result(struct replay_task *task)
{
    pthread_mutex_lock(&task->lock);
    json_t *result = task->result;
    pthread_mutex_unlock(&task->lock);
    return result;
}

void replay_task_cancel(struct replay_task *task)
{
    atomic_store(&task->cancel, true);
}

void replay_task_free(struct replay_task *task)
{
    if (!task)
        return;
    replay_task_cancel(task);
    pthread_join(task->thread, NULL);
    pthread_mutex_destroy(&task->lock);
    json_decref(task->job);
    json_decref(task->result);
    free(task);
}
