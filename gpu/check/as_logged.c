/* The verdict under the log's own rules. */
#include "gpu/check/mismatch.h"
#include "gpu/check/runner_client.h"
#include "gpu/job.h"

static void note_swallowed_error(struct runner *runner)
{
    if (runner->build_error.message[0] &&
        verdict_so_far(runner->evaluation) != VERDICT_COMPILE_ERROR)
        add_finding(runner->evaluation, "swallowed_build_error", SEVERITY_WARNING,
                    "its extension does not build, and it went on without: %s",
                    runner->build_error.message);
}

/* Code that built when it was logged, and that today's PyTorch or CUDA no longer takes. */
static void note_toolchain_drift(struct evaluation *evaluation)
{
    static const char *const drifts[][2] = {
        {"DeprecatedTypeProperties",
         "it passes tensor.type() to AT_DISPATCH, which only older PyTorch takes"},
        {"or later compatible compiler is required",
         "it asks for an older C++ standard than this PyTorch takes"},
        {"Unsupported gpu architecture",
         "it asks for a GPU architecture that this CUDA does not know"},
    };
    for (size_t i = 0; i < COUNT_OF(drifts) && verdict_so_far(evaluation) == VERDICT_COMPILE_ERROR;
         i++) {
        if (str_contains(json_get_str(evaluation->result, "reason"), drifts[i][0])) {
            json_put_string(evaluation->result, "blame", "toolchain");
            add_finding(evaluation, "toolchain", SEVERITY_NOTE, "%s; --python chooses another",
                        drifts[i][1]);
        }
    }
}

bool check_compiles(struct evaluation *evaluation)
{
    struct runner runner = {.is_main = true};
    progress_step(&evaluation->progress, STAGE_BUILDING, NULL, 0, 0);
    bool loaded = runner_open(&runner, evaluation) && runner_load(&runner, CANDIDATE);
    /* Ahead of a run, drawing large weights on the host is not worth a second extension. */
    bool is_done = !json_get_flag(evaluation->job, "compile_only") &&
                   !json_member_is(evaluation->result, "builder", "none");
    /* Many build in their constructor. Without a GPU it may fail later, which is no verdict. */
    bool constructed = loaded && !is_done && json_get_string(evaluation->job, "reference") &&
                       runner_construct(&runner, CANDIDATE);
    bool built = !json_member_is(evaluation->result, "builder", "none");
    bool cut_short =
        !runner.session || session_ending(runner.session) || runner.build_trouble.message[0];

    if (runner.build_error.message[0] && !cut_short)
        conclude(evaluation, VERDICT_COMPILE_ERROR, runner.build_error.message);
    else if (!constructed &&
             (cut_short || (!loaded && !(built && runner.verdict == VERDICT_NOT_RUN))))
        runner_conclude(&runner);
    else if (built)
        conclude(evaluation, VERDICT_COMPILED, NULL);
    else
        conclude(evaluation, VERDICT_NOT_RUN,
                 "there is nothing to compile: loading it builds no extension");
    note_toolchain_drift(evaluation);
    runner_close(&runner);
    return loaded;
}

bool check_import(struct evaluation *evaluation, struct runner *runner)
{
    if (!runner_open(runner, evaluation) || runner_load(runner, CANDIDATE) ||
        runner->verdict != VERDICT_COMPILE_ERROR)
        return false;
    runner_conclude(runner);
    note_toolchain_drift(evaluation);
    return true;
}

/* On failure the runner has the verdict, and *mismatch the details of a wrong answer. */
static bool run_trials(struct runner *runner, const char *model, bool true_dtypes,
                       json_t **mismatch)
{
    struct evaluation *evaluation = runner->evaluation;
    size_t index;
    json_t *seed;
    json_array_foreach (evaluation->seeds, index, seed) {
        progress_step(&evaluation->progress, STAGE_CHECKING, NULL, (int)index,
                      (int)json_array_size(evaluation->seeds));
        json_t *answer =
            runner_ask(runner, json_pack("{ss ss sO sb}", "op", "trial", "model", model, "seed",
                                         seed, "true_dtypes", true_dtypes));
        json_t *found = json_object_get(answer, "mismatch");
        bool passed = answer && json_is_null(found);
        if (answer && !passed) {
            struct buf sentence = {0};
            mismatch_complete(found, json_integer_value(seed), runner->inputs.message);
            mismatch_sentence(found, &sentence);
            runner->verdict = VERDICT_WRONG;
            error_set(&runner->reason, "%s", sentence.data);
            buf_release(&sentence);
            if (mismatch)
                *mismatch = json_incref(found);
        }
        json_decref(answer);
        if (!passed)
            return false;
        if (runner->is_main && mismatch)
            json_put_count(evaluation->result, "trials_passed", (int64_t)index + 1);
    }
    return true;
}

