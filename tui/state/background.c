#include "tui/state/background.h"

#include <stdatomic.h>

#include "core/system/thread.h"

static const double FIRST_WAIT_S = 0.003;

struct errand {
    const struct errand_ops *ops;
    void *job;
    char *path;
    bool is_done, is_late, is_dropped;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static atomic_uint running, late_count;

static void destroy(struct errand *errand)
{
    errand->ops->release(errand->job);
    free(errand->job);
    free(errand->path);
    free(errand);
}

static void *run_thread(void *argument)
{
    struct errand *errand = argument;
    struct error error;
    struct store *store = store_open(errand->path, &error);
    if (store)
        errand->ops->run(store, errand->job);
    store_close(store);

    pthread_mutex_lock(&lock);
    errand->is_done = true;
    bool is_dropped = errand->is_dropped;
    late_count += errand->is_late && !is_dropped;
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&lock);
    if (is_dropped)
        destroy(errand);
    running--;
    return NULL;
}

struct errand *errand_start(const struct store *store, const struct errand_ops *ops, void *job)
{
    struct errand *errand = xmalloc(sizeof *errand);
    *errand = (struct errand){.ops = ops, .job = job, .path = xstrdup(store_path(store))};
    running++;
    pthread_detach(thread_start(run_thread, errand));

    double deadline = seconds_now() + FIRST_WAIT_S;
    pthread_mutex_lock(&lock);
    while (!errand->is_done && thread_wait_until(&ended, &lock, deadline))
        continue;
    errand->is_late = true;
    pthread_mutex_unlock(&lock);
    return errand;
}

void *errand_result(struct errand *errand)
{
    pthread_mutex_lock(&lock);
    void *job = errand && errand->is_done ? errand->job : NULL;
    pthread_mutex_unlock(&lock);
    return job;
}

void *errand_wait(struct errand *errand)
{
    pthread_mutex_lock(&lock);
    while (!errand->is_done)
        pthread_cond_wait(&ended, &lock);
    pthread_mutex_unlock(&lock);
    return errand->job;
}

void errand_drop(struct errand *errand)
{
    if (!errand)
        return;
    pthread_mutex_lock(&lock);
    errand->is_dropped = true;
    bool is_done = errand->is_done;
    pthread_mutex_unlock(&lock);
    if (is_done)
        destroy(errand);
}

bool errand_is_busy(void)
{
    return running > 0;
}

unsigned errand_late_count(void)
{
    return late_count;
}
