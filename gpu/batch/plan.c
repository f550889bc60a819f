#include "gpu/batch/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/query/address.h"
#include "core/system/files.h"

void tally_count(struct tally *tally, const json_t *result, enum merge_outcome outcome)
{
    enum verdict verdict = verdict_from_name(json_get_string(result, "verdict")),
                 strict = verdict_from_name(json_get_string(result, "strict_verdict"));
    tally->merges[outcome]++;
    if (outcome != MERGE_NO_VERSION)
        tally->verdicts[verdict == VERDICT_CORRECT && verdict_is_failure(strict) ? strict
                                                                                 : verdict]++;
    if (outcome == MERGE_ADDED && tally->on_added)
        tally->on_added(tally->context, result);
}

static json_t *result_for(const json_t *claim, const json_t *result)
{
    json_t *own = json_deep_copy(result);
    const char *ran = json_get_string(result, "same_work_as");
    if (!ran)
        ran = json_get_string(result, "address");
    replay_relabel(own, claim);
    json_put_string(own, "problem", json_get_string(claim, "problem"));
    json_put_string(own, "same_work_as", ran && json_member_is(claim, "address", ran) ? NULL : ran);
    return own;
}

bool tally_store(struct tally *tally, struct store *store, const json_t *job, const json_t *result,
                 struct error *error)
{
    const json_t *claims = json_object_get(job, "claims");
    size_t count = json_array_size(claims);
    struct {
        json_t *result;
        enum merge_outcome outcome;
    } *merged = xcalloc(count + 1, sizeof *merged);
    store_begin(store);
    for (size_t i = 0; i < count; i++) {
        const json_t *claim = json_array_get(claims, i);
        merged[i].result = result_for(claim, result);
        merged[i].outcome = store_merge_replay(store, json_get_string(claim, "run"),
                                               json_get_string(claim, "sha256"), merged[i].result);
    }
    bool ok = store_commit(store, error);
    for (size_t i = 0; i < count; i++) {
        if (ok)
            tally_count(tally, merged[i].result, merged[i].outcome);
        json_decref(merged[i].result);
    }
    free(merged);
    return ok;
}

/* The stored result that makes running the job needless, or NULL. */
static json_t *settled_result(const struct batch_plan *plan, const json_t *job, struct hash_hex key,
                              int64_t run_key)
{
    json_t *result = plan->again ? NULL : store_replay_of_job(plan->store, key.text, run_key);
    if (batch_result_settles(result, job))
        return result;
    json_decref(result);
    return NULL;
}

static uint64_t number_of(struct hash_hex key)
{
    key.text[15] = '\0';
    return strtoull(key.text, NULL, 16);
}

static void add_claim(struct batch_plan *plan, const struct run *run, const struct kernel *kernel,
                      const json_t *job, struct hash_hex key)
{
    if (!plan->places)
        plan->places = json_object();
    if (!json_object_get(plan->places, key.text)) {
        json_put_count(plan->places, key.text, (int64_t)plan->jobs.len);
        VEC_PUSH(&plan->jobs,
                 (struct planned_job){run->summary.key, kernel->number, key, json_array()});
    }
    json_array_append_new(plan->jobs.items[json_get_count(plan->places, key.text)].claims,
                          json_pack("{sO sO sO ss ss so}", "address",
                                    json_object_get(job, "address"), "logged",
                                    json_object_get(job, "logged"), "source_notes",
                                    json_object_get(job, "source_notes"), "run", run->summary.id,
                                    "sha256", hash_hex(hash_of(kernel->source.text.body)).text,
                                    "problem", json_of_string(run->summary.problem)));
}

static bool add_version(struct batch_plan *plan, struct run *run, struct kernel *kernel,
                        struct error *error)
{
    json_t *job = job_new(plan->store, run, kernel, plan->options, error);
    if (!job)
        return false;
    struct hash_hex key = job_key(job);
    if (!plan->shards || number_of(key) % plan->shards == plan->shard) {
        json_t *own = settled_result(plan, job, key, run->summary.key);
        if (own)
            tally_count(&plan->tally, own, MERGE_KNOWN);
        else
            add_claim(plan, run, kernel, job, key);
        json_decref(own);
    }
    json_decref(job);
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
static json_t *job_as_planned(struct batch_plan *plan, const struct planned_job *planned)
{
    struct error error;
    struct run *run = store_load_run(plan->store, planned->run_key);
    struct kernel *kernel = run ? run_kernel(run, planned->kernel) : NULL;
    json_t *job = kernel ? job_new(plan->store, run, kernel, plan->options, &error) : NULL;
    store_check(plan->store, &error);
    run_free(run);
    if (job && str_is(str_of(job_key(job).text), planned->key.text)) {
        json_object_set_new(job, "claims", json_deep_copy(planned->claims));
        return job;
    }
    json_decref(job);
    plan->tally.merges[MERGE_NO_VERSION] += json_array_size(planned->claims);
    return NULL;
}

enum take_outcome batch_plan_make_job(struct batch_plan *plan, size_t index, json_t **job,
                                      struct error *error)
{
    const struct planned_job *planned = &plan->jobs.items[index];
    if (!(*job = job_as_planned(plan, planned)))
        return TAKE_NOTHING;
    json_t *stored = settled_result(plan, *job, planned->key, UNKNOWN);
    if (!stored)
        return TAKE_JOB;
    bool ok = tally_store(&plan->tally, plan->store, *job, stored, error);
    json_decref(stored);
    json_decref(*job);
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

static enum take_outcome take(void *context, size_t index, json_t **job, struct error *error)
{
    struct batch_plan *plan = context;
    if (!lock_job(plan, index, F_WRLCK))
        return TAKE_LATER;
    enum take_outcome outcome = batch_plan_make_job(plan, index, job, error);
    if (outcome != TAKE_JOB)
        lock_job(plan, index, F_UNLCK);
    return outcome;
}

static bool finish(void *context, size_t index, const json_t *job, json_t *result,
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
    VEC_EACH (planned, &plan->jobs)
        json_decref(planned->claims);
    VEC_RELEASE(&plan->jobs);
    json_decref(plan->places);
}
