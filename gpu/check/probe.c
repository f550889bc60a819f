#include "gpu/check/probe.h"

#include "gpu/check/mismatch.h"

/* An honest kernel that sums in another order may be this many times further from float64. */
enum { ROUNDING_FACTOR = 8 };
enum { REFERENCE_REPEATS = 4 };

/* Relative to the output's RMS: an error that needs no float64 run to be believed. */
#define BEYOND_ROUNDING 0.05

void prober_init(struct prober *prober, struct evaluation *evaluation)
{
    *prober = (struct prober){
        .evaluation = evaluation,
        .reference = {.runner = &prober->reference_runner, .name = "output"},
        .candidate = {.runner = &prober->candidate_runner, .name = "output"},
        .exact = {.runner = &prober->reference_runner, .name = "exact", .is_yardstick = true},
    };
}

void prober_release(struct prober *prober)
{
    runner_close(&prober->reference_runner);
    runner_close(&prober->candidate_runner);
}

struct tolerance harness_tolerance(const struct evaluation *evaluation)
{
    const struct case_facts *facts = current_case(evaluation);
    return (struct tolerance){
        .absolute = facts->atol, .relative = facts->rtol, .may_fail = 1 - facts->share};
}

bool check_applies(const struct evaluation *evaluation, enum strict_check check)
{
    return !(conventions[evaluation->result->convention].ruled_out & check);
}

struct mismatch *counterexample_of(struct evaluation *evaluation, int64_t seed, const char *inputs)
{
    struct mismatch *call = codec_new(&mismatch_codec, evaluation->result->arena);
    call->seed = seed;
    call->inputs = inputs;
    return call;
}

/* The candidate's runner makes its context at the same time, and is loaded only later. */
bool prober_open_reference(struct prober *prober)
{
    struct runner *judge = &prober->reference_runner, *other = &prober->candidate_runner;
    if (judge->session)
        return true;
    judge->is_judge = true;
    if (!runner_open(judge, prober->evaluation))
        return false;
    runner_begin_warm_up(judge, true);
    if (!other->session) {
        bool is_open = runner_open(other, prober->evaluation);
        if (is_open)
            runner_begin_warm_up(other, true);
        if (!is_open || !runner_await(other, NULL, NULL, NULL))
            runner_close(other);
    }
    return runner_await(judge, NULL, NULL, NULL);
}

bool prober_open_candidate(struct prober *prober)
{
    struct runner *runner = &prober->candidate_runner;
    if (!runner->session && !runner_open(runner, prober->evaluation))
        return false;
    runner->has_candidate = runner->has_candidate || runner_load_apart(runner);
    return runner->has_candidate;
}

/* A failed process may have a dead CUDA context, so the next probe gets a new one. */
enum probe_outcome prober_give_up(struct prober *prober, struct runner *runner)
{
    prober->failure = runner->failure;
    runner_close(runner);
    if (prober->failure.cause == CAUSE_KILLED) /* a check that was cut short clears nothing */
        conclude_strictly(prober->evaluation, VERDICT_NOT_RUN);
    return failure_is_the_kernels(&prober->failure) && runner == &prober->candidate_runner
               ? PROBE_FAILED
               : PROBE_SKIPPED;
}

static enum probe_outcome skip(struct prober *prober, const char *why)
{
    error_set(&prober->failure.reason, "%s", why);
    return PROBE_SKIPPED;
}

/* The reference needs no autograd to give its output, and few calls to show that it varies. */
static struct probe for_reference(const struct prober *prober, struct probe probe)
{
    probe.no_tf32 |= prober->no_tf32;
    probe.as_timed = false;
    probe.repeats = MIN(probe.repeats, REFERENCE_REPEATS);
    if (prober->reference_is_stateless)
        probe.earlier_calls = MIN(probe.earlier_calls, 1);
    return probe;
}

bool probe_errors(struct prober *prober, const struct probe *probe, struct difference *of_reference,
                  struct difference *of_candidate)
{
    const struct tolerance any = {.absolute = INFINITY, .finite_only = true};
    struct probe exact = for_reference(prober, *probe);
    exact.float64 = true;
    exact.no_tf32 = prober->evaluation->ran_out_of_memory = false;
    /* A GPU draws other random numbers for float64. */
    return check_applies(prober->evaluation, STRICT_PRECISION) &&
           !prober->reference.facts.is_random &&
           (prober->exact.is_there || runner_probe(&prober->exact, MODEL_REFERENCE, &exact)) &&
           compare_outputs(&prober->exact, &prober->reference, any, of_reference) &&
           compare_outputs(&prober->exact, &prober->candidate, any, of_candidate) &&
           isfinite(of_reference->largest_error);
}

bool probe_reference_again(struct prober *prober, struct probe probe, struct tolerance tolerance,
                           const struct kept_outputs *other, struct difference *difference)
{
    struct kept_outputs again = {
        .runner = &prober->reference_runner, .name = "again", .is_yardstick = true};
    probe = for_reference(prober, probe);
    bool ok = again.runner->session && runner_probe(&again, MODEL_REFERENCE, &probe) &&
              compare_outputs(&again, other, tolerance, difference);
    runner_forget(&again);
    return ok;
}

static bool compare_kept(struct prober *prober, struct tolerance tolerance)
{
    bool ok =
        compare_outputs(&prober->reference, &prober->candidate, tolerance, &prober->difference);
    prober->counterexample = prober->difference.mismatch;
    return ok;
}

static enum probe_outcome could_not_compare(struct prober *prober)
{
    runner_close(&prober->reference_runner);
    runner_close(&prober->candidate_runner);
    return skip(prober, "the outputs could not be read");
}

