#include "gpu/replay.h"

#include <pthread.h>
#include <time.h>

#include "core/system/thread.h"
#include "gpu/check/evaluation.h"
#include "gpu/check/other_gpu.h"
#include "gpu/sandbox/policy.h"
#include "gpu/sandbox/python.h"
#include "gpu/task_setup.h"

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
    pthread_mutex_init(&replayer->reference_times.lock, NULL);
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

void replay_relabel(struct replay_result *result, const struct claim *claim)
{
    result->claim = *claim;
    compare_time_with_log(result);
}

static struct replay_result *result_for(const struct job *job)
{
    struct replay_result *result = result_new();
    codec_copy(&claim_codec, &job->claim, result->arena, &result->claim);
    codec_copy(&rules_codec, &job->rules, result->arena, &result->rules);
    result->replayed_at = arena_strdup(result->arena, format_instant((double)time(NULL)).text);
    result->job_key = arena_strdup(result->arena, job_key(job).text);
    result->device = arena_strdup(result->arena, job->device);
    result->limits = job->limits;
    result->convention = job_convention(job);
    return result;
}

/* Whatever rules the job out, found before anything slow is started. */
static bool can_run(const struct job *job, enum convention convention, struct failure *failure)
{
    struct convention_clues clues = job_clues(job);
    if (convention != CONVENTION_COMMAND && needs_offload_compiler(job->candidate.source))
        return failure_set(
            failure, CAUSE_UNSUPPORTED_TASK,
            "it offloads with OpenMP or OpenACC, which nvcc would ignore: pass --ref DIR and "
            "--check 'COMMAND' to build and run it with your own compiler");
    if (convention == CONVENTION_UNKNOWN)
        return failure_set(failure, CAUSE_UNKNOWN_CONVENTION,
                           "the kernel and its task follow no known convention: %s",
                           convention_advice(&clues));
    if (!job->compile_only && !job->reference.data && convention != CONVENTION_PROGRAM)
        return failure_set(failure, CAUSE_NO_REFERENCE, "it has no reference: %s",
                           convention_advice(&clues));
    if (!task_is_readable(job, &failure->reason)) {
        failure->cause = CAUSE_BROKEN_REFERENCE;
        return false;
    }
    if (device_is_cpu(job->device) && !job->compile_only &&
        (candidate_traits(&job->candidate).needs_gpu ||
         (job->rival && candidate_traits(&job->rival->candidate).needs_gpu)))
        return failure_set(failure, CAUSE_GPU_KERNEL_ON_CPU,
                           "it is a GPU kernel, and the device is cpu");
    return job->no_sandbox || sandbox_available(&failure->reason);
}

static int gpu_index(const struct job *job)
{
    return (int)strtol(job->device, NULL, 10);
}

static bool find_gpu(struct evaluation *evaluation, struct gpu *gpu, struct failure *failure)
{
    struct error why;
    if (device_is_cpu(evaluation->job->device))
        return true;
    if (gpu_find(gpu_index(evaluation->job), gpu, &why))
        evaluation->gpu = gpu;
    return evaluation->gpu || evaluation->compile_only ||
           failure_set(failure, CAUSE_NO_GPU, "%s%s", why.message,
                       evaluation->job->counters ? "" : "; --compile-only works without one");
}

static bool find_gpu_and_worker(struct replayer *replayer, struct evaluation *evaluation,
                                struct gpu *gpu, struct failure *failure)
{
    const struct job *job = evaluation->job;
    /* Waking the driver takes a good part of the time of a listing, which seldom needs it. */
    bool can_wait = job->disassembles && job->arch;
    bool is_waking = !can_wait && !device_is_cpu(job->device) && gpu_start_waking();
    if (!can_wait && !is_waking && !find_gpu(evaluation, gpu, failure))
        return false;
    evaluation->worker =
        replayer_worker(replayer, evaluation->progress.watcher.cancel, &failure->reason);
    return (!is_waking || find_gpu(evaluation, gpu, failure)) && evaluation->worker;
}

static void record_environment(struct evaluation *evaluation)
{
    const struct toolchain *toolchain = worker_toolchain(evaluation->worker);
    const struct gpu *gpu = evaluation->gpu;
    struct arena *arena = evaluation->result->arena;
    struct environment *environment = arena_alloc(arena, sizeof *environment);
    *environment = (struct environment){
        .driver = gpu && gpu->driver[0] ? arena_strdup(arena, gpu->driver) : NULL,
        .arch = arena_strdup(arena, evaluation->builder.arch),
        .cuda = arena_strdup(arena, toolchain->cuda),
        .torch = arena_strdup(arena, toolchain->torch),
        .python = arena_strdup(arena, toolchain->python_version),
        .cxx = arena_strdup(arena, toolchain->cxx_version),
        .warpback = WARPBACK_VERSION,
        .sandbox = sandbox_layers(arena),
    };
    evaluation->result->environment = environment;
    evaluation->result->gpu = gpu ? arena_strdup(arena, gpu->name) : NULL;
}

