/* The verdict under the log's own rules. */
#include "gpu/check/excuse.h"
#include "gpu/check/mismatch.h"
#include "gpu/check/requests.h"
#include "gpu/check/toolchain_drift.h"

static void note_swallowed_error(struct runner *runner)
{
    if (runner->build_error.message[0] &&
        runner->evaluation->result->verdict != VERDICT_COMPILE_ERROR)
        add_finding(runner->evaluation, "swallowed_build_error", SEVERITY_WARNING,
                    "its extension does not build, and it went on without: %s",
                    runner->build_error.message);
}

bool check_compiles(struct evaluation *evaluation)
{
    struct runner runner = {.is_main = true};
    progress_step(&evaluation->progress, STAGE_BUILDING, NULL, 0, 0);
    bool loaded = runner_open(&runner, evaluation) && runner_load(&runner, MODEL_CANDIDATE);
    /* Ahead of a run one build is enough: a constructor may draw large weights on the host. */
    bool is_done = !evaluation->job->compile_only && evaluation->result->builder != BUILDER_NONE;
    /* Many kernels build in their constructor, whose failure without a GPU is no verdict. */
    bool constructed = loaded && !is_done && evaluation->job->reference.data &&
                       runner_construct(&runner, MODEL_CANDIDATE);
    bool built = evaluation->result->builder != BUILDER_NONE;
    bool cut_short =
        !runner.session || session_ending(runner.session) || runner.build_trouble.cause;

    if (runner.build_error.message[0] && !cut_short)
        result_fail(evaluation->result, CAUSE_BUILD_ERROR, runner.build_error.message);
    else if (!constructed &&
             (cut_short || (!loaded && (!built || failure_is_the_kernels(&runner.failure)))))
        conclude(evaluation, &runner.failure);
    else if (built)
        evaluation->result->verdict = VERDICT_COMPILED;
    else
        result_fail(evaluation->result, CAUSE_NOTHING_TO_COMPILE,
                    "there is nothing to compile: loading it builds no extension");
    note_toolchain_drift(evaluation);
    runner_close(&runner);
    return loaded;
}

bool check_import(struct evaluation *evaluation, struct runner *runner)
{
    if (!runner_open(runner, evaluation) || runner_load(runner, MODEL_CANDIDATE) ||
        causes[runner->failure.cause].verdict != VERDICT_COMPILE_ERROR)
        return false;
    conclude_all_cases(evaluation, &runner->failure);
    note_toolchain_drift(evaluation);
    return true;
}

/* The candidate's trials in the main runner go into the result. */
bool run_trials(struct runner *runner, bool of_rival, bool true_dtypes)
{
    enum model model = of_rival ? MODEL_RIVAL : MODEL_CANDIDATE;
    struct evaluation *evaluation = runner->evaluation;
    struct replay_result *result = evaluation->result;
    bool is_recorded = runner->is_main && model == MODEL_CANDIDATE;
    for (size_t i = 0; i < evaluation->task.seeds.len; i++) {
        struct mismatch *mismatch;
        int64_t seed = evaluation->task.seeds.items[i];
        if (evaluation->task.cases.len > 1)
            progress_step(&evaluation->progress, STAGE_CHECKING, current_case(evaluation)->name,
                          (int)evaluation->case_index, (int)evaluation->task.cases.len);
        else
            progress_step(&evaluation->progress, STAGE_CHECKING, NULL, (int)i,
                          (int)evaluation->task.seeds.len);
        if (!runner_trial(runner, model, seed, true_dtypes, &mismatch))
            return false;
        if (is_recorded)
            result->mismatch = mismatch;
        if (mismatch) {
            runner->failure = mismatch_complete(mismatch, seed, runner->inputs, result->arena);
            return false;
        }
        if (is_recorded)
            result->trials_passed = (int64_t)i + 1;
    }
    return true;
}

bool set_up_models(struct runner *runner)
{
    return runner_construct(runner, MODEL_REFERENCE) && runner_load(runner, MODEL_CANDIDATE) &&
           runner_construct(runner, MODEL_CANDIDATE);
}

