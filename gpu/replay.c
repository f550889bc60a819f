#include "gpu/replay.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

#include "core/system/thread.h"
#include "gpu/check/evaluation.h"
#include "gpu/job.h"
#include "gpu/sandbox/policy.h"
#include "gpu/sandbox/python.h"

#define DEFAULT_ARCH "sm_90"

struct replayer {
    char *python;
    pthread_mutex_t lock;
    VEC(struct worker *) workers; /* the last is current; dead ones may still be referred to */
    struct reference_times reference_times;
};

struct replayer *replayer_new(const char *python)
{
    struct replayer *replayer = xcalloc(1, sizeof *replayer);
    replayer->python = python ? xstrdup(python) : NULL;
    pthread_mutex_init(&replayer->lock, NULL);
    reference_times_init(&replayer->reference_times);
    return replayer;
}

void replayer_free(struct replayer *replayer)
{
    if (!replayer)
        return;
    VEC_EACH (worker, &replayer->workers)
        worker_stop(*worker, NULL);
    VEC_RELEASE(&replayer->workers);
    pthread_mutex_destroy(&replayer->lock);
    reference_times_release(&replayer->reference_times);
    free(replayer->python);
    free(replayer);
}

struct worker *replayer_worker(struct replayer *replayer, const atomic_bool *cancel,
                               struct error *error)
{
    pthread_mutex_lock(&replayer->lock);
    struct worker *worker =
        replayer->workers.len ? replayer->workers.items[replayer->workers.len - 1] : NULL;
    if (!worker || !worker_is_alive(worker)) {
        struct buf description = {0};
        char *python = python_find(replayer->python, &description, error);
        worker = python ? worker_find_or_start(python, buf_str(&description), cancel, error) : NULL;
        buf_release(&description);
        if (worker)
            VEC_PUSH(&replayer->workers, worker);
        free(python);
    }
    pthread_mutex_unlock(&replayer->lock);
    return worker;
}

void replay_relabel(json_t *result, const json_t *job)
{
    const json_t *logged = json_object_get(job, "logged");
    json_put_string(result, "address", json_get_string(job, "address"));
    json_put_string(result, "logged_verdict", json_get_string(logged, "verdict"));
    json_object_set_new(result, "logged", json_deep_copy(logged));
    json_object_set_new(result, "source_notes",
                        json_deep_copy(json_object_get(job, "source_notes")));
    compare_time_with_log(result);
}

