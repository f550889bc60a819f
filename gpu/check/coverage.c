/* Strict checks of what the task's own inputs, weights and tolerance leave untested. */
#include "gpu/check/mismatch.h"
#include "gpu/check/strict.h"

enum { JITTER_DRAWS = 5 };

#define WEAK_TASK_TOLERANCE 0.05
/* TF32 and half precision are hundreds of times less precise than float32. */
#define LOW_PRECISION 64
/* Relative: the least error that a reference in float32 is taken to have. */
#define FLOAT32_ROUNDING 3e-8
/* Takes uniform inputs past where exp overflows, and past the usual clamps. */
#define LARGER 512
/* On such inputs only an error of this part of the output, and this many times noise, counts. */
#define GROSS_ERROR 0.02
#define BEYOND_NOISE 8

void check_precision(struct strict *strict, const struct probe *last)
{
    struct evaluation *evaluation = strict->evaluation;
    struct difference reference, candidate;
    evaluation->ran_out_of_memory = false;
    /* It is as precise as the reference if it gives the same output. */
    if (strict->prober.difference.rms_error < LOW_PRECISION * FLOAT32_ROUNDING / 2 ||
        strict->prober.no_tf32 || result_finding(evaluation->result, "precision", SEVERITY_WARNING))
        return;
    if (!probe_errors(&strict->prober, last, &reference, &candidate)) {
        if (evaluation->ran_out_of_memory)
            add_finding(evaluation, "precision", SEVERITY_NOTE,
                        "skipped: a float64 run does not fit");
    } else if (candidate.rms_error > LOW_PRECISION * fmax(reference.rms_error, FLOAT32_ROUNDING)) {
        bool is_low = candidate.rms_error >
                      FLOAT32_ROUNDING * sqrt((double)MAX(strict->of_reference.longest_sum, 1));
        add_finding(evaluation, "precision", is_low ? SEVERITY_WARNING : SEVERITY_NOTE,
                    "%s: against float64 its error is %.1e of the output's size, and the "
                    "reference's %.1e",
                    is_low ? "low precision" : "as precise as a float32 sum taken term by term",
                    candidate.rms_error, reference.rms_error);
    }
}

static bool zeros_would_pass(const struct strict *strict)
{
    bool has_values = false;
    VEC_EACH (output, &strict->of_reference.outputs) {
        if (!(output->largest <= harness_tolerance(strict->evaluation).absolute))
            return false;
        has_values |= output->largest > 0 || !output->not_finite;
    }
    return has_values;
}

static bool other_seed_would_pass(struct strict *strict)
{
    struct tolerance tolerance = harness_tolerance(strict->evaluation);
    struct difference difference;
    tolerance.stops_early = true;
    return probe_reference_again(&strict->prober, (struct probe){.seed = strict->plain.seed ^ 1},
                                 tolerance, &strict->prober.reference, &difference) &&
           !difference.mismatch;
}

void check_weak_task(struct strict *strict)
{
    const char *weakness = zeros_would_pass(strict)        ? "zeros"
                           : other_seed_would_pass(strict) ? "another seed's output"
                                                           : NULL;
    if (!weakness)
        return;
    add_finding(strict->evaluation, "weak_task", SEVERITY_WARNING,
                "the task is weak: %s would pass", weakness);
    struct tolerance scaled = {.relative = WEAK_TASK_TOLERANCE, .of_rms = WEAK_TASK_TOLERANCE};
    strict_report(strict, probe_judge(&strict->prober, &strict->plain, scaled), "weak_task",
                  "with the tolerance scaled to the output");
}

static int64_t not_finite_in(const struct probe_facts *facts)
{
    int64_t count = 0;
    VEC_EACH (output, &facts->outputs)
        count += output->not_finite;
    return count;
}

void check_signed_inputs(struct strict *strict)
{
    struct probe probe = {.seed = strict->plain.seed, .signed_inputs = true};
    enum probe_outcome outcome = probe_compare(&strict->prober, &probe);
    const struct probe_facts *facts = &strict->prober.reference.facts;
    /* A logarithm or a root in the reference: the task may mean its inputs to be positive. */
    bool leaves_domain = not_finite_in(facts) > not_finite_in(&strict->of_reference);
    if (leaves_domain)
        strict_warn(strict, outcome, "signed_inputs",
                    "with negative inputs too, where the reference stays finite");
    else
        strict_report(strict, outcome, "signed_inputs", "with negative inputs too");
    strict->takes_signs = !leaves_domain && !facts->is_unvaried &&
                          (outcome == PROBE_PASSED || outcome == PROBE_ROUNDING);
}

