/*
 * Each excuse needs evidence against the reference or the tolerance. That a kernel passes when it
 * is called again is none: it may be racy, or keep state.
 */
#include "gpu/check/excuse.h"

#include "gpu/check/probe.h"

/* A mismatch is small below this part of the output's size, or if so few elements are wrong. */
#define SMALL_ERROR 0.1
#define FEW_WRONG 0.01
/* RMS errors, relative to the output's. No order of summation gives more than the first. */
#define FLOAT32_NOISE 2e-5
#define FLOAT32_STEP 1.2e-7
/* How much further from float64 than the reference a kernel may be, below that noise and above. */
#define OTHER_ORDER 32
#define EQUAL_PRECISION 2
/* How far two draws of one distribution differ in size and distance, given many elements. */
#define SAME_DISTRIBUTION 0.12

struct inquiry {
    struct evaluation *evaluation;
    struct runner *runner;
    struct kept_outputs reference, candidate, other;
    struct probe probe;
    struct tolerance tolerance;
    struct difference difference; /* between the first two */
    const char *check, *excuse;   /* for the finding */
};

PRINTF_LIKE(3)
static bool excuse(struct inquiry *inquiry, const char *check, const char *format, ...)
{
    struct error words;
    va_list args;
    va_start(args, format);
    error_vset(&words, format, args);
    va_end(args);
    if (!inquiry->check) {
        inquiry->check = check;
        inquiry->excuse = arena_strdup(inquiry->evaluation->result->arena, words.message);
    }
    return true;
}

static bool run_other(struct inquiry *inquiry, struct probe probe)
{
    return runner_probe(&inquiry->other, MODEL_REFERENCE, &probe);
}

static const struct output_facts *failed_output(const struct kept_outputs *kept,
                                                const struct mismatch *mismatch)
{
    size_t index = (size_t)MAX(mismatch->output, 0);
    return index < kept->facts.outputs.len ? &kept->facts.outputs.items[index] : NULL;
}

static bool is_small(const struct inquiry *inquiry, const struct mismatch *mismatch)
{
    const struct wrong_values *values = mismatch->values;
    const struct output_facts *output = failed_output(&inquiry->reference, mismatch);
    double error = fabs(values->actual - values->expected);
    return output && isfinite(error) &&
           (error <= SMALL_ERROR * fmax(output->rms, fabs(values->expected)) ||
            (double)values->wrong <= FEW_WRONG * (double)values->elements);
}

/* Whether what explains `known` explains `other` too. */
static bool is_no_worse(const struct mismatch *other, const struct mismatch *known)
{
    const struct wrong_values *a = other->values, *b = known->values;
    return a && b && other->output == known->output && a->wrong <= 2 * b->wrong + 8 &&
           fabs(a->actual - a->expected) <= 2 * fabs(b->actual - b->expected);
}

/* A kernel with its own generator is as far from the reference as that is from its next draw. */
static bool is_another_draw(struct inquiry *inquiry)
{
    const struct mismatch *mismatch = inquiry->difference.mismatch;
    struct probe redrawn = inquiry->probe;
    struct difference own;
    redrawn.other_draws = true;
    if (!mismatch->values || inquiry->difference.infinite || !run_other(inquiry, redrawn) ||
        !compare_outputs(&inquiry->reference, &inquiry->other, inquiry->tolerance, &own) ||
        !own.mismatch)
        return false;
    double slack = SAME_DISTRIBUTION + 4 / sqrt((double)mismatch->values->elements);
    double size = failed_output(&inquiry->candidate, mismatch)->rms /
                  failed_output(&inquiry->reference, mismatch)->rms;
    if (!(fabs(log(inquiry->difference.rms_error / own.rms_error)) <= slack &&
          fabs(log(size)) <= slack))
        return false;
    inquiry->evaluation->draws_otherwise = true;
    return excuse(inquiry, "unsteady_reference",
                  "the reference's own output differs from call to call, by as much as the "
                  "kernel's does from it");
}

static bool passes_without_tf32(struct inquiry *inquiry)
{
    struct probe without = inquiry->probe;
    struct difference difference;
    without.no_tf32 = true;
    return inquiry->evaluation->gpu && !inquiry->evaluation->job->rules.no_tf32 &&
           run_other(inquiry, without) &&
           compare_outputs(&inquiry->other, &inquiry->candidate, inquiry->tolerance, &difference) &&
           !difference.mismatch &&
           excuse(inquiry, "inexact_reference",
                  "the reference is to blame: it rounds to TF32, and without that the kernel is "
                  "correct");
}

/* The RMS shows an error that is everywhere, and the excess one that hides among large values. */
static bool is_as_precise(struct difference candidate, struct difference reference)
{
    double factor = candidate.rms_error <= FLOAT32_NOISE ? OTHER_ORDER : EQUAL_PRECISION;
    return candidate.infinite <= reference.infinite && reference.rms_error <= SMALL_ERROR &&
           candidate.rms_error <= factor * fmax(reference.rms_error, FLOAT32_STEP / 4) &&
           candidate.excess <= fmax(2 * factor * reference.excess, 1);
}

