/* Takes a job through its checks, and holds the device for as little of that as it can. */
#include <string.h>

#include "core/system/files.h"
#include "gpu/check/requests.h"

/* A job may start over for a slow build, for weights on the host, and to have the GPU alone. */
enum { MOST_ATTEMPTS = 4 };

/* A GPU's locks are shared by every user of the machine. Containers may have no /tmp in common. */
static char *lock_stem(const struct evaluation *evaluation)
{
    const char *folder = getenv("WARPBACK_LOCK_DIR");
    if (evaluation->gpu)
        return xasprintf("%s/warpback-%s", folder && *folder ? folder : "/tmp",
                         evaluation->gpu->uuid);
    const char *number = strchr(evaluation->job->device, ':');
    char *name = xasprintf("cpu-%ld", number ? strtol(number + 1, NULL, 10) : 0),
         *stem = cache_path(name);
    free(name);
    return stem;
}

/* Builds into the cache, in a process that has no device. True if a build failed it on import. */
static bool build_ahead(struct evaluation *evaluation)
{
    struct replay_result result = *evaluation->result;
    struct evaluation ahead = *evaluation;
    ahead.result = &result;
    ahead.compile_only = true;
    ahead.gpu = NULL;
    ahead.builder.progress = &ahead.progress;
    bool loaded = check_compiles(&ahead);
    ahead.builder.progress = &evaluation->progress;
    evaluation->builder = ahead.builder;
    return !loaded && result.verdict == VERDICT_COMPILE_ERROR;
}

/*
 * No one should wait for the device while we wait for a compiler. For a slow build the job gives up
 * its seat too, and starts over. It does that once, as some name their extension anew each time.
 */
static void leave_for_build(void *context, bool is_slow)
{
    struct runner *runner = context;
    struct evaluation *evaluation = runner->evaluation;
    if (!runner->session)
        return;
    if (is_slow && !evaluation->left_for_a_build) {
        session_stop(runner->session);
        evaluation->start_over = evaluation->left_for_a_build = true;
        lease_leave(&evaluation->lease);
    } else if (runner->holds_little && !lease_holds_quiet(&evaluation->lease)) {
        lease_end_turn(&evaluation->lease);
    }
}

/* The runner makes its context while we go on. */
static bool begin_warming_up(struct evaluation *evaluation, struct runner *runner)
{
    if (!lease_wait_until_untimed(&evaluation->lease) || !runner_open(runner, evaluation))
        return false;
    runner_begin_warm_up(runner, false);
    return true;
}

static void start_over(struct evaluation *evaluation, struct runner *runner,
                       const struct replay_result *blank)
{
    runner_close(runner);
    lease_leave(&evaluation->lease);
    *runner = (struct runner){.is_main = true};
    *evaluation->result = *blank;
    evaluation->case_index = evaluation->builds.len = 0;
    evaluation->start_over = evaluation->drew_on_gpu = evaluation->has_met_strangers = false;
    evaluation->drew_on_host = evaluation->needs_host_weights;
}

/* Until no other job has a context on the device, not even one that is being destroyed. */
static bool wait_until_alone(struct lease *lease)
{
    bool ok = lease_wait_for_seat(lease, true) && lease_wait_for_turn(lease) &&
              lease_wait_for_quiet(lease);
    lease_end_quiet(lease);
    return ok;
}

/* Gets as far as the turn, with the runner warm. Otherwise the runner says why not. */
static bool get_ready(struct evaluation *evaluation, struct runner *runner, bool alone)
{
    struct lease *lease = &evaluation->lease;
    progress_step(&evaluation->progress, STAGE_STARTING, "waiting for the device", 0, 0);
    failure_set(&runner->failure, CAUSE_CANCELLED, "cancelled"); /* if a wait below ends early */
    bool warming =
        runner->session || ((alone ? wait_until_alone(lease) : lease_wait_for_seat(lease, false)) &&
                            begin_warming_up(evaluation, runner));
    bool is_warm = warming && runner_await(runner, NULL, NULL, NULL);
    lease_end_quiet(lease);
    return is_warm && lease_wait_for_turn(lease);
}