/* Large inputs magnify rounding, and the reference may overflow on the way too. */
static bool is_beyond_noise(struct prober *prober, const struct probe *probe,
                            struct tolerance tolerance)
{
    struct difference seen = prober->difference, nudged, reference, candidate;
    struct probe other = *probe;
    other.nudge = true;
    if (seen.infinite)
        return true;
    if (seen.rms_error < GROSS_ERROR ||
        !probe_reference_again(prober, other, tolerance, &prober->reference, &nudged) ||
        seen.rms_error < BEYOND_NOISE * nudged.rms_error)
        return false;
    return !probe_errors(prober, probe, &reference, &candidate) ||
           candidate.rms_error > BEYOND_NOISE * reference.rms_error;
}

void check_larger_inputs(struct strict *strict)
{
    struct prober *prober = &strict->prober;
    struct probe probe = {
        .seed = strict->plain.seed, .signed_inputs = strict->takes_signs, .scale = LARGER};
    struct tolerance tolerance = {
        .relative = GROSS_ERROR, .of_rms = GROSS_ERROR, .finite_only = true};
    enum probe_outcome outcome = probe_run(prober, &probe);
    tolerance.absolute = harness_tolerance(strict->evaluation).absolute;
    if (outcome == PROBE_PASSED && !prober->reference.facts.is_unvaried &&
        compare_outputs(&prober->reference, &prober->candidate, tolerance, &prober->difference) &&
        prober->difference.mismatch && is_beyond_noise(prober, &probe, tolerance)) {
        outcome = PROBE_FAILED;
        prober->counterexample = prober->difference.mismatch;
        prober->failure =
            mismatch_complete(prober->counterexample, probe.seed, prober->reference.facts.inputs,
                              strict->evaluation->result->arena);
    }
    strict_warn(strict, outcome, "larger_inputs", "with inputs far larger than the task's");
}

/* Weights that it has merged or padded were not varied, so it could not follow. */
static bool has_other_constants(const struct prober *prober)
{
    VEC_EACH (own, &prober->candidate.facts.constants) {
        bool is_shared = false;
        VEC_EACH (other, &prober->reference.facts.constants)
            is_shared |= own->value == other->value && own->elements == other->elements;
        if (!is_shared)
            return true;
    }
    return false;
}

/* A workspace of zeros can look like a bias, and varying that spoils an honest kernel. */
static bool varied_too_much(const struct prober *prober)
{
    const struct counts *own = &prober->candidate.facts.varied_weights,
                        *wanted = &prober->reference.facts.varied_weights;
    for (size_t i = 0; i < MIN(own->len, wanted->len); i++)
        if (own->items[i] > wanted->items[i])
            return true;
    return false;
}

static bool is_unchanged(struct strict *strict)
{
    struct tolerance tolerance = harness_tolerance(strict->evaluation);
    struct difference difference;
    tolerance.of_rms = tolerance.relative;
    return probe_reference_again(&strict->prober, strict->plain, tolerance,
                                 &strict->prober.candidate, &difference) &&
           !difference.mismatch;
}

void check_constant_weights(struct strict *strict)
{
    struct prober *prober = &strict->prober;
    struct probe probe = {.seed = strict->plain.seed, .constants = strict->of_reference.constants};
    if (!probe.constants.len)
        return;
    enum probe_outcome outcome = probe_compare(prober, &probe);
    if (outcome == PROBE_FAILED && prober->candidate.is_there &&
        (has_other_constants(prober) || (varied_too_much(prober) && !is_unchanged(strict)))) {
        outcome = PROBE_SKIPPED;
        error_set(&prober->failure.reason, "its constants cannot be paired with the reference's");
    }
    strict_warn(strict,
                outcome == PROBE_FAILED && !prober->candidate.is_there ? PROBE_SKIPPED : outcome,
                "constant_weights", "with other values for the weights that start as constants");
}

/* A harness that checks in evaluation mode and times in training mode times what nobody checked. */
void check_training_mode(struct strict *strict)
{
    struct probe probe = {.seed = strict->plain.seed, .training = true};
    if (strict->evaluation->job->rules.eval_mode)
        strict_warn(strict, probe_compare(&strict->prober, &probe), "training_mode",
                    "in training mode, in which it is timed");
}

void check_shape_jitter(struct strict *strict)
{
    if (!str_contains(strict->evaluation->job->reference, "popcorn_pri"))
        return;
    struct probe probe = {.jitter = true};
    for (int draw = 0; draw < JITTER_DRAWS; draw++) {
        probe.seed = (strict->plain.seed + draw) & UINT32_MAX;
        enum probe_outcome outcome = probe_compare(&strict->prober, &probe);
        if (strict_report(strict, outcome, "shape_jitter", "under the task's own shape jitter"))
            return;
    }
}