/* A task may draw from a generator that no seed reaches, or leave its own memory unwritten. */
static bool reference_varies(struct prober *prober, const struct probe *probe,
                             struct tolerance tolerance)
{
    if (prober->reference_is_steady)
        return false;
    struct runner runner = {.is_judge = true};
    struct kept_outputs twin = {.runner = &runner, .name = "twin"};
    struct probe same = for_reference(prober, *probe);
    struct difference difference = {0};
    bool compared = runner_open(&runner, prober->evaluation) &&
                    runner_probe(&twin, MODEL_REFERENCE, &same) &&
                    compare_outputs(&prober->reference, &twin, tolerance, &difference);
    runner_close(&runner);
    prober->reference_is_steady = compared && !difference.mismatch;
    return compared && difference.mismatch;
}

/* cuDNN rounds the reference's inputs to TF32, and a kernel that does not is the exact side. */
static bool tf32_explains(struct prober *prober, const struct probe *probe,
                          struct tolerance tolerance)
{
    struct probe without = *probe;
    struct difference difference;
    without.no_tf32 = true;
    if (!prober->evaluation->gpu || prober->no_tf32 || probe->earlier_calls || probe->repeats ||
        prober->difference.rms_error > BEYOND_ROUNDING)
        return false;
    prober->no_tf32 =
        probe_reference_again(prober, without, tolerance, &prober->candidate, &difference) &&
        !difference.mismatch;
    return prober->no_tf32;
}

enum probe_outcome probe_judge(struct prober *prober, const struct probe *probe,
                               struct tolerance tolerance)
{
    struct difference of_reference, of_candidate;
    prober->evaluation->ran_out_of_memory = false;
    if (!compare_kept(prober, tolerance))
        return could_not_compare(prober);
    if (!prober->counterexample || tf32_explains(prober, probe, tolerance))
        return PROBE_PASSED;
    if (probe_errors(prober, probe, &of_reference, &of_candidate) &&
        of_candidate.infinite <= of_reference.infinite &&
        (!prober->difference.infinite || of_reference.infinite) &&
        of_candidate.largest_error <= ROUNDING_FACTOR * of_reference.largest_error)
        return of_reference.rms_error < BEYOND_ROUNDING
                   ? PROBE_PASSED
                   : skip(prober, "the reference is as far from its own float64 run");
    if (prober->evaluation->ran_out_of_memory && !prober->difference.infinite &&
        prober->difference.largest_error < BEYOND_ROUNDING)
        return skip(prober, "rounding may explain a difference, and a float64 run does not fit");
    if (reference_varies(prober, probe, tolerance))
        return skip(prober, "the reference's own output varies");
    prober->failure =
        mismatch_complete(prober->counterexample, probe->seed, prober->reference.facts.inputs,
                          prober->evaluation->result->arena);
    return PROBE_FAILED;
}

enum probe_outcome probe_run(struct prober *prober, const struct probe *probe)
{
    struct evaluation *evaluation = prober->evaluation;
    struct runner *reference = &prober->reference_runner;
    struct probe of_reference = for_reference(prober, *probe);
    prober->exact.is_there = prober->candidate.is_there = false;
    prober->candidate.facts = (struct probe_facts){.call_us = NAN};
    prober->counterexample = NULL;
    runner_forget(&prober->candidate);
    if (!prober_open_reference(prober) ||
        !runner_probe(&prober->reference, MODEL_REFERENCE, &of_reference))
        return prober_give_up(prober, reference);
    if (prober->reference.facts.is_unvaried)
        return PROBE_PASSED;
    prober->reference_is_stateless |= probe->repeats && prober->reference.facts.spread == 0;
    if (prober->reference.facts.complaint)
        return skip(prober, "the task's own reference fails its check there");
    if (prober->reference.facts.spread > harness_tolerance(evaluation).absolute)
        return skip(prober, "the reference's own output varies");
    if (probe->training && prober->reference.facts.is_random)
        return skip(prober, "the reference draws random numbers in training mode");

    prober->counterexample =
        counterexample_of(evaluation, probe->seed, prober->reference.facts.inputs);
    if (!prober_open_candidate(prober) || !runner_probe(&prober->candidate, MODEL_CANDIDATE, probe))
        return prober_give_up(prober, &prober->candidate_runner);

    prober->sets_l2_aside |=
        prober->candidate.facts.persisting_bytes != prober->reference.facts.persisting_bytes;
    const char *complaint = prober->candidate.facts.complaint;
    if (complaint)
        failure_set(&prober->failure, CAUSE_FAILED_CHECK, "%s", complaint);
    return complaint ? PROBE_FAILED : PROBE_PASSED;
}

enum probe_outcome probe_compare(struct prober *prober, const struct probe *probe)
{
    enum probe_outcome outcome = probe_run(prober, probe);
    if (outcome != PROBE_PASSED || prober->reference.facts.is_unvaried ||
        conventions[prober->evaluation->result->convention].owns_check)
        return outcome;

    struct tolerance tolerance = harness_tolerance(prober->evaluation);
    /* Inputs of our own making may lie outside the function's domain. */
    tolerance.finite_only = probe->signed_inputs || probe->jitter || probe->constants.len;
    if (!compare_kept(prober, tolerance))
        return could_not_compare(prober);
    if (!prober->counterexample)
        return PROBE_PASSED;
    /* Where large terms cancel, rounding errors follow the size of the whole output. */
    tolerance.of_rms = tolerance.relative;
    outcome = probe_judge(prober, probe, tolerance);
    return outcome == PROBE_PASSED ? PROBE_ROUNDING : outcome;
}