static bool set_up(struct runner *runner)
{
    return runner_construct(runner, REFERENCE) && runner_load(runner, CANDIDATE) &&
           runner_construct(runner, CANDIDATE);
}

/* A harness that casts indices to float fails kernels that are right. */
static void retry_with_true_dtypes(struct evaluation *evaluation)
{
    struct runner runner = {0};
    if (runner_open(&runner, evaluation) && set_up(&runner) &&
        run_trials(&runner, CANDIDATE, true, NULL)) {
        json_put_string(evaluation->result, "blame", "harness");
        add_finding(evaluation, "true_dtypes", SEVERITY_NOTE,
                    "the harness is to blame: it casts integer inputs to float, and with their "
                    "true dtypes the kernel is correct");
    }
    runner_close(&runner);
}

/* Once it is quiet, each process on the GPU is this runner, another seat's, or a stranger. */
static bool begin_timing(struct evaluation *evaluation, struct runner *runner)
{
    if (!runner_draw_timed_inputs(runner) || !lease_wait_for_quiet(&evaluation->lease))
        return false;
    int processes = evaluation->gpu ? gpu_state(evaluation->gpu).processes : 0;
    int others = lease_strangers(&evaluation->lease, processes);
    if (others > 0)
        add_finding(evaluation, "gpu_shared", SEVERITY_WARNING,
                    "%d other process%s using the GPU, which can change times", others,
                    others == 1 ? " is" : "es are");
    return true;
}

static void race(struct evaluation *evaluation, struct runner *runner)
{
    if (runner_load(runner, RIVAL) && runner_construct(runner, RIVAL) &&
        run_trials(runner, RIVAL, false, NULL) && begin_timing(evaluation, runner) &&
        time_race(evaluation, runner))
        return;
    json_t *outcome =
        json_pack("{sO sn}", "rival",
                  json_object_get(json_object_get(evaluation->job, "rival"), "address"), "winner");
    json_put_string(outcome, "rival_verdict", verdict_names[runner->verdict]);
    json_put_string(outcome, "reason", runner->reason.message);
    json_object_set_new(evaluation->result, "race", outcome);
}

static bool measure(struct evaluation *evaluation, struct runner *runner)
{
    const json_t *job = evaluation->job;
    if (json_object_get(job, "rival")) {
        race(evaluation, runner);
        return true;
    }
    if (!begin_timing(evaluation, runner) || !time_as_logged(evaluation, runner))
        return false;
    if (!json_get_flag(job, "precise") && !json_get_flag(job, "strict"))
        return true;
    return time_precisely(evaluation, runner) && list_launches(evaluation, runner);
}

/*
 * A context takes 0.1 s to die. That would disturb the next job's timing, but neither its checks
 * nor our result need wait for it.
 */
static void pass_turn_on(struct evaluation *evaluation, struct runner *runner)
{
    struct lease *lease = &evaluation->lease;
    if (!evaluation->gpu)
        return;
    json_t *answer = lease_neighbours(lease)
                         ? session_call(runner->session, json_pack("{ss}", "op", "vacate"))
                         : NULL;
    if (json_get_flag(answer, "holds_little") && lease_wait_until_untimed(lease))
        lease_end_turn(lease);
    session_stop_holding(runner->session, lease_holds_quiet(lease) ? lease->quiet : lease->turn);
    json_decref(answer);
}

void check_as_logged(struct evaluation *evaluation, struct runner *runner)
{
    json_t *mismatch = NULL;
    progress_step(&evaluation->progress, STAGE_CHECKING, NULL, 0, 0);
    bool passed = time_shared_reference(evaluation, runner) && set_up(runner) &&
                  run_trials(runner, CANDIDATE, false, &mismatch);
    conclude(evaluation, VERDICT_CORRECT, NULL);
    if (passed && !measure(evaluation, runner)) {
        passed = !verdict_is_failure(runner->verdict);
        if (passed)
            add_finding(evaluation, "timing", SEVERITY_NOTE, "timing stopped early: %s",
                        runner->reason.message);
        else
            error_set(&runner->reason, "while being timed: %s", runner->reason.message);
    }
    lease_end_quiet(&evaluation->lease);
    if (!passed)
        runner_conclude(runner);
    if (mismatch)
        json_object_set_new(evaluation->result, "mismatch", mismatch);
    if (runner->inputs.message[0])
        json_put_string(evaluation->result, "inputs", runner->inputs.message);
    note_swallowed_error(runner);
    note_toolchain_drift(evaluation);
    bool harness_may_be_at_fault =
        !passed && evaluation->cast_an_index &&
        (runner->verdict == VERDICT_WRONG || runner->verdict == VERDICT_RUNTIME_ERROR);
    if (!harness_may_be_at_fault && !job_is_strict(evaluation->job))
        pass_turn_on(evaluation, runner);
    runner_close(runner);
    if (harness_may_be_at_fault && !evaluation->start_over)
        retry_with_true_dtypes(evaluation);
}
