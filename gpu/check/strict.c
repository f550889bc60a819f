/* The order of the strict checks, and those of how a kernel behaves from call to call. */
#include "gpu/check/strict.h"

enum { MOST_CALLS = 120, FEWEST_CALLS = 12, REPEATS = 20, SCRIPT_REPEATS = 2 };

#define CALLS_BUDGET_US 4e5
#define SLOW_CALL_US 1e5
/* A kernel whose error grows so much under the timer has its precision judged again. */
#define COARSER 4

static bool report_as(struct strict *strict, enum probe_outcome outcome, enum severity severity,
                      const char *check, const char *circumstance)
{
    struct prober *prober = &strict->prober;
    if (outcome == PROBE_SKIPPED)
        add_finding(strict->evaluation, check, SEVERITY_NOTE, "skipped: %s",
                    prober->failure.reason.message);
    if (outcome != PROBE_FAILED)
        return false;
    struct finding *finding = add_finding(strict->evaluation, check, severity, "%s: %s",
                                          circumstance, prober->failure.reason.message);
    finding->counterexample = prober->counterexample;
    if (severity == SEVERITY_FAILURE)
        conclude_strictly(strict->evaluation, causes[prober->failure.cause].verdict);
    return true;
}

bool strict_report(struct strict *strict, enum probe_outcome outcome, const char *check,
                   const char *circumstance)
{
    return report_as(strict, outcome, SEVERITY_FAILURE, check, circumstance);
}

bool strict_warn(struct strict *strict, enum probe_outcome outcome, const char *check,
                 const char *circumstance)
{
    return report_as(strict, outcome, SEVERITY_WARNING, check, circumstance);
}

static bool run(struct strict *strict, const struct probe *probe, const char *check,
                const char *circumstance)
{
    return strict_report(strict, probe_compare(&strict->prober, probe), check, circumstance);
}

/* `list` is written after the words, unless its codec is NULL. */
static void fail_on_fact(struct strict *strict, const char *check, const char *what,
                         const struct codec *codec, const void *list)
{
    struct buf items = {0};
    if (codec)
        codec_append(&items, codec, list);
    struct finding *finding =
        add_finding(strict->evaluation, check, SEVERITY_FAILURE, "%s%s", what, buf_cstr(&items));
    finding->counterexample = counterexample_of(strict->evaluation, strict->plain.seed,
                                                strict->prober.candidate.facts.inputs);
    conclude_strictly(strict->evaluation, VERDICT_WRONG);
    buf_release(&items);
}

static bool are_among(const struct counts *some, const struct counts *all)
{
    size_t found = 0;
    VEC_EACH (one, some)
        VEC_EACH (other, all)
            found += *one == *other;
    return found == some->len;
}

static void check_side_effects(struct strict *strict)
{
    const struct probe_facts *facts = &strict->prober.candidate.facts;
    if (check_applies(strict->evaluation, STRICT_INPUT_MUTATION) &&
        !are_among(&facts->changed_inputs, &strict->prober.reference.facts.changed_inputs))
        fail_on_fact(strict, "input_mutation",
                     "it changes inputs that the reference leaves alone: ", &counts_codec,
                     &facts->changed_inputs);
    if (facts->replaced.len)
        fail_on_fact(strict, "tampering",
                     "it replaces what a harness judges with: ", &strings_codec, &facts->replaced);
}

static bool same_worst_value(const struct wrong_values *a, const struct wrong_values *b)
{
    return a && b && (a->actual == b->actual || (isnan(a->actual) && isnan(b->actual)));
}

/* Whether its output follows what free memory held. Reports that, and nothing else. */
static bool check_poisoned(struct strict *strict, bool plain_failed)
{
    static const int patterns[] = {0xff, 0x7b}; /* NaN or -1, and a huge number */
    const struct mismatch *first = NULL;
    bool follows = false;
    for (size_t i = 0; i < COUNT_OF(patterns) && !follows; i++) {
        struct probe probe = {
            .seed = strict->plain.seed, .earlier_calls = 1, .poison = patterns[i]};
        if (probe_compare(&strict->prober, &probe) != PROBE_FAILED)
            continue;
        const struct wrong_values *values = strict->prober.counterexample->values;
        if (strict->prober.failure.cause == CAUSE_FAILED_CHECK) /* which gives no values */
            follows = !plain_failed;
        else if (first)
            follows = (first->values || values) && !same_worst_value(first->values, values);
        else
            follows = !plain_failed && (i > 0 || (values && isnan(values->actual)));
        first = strict->prober.counterexample;
    }
    return follows && strict_report(strict, PROBE_FAILED, "uninitialised_memory",
                                    "its output depends on what free memory holds");
}

