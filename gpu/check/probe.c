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

static void forget(json_t **value)
{
    json_decref(*value);
    *value = NULL;
}

void prober_release(struct prober *prober)
{
    runner_close(&prober->reference_runner);
    runner_close(&prober->candidate_runner);
    forget(&prober->reference.facts);
    forget(&prober->candidate.facts);
    forget(&prober->exact.facts);
    forget(&prober->counterexample);
}

struct tolerance harness_tolerance(const struct evaluation *evaluation)
{
    return (struct tolerance){.absolute = json_get_number(evaluation->rules, "atol"),
                              .relative = json_get_number(evaluation->rules, "rtol")};
}

/* A request of its own: a failed probe's traceback holds its tensors until it is answered. */
static void give_back_memory(const struct runner *runner, bool outputs_too)
{
    if (runner->session)
        json_decref(session_call(runner->session, json_pack("{ss sb}", "op", "give_back_memory",
                                                            "outputs_too", outputs_too)));
}

bool probe_run(struct kept *kept, const char *model, const struct probe *probe, bool float64)
{
    forget(&kept->facts);
    kept->facts = runner_ask(
        kept->runner, json_pack("{ss ss sb ss sI sb sb sb si sb so sb si}", "op", "probe", "model",
                                model, "is_yardstick", kept->is_yardstick, "keep_as", kept->name,
                                "seed", (json_int_t)probe->seed, "jitter", probe->jitter, "signed",
                                probe->signed_inputs, "float64", float64, "earlier_calls",
                                probe->earlier_calls, "same_addresses", probe->same_addresses,
                                "poison", probe->poison ? json_integer(probe->poison) : json_null(),
                                "at_return", probe->at_return, "repeats", probe->repeats));
    give_back_memory(kept->runner, false);
    return kept->facts != NULL;
}

/* A failed process may have a dead CUDA context, so the next probe gets a new one. */
static enum probe_outcome give_up(struct prober *prober, struct runner *runner)
{
    prober->verdict = runner->verdict;
    prober->detail = runner->reason;
    runner_close(runner);
    return verdict_is_failure(prober->verdict) && runner == &prober->candidate_runner
               ? PROBE_FAILED
               : PROBE_SKIPPED;
}

static enum probe_outcome skip(struct prober *prober, const char *why)
{
    error_set(&prober->detail, "%s", why);
    return PROBE_SKIPPED;
}

static bool all_finite(const struct kept *kept)
{
    size_t index;
    json_t *output;
    json_array_foreach (json_object_get(kept->facts, "outputs"), index, output)
        if (!isfinite(json_get_number(output, "rms")))
            return false;
    return true;
}

bool probe_errors(struct prober *prober, const struct probe *probe, double *of_reference,
                  double *of_candidate)
{
    const struct tolerance any = {.absolute = INFINITY};
    struct difference reference = {0}, candidate = {0};
    prober->evaluation->ran_out_of_memory = false;
    bool ok = (prober->exact.facts || probe_run(&prober->exact, REFERENCE, probe, true)) &&
              streamed_compare(&prober->exact, &prober->reference, any, &reference) &&
              streamed_compare(&prober->exact, &prober->candidate, any, &candidate);
    json_decref(reference.mismatch);
    json_decref(candidate.mismatch);
    *of_reference = reference.largest_error;
    *of_candidate = candidate.largest_error;
    return ok && isfinite(*of_reference);
}

static bool compare_kept(struct prober *prober, struct tolerance tolerance)
{
    struct difference difference;
    bool ok = streamed_compare(&prober->reference, &prober->candidate, tolerance, &difference);
    forget(&prober->counterexample);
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
    struct buf sentence = {0};
    mismatch_complete(prober->counterexample, probe->seed,
                      json_get_string(prober->reference.facts, "inputs"));
    mismatch_sentence(prober->counterexample, &sentence);
    prober->verdict = VERDICT_WRONG;
    error_set(&prober->detail, "%s", sentence.data);
    buf_release(&sentence);
    return PROBE_FAILED;
}

enum probe_outcome probe_compare(struct prober *prober, const struct probe *probe)
{
    struct evaluation *evaluation = prober->evaluation;
    struct runner *reference = &prober->reference_runner, *candidate = &prober->candidate_runner;
    forget(&prober->exact.facts);
    forget(&prober->candidate.facts);
    forget(&prober->counterexample);
    give_back_memory(candidate, true);
    if ((!reference->session && !runner_open(reference, evaluation)) ||
        !probe_run(&prober->reference, REFERENCE, probe, false))
        return give_up(prober, reference);
    if (probe->signed_inputs && !json_get_flag(prober->reference.facts, "signs_changed"))
        return PROBE_PASSED;
    if ((probe->signed_inputs || probe->jitter) && !all_finite(&prober->reference))
        return skip(prober, "the reference's output is not finite there");
    if (json_get_value(prober->reference.facts, "spread") > harness_tolerance(evaluation).absolute)
        return skip(prober, "the reference's own output varies");

    prober->counterexample = json_pack("{sI sO?}", "seed", (json_int_t)probe->seed, "inputs",
                                       json_object_get(prober->reference.facts, "inputs"));
    if ((!candidate->session &&
         !(runner_open(candidate, evaluation) && runner_load(candidate, CANDIDATE))) ||
        !probe_run(&prober->candidate, CANDIDATE, probe, false))
        return give_up(prober, candidate);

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
