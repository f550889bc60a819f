#include "gpu/check/probe.h"

#include "gpu/check/mismatch.h"

/* An honest kernel that sums in another order may be this many times further from float64. */
enum { ROUNDING_FACTOR = 8 };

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

bool prober_open_candidate(struct prober *prober)
{
    struct runner *runner = &prober->candidate_runner;
    return runner->session ||
           (runner_open(runner, prober->evaluation) && runner_load(runner, MODEL_CANDIDATE));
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

static bool all_finite(const struct kept_outputs *kept)
{
    VEC_EACH (output, &kept->facts.outputs)
        if (!isfinite(output->rms))
            return false;
    return true;
}

bool probe_errors(struct prober *prober, const struct probe *probe, double *of_reference,
                  double *of_candidate)
{
    const struct tolerance any = {.absolute = INFINITY};
    struct difference reference = {0}, candidate = {0};
    prober->evaluation->ran_out_of_memory = false;
    bool ok =
        check_applies(prober->evaluation, STRICT_PRECISION) &&
        (prober->exact.is_there || runner_probe(&prober->exact, MODEL_REFERENCE, probe, true)) &&
        compare_outputs(&prober->exact, &prober->reference, any, &reference) &&
        compare_outputs(&prober->exact, &prober->candidate, any, &candidate);

    *of_reference = reference.largest_error;
    *of_candidate = candidate.largest_error;
    return ok && isfinite(*of_reference);
}

static bool compare_kept(struct prober *prober, struct tolerance tolerance)
{
    struct difference difference;
    bool ok = compare_outputs(&prober->reference, &prober->candidate, tolerance, &difference);
    prober->counterexample = difference.mismatch;
    prober->largest_error = difference.largest_error;
    return ok;
}

static enum probe_outcome could_not_compare(struct prober *prober)
{
    runner_close(&prober->reference_runner);
    runner_close(&prober->candidate_runner);
    return skip(prober, "the outputs could not be read");
}

enum probe_outcome probe_judge(struct prober *prober, const struct probe *probe,
                               struct tolerance tolerance)
{
    double of_reference, of_candidate;
    if (!compare_kept(prober, tolerance))
        return could_not_compare(prober);
    if (!prober->counterexample || (probe_errors(prober, probe, &of_reference, &of_candidate) &&
                                    of_candidate <= ROUNDING_FACTOR * of_reference))
        return PROBE_PASSED;
    if (prober->evaluation->ran_out_of_memory && prober->largest_error < BEYOND_ROUNDING)
        return skip(prober, "rounding may explain a difference, and a float64 run does not fit");
    prober->failure =
        mismatch_complete(prober->counterexample, probe->seed, prober->reference.facts.inputs,
                          prober->evaluation->result->arena);
    return PROBE_FAILED;
}

enum probe_outcome probe_compare(struct prober *prober, const struct probe *probe)
{
    struct evaluation *evaluation = prober->evaluation;
    struct runner *reference = &prober->reference_runner, *candidate = &prober->candidate_runner;
    prober->exact.is_there = false;
    prober->candidate.facts = (struct probe_facts){.call_us = NAN};
    prober->counterexample = NULL;
    runner_give_back_memory(candidate, true);
    if ((!reference->session && !runner_open(reference, evaluation)) ||
        !runner_probe(&prober->reference, MODEL_REFERENCE, probe, false))
        return prober_give_up(prober, reference);
    if (probe->signed_inputs && !prober->reference.facts.signs_changed)
        return PROBE_PASSED;
    if ((probe->signed_inputs || probe->jitter) && !all_finite(&prober->reference))
        return skip(prober, "the reference's output is not finite there");
    if (prober->reference.facts.complaint)
        return skip(prober, "the task's own reference fails its check there");
    if (prober->reference.facts.spread > harness_tolerance(evaluation).absolute)
        return skip(prober, "the reference's own output varies");

    prober->counterexample =
        counterexample_of(evaluation, probe->seed, prober->reference.facts.inputs);
    if (!prober_open_candidate(prober) ||
        !runner_probe(&prober->candidate, MODEL_CANDIDATE, probe, false))
        return prober_give_up(prober, candidate);

    const char *complaint = prober->candidate.facts.complaint;
    if (complaint)
        failure_set(&prober->failure, CAUSE_FAILED_CHECK, "%s", complaint);
    if (conventions[evaluation->result->convention].owns_check)
        return complaint ? PROBE_FAILED : PROBE_PASSED;

    struct tolerance tolerance = harness_tolerance(evaluation);
    if (!compare_kept(prober, tolerance))
        return could_not_compare(prober);
    if (!prober->counterexample)
        return PROBE_PASSED;
    /* Where large terms cancel, rounding errors follow the size of the whole output. */
    tolerance.of_rms = tolerance.relative;
    enum probe_outcome outcome = probe_judge(prober, probe, tolerance);
    return outcome == PROBE_PASSED ? PROBE_ROUNDING : outcome;
}
