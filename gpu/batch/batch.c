#include "gpu/batch/batch.h"

#include <string.h>
#include <unistd.h>

#include "core/system/machine.h"
#include "core/system/thread.h"
#include "gpu/devices.h"

enum { POLL_US = 20 * 1000, POLLS_A_REPORT = 10, SIGNAL_GRACE_POLLS = 100 };

/* Few jobs leave their device sooner than this. */
#define SHORTEST_TURN_S 0.25

struct pool {
    const struct batch *batch;
    const struct batch_source *source;
    struct replayer *replayer;
    pthread_mutex_t lock; /* over all below, and the source */
    VEC(size_t) queue;    /* a job that has to wait is added again */
    size_t next, done, ran, live_threads;
    size_t *loads; /* jobs taken and not finished, by device */
    size_t stages[STAGE_COUNT];
    double first_result_at;
    bool failed;
    struct error error;
};

/* One thread of the pool, and the job that it has taken. */
struct slot {
    struct pool *pool;
    size_t index, device;
    enum replay_stage stage;
    struct job *job;
};

static bool check_device(const char *name, bool needs_devices, struct error *error)
{
    struct str number = str_of(name);
    struct gpu gpu;
    bool is_cpu = str_consume(&number, "cpu:");
    if (strcmp(name, "cpu") == 0)
        return true;
    if (!number.len || number.len > 4 || strspn(number.data, "0123456789") != number.len)
        return error_set(error, "--device takes numbers of GPUs, as in 0,1, or cpu, not '%s'",
                         name);
    return is_cpu || !needs_devices || gpu_find((int)strtol(name, NULL, 10), &gpu, error);
}

static bool add_visible_gpus(struct words *devices, bool needs_devices, struct error *error)
{
    struct error why;
    int count = needs_devices ? gpu_count(&why) : 1;
    for (int i = 0; i < count; i++)
        words_addf(devices, "%d", i);
    return count ||
           error_set(error, "%s; --compile-only and --device cpu work without one", why.message);
}

bool batch_read_devices(struct batch *batch, const char *list, bool needs_devices,
                        struct error *error)
{
    struct words *devices = &batch->devices;
    batch->needs_devices = needs_devices;
    if (!list)
        return add_visible_gpus(devices, needs_devices, error);
    for (const char *rest = list;; rest++) {
        size_t len = strcspn(rest, ",");
        words_addf(devices, "%.*s", (int)len, rest);
        const char *name = devices->items[devices->len - 1];
        if (!check_device(name, needs_devices, error))
            return false;
        if ((*name == 'c') != (*list == 'c'))
            return error_set(error, "--device takes GPUs or cpu, not both");
        rest += len;
        if (!*rest)
            return true;
    }
}

bool batch_result_settles(const struct replay_result *result, const struct job *job)
{
    switch (result ? causes[result->cause].retry : RETRY_ALWAYS) {
    case RETRY_NEVER:
        return true;
    case RETRY_WITH_MORE_TIME:
        return result->limits.timeout_s >= job->limits.timeout_s;
    case RETRY_WITH_OTHER_MEMORY:
        return result->limits.memory_gb == job->limits.memory_gb;
    case RETRY_ALWAYS:
        break;
    }
    return false;
}

static void fail(struct pool *pool, const struct error *error)
{
    if (!pool->failed)
        pool->error = *error;
    pool->failed = true;
    atomic_store(pool->batch->cancel, true);
}

static void assign_device(struct slot *slot)
{
    struct pool *pool = slot->pool;
    const struct words *devices = &pool->batch->devices;
    slot->device = 0;
    for (size_t i = 1; i < devices->len; i++)
        if (pool->loads[i] < pool->loads[slot->device])
            slot->device = i;
    pool->loads[slot->device]++;
    pool->stages[slot->stage = STAGE_STARTING]++;
    slot->job->device = devices->items[slot->device];
    slot->job->build_first = true;
}

/* With the lock held, which it lets go of while it waits. False when there is no more work. */
static bool take_job(struct slot *slot)
{
    struct pool *pool = slot->pool;
    while (pool->next < pool->queue.len && !atomic_load(pool->batch->cancel)) {
        struct error error;
        bool is_retry = pool->next >= pool->source->count;
        slot->index = pool->queue.items[pool->next++];
        switch (pool->source->take(pool->source->context, slot->index, &slot->job, &error)) {
        case TAKE_JOB:
            assign_device(slot);
            return true;
        case TAKE_NOTHING:
            pool->done++;
            break;
        case TAKE_FAILED:
            fail(pool, &error);
            break;
        case TAKE_LATER:
            VEC_PUSH(&pool->queue, slot->index);
            pthread_mutex_unlock(&pool->lock);
            usleep(is_retry ? 10 * POLL_US : 0);
            pthread_mutex_lock(&pool->lock);
        }
    }
    return false;
}

static void note_stage(void *context, const struct replay_progress *progress)
{
    struct slot *slot = context;
    pthread_mutex_lock(&slot->pool->lock);
    slot->pool->stages[slot->stage]--;
    slot->pool->stages[slot->stage = progress->stage]++;
    pthread_mutex_unlock(&slot->pool->lock);
}