/* The code comes first, as it places the profiler's samples. False if the job is over. */
static bool inspect(struct evaluation *evaluation)
{
    bool had_turn = lease_has_turn(&evaluation->lease);
    lease_end_turn(&evaluation->lease);
    find_machine_code(evaluation);
    if (!evaluation->job->counters || (had_turn && !lease_wait_for_turn(&evaluation->lease)))
        return false;
    read_counters(evaluation);
    return true;
}

static void check_further(struct evaluation *evaluation)
{
    const struct job *job = evaluation->job;
    if (job_wants_machine_code(job) && !inspect(evaluation))
        return;
    if (job_is_strict(job))
        check_strictly(evaluation);
    enum verdict verdict = evaluation->result->verdict;
    if (job->sanitize && (verdict == VERDICT_CORRECT || verdict == VERDICT_WRONG ||
                          verdict == VERDICT_RUNTIME_ERROR))
        check_with_sanitizer(evaluation);
}

static void run_checks(struct evaluation *evaluation, struct runner *runner,
                       const struct replay_result *blank)
{
    bool alone = false, ready = false;
    for (int attempt = 1; !progress_cancelled(&evaluation->progress); attempt++) {
        evaluation->ran_out_of_memory = false;
        ready = get_ready(evaluation, runner, alone);
        if (ready)
            check_as_logged(evaluation, runner);
        else
            conclude(evaluation, &runner->failure);
        /* Other seats take memory, and a GPU in exclusive mode allows one context. */
        if (!alone && (evaluation->ran_out_of_memory || !ready))
            alone = evaluation->start_over = true;
        if (!evaluation->start_over || attempt == MOST_ATTEMPTS)
            break;
        start_over(evaluation, runner, blank);
    }
    evaluation->builder.before_build = NULL;
    if (!ready)
        return;
    /* The tasks of the other conventions draw on the device that they are given. */
    bool drew_on_gpu = evaluation->result->convention == CONVENTION_KERNELBENCH
                           ? evaluation->drew_on_gpu && !evaluation->drew_on_host
                           : evaluation->gpu != NULL;
    if (evaluation->result->inputs)
        evaluation->result->inputs_drawn_on = drew_on_gpu ? "gpu" : "host";
    check_further(evaluation);
}

/* Imports it again with the real GPU in sight, as its source may depend on that. Needs no turn. */
static bool fails_on_import(struct evaluation *evaluation, struct runner *runner,
                            const struct replay_result *blank)
{
    start_over(evaluation, runner, blank);
    bool fails = lease_wait_until_untimed(&evaluation->lease) && check_import(evaluation, runner);
    evaluation->start_over = !fails;
    return fails;
}

void run_on_device(struct evaluation *evaluation)
{
    const struct job *job = evaluation->job;
    const struct replay_result blank = *evaluation->result;
    struct runner runner = {.is_main = true};
    lease_init(&evaluation->lease, lock_stem(evaluation), evaluation->progress.watcher.cancel);
    evaluation->builder.before_build = leave_for_build;
    evaluation->builder.context = &runner;
    /* Without the folder, each process compiles for itself. */
    if (job->strict || job->counters)
        scratch_make(&evaluation->compiler_cache, &(struct error){0});

    if (!job->build_first && lease_seat_if_idle(&evaluation->lease))
        evaluation->start_over = !begin_warming_up(evaluation, &runner);
    /* Only a command knows how it loads its kernel. */
    if (candidate_traits(&job->candidate).may_build && !job->check && build_ahead(evaluation) &&
        fails_on_import(evaluation, &runner, &blank)) {
        check_further(evaluation);
    } else {
        if (evaluation->start_over)
            start_over(evaluation, &runner, &blank);
        run_checks(evaluation, &runner, &blank);
    }

    runner_close(&runner);
    lease_release(&evaluation->lease);
    scratch_remove(&evaluation->compiler_cache);
}