/* A harness that casts indices to float fails kernels that are right. */
static void retry_with_true_dtypes(struct evaluation *evaluation)
{
    struct runner runner = {0};
    if (runner_open(&runner, evaluation) && set_up_models(&runner) &&
        run_trials(&runner, false, true)) {
        evaluation->result->blame = BLAME_HARNESS;
        add_finding(evaluation, "true_dtypes", SEVERITY_NOTE,
                    "the harness is to blame: it casts integer inputs to float, and with their "
                    "true dtypes the kernel is correct");
    }
    runner_close(&runner);
}

/*
 * The harnesses run a kernel from a string, where TorchScript finds no source and a kernel that
 * tries it falls back. We run it from a file, so it may take a path here that it never took there.
 */
static bool may_need_hidden_source(const struct evaluation *evaluation)
{
    const struct job *job = evaluation->job;
    return failure_is_the_kernels(&(struct failure){.cause = evaluation->result->cause}) &&
           !evaluation->result->blame && !evaluation->hides_source &&
           rules_are_logged_kernelbench(&job->rules) &&
           job->claim.logged.verdict == VERDICT_CORRECT &&
           str_contains(job->candidate.source, "jit.script");
}

static void retry_with_hidden_source(struct evaluation *evaluation)
{
    struct runner runner = {0};
    evaluation->hides_source = true;
    evaluation->start_over = evaluation->hides_source = runner_open(&runner, evaluation) &&
                                                        set_up_models(&runner) &&
                                                        run_trials(&runner, false, false);
    runner_close(&runner);
}

/* Once it is quiet, each process on the GPU is this runner, another seat's, or a stranger. */
static bool begin_timing(struct evaluation *evaluation, struct runner *runner)
{
    if (!runner_draw_timed_inputs(runner) || !lease_wait_for_quiet(&evaluation->lease))
        return false;
    int processes = evaluation->gpu ? gpu_state(evaluation->gpu).processes : 0;
    int others = lease_strangers(&evaluation->lease, processes);
    bool is_news = others > 0 && !evaluation->has_met_strangers;
    evaluation->has_met_strangers |= is_news;
    if (is_news)
        add_finding(evaluation, "gpu_shared", SEVERITY_WARNING,
                    "%d other process%s using the GPU, which can change times", others,
                    others == 1 ? " is" : "es are");
    return true;
}

/* A rival that has failed on one case is left out of the rest. */
static void race(struct evaluation *evaluation, struct runner *runner)
{
    if (evaluation->result->race)
        return;
    runner->has_rival = runner->has_rival ||
                        (runner_load(runner, MODEL_RIVAL) && runner_construct(runner, MODEL_RIVAL));
    if (runner->has_rival && run_trials(runner, true, false) &&
        (!current_case(evaluation)->is_timed ||
         (begin_timing(evaluation, runner) && time_race(evaluation, runner))))
        return;

    struct race *outcome = race_new(evaluation);
    outcome->rival_verdict = causes[runner->failure.cause].verdict;
    outcome->reason = arena_strdup(evaluation->result->arena, runner->failure.reason.message);
}

static bool measure(struct evaluation *evaluation, struct runner *runner)
{
    const struct job *job = evaluation->job;
    if (job->rival) {
        race(evaluation, runner);
        return true;
    }
    if (!current_case(evaluation)->is_timed)
        return true;
    if (!begin_timing(evaluation, runner) || !time_as_logged(evaluation, runner))
        return false;
    if ((!job->precise && !job->strict && !job->counters) || !evaluation->measures_closely ||
        conventions[evaluation->result->convention].runs_a_script)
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
    if (!evaluation->gpu || !runner->session)
        return;
    if (lease_neighbours(lease) && runner_vacate(runner) && lease_wait_until_untimed(lease))
        lease_end_turn(lease);
    session_stop_holding(runner->session, lease_holds_quiet(lease) ? lease->quiet : lease->turn);
}