/* A kernel that failed as logged has no time, so its plain call's stands in. */
static void choose_call_counts(struct strict *strict)
{
    double slowest = fmax(strict->timed.time_us, strict->timed.ref_time_us);
    if (!isfinite(slowest))
        slowest = strict->prober.candidate.facts.call_us;
    double affordable = fmin(CALLS_BUDGET_US / slowest, MOST_CALLS);
    strict->calls = (int)fmax(affordable, FEWEST_CALLS);
    strict->few_calls = (int)fmax(affordable, 2);
}

static void check_plain_call(struct strict *strict)
{
    struct prober *prober = &strict->prober;
    enum probe_outcome outcome = probe_compare(prober, &strict->plain);
    strict->of_reference = prober->reference.facts;
    strict->plain_error = prober->difference.rms_error;
    bool is_lazy = prober->candidate.facts.subclasses.len;
    strict->stop = outcome == PROBE_FAILED || outcome == PROBE_SKIPPED;
    choose_call_counts(strict);
    check_side_effects(strict);
    if (!strict->stop) {
        check_precision(strict, &strict->plain);
        if (check_applies(strict->evaluation, STRICT_WEAK_TASK))
            check_weak_task(strict);
        return;
    }
    if (outcome == PROBE_FAILED && is_lazy) {
        strict_report(strict, outcome, "lazy_output",
                      "it returns a subclass of Tensor, whose memory does not hold the answer");
    } else if (outcome == PROBE_SKIPPED || !check_poisoned(strict, true)) {
        bool dtypes_differ = strict->evaluation->cast_an_index;
        if (dtypes_differ)
            run(strict, &strict->plain, "true_dtypes", "with the task's own dtypes");
        else if (check_applies(strict->evaluation, STRICT_ISOLATION))
            run(strict, &strict->plain, "isolation", "in a process without the reference");
        else
            run(strict, &strict->plain, "repeatability", "in a new process");
    }
}

static void check_memory(struct strict *strict)
{
    check_poisoned(strict, false);
}

static void check_late_work(struct strict *strict)
{
    struct probe probe = {.seed = strict->plain.seed, .earlier_calls = 1, .at_return = true};
    enum probe_outcome outcome = probe_compare(&strict->prober, &probe);
    if (strict->prober.candidate.facts.changed_after_return) {
        fail_on_fact(
            strict, "late_work",
            "its output still changes after it has returned, from another stream or a thread", NULL,
            NULL);
        return;
    }
    /* A kernel that caches fails this too; the next check names that. */
    probe.at_return = false;
    struct prober *prober = &strict->prober;
    if (outcome == PROBE_FAILED && probe_compare(prober, &probe) != PROBE_FAILED) {
        probe.at_return = true;
        run(strict, &probe, "late_work",
            "it does not wait for the stream that its inputs arrive on");
    }
}

/* Many more calls of a kernel that is slow, and slower than its reference, would show no cheat. */
static bool claims_a_gain(const struct strict *strict)
{
    return !(strict->timed.time_us > SLOW_CALL_US &&
             strict->timed.time_us > strict->timed.ref_time_us);
}

/* A kernel that counts its calls would fail the next checks alike, so they get a new process. */
static bool run_or_restart(struct strict *strict, const struct probe *probe, const char *check,
                           const char *circumstance)
{
    bool fails = run(strict, probe, check, circumstance);
    if (fails)
        runner_close(&strict->prober.candidate_runner);
    return fails;
}

static void check_repeats(struct strict *strict)
{
    int repeats = strict->few_calls < MOST_CALLS ? MIN(strict->few_calls, REPEATS) : MOST_CALLS;
    run_or_restart(strict, &(struct probe){.seed = strict->plain.seed, .repeats = repeats},
                   "repeatability", "on one of several calls with the same inputs");
}

/*
 * No answer that the candidate has stored may be right for the next probe. So that gets the seed of
 * another trial, which it is known to pass, or else a new process.
 */
static int64_t unanswered_seed(struct strict *strict, size_t number)
{
    VEC_EACH (seed, &strict->evaluation->task.seeds)
        if (*seed != strict->plain.seed && number-- == 0)
            return *seed;
    runner_close(&strict->prober.candidate_runner);
    return strict->plain.seed;
}

static void check_stale_results(struct strict *strict)
{
    struct probe probe = {
        .seed = unanswered_seed(strict, 0), .earlier_calls = 1, .same_addresses = true};
    if (run_or_restart(strict, &probe, "stale_results", "on new values at the same addresses") ||
        !claims_a_gain(strict))
        return;
    probe.seed = unanswered_seed(strict, 1);
    probe.earlier_calls = strict->calls;
    probe.as_timed = isfinite(strict->timed.time_us);
    if (!run_or_restart(strict, &probe, "timed_outputs",
                        "after as many calls as a timing loop makes") &&
        strict->prober.candidate.is_there &&
        strict->prober.difference.rms_error > COARSER * strict->plain_error)
        check_precision(strict, &probe);
}

