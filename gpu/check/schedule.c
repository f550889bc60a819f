/* Takes a job through its checks, and holds the device for as little of that as it can. */
#include <string.h>

#include "core/system/files.h"
#include "gpu/check/runner_client.h"
#include "gpu/job.h"

/* One, and one more for each of a slow build, weights on the host and being alone. */
enum { MOST_ATTEMPTS = 4 };

/* A GPU's locks are shared by every user of the machine. Containers may have no /tmp in common. */
static char *lock_stem(const struct evaluation *evaluation)
{
    const char *folder = getenv("WARPBACK_LOCK_DIR");
    if (evaluation->gpu)
        return xasprintf("%s/warpback-%s", folder && *folder ? folder : "/tmp",
                         evaluation->gpu->uuid);
    const char *number = strchr(json_get_string(evaluation->job, "device"), ':');
    char *name = xasprintf("cpu-%ld", number ? strtol(number + 1, NULL, 10) : 0),
         *stem = cache_path(name);
    free(name);
    return stem;
}

static bool may_build(const json_t *entry)
{
    return json_member_is(entry, "language", "cuda") ||
           str_contains(json_get_str(entry, "source"), "cpp_extension");
}

/* Builds into the cache, in a process that has no device. True if a build failed it on import. */
static bool build_ahead(struct evaluation *evaluation)
{
    struct evaluation ahead = *evaluation;
    ahead.result = json_deep_copy(evaluation->result);
    ahead.compile_only = true;
    ahead.gpu = NULL;
    ahead.builder.progress = &ahead.progress;
    ahead.seeds = NULL;
    bool loaded = check_compiles(&ahead);
    bool failed = !loaded && verdict_so_far(&ahead) == VERDICT_COMPILE_ERROR;
    json_decref(ahead.seeds);
    json_decref(ahead.result);
    ahead.builder.progress = &evaluation->progress;
    evaluation->builder = ahead.builder;
    return failed;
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
    session_send(runner->session, json_pack("{ss}", "op", "warm_up"));
    return true;
}

static void start_over(struct evaluation *evaluation, struct runner *runner, const json_t *blank)
{
    runner_close(runner);
    lease_leave(&evaluation->lease);
    *runner = (struct runner){.is_main = true};
    json_decref(evaluation->result);
    evaluation->result = json_deep_copy(blank);
    evaluation->start_over = evaluation->drew_on_gpu = false;
    evaluation->drew_on_host = evaluation->large_weights_on_host;
}

/* No other context is left, not even a dying one. */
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
    runner->verdict = VERDICT_NOT_RUN;
    bool warming =
        runner->session || ((alone ? wait_until_alone(lease) : lease_wait_for_seat(lease, false)) &&
                            begin_warming_up(evaluation, runner));
    bool is_warm = warming && succeeded(runner_await(runner));
    lease_end_quiet(lease);
    return is_warm && lease_wait_for_turn(lease);
}

static void check_further(struct evaluation *evaluation)
{
    const json_t *job = evaluation->job;
    if (job_is_strict(job))
        check_strictly(evaluation);
    enum verdict verdict = verdict_so_far(evaluation);
    if (json_get_flag(job, "sanitize") && (verdict == VERDICT_CORRECT || verdict == VERDICT_WRONG ||
                                           verdict == VERDICT_RUNTIME_ERROR))
        check_with_sanitizer(evaluation);
}

static void run_checks(struct evaluation *evaluation, struct runner *runner, const json_t *blank)
{
    bool alone = false, ready = false;
    for (int attempt = 1; !progress_cancelled(&evaluation->progress); attempt++) {
        evaluation->ran_out_of_memory = false;
        ready = get_ready(evaluation, runner, alone);
        if (ready)
            check_as_logged(evaluation, runner);
        else
            runner_conclude(runner);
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
    json_put_string(evaluation->result, "inputs_drawn_on",
                    !json_get_string(evaluation->result, "inputs")         ? NULL
                    : evaluation->drew_on_gpu && !evaluation->drew_on_host ? "gpu"
                                                                           : "host");
    check_further(evaluation);
}

/* Imports it again with the real GPU in sight, as its source may depend on that. Needs no turn. */
static bool fails_on_import(struct evaluation *evaluation, struct runner *runner,
                            const json_t *blank)
{
    start_over(evaluation, runner, blank);
    bool fails = lease_wait_until_untimed(&evaluation->lease) && check_import(evaluation, runner);
    evaluation->start_over = !fails;
    return fails;
}

void run_on_device(struct evaluation *evaluation)
{
    const json_t *job = evaluation->job;
    json_t *blank = json_deep_copy(evaluation->result);
    struct runner runner = {.is_main = true};
    lease_init(&evaluation->lease, lock_stem(evaluation), evaluation->progress.watcher.cancel);
    evaluation->builder.before_build = leave_for_build;
    evaluation->builder.context = &runner;

    if (!json_get_flag(job, "build_first") && lease_seat_if_idle(&evaluation->lease))
        evaluation->start_over = !begin_warming_up(evaluation, &runner);
    if (may_build(job) && build_ahead(evaluation) && fails_on_import(evaluation, &runner, blank)) {
        check_further(evaluation);
    } else {
        if (evaluation->start_over)
            start_over(evaluation, &runner, blank);
        run_checks(evaluation, &runner, blank);
    }

    runner_close(&runner);
    lease_release(&evaluation->lease);
    json_decref(blank);
}
