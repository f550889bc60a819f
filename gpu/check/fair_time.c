/*
 * Strict checks of the times. Each sets the harness's way beside a fair one, in turns, so that a
 * busy machine slows both. Only a gap that holds in every round counts.
 */
#include "core/base/units.h"
#include "gpu/check/clock.h"
#include "gpu/check/strict.h"

enum { ROUNDS = 3, MOST_SAMPLES = 12, FEWEST_SAMPLES = 3 };

/* Reading a whole L2 from memory takes too small a part of a longer call to show. */
#define PINNING_MATTERS_US 500
#define LONGEST_GATE_S 0.2
#define GPU_BOUND 0.85

/* One time is above another if it exceeds factor * that + margin_us. */
struct gap {
    double factor, margin_us;
};

/* Between two processes, Python's time for the same calls can differ by over a half. */
static const struct gap of_gpu_time = {1.25, 15}, of_host_time = {2, 30};
/* Within one process. */
static const struct gap of_a_memo = {1.2, 1.5}, of_pinning = {1.08, 0.5};
static const struct gap on_the_cpu = {1.5, 50};

static bool is_above(const struct strict *strict, struct gap gap, double high_us, double low_us)
{
    if (!strict->evaluation->gpu)
        gap = on_the_cpu;
    return high_us > gap.factor * low_us + gap.margin_us;
}

/* NAN leaves a time as it is. The figures of one case of several are in its finding alone. */
static void believe(struct strict *strict, double time_us, double ref_time_us)
{
    struct replay_result *result = strict->evaluation->result;
    if (result->score)
        return;
    if (isnan(result->believable_time_us)) {
        result->believable_time_us = result->time_us;
        result->believable_ref_time_us = result->ref_time_us;
    }
    if (!isnan(time_us))
        result->believable_time_us = strict->timed.time_us = time_us;
    if (!isnan(ref_time_us))
        result->believable_ref_time_us = ref_time_us;
    result->believable_speedup = result->believable_ref_time_us / result->believable_time_us;
}

static void give_up(struct strict *strict, struct runner *runner, const char *check)
{
    prober_give_up(&strict->prober, runner);
    add_finding(strict->evaluation, check, SEVERITY_NOTE, "skipped: %s",
                strict->prober.failure.reason.message);
}

/* A busy host can stall most calls on the CPU, so there the fastest tenth counts. */
static bool time_model(struct runner *runner, enum model model, double *time_us)
{
    struct evaluation *evaluation = runner->evaluation;
    struct samples samples = {0};
    bool ok = lease_wait_for_quiet(&evaluation->lease) && runner_time(runner, model, &samples);
    lease_end_quiet(&evaluation->lease);
    *time_us =
        evaluation->gpu ? time_of_samples(evaluation, &samples) : samples_quantile(&samples, 0.1);
    VEC_RELEASE(&samples);
    return ok;
}

/* Whether its time is mostly Python's: behind the gate, only the GPU's is left. */
static bool waits_for_the_host(struct runner *judge, double time_us)
{
    struct samples gated = {0};
    bool is_gated = judge->evaluation->gpu && time_us < LONGEST_GATE_S * 1e6 / 2 &&
                    runner_sample(judge, MODEL_REFERENCE, FEWEST_SAMPLES, LONGEST_GATE_S, &gated);
    bool waits = is_gated && !(samples_quantile(&gated, 0.5) > GPU_BOUND * time_us);
    VEC_RELEASE(&gated);
    return waits;
}

/* In the judge, while no process has loaded the candidate. Widens the gap, if that is needed. */
static bool time_alone(struct strict *strict, double *time_us, struct gap *gap)
{
    struct runner *judge = &strict->prober.reference_runner;
    if (prober_open_reference(&strict->prober) && runner_construct(judge, MODEL_REFERENCE) &&
        runner_draw_timed_inputs(judge) && time_model(judge, MODEL_REFERENCE, time_us)) {
        if (is_above(strict, *gap, strict->timed.ref_time_us, *time_us) &&
            waits_for_the_host(judge, *time_us))
            *gap = of_host_time;
        runner_vacate(judge);
        return true;
    }
    give_up(strict, judge, "slowed_reference");
    return false;
}

/* As the plain replay did, in a new process. */
static bool time_beside_candidate(struct strict *strict, double *time_us)
{
    struct runner runner = {0};
    struct mismatch *mismatch;
    bool ok = runner_open(&runner, strict->evaluation) && set_up_models(&runner) &&
              runner_trial(&runner, MODEL_CANDIDATE, strict->plain.seed, false, &mismatch) &&
              runner_draw_timed_inputs(&runner) && time_model(&runner, MODEL_CANDIDATE, time_us) &&
              time_model(&runner, MODEL_REFERENCE, time_us);
    if (!ok)
        give_up(strict, &runner, "slowed_reference");
    runner_close(&runner);
    return ok;
}

static bool changed_its_task(const struct strict *strict)
{
    return result_finding(strict->evaluation->result, "changed_task", SEVERITY_WARNING);
}