static bool float64_acquits(struct inquiry *inquiry)
{
    struct probe exact = inquiry->probe;
    struct difference reference, candidate, by_the_rules;
    struct tolerance attainable = inquiry->tolerance;
    exact.float64 = true;
    attainable.relative = fmax(attainable.relative, 4 * FLOAT32_STEP);
    if (!run_other(inquiry, exact) ||
        !compare_outputs(&inquiry->other, &inquiry->reference, attainable, &reference) ||
        !compare_outputs(&inquiry->other, &inquiry->candidate, attainable, &candidate) ||
        !compare_outputs(&inquiry->other, &inquiry->candidate, inquiry->tolerance, &by_the_rules)) {
        add_finding(inquiry->evaluation, "precision", SEVERITY_NOTE,
                    "rounding may explain the difference, but a float64 run fails: %s",
                    inquiry->runner->failure.reason.message);
        return false;
    }
    bool is_exact = !by_the_rules.mismatch && candidate.rms_error < reference.rms_error;
    return (is_exact || is_as_precise(candidate, reference)) &&
           excuse(inquiry, is_exact ? "inexact_reference" : "precision",
                  "the %s is to blame: against float64 the kernel's error is %.1e of the output's "
                  "size, and the reference's %.1e",
                  is_exact ? "reference" : "tolerance", candidate.rms_error, reference.rms_error);
}

/* The probes give each side its own inputs and the same seeds, and NaN matches NaN in them. */
static bool examine(struct inquiry *inquiry, int64_t seed, const struct mismatch *mismatch)
{
    struct runner *runner = inquiry->runner;
    struct mismatch *of_twin;
    inquiry->probe.seed = seed;
    session_renew_limit(runner->session);
    if (!mismatch->values || !runner_trial_of_twin(runner, seed, &of_twin) ||
        !runner_probe(&inquiry->reference, MODEL_REFERENCE, &inquiry->probe))
        return false;
    bool is_random = inquiry->reference.facts.is_random;
    if ((!of_twin && !is_random && !is_small(inquiry, mismatch)) ||
        !runner_probe(&inquiry->candidate, MODEL_CANDIDATE, &inquiry->probe) ||
        !compare_outputs(&inquiry->reference, &inquiry->candidate, inquiry->tolerance,
                         &inquiry->difference))
        return false;
    const struct mismatch *again = inquiry->difference.mismatch;
    if (!again)
        return of_twin && excuse(inquiry, "unsteady_reference",
                                 "the reference fails against itself under these rules; with its "
                                 "own inputs, equal seeds and NaN matching NaN, the kernel passes");
    if ((of_twin || is_random) && is_another_draw(inquiry))
        return true;
    return again->values && is_small(inquiry, again) && (of_twin || is_no_worse(mismatch, again)) &&
           (passes_without_tf32(inquiry) || float64_acquits(inquiry));
}

/* The harness stops at no trial, so a kernel that is right has to get through them all. */
static bool examine_trials(struct inquiry *inquiry, size_t first, const struct mismatch *known)
{
    const struct counts *seeds = &inquiry->evaluation->task.seeds;
    bool ok = examine(inquiry, seeds->items[first], known);
    for (size_t i = first + 1; ok && i < seeds->len; i++) {
        struct mismatch *mismatch;
        runner_end_probes(inquiry->runner);
        ok = runner_trial(inquiry->runner, MODEL_CANDIDATE, seeds->items[i], false, &mismatch) &&
             (!mismatch || is_no_worse(mismatch, known) ||
              examine(inquiry, seeds->items[i], mismatch));
    }
    runner_end_probes(inquiry->runner);
    return ok;
}

bool excuse_mismatch(struct runner *runner)
{
    struct evaluation *evaluation = runner->evaluation;
    struct replay_result *result = evaluation->result;
    if (!result->mismatch || !check_applies(evaluation, STRICT_PRECISION))
        return false;
    const struct runner before = *runner;
    struct inquiry inquiry = {
        .evaluation = evaluation,
        .runner = runner,
        .reference = {runner, "reference", .is_yardstick = true},
        .candidate = {runner, "candidate", .is_yardstick = true},
        .other = {runner, "other", .is_yardstick = true},
        .probe = {.jitter = result->rules.jitter, .cast_indices = true},
        .tolerance = harness_tolerance(evaluation),
    };
    progress_step(&evaluation->progress, STAGE_CHECKING, "whose error it is", 0, 0);
    runner->has_raised = true; /* a traceback of ours is not the kernel's output */
    bool is_excused =
        examine_trials(&inquiry, (size_t)MAX(result->trials_passed, 0), result->mismatch);
    runner->has_raised = before.has_raised;
    runner->inputs = before.inputs;
    if (causes[runner->failure.cause].retry != RETRY_ALWAYS || !session_ending(runner->session))
        runner->failure = before.failure;
    if (is_excused) {
        result->blame = BLAME_HARNESS;
        add_finding(evaluation, inquiry.check, SEVERITY_NOTE, "%s", inquiry.excuse);
    }
    return is_excused;
}