/* False if the kernel fails under the timer. Other trouble leaves it correct, without a time. */
static bool survives_timing(struct evaluation *evaluation, struct runner *runner)
{
    struct failure *failure = &runner->failure;
    if (measure(evaluation, runner))
        return true;
    if (failure->cause == CAUSE_KILLED ||
        (failure->cause == CAUSE_MACHINE && isnan(evaluation->result->time_us)))
        return false; /* so that a batch runs it again */
    if (!failure_is_the_kernels(failure)) {
        add_finding(evaluation, "timing", SEVERITY_NOTE, "timing stopped early: %s",
                    failure->reason.message);
        return true;
    }
    if (failure->cause == CAUSE_EXCEPTION && evaluation->job->rules.passes_untimed) {
        add_finding(evaluation, "timing", SEVERITY_WARNING,
                    "its harness keeps the pass, but it fails while being timed: %s",
                    failure->reason.message);
        return true;
    }
    bool met_a_limit = causes[failure->cause].retry != RETRY_NEVER;
    return failure_set(failure, met_a_limit ? failure->cause : CAUSE_FAILS_WHEN_TIMED,
                       "while being timed: %s", failure->reason.message);
}

bool check_case(struct evaluation *evaluation, struct runner *runner)
{
    if (run_trials(runner, false, false))
        return survives_timing(evaluation, runner);
    if (excuse_mismatch(runner) && !evaluation->job->rival) {
        struct failure mismatch = runner->failure;
        if (!measure(evaluation, runner))
            add_finding(evaluation, "timing", SEVERITY_NOTE, "timing stopped early: %s",
                        runner->failure.reason.message);
        runner->failure = mismatch;
    }
    return false;
}

static void note_unused_overrides(struct evaluation *evaluation)
{
    const struct rules *rules = &evaluation->job->rules;
    if (conventions[evaluation->result->convention].owns_check &&
        !(isnan(rules->atol) && isnan(rules->rtol)))
        add_finding(evaluation, "tolerance", SEVERITY_WARNING,
                    "the given tolerance does not apply: the task's own code checks");
}

/* From the process that was timed: another might tune itself otherwise. */
static void fetch_triton_kernels(struct evaluation *evaluation, struct runner *runner)
{
    const struct job *job = evaluation->job;
    evaluation->triton = NULL;
    if (job_wants_machine_code(job) && evaluation->gpu && runner->session && !runner->is_spoiled &&
        !conventions[evaluation->result->convention].runs_a_script &&
        candidate_traits(&job->candidate).uses_triton && runner_select(runner))
        runner_triton_kernels(runner, &evaluation->triton);
}

void check_as_logged(struct evaluation *evaluation, struct runner *runner)
{
    struct replay_result *result = evaluation->result;
    progress_step(&evaluation->progress, STAGE_CHECKING, NULL, 0, 0);
    note_unused_overrides(evaluation);
    evaluation->decisive_output = (struct str){0};
    if (time_shared_reference(evaluation, runner) && set_up_models(runner))
        check_cases(evaluation, runner);
    else
        conclude_all_cases(evaluation, &runner->failure);
    lease_end_quiet(&evaluation->lease);
    fetch_triton_kernels(evaluation, runner);
    result->inputs = result->inputs && *result->inputs ? result->inputs : NULL;
    note_swallowed_error(runner);
    note_toolchain_drift(evaluation);
    bool harness_may_be_at_fault =
        evaluation->cast_an_index && !result->blame &&
        (result->verdict == VERDICT_WRONG || result->verdict == VERDICT_RUNTIME_ERROR);
    bool source_may_matter = may_need_hidden_source(evaluation);
    if (!harness_may_be_at_fault && !source_may_matter && !job_is_strict(evaluation->job) &&
        !evaluation->job->counters)
        pass_turn_on(evaluation, runner);
    runner_close(runner);
    if (evaluation->decisive_output.data)
        result->output = evaluation->decisive_output;
    if (source_may_matter && !evaluation->start_over)
        retry_with_hidden_source(evaluation);
    if (harness_may_be_at_fault && !evaluation->start_over)
        retry_with_true_dtypes(evaluation);
}