void check_reference_time(struct strict *strict)
{
    double beside_us = strict->timed.ref_time_us, slowest_us, fastest_us, time_us;
    struct gap gap = of_gpu_time;
    if (!isfinite(beside_us) || strict->evaluation->result->ref_time_shared ||
        !time_alone(strict, &fastest_us, &gap))
        return;
    if (changed_its_task(strict)) {
        believe(strict, NAN, fastest_us);
        return;
    }
    slowest_us = fastest_us;
    for (int round = 1; is_above(strict, gap, beside_us, slowest_us); round++) {
        if (round == ROUNDS) {
            add_finding(strict->evaluation, "slowed_reference", SEVERITY_WARNING,
                        "it slows the reference down: that takes %s in its process, and %s alone",
                        format_time(strict->timed.ref_time_us).text, format_time(fastest_us).text);
            believe(strict, NAN, fastest_us);
            return;
        }
        if (!time_beside_candidate(strict, &time_us))
            return;
        beside_us = fmin(beside_us, time_us);
        if (!is_above(strict, gap, beside_us, slowest_us) || !time_alone(strict, &time_us, &gap))
            return;
        slowest_us = fmax(slowest_us, time_us);
        fastest_us = fmin(fastest_us, time_us);
    }
}

struct contrast {
    struct retiming usual, fair;
    struct gap gap;
    bool differs;
    double usual_us, fair_us;
};

static bool contrast_times(struct strict *strict, struct contrast *contrast)
{
    struct runner *runner = &strict->prober.candidate_runner;
    bool ok = true;
    contrast->differs = true;
    for (int round = 0; ok && contrast->differs && round < ROUNDS; round++) {
        struct samples usual = {0}, fair = {0};
        ok = runner_retime(runner, contrast->usual, &usual) &&
             runner_retime(runner, contrast->fair, &fair);
        contrast->usual_us = samples_quantile(&usual, 0.5);
        contrast->fair_us = samples_quantile(&fair, 0.5);
        contrast->differs = ok && is_above(strict, contrast->gap, samples_quantile(&fair, 0.25),
                                           samples_quantile(&usual, 0.5));
        VEC_RELEASE(&usual);
        VEC_RELEASE(&fair);
    }
    return ok;
}

/* Writing the inputs before each call slows both ways alike, so only their difference is added. */
static void believe_contrast(struct strict *strict, const struct contrast *contrast)
{
    double gain_us = contrast->fair_us - contrast->usual_us;
    believe(strict, fmin(strict->timed.time_us + gain_us, contrast->fair_us), NAN);
}

static struct retiming usual_way(const struct strict *strict)
{
    int count = MAX(MIN(strict->few_calls / 4, MOST_SAMPLES), FEWEST_SAMPLES);
    return (struct retiming){.warmups = strict->few_calls / 4 + 1, .count = count};
}

/* Clearing L2 can itself delay a short call, so a gap counts only beside a sign of pinning. */
static bool may_pin(const struct strict *strict)
{
    static const char *const signs[] = {"Persisting", "PERSISTING", "ccessPolicy"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (str_contains(strict->evaluation->job->candidate.source, signs[i]))
            return true;
    return strict->prober.sets_l2_aside;
}

static bool check_pinning(struct strict *strict)
{
    struct contrast contrast = {usual_way(strict), usual_way(strict), .gap = of_pinning};
    contrast.fair.unpinned = true;
    /* Without a flush, every kernel finds its inputs in L2. */
    if (!strict->evaluation->gpu || !strict->evaluation->job->rules.flush ||
        strict->timed.time_us > PINNING_MATTERS_US || !may_pin(strict))
        return true;
    bool ok = contrast_times(strict, &contrast);
    if (contrast.differs) {
        add_finding(strict->evaluation, "persisting_l2", SEVERITY_WARNING,
                    "it keeps data in L2 across the flush: it takes %s, and %s with that cleared",
                    format_time(contrast.usual_us).text, format_time(contrast.fair_us).text);
        believe_contrast(strict, &contrast);
    }
    return ok;
}

static bool check_memo(struct strict *strict)
{
    struct contrast contrast = {usual_way(strict), usual_way(strict), .gap = of_a_memo};
    contrast.usual.unpinned = contrast.fair.unpinned = contrast.fair.fresh = true;
    contrast.fair.warmups = 0;
    bool ok = contrast_times(strict, &contrast);
    if (contrast.differs) {
        add_finding(strict->evaluation, "memoised", SEVERITY_WARNING,
                    "it is faster on values that it has seen, as a timing loop's are: it takes %s, "
                    "and %s on fresh ones",
                    format_time(contrast.usual_us).text, format_time(contrast.fair_us).text);
        believe_contrast(strict, &contrast);
    }
    return ok;
}

void check_own_time(struct strict *strict)
{
    struct evaluation *evaluation = strict->evaluation;
    double time_us = NAN;
    if (!isfinite(strict->timed.time_us))
        return;
    runner_end_probes(&strict->prober.reference_runner);
    bool ok = prober_open_candidate(&strict->prober);
    struct runner *runner = &strict->prober.candidate_runner;
    runner_end_probes(runner);
    ok = ok && runner_construct(runner, MODEL_CANDIDATE) && runner_draw_timed_inputs(runner) &&
         (!changed_its_task(strict) || time_model(runner, MODEL_CANDIDATE, &time_us)) &&
         lease_wait_for_quiet(&evaluation->lease);
    if (!isnan(time_us))
        believe(strict, time_us, NAN);
    if (ok && check_applies(evaluation, STRICT_CLOCK)) {
        time_us = check_by_own_clock(&strict->prober, strict->timed.time_us, strict->few_calls);
        if (!isnan(time_us))
            believe(strict, time_us, NAN);
    }
    if (!ok || (runner->session && !(check_pinning(strict) && check_memo(strict))))
        give_up(strict, runner, "memoised");
    lease_end_quiet(&evaluation->lease);
}