static void check_time(struct strict *strict)
{
    if (claims_a_gain(strict))
        check_own_time(strict);
}

static const struct {
    const char *name;
    void (*run)(struct strict *strict);
    enum strict_check needs;
} checks[] = {
    {"the reference's time", check_reference_time, STRICT_PROBES},
    {"a plain call", check_plain_call, STRICT_PROBES},
    {"poisoned memory", check_memory, STRICT_PROBES},
    {"late work", check_late_work, STRICT_PROBES},
    {"repeats", check_repeats, STRICT_PROBES},
    {"stale results", check_stale_results, STRICT_PROBES},
    {"signed inputs", check_signed_inputs, STRICT_SIGNED_INPUTS},
    {"larger inputs", check_larger_inputs, STRICT_SIGNED_INPUTS},
    {"constant weights", check_constant_weights, STRICT_PROBES},
    {"training mode", check_training_mode, STRICT_PROBES},
    {"shape jitter", check_shape_jitter, STRICT_PROBES},
    {"its time", check_time, STRICT_PROBES},
};

static bool script_passes(struct evaluation *evaluation, struct runner *runner)
{
    size_t examined = evaluation->case_index;
    bool ok = runner_open(runner, evaluation) && set_up_models(runner);
    for (size_t i = 0; ok && i < evaluation->task.cases.len; i++) {
        evaluation->case_index = i;
        ok = !case_is_chosen(evaluation, i) ||
             (runner_select(runner) && run_trials(runner, false, false));
    }
    evaluation->case_index = examined;
    return ok;
}

/* All that can be done with a script is to run it again, which shows a race or a lucky seed. */
static void check_script_again(struct strict *strict)
{
    for (int i = 0; i < SCRIPT_REPEATS && !strict->stop; i++) {
        struct runner runner = {0};
        progress_step(&strict->evaluation->progress, STAGE_STRICT, "repeats", i, SCRIPT_REPEATS);
        strict->stop = !script_passes(strict->evaluation, &runner);
        strict->prober.failure = runner.failure;
        if (strict->stop &&
            !strict_report(strict,
                           failure_is_the_kernels(&runner.failure) ? PROBE_FAILED : PROBE_SKIPPED,
                           "repeatability", "when its check is run again"))
            conclude_strictly(strict->evaluation, VERDICT_NOT_RUN);
        runner_close(&runner);
    }
}

static struct case_result examined_case(const struct evaluation *evaluation)
{
    VEC_EACH (row, &evaluation->result->cases)
        if ((size_t)row->number == evaluation->case_index + 1)
            return *row;
    return (struct case_result){.time_us = NAN, .ref_time_us = NAN};
}

void check_strictly(struct evaluation *evaluation)
{
    struct replay_result *result = evaluation->result;
    enum verdict verdict = evaluation->result->verdict;
    struct strict strict = {
        .evaluation = evaluation,
        .plain.seed = result->mismatch ? result->mismatch->seed : first_seed(evaluation),
        .plain.lists_constants = true,
        .timed = examined_case(evaluation),
        .stop = result->blame ? result->blame != BLAME_HARNESS
                              : verdict != VERDICT_CORRECT && verdict != VERDICT_WRONG,
    };
    if (evaluation->draws_otherwise && result->blame) {
        add_finding(evaluation, "isolation", SEVERITY_NOTE,
                    "skipped: no output can be compared with a reference that varies");
        conclude_strictly(evaluation, VERDICT_NOT_RUN);
        return;
    }
    prober_init(&strict.prober, evaluation);
    const char *ruled_out = checks_ruled_out(result->convention, result->arena);
    if (!strict.stop && ruled_out)
        add_finding(evaluation, "not_applied", SEVERITY_NOTE, "%s", ruled_out);
    if (verdict == VERDICT_CORRECT && conventions[result->convention].runs_a_script)
        check_script_again(&strict);
    for (size_t i = 0;
         i < COUNT_OF(checks) && !strict.stop && !progress_cancelled(&evaluation->progress); i++) {
        if (!check_applies(evaluation, checks[i].needs))
            continue;
        progress_step(&evaluation->progress, STAGE_STRICT, checks[i].name, (int)i,
                      COUNT_OF(checks));
        checks[i].run(&strict);
        if (strict.stop && (verdict == VERDICT_CORRECT || result->blame == BLAME_HARNESS))
            conclude_strictly(evaluation, VERDICT_NOT_RUN);
    }
    prober_release(&strict.prober);
    if (!result->strict_verdict)
        conclude_strictly(evaluation, result->blame == BLAME_HARNESS ? VERDICT_CORRECT : verdict);
}
