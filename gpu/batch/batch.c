#include "gpu/batch/batch.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "core/system/machine.h"
#include "core/system/thread.h"
#include "gpu/devices.h"
#include "gpu/job.h"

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
    size_t *loads; /* jobs in hand, by device */
    size_t stages[STAGE_COUNT];
    double first_result_at;
    bool failed;
    struct error error;
};

struct hand {
    struct pool *pool;
    size_t index, device;
    enum replay_stage stage;
    json_t *job;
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

static bool was_ended_from_outside(const json_t *result)
{
    struct str reason = json_get_str(result, "reason");
    return str_contains(reason, "was lost with the Python worker") ||
           str_contains(reason, "crashed with signal 15 ") ||
           str_contains(reason, "crashed with signal 9 ");
}

bool batch_result_settles(const json_t *result, const json_t *job)
{
    static const char *const lasting[] = {"it has no reference",   "the reference fails",
                                          "pass --ref with one",   "nothing to compile",
                                          "and the device is cpu", "the fast build refused"};
    struct str reason = json_get_str(result, "reason");
    const json_t *limits = json_object_get(result, "limits");
    if (!json_get_string(result, "verdict") || was_ended_from_outside(result))
        return false;
    if (str_contains(reason, "did not finish within"))
        return json_get_number(limits, "timeout_s") >= json_get_number(job, "timeout_s");
    if (str_contains(reason, "it used more than"))
        return json_get_number(limits, "memory_gb") == json_get_number(job, "memory_gb");
    if (!json_member_is(result, "verdict", "not_run"))
        return true;
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        if (str_contains(reason, lasting[i]))
            return true;
    return false;
}

static void fail(struct pool *pool, const struct error *error)
{
    if (!pool->failed)
        pool->error = *error;
    pool->failed = true;
    atomic_store(pool->batch->cancel, true);
}

static void assign_device(struct hand *hand)
{
    struct pool *pool = hand->pool;
    const struct words *devices = &pool->batch->devices;
    hand->device = 0;
    for (size_t i = 1; i < devices->len; i++)
        if (pool->loads[i] < pool->loads[hand->device])
            hand->device = i;
    pool->loads[hand->device]++;
    pool->stages[hand->stage = STAGE_STARTING]++;
    json_put_string(hand->job, "device", devices->items[hand->device]);
    json_object_set_new(hand->job, "build_first", json_true());
}

/* With the lock held, which it lets go of while it waits. False when there is no more work. */
static bool take_job(struct hand *hand)
{
    struct pool *pool = hand->pool;
    while (pool->next < pool->queue.len && !atomic_load(pool->batch->cancel)) {
        struct error error;
        bool is_retry = pool->next >= pool->source->count;
        hand->index = pool->queue.items[pool->next++];
        switch (pool->source->take(pool->source->context, hand->index, &hand->job, &error)) {
        case TAKE_JOB:
            assign_device(hand);
            return true;
        case TAKE_NOTHING:
            pool->done++;
            break;
        case TAKE_FAILED:
            fail(pool, &error);
            break;
        case TAKE_LATER:
            VEC_PUSH(&pool->queue, hand->index);
            pthread_mutex_unlock(&pool->lock);
            usleep(is_retry ? 10 * POLL_US : 0);
            pthread_mutex_lock(&pool->lock);
        }
    }
    return false;
}

static void note_stage(void *context, const struct replay_progress *progress)
{
    struct hand *hand = context;
    pthread_mutex_lock(&hand->pool->lock);
    hand->pool->stages[hand->stage]--;
    hand->pool->stages[hand->stage = progress->stage]++;
    pthread_mutex_unlock(&hand->pool->lock);
}

/* NULL if it was cancelled. */
static json_t *run_job(struct hand *hand)
{
    atomic_bool *cancel = hand->pool->batch->cancel;
    struct replay_watcher watcher = {.on_progress = note_stage, .context = hand, .cancel = cancel};
    json_t *result = replayer_run(hand->pool->replayer, hand->job, &watcher);
    /* A scheduler signals all our processes, and the kernel's may be the first. */
    bool suspect = was_ended_from_outside(result);
    for (int i = 0; suspect && i < SIGNAL_GRACE_POLLS && !atomic_load(cancel); i++)
        usleep(POLL_US);
    if (atomic_load(cancel) && !json_member_is(result, "verdict", "correct")) {
        json_decref(result);
        return NULL;
    }
    json_put_string(result, "device", json_get_string(hand->job, "device"));
    json_object_set_new(result, "limits",
                        json_pack("{sf sf}", "timeout_s", json_get_number(hand->job, "timeout_s"),
                                  "memory_gb", json_get_number(hand->job, "memory_gb")));
    return result;
}

static void hand_in(struct hand *hand, json_t *result)
{
    struct pool *pool = hand->pool;
    struct error error;
    pool->loads[hand->device]--;
    pool->stages[hand->stage]--;
    if (result &&
        pool->source->finish(pool->source->context, hand->index, hand->job, result, &error)) {
        pool->done++;
        if (json_object_get(result, "environment") && !pool->ran++)
            pool->first_result_at = seconds_now();
    } else if (result) {
        fail(pool, &error);
    }
    json_decref(result);
    json_decref(hand->job);
}

static void *work(void *context)
{
    struct pool *pool = context;
    struct hand hand = {.pool = pool};
    pthread_mutex_lock(&pool->lock);
    while (take_job(&hand)) {
        pthread_mutex_unlock(&pool->lock);
        json_t *result = run_job(&hand);
        pthread_mutex_lock(&pool->lock);
        hand_in(&hand, result);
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
               pthread_create(&thread, NULL, work, pool) == 0) {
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