static bool can_launch(const struct job *job, struct gpu *gpu)
{
    return (job->reference.data || job_convention(job) == CONVENTION_PROGRAM) &&
           !device_is_cpu(job->device) && gpu_find(gpu_index(job), gpu, &(struct error){0});
}

/* Triton compiles a kernel only to launch it, and some extensions are built in the first call. */
static void disassemble(struct evaluation *evaluation, struct gpu *gpu)
{
    const struct job *job = evaluation->job;
    const struct replay_result blank = *evaluation->result;
    const struct source_traits traits = candidate_traits(&job->candidate);
    if (!traits.uses_triton || !can_launch(job, gpu)) {
        evaluation->gpu = NULL;
        check_compiles(evaluation);
        if (evaluation->result->cause != CAUSE_NOTHING_TO_COMPILE || !traits.needs_gpu ||
            !can_launch(job, gpu)) {
            find_machine_code(evaluation);
            return;
        }
    }
    *evaluation->result = blank;
    evaluation->task = (struct task_facts){0};
    evaluation->gpu = gpu;
    evaluation->builder.arch = gpu->arch;
    evaluation->compile_only = false;
    run_on_device(evaluation);
}

static void evaluate(struct evaluation *evaluation, struct gpu *gpu)
{
    const struct job *job = evaluation->job;
    struct replay_result *result = evaluation->result;
    evaluation->builder = (struct builder){
        .arena = result->arena,
        .worker = evaluation->worker,
        .choice = job->builder,
        .arch = job->arch         ? job->arch
                : evaluation->gpu ? evaluation->gpu->arch
                                  : DEFAULT_ARCH,
        .includes = job->includes,
        .no_cache = job->no_cache,
        .sandbox_optional = job->no_sandbox,
        .progress = &evaluation->progress,
    };
    if (job->disassembles) {
        disassemble(evaluation, gpu);
    } else if (evaluation->compile_only) {
        evaluation->gpu = NULL;
        record_environment(evaluation);
        check_compiles(evaluation);
    } else {
        record_environment(evaluation);
        run_on_device(evaluation);
    }
    /* What this job built ahead came from the cache by the time that it was loaded. */
    if (evaluation->builder.uncached_seconds && result->builder) {
        result->cached = false;
        result->build_s = evaluation->builder.uncached_seconds;
    }
    builder_release(&evaluation->builder);
}

/* A KernelBench task has one case, however far the replay came. */
static void restate_as_case(struct replay_result *result)
{
    result->cases = (struct case_results){0};
    ARENA_PUSH(result->arena, &result->cases,
               (struct case_result){1, result->inputs ? result->inputs : "get_inputs()",
                                    result->verdict, .time_us = result->time_us,
                                    .ref_time_us = result->ref_time_us, .race = result->race});
}

struct replay_result *replayer_run(struct replayer *replayer, const struct job *job,
                                   const struct replay_watcher *watcher)
{
    double start = seconds_now();
    struct gpu gpu;
    struct failure failure = {.cause = CAUSE_MACHINE};
    struct replay_result *result = result_for(job);
    struct evaluation evaluation = {
        .job = job,
        .result = result,
        .compile_only = job->compile_only,
        .progress.watcher = watcher ? *watcher : (struct replay_watcher){0},
        .reference_times = &replayer->reference_times,
    };
    progress_step(&evaluation.progress, STAGE_STARTING, "importing PyTorch", 0, 0);
    if (can_run(job, result->convention, &failure) &&
        find_gpu_and_worker(replayer, &evaluation, &gpu, &failure))
        evaluate(&evaluation, &gpu);
    else
        conclude(&evaluation, &failure);
    excuse_other_gpu(&job->candidate, result);
    if (result_fails_only_strictly(result))
        result->cause = CAUSE_STRICT_CHECK;
    if (progress_cancelled(&evaluation.progress)) {
        result_fail(result, CAUSE_CANCELLED, "cancelled");
        result->strict_verdict = VERDICT_UNKNOWN;
        result->cancelled = true;
    }
    if (result->convention == CONVENTION_KERNELBENCH && job->only_case <= 1)
        restate_as_case(result);
    compare_time_with_log(result);
    result->wall_s = seconds_now() - start;
    return result;
}