/* NULL if it was cancelled. */
static struct replay_result *run_job(struct slot *slot)
{
    atomic_bool *cancel = slot->pool->batch->cancel;
    struct replay_watcher watcher = {.on_progress = note_stage, .context = slot, .cancel = cancel};
    struct replay_result *result = replayer_run(slot->pool->replayer, slot->job, &watcher);
    /* A scheduler signals all our processes, and the kernel's may be the first. */

    for (int i = 0; result->cause == CAUSE_KILLED && i < SIGNAL_GRACE_POLLS && !atomic_load(cancel);
         i++)
        usleep(POLL_US);
    if (atomic_load(cancel) && result->verdict != VERDICT_CORRECT) {
        result_free(result);
        return NULL;
    }
    return result;
}

static void finish_job(struct slot *slot, struct replay_result *result)
{
    struct pool *pool = slot->pool;
    struct error error;
    pool->loads[slot->device]--;
    pool->stages[slot->stage]--;
    if (result &&
        pool->source->finish(pool->source->context, slot->index, slot->job, result, &error)) {
        pool->done++;
        if (result->environment && !pool->ran++)
            pool->first_result_at = seconds_now();
    } else if (result) {
        fail(pool, &error);
    }
    result_free(result);
    job_free(slot->job);
}

static void *work(void *context)
{
    struct pool *pool = context;
    struct slot slot = {.pool = pool};
    pthread_mutex_lock(&pool->lock);
    while (take_job(&slot)) {
        pthread_mutex_unlock(&pool->lock);
        struct replay_result *result = run_job(&slot);
        pthread_mutex_lock(&pool->lock);
        finish_job(&slot, result);
    }
    pool->live_threads--;
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* The pace is taken from the first result on: before it lie costs that come only once. */
static void report(const struct pool *pool, double start)
{
    double now = seconds_now();
    size_t left = pool->source->count - pool->done;
    pool->batch->on_progress(&(struct batch_progress){
        .done = pool->done,
        .total = pool->source->count,
        .building = pool->stages[STAGE_BUILDING],
        .running =
            pool->stages[STAGE_CHECKING] + pool->stages[STAGE_TIMING] + pool->stages[STAGE_STRICT],
        .elapsed_s = now - start,
        .left_s = pool->ran < 3
                      ? NAN
                      : (now - pool->first_result_at) / (double)(pool->ran - 1) * (double)left,
    });
}

/*
 * Threads start at the pace at which the devices could take their jobs. All at once, the first
 * builds would slow each other down while the devices stand idle.
 */
static size_t threads_due(const struct batch *batch, size_t most, double elapsed_s)
{
    size_t paced = (2 + (size_t)(elapsed_s / SHORTEST_TURN_S)) * batch->devices.len;
    return batch->needs_devices ? MIN(paced, most) : most;
}

static void run_threads(struct pool *pool, double start)
{
    const struct batch *batch = pool->batch;
    size_t wanted =
        batch->threads ? batch->threads : MAX(allowance().cores, 2 * batch->devices.len);
    size_t most = MIN(wanted, pool->source->count);
    VEC(pthread_t) threads = {0};
    pthread_t thread;
    double first_start = seconds_now();
    pthread_mutex_lock(&pool->lock);
    for (size_t polls = 0; !polls || pool->live_threads; polls++) {
        while (threads.len < threads_due(batch, most, seconds_now() - first_start) &&
               thread_try_start(&thread, work, pool)) {
            VEC_PUSH(&threads, thread);
            pool->live_threads++;
        }
        if (batch->on_progress && polls % POLLS_A_REPORT == 0)
            report(pool, start);
        pthread_mutex_unlock(&pool->lock);
        usleep(POLL_US);
        pthread_mutex_lock(&pool->lock);
    }
    if (!threads.len)
        fail(pool, &(struct error){"cannot start a thread"});
    pthread_mutex_unlock(&pool->lock);
    VEC_EACH (each, &threads)
        pthread_join(*each, NULL);
    VEC_RELEASE(&threads);
}

bool batch_run(const struct batch *batch, const struct batch_source *source, struct error *error)
{
    if (!source->count)
        return true;
    double start = seconds_now();
    struct pool pool = {.batch = batch,
                        .source = source,
                        .replayer = replayer_new(batch->python),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .loads = xcalloc(batch->devices.len, sizeof *pool.loads)};
    for (size_t i = 0; i < source->count; i++)
        VEC_PUSH(&pool.queue, i);
    if (batch->on_progress)
        report(&pool, start);
    /* Without PyTorch, one complaint serves better than a stored failure for each kernel. */
    if (replayer_worker(pool.replayer, batch->cancel, &pool.error))
        run_threads(&pool, start);
    else
        pool.failed = !atomic_load(batch->cancel);
    if (pool.failed)
        *error = pool.error;
    replayer_free(pool.replayer);
    VEC_RELEASE(&pool.queue);
    free(pool.loads);
    return !pool.failed;
}