static json_t *result_new(const json_t *job)
{
    char now[32];
    strftime(now, sizeof now, "%Y-%m-%dT%H:%M:%SZ",
             gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    const json_t *rules = json_object_get(job, "rules");
    return json_pack("{sn sn sn sn sn s[] ss sb sn sn sn sn sn ss? sn sn sn sn sn ss ss so?}",
                     "address", "verdict", "reason", "logged_verdict", "strict_verdict", "findings",
                     "builder", "none", "cached", false, "build_s", "time_us", "ref_time_us",
                     "speedup", "timer", "profile", json_get_string(rules, "name"), "gpu",
                     "against_log", "blame", "fallback_reason", "inputs_drawn_on", "replayed_at",
                     now, "job_key", job_key(job).text, "rules", json_deep_copy(rules));
}

static bool needs_cuda(const json_t *entry)
{
    static const char *const marks[] = {"__global__", "triton.jit", "cuda_sources", "cute.kernel",
                                        "tilelang"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (str_contains(json_get_str(entry, "source"), marks[i]))
            return true;
    return false;
}

/* Whatever rules the job out, found before anything slow is started. */
static bool can_run(const struct evaluation *evaluation, struct error *error)
{
    const json_t *job = evaluation->job;
    if (!json_get_string(job, "device") || !json_get_string(job, "builder") ||
        !json_is_object(evaluation->rules))
        return error_set(error, "this is not a replay job");
    if (!evaluation->compile_only && !json_get_string(job, "reference"))
        return error_set(error, "it has no reference: pass --ref FILE, a Python file with Model, "
                                "get_inputs and get_init_inputs, or --tasks DIR");
    if (job_is_for_cpu(job) && !evaluation->compile_only &&
        (needs_cuda(job) || needs_cuda(json_object_get(job, "rival"))))
        return error_set(error, "it is a GPU kernel, and the device is cpu");
    return json_get_flag(job, "no_sandbox") || sandbox_available(error);
}

static bool find_gpu(struct evaluation *evaluation, struct gpu *gpu, struct error *error)
{
    struct error why;
    if (job_is_for_cpu(evaluation->job))
        return true;
    if (gpu_find((int)strtol(json_get_string(evaluation->job, "device"), NULL, 10), gpu, &why))
        evaluation->gpu = gpu;
    return evaluation->gpu || evaluation->compile_only ||
           error_set(error, "%s; --compile-only works without one", why.message);
}

static bool find_gpu_and_worker(struct replayer *replayer, struct evaluation *evaluation,
                                struct gpu *gpu, struct error *error)
{
    bool is_waking = !job_is_for_cpu(evaluation->job) && gpu_start_waking();
    if (!is_waking && !find_gpu(evaluation, gpu, error))
        return false;
    evaluation->worker = replayer_worker(replayer, evaluation->progress.watcher.cancel, error);
    return (!is_waking || find_gpu(evaluation, gpu, error)) && evaluation->worker;
}

static void record_environment(struct evaluation *evaluation)
{
    const json_t *toolchain = worker_toolchain(evaluation->worker);
    const struct gpu *gpu = evaluation->gpu;
    json_put_string(evaluation->result, "gpu", gpu ? gpu->name : NULL);
    json_object_set_new(evaluation->result, "environment",
                        json_pack("{ss? ss ss? ss? ss? ss? so ss}", "driver",
                                  gpu && gpu->driver[0] ? gpu->driver : NULL, "arch",
                                  evaluation->builder.arch, "cuda",
                                  json_get_string(toolchain, "cuda"), "torch",
                                  json_get_string(toolchain, "torch"), "python",
                                  json_get_string(toolchain, "python_version"), "cxx",
                                  json_get_string(toolchain, "cxx_version"), "sandbox",
                                  sandbox_layers(), "warpback", WARPBACK_VERSION));
}

/* A build that was made earlier in this job comes from the cache by the time that it is loaded. */
static void record_own_builds(struct evaluation *evaluation)
{
    if (!evaluation->builder.uncached_seconds ||
        json_member_is(evaluation->result, "builder", "none"))
        return;
    json_object_set_new(evaluation->result, "cached", json_false());
    json_put_number(evaluation->result, "build_s", evaluation->builder.uncached_seconds);
}

static void evaluate(struct evaluation *evaluation)
{
    const json_t *job = evaluation->job;
    const char *arch = json_get_string(job, "arch");
    evaluation->builder = (struct builder){
        .worker = evaluation->worker,
        .choice = json_get_string(job, "builder"),
        .arch = arch              ? arch
                : evaluation->gpu ? evaluation->gpu->arch
                                  : DEFAULT_ARCH,
        .no_cache = json_get_flag(job, "no_cache"),
        .sandbox_optional = json_get_flag(job, "no_sandbox"),
        .progress = &evaluation->progress,
    };
    if (evaluation->compile_only)
        evaluation->gpu = NULL;
    record_environment(evaluation);
    if (evaluation->compile_only)
        check_compiles(evaluation);
    else
        run_on_device(evaluation);
    record_own_builds(evaluation);
    builder_release(&evaluation->builder);
}

json_t *replayer_run(struct replayer *replayer, const json_t *job,
                     const struct replay_watcher *watcher)
{
    double start = seconds_now();
    struct gpu gpu;
    struct error error;
    struct evaluation evaluation = {
        .job = job,
        .rules = json_object_get(job, "rules"),
        .result = result_new(job),
        .compile_only = json_get_flag(job, "compile_only"),
        .progress.watcher = watcher ? *watcher : (struct replay_watcher){0},
        .reference_times = &replayer->reference_times,
        .sources = json_object(),
        .assembler_logs = json_array(),
    };
    progress_step(&evaluation.progress, STAGE_STARTING, "importing PyTorch", 0, 0);
    if (can_run(&evaluation, &error) && find_gpu_and_worker(replayer, &evaluation, &gpu, &error))
        evaluate(&evaluation);
    else
        conclude(&evaluation, VERDICT_NOT_RUN, error.message);
    if (progress_cancelled(&evaluation.progress)) {
        conclude(&evaluation, VERDICT_NOT_RUN, "cancelled");
        json_object_set_new(evaluation.result, "strict_verdict", json_null());
        json_object_set_new(evaluation.result, "cancelled", json_true());
    }
    replay_relabel(evaluation.result, job);
    json_put_number(evaluation.result, "wall_s", seconds_now() - start);
    json_decref(evaluation.sources);
    json_decref(evaluation.assembler_logs);
    json_decref(evaluation.seeds);
    return evaluation.result;
}
