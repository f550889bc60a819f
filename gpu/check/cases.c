/* Takes a kernel through its task's cases, and draws the verdict and the score from theirs. */
#include "gpu/check/requests.h"

/* A process in which a request has failed may have a dead context, so later cases get a new one. */
enum { MOST_RESTARTS = 3 };

/* What the result keeps of the case that gives the verdict. */
struct decisive {
    struct failure failure;
    const struct mismatch *mismatch;
    const char *inputs;
    int64_t trials_passed;
    struct str output;
    size_t index;
};

bool case_is_chosen(const struct evaluation *evaluation, size_t index)
{
    int64_t only = evaluation->job->only_case;
    return only <= 0 || (size_t)only == index + 1;
}

const struct case_facts *current_case(const struct evaluation *evaluation)
{
    return &evaluation->task.cases.items[evaluation->case_index];
}

static size_t last_timed_case(const struct evaluation *evaluation)
{
    size_t last = 0;
    bool is_timed = false;
    for (size_t i = 0; i < evaluation->task.cases.len; i++) {
        if (case_is_chosen(evaluation, i) && evaluation->task.cases.items[i].is_timed >= is_timed) {
            is_timed = evaluation->task.cases.items[i].is_timed;
            last = i;
        }
    }
    return last;
}

static void list_cases(struct evaluation *evaluation, enum verdict verdict)
{
    struct replay_result *result = evaluation->result;
    result->cases = (struct case_results){0};
    for (size_t i = 0; i < evaluation->task.cases.len; i++)
        if (case_is_chosen(evaluation, i))
            ARENA_PUSH(result->arena, &result->cases,
                       (struct case_result){(int64_t)i + 1, evaluation->task.cases.items[i].name,
                                            verdict, .time_us = NAN, .ref_time_us = NAN});
}

void conclude_all_cases(struct evaluation *evaluation, const struct failure *failure)
{
    list_cases(evaluation, causes[failure->cause].verdict);
    conclude(evaluation, failure);
}

static bool restart(struct evaluation *evaluation, struct runner *runner, struct decisive *decisive)
{
    runner_close(runner);
    if (decisive->failure.cause && !decisive->output.data)
        decisive->output = evaluation->result->output;
    runner->is_main = true;
    return runner_open(runner, evaluation) && set_up_models(runner);
}

/* One that holds against the kernel goes before one that could not be run. */
static void weigh_failure(struct decisive *decisive, const struct runner *runner)
{
    const struct evaluation *evaluation = runner->evaluation;
    if (failure_is_the_kernels(&decisive->failure) ||
        (decisive->failure.cause && !failure_is_the_kernels(&runner->failure)))
        return;
    *decisive =
        (struct decisive){runner->failure, evaluation->result->mismatch, runner->inputs,
                          evaluation->result->trials_passed, .index = evaluation->case_index};
}

/* Whether the cases after this failure would only repeat it, or take as long. */
static bool ends_the_checks(const struct evaluation *evaluation, const struct failure *failure)
{
    enum verdict verdict = causes[failure->cause].verdict;
    return verdict == VERDICT_COMPILE_ERROR || verdict == VERDICT_TIMEOUT ||
           (verdict == VERDICT_NOT_RUN && failure->cause != CAUSE_OUT_OF_MEMORY &&
            failure->cause != CAUSE_BROKEN_REFERENCE && failure->cause != CAUSE_MISSING_DATA) ||
           conventions[evaluation->result->convention].runs_a_script;
}

static bool run_case(struct evaluation *evaluation, struct runner *runner, struct case_result *row)
{
    struct replay_result *result = evaluation->result;
    result->mismatch = NULL;
    result->trials_passed = -1;
    result->time_us = result->ref_time_us = NAN;
    bool ok = runner_select(runner) && check_case(evaluation, runner);
    row->verdict = ok ? VERDICT_CORRECT : causes[runner->failure.cause].verdict;
    row->reason = ok ? NULL : arena_strdup(result->arena, runner->failure.reason.message);
    row->time_us = result->time_us;
    row->ref_time_us = result->ref_time_us;
    /* One with a reason is that of a rival that failed, and stands for the whole race. */
    if (result->race && !result->race->reason) {
        row->race = result->race;
        result->race = NULL;
    }
    return ok;
}

static void give_verdict(struct evaluation *evaluation, const struct decisive *decisive)
{
    struct replay_result *result = evaluation->result;
    struct failure failure = decisive->failure;
    evaluation->case_index = decisive->index;
    if (evaluation->task.cases.len > 1)
        error_set(&failure.reason, "case %zu (%.*s): %s", decisive->index + 1,
                  STR_ARG(str_of(current_case(evaluation)->name)),
                  decisive->failure.reason.message);
    conclude(evaluation, &failure);
    result->mismatch = decisive->mismatch;
    result->inputs = decisive->inputs;
    result->trials_passed = decisive->trials_passed;
    evaluation->decisive_output = decisive->output;
}

void check_cases(struct evaluation *evaluation, struct runner *runner)
{
    struct replay_result *result = evaluation->result;
    struct decisive decisive = {0};
    int restarts = 0;
    size_t last = last_timed_case(evaluation);
    list_cases(evaluation, VERDICT_NOT_RUN);
    VEC_EACH (row, &result->cases) {
        evaluation->case_index = (size_t)row->number - 1;
        evaluation->measures_closely = evaluation->case_index == last && !decisive.failure.cause;
        lease_end_quiet(&evaluation->lease);
        if (runner->is_spoiled && ++restarts > MOST_RESTARTS)
            break;
        bool is_ready = !runner->is_spoiled || restart(evaluation, runner, &decisive);
        if (is_ready && run_case(evaluation, runner, row))
            continue;
        weigh_failure(&decisive, runner);
        if (!is_ready || evaluation->start_over || ends_the_checks(evaluation, &runner->failure))
            break;
    }
    evaluation->case_index = last;
    result->inputs = runner->inputs;
    if (!decisive.failure.cause && restarts > MOST_RESTARTS)
        failure_set(&decisive.failure, CAUSE_MACHINE, "timing failed too often to go on");
    if (decisive.failure.cause)
        give_verdict(evaluation, &decisive);
    else
        result->verdict = VERDICT_CORRECT;
    score_cases(evaluation);
}
