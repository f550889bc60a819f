#include "gpu/batch/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/query/address.h"
#include "core/system/files.h"

void tally_count(struct tally *tally, const struct replay_result *result,
                 enum merge_outcome outcome)
{
    tally->merges[outcome]++;
    if (outcome != MERGE_NO_VERSION)
        tally->verdicts[verdict_that_counts(result->verdict, result->strict_verdict)]++;
    if (outcome == MERGE_ADDED && tally->on_added)
        tally->on_added(tally->context, result);
}

/* A copy that borrows from both. */
static struct replay_result result_for(const struct placed_claim *placed,
                                       struct replay_result result)
{
    const char *ran = result.same_work_as ? result.same_work_as : result.claim.address;
    replay_relabel(&result, &placed->claim);
    result.problem = placed->problem;
    result.same_work_as = str_equal(str_of(ran), str_of(placed->claim.address)) ? NULL : ran;
    return result;
}

bool tally_store(struct tally *tally, struct store *store, const struct job *job,
                 const struct replay_result *result, struct error *error)
{
    enum merge_outcome *outcomes = xcalloc(job->claims.len + 1, sizeof *outcomes);
    const struct placed_claim *claims = job->claims.items;
    store_begin(store);
    for (size_t i = 0; i < job->claims.len; i++) {
        struct replay_result own = result_for(&claims[i], *result);
        outcomes[i] = store_merge_replay(store, claims[i].run, claims[i].sha256, &own);
    }
    bool ok = store_commit(store, error);
    for (size_t i = 0; ok && i < job->claims.len; i++) {
        struct replay_result own = result_for(&claims[i], *result);
        tally_count(tally, &own, outcomes[i]);
    }
    free(outcomes);
    return ok;
}

/* The stored result that makes running the job needless, or NULL. */
static struct replay_result *settled_result(const struct batch_plan *plan, const struct job *job,
                                            struct hash_hex key, int64_t run_key)
{
    struct replay_result *result =
        plan->again ? NULL : store_replay_of_job(plan->store, key.text, run_key);
    if (batch_result_settles(result, job))
        return result;
    result_free(result);
    return NULL;
}

static uint64_t number_of(struct hash_hex key)
{
    key.text[15] = '\0';
    return strtoull(key.text, NULL, 16);
}

static void add_claim(struct batch_plan *plan, const struct run *run, const struct kernel *kernel,
                      const struct job *job, struct hash_hex key)
{
    struct arena *arena = &plan->arena;
    if (!map_has(&plan->places, str_of(key.text))) {
        map_put(&plan->places, str_of(key.text), (int64_t)plan->jobs.len);
        VEC_PUSH(&plan->jobs, (struct planned_job){run->summary.key, kernel->number, key, {0}});
    }
    struct placed_claim placed = {
        .run = arena_strdup(arena, run->summary.id),
        .sha256 = arena_strdup(arena, hash_hex(hash_of(kernel->source.text.body)).text),
        .problem = arena_strdup(arena, run->summary.problem)};
    codec_copy(&claim_codec, &job->claim, arena, &placed.claim);
    struct planned_job *planned = &plan->jobs.items[map_get(&plan->places, str_of(key.text))];
    ARENA_PUSH(arena, &planned->claims, placed);
}

static bool add_version(struct batch_plan *plan, struct run *run, struct kernel *kernel,
                        struct error *error)
{
    struct job *job = job_new(plan->store, run, kernel, plan->options, error);
    if (!job)
        return false;
    struct hash_hex key = job_key(job);
    if (!plan->shards || number_of(key) % plan->shards == plan->shard) {
        struct replay_result *own = settled_result(plan, job, key, run->summary.key);
        if (own)
            tally_count(&plan->tally, own, MERGE_KNOWN);
        else
            add_claim(plan, run, kernel, job, key);
        result_free(own);
    }
    job_free(job);
    return store_check(plan->store, error);
}

bool batch_plan_add_run(struct batch_plan *plan, struct run *run, struct error *error)
{
    const struct kernel *final = run_final_kernel(run);
    VEC_EACH (kernel, &run->kernels)
        if ((plan->every_version || *kernel == final) && !add_version(plan, run, *kernel, error))
            return false;
    return true;
}

/* An import may have changed a run since it was planned. The next batch will find it. */
static struct job *job_as_planned(struct batch_plan *plan, const struct planned_job *planned)
{
    struct error error;
    struct run *run = store_load_run(plan->store, planned->run_key);
    struct kernel *kernel = run ? run_kernel(run, planned->kernel) : NULL;
    struct job *job = kernel ? job_new(plan->store, run, kernel, plan->options, &error) : NULL;
    store_check(plan->store, &error);
    run_free(run);
    if (job && str_is(str_of(job_key(job).text), planned->key.text)) {
        job->claims = planned->claims;
        return job;
    }
    job_free(job);
    plan->tally.merges[MERGE_NO_VERSION] += planned->claims.len;
    return NULL;
}

enum take_outcome batch_plan_make_job(struct batch_plan *plan, size_t index, struct job **job,
                                      struct error *error)
{
    const struct planned_job *planned = &plan->jobs.items[index];
    if (!(*job = job_as_planned(plan, planned)))
        return TAKE_NOTHING;
    struct replay_result *stored = settled_result(plan, *job, planned->key, UNKNOWN);
    if (!stored)
        return TAKE_JOB;
    bool ok = tally_store(&plan->tally, plan->store, *job, stored, error);
    result_free(stored);
    job_free(*job);
    *job = NULL;
    return ok ? TAKE_NOTHING : TAKE_FAILED;
}

/* Each job has a byte of one file. False only if another process holds it. */
static bool lock_job(const struct batch_plan *plan, size_t index, short type)
{
    struct flock byte = {
        .l_type = type, .l_start = (off_t)number_of(plan->jobs.items[index].key), .l_len = 1};
    return fcntl(plan->locks, F_OFD_SETLK, &byte) == 0 || (errno != EAGAIN && errno != EACCES);
}

static enum take_outcome take(void *context, size_t index, struct job **job, struct error *error)
{
    struct batch_plan *plan = context;
    if (!lock_job(plan, index, F_WRLCK))
        return TAKE_LATER;
    enum take_outcome outcome = batch_plan_make_job(plan, index, job, error);
    if (outcome != TAKE_JOB)
        lock_job(plan, index, F_UNLCK);
    return outcome;
}

static bool finish(void *context, size_t index, const struct job *job, struct replay_result *result,
                   struct error *error)
{
    struct batch_plan *plan = context;
    bool ok = tally_store(&plan->tally, plan->store, job, result, error);
    lock_job(plan, index, F_UNLCK);
    return ok;
}

bool batch_plan_run(struct batch_plan *plan, const struct batch *batch, struct error *error)
{
    char *path = cache_path("batch.lock");
    /* Without the file, two batches at once may do the same work, and nothing worse. */
    plan->locks = folder_make_parent(path, error)
                      ? open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)
                      : -1;
    bool ok = batch_run(batch, &(struct batch_source){plan->jobs.len, plan, take, finish}, error);
    if (plan->locks >= 0)
        close(plan->locks);
    free(path);
    return ok;
}

void batch_plan_release(struct batch_plan *plan)
{
    arena_release(&plan->arena);
    VEC_RELEASE(&plan->jobs);
    map_release(&plan->places);
}
