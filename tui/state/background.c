#include "tui/state/background.h"

#include <stdatomic.h>

#include "core/system/thread.h"

static const double FIRST_WAIT_S = 0.003;

struct background {
    const struct background_ops *ops;
    void *work;
    char *path;
    bool is_done, is_late, is_dropped;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static atomic_uint running, late_count;

static void destroy(struct background *background)
{
    background->ops->release(background->work);
    free(background->work);
    free(background->path);
    free(background);
}

static void *run_thread(void *argument)
{
    struct background *background = argument;
    struct error error;
    struct store *store = store_open(background->path, &error);
    if (store)
        background->ops->run(store, background->work);
    store_close(store);

    pthread_mutex_lock(&lock);
    background->is_done = true;
    bool is_dropped = background->is_dropped;
    late_count += background->is_late && !is_dropped;
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&lock);
    if (is_dropped)
        destroy(background);
    running--;
    return NULL;
}

struct background *background_start(const struct store *store, const struct background_ops *ops,
                                    void *work)
{
    struct background *background = xmalloc(sizeof *background);
    *background = (struct background){.ops = ops, .work = work, .path = xstrdup(store_path(store))};
    running++;
    pthread_detach(thread_start(run_thread, background));

    double deadline = seconds_now() + FIRST_WAIT_S;
    pthread_mutex_lock(&lock);
    while (!background->is_done && thread_wait_until(&ended, &lock, deadline))
        continue;
    background->is_late = true;
    pthread_mutex_unlock(&lock);
    return background;
}

void *background_result(struct background *background)
{
    pthread_mutex_lock(&lock);
    void *work = background && background->is_done ? background->work : NULL;
    pthread_mutex_unlock(&lock);
    return work;
}

void *background_wait(struct background *background)
{
    pthread_mutex_lock(&lock);
    while (!background->is_done)
        pthread_cond_wait(&ended, &lock);
    pthread_mutex_unlock(&lock);
    return background->work;
}

void background_drop(struct background *background)
{
    if (!background)
        return;
    pthread_mutex_lock(&lock);
    background->is_dropped = true;
    bool is_done = background->is_done;
    pthread_mutex_unlock(&lock);
    if (is_done)
        destroy(background);
}

bool background_is_busy(void)
{
    return running > 0;
}

unsigned background_late_count(void)
{
    return late_count;
}
