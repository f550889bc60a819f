/* Times a candidate: as its harness did, precisely, or against a rival. */
#include <string.h>

#include "core/system/thread.h"
#include "gpu/check/runner_client.h"
#include "gpu/measure/samples.h"

enum { BUDGET_S = 2, BLOCK = 25, MOST_SAMPLES = 2000, FEWEST_BLOCKS = 12, MOST_BLOCKS = 40 };

/* The median is settled once its interval is this narrow, relative to it. */
#define SETTLED 0.004
#define LONG_SAMPLING_US 4e5
#define SHORTEST_GATE_S 0.05
/* Timing a reference for longer than this is worth doing only once. */
#define SLOW_TIMING_S 0.15

static bool ask_for_samples(struct runner *runner, json_t *request, struct samples *samples)
{
    json_t *answer = runner_ask(runner, request);
    samples_add(samples, json_object_get(answer, "samples"));
    return succeeded(answer);
}

static bool time_model(struct runner *runner, const char *model, struct samples *samples)
{
    progress_step(&runner->evaluation->progress, STAGE_TIMING, model, strcmp(model, REFERENCE) == 0,
                  2);
    return ask_for_samples(
        runner, json_pack("{ss ss si}", "op", "time", "model", model, "budget_s", BUDGET_S),
        samples);
}

static struct hash reference_key(const struct evaluation *evaluation)
{
    struct buf text = {0};
    buf_puts(&text, evaluation->lease.stem);
    json_append(&text, evaluation->rules);
    json_append(&text, json_object_get(evaluation->job, "reference"));
    json_append(&text, json_object_get(worker_toolchain(evaluation->worker), "identity"));
    struct hash key = hash_of(buf_str(&text));
    buf_release(&text);
    return key;
}

bool time_shared_reference(struct evaluation *evaluation, struct runner *runner)
{
    struct hash key = reference_key(evaluation);
    struct reference_time known = reference_times_get(evaluation->reference_times, key);
    if (!known.is_slow || isfinite(known.time_us) || json_object_get(evaluation->job, "rival"))
        return true;
    struct samples samples = {0};
    progress_step(&evaluation->progress, STAGE_TIMING, REFERENCE, 0, 0);
    bool ok =
        runner_draw_timed_inputs(runner) && lease_wait_for_quiet(&evaluation->lease) &&
        ask_for_samples(runner, json_pack("{ss si}", "op", "time_reference", "budget_s", BUDGET_S),
                        &samples);
    lease_end_quiet(&evaluation->lease);
    if (ok)
        reference_times_put(evaluation->reference_times, key, samples_mean(&samples));
    VEC_RELEASE(&samples);
    return ok;
}

static bool time_reference(struct evaluation *evaluation, struct runner *runner, double *time_us)
{
    struct hash key = reference_key(evaluation);
    *time_us = reference_times_get(evaluation->reference_times, key).time_us;
    json_object_set_new(evaluation->result, "ref_time_shared", json_boolean(isfinite(*time_us)));
    if (isfinite(*time_us))
        return true;
    struct samples samples = {0};
    bool ok = time_model(runner, REFERENCE, &samples);
    *time_us = samples_mean(&samples);
    if (ok && *time_us * (double)samples.len > SLOW_TIMING_S * 1e6)
        reference_times_put(evaluation->reference_times, key, NAN);
    VEC_RELEASE(&samples);
    return ok;
}

bool time_as_logged(struct evaluation *evaluation, struct runner *runner)
{
    json_t *result = evaluation->result;
    struct samples own = {0};
    bool ok = time_model(runner, CANDIDATE, &own);
    if (ok) {
        struct interval interval = samples_mean_interval(&own, 2);
        json_t *summary = samples_summary(&own);
        json_put_number(summary, "mean_low_us", interval.low);
        json_put_number(summary, "mean_high_us", interval.high);
        json_object_set_new(result, "samples", summary);
        json_put_number(result, "time_us", samples_mean(&own));
        json_put_string(result, "timer",
                        !evaluation->gpu                            ? "wall"
                        : json_get_flag(evaluation->rules, "flush") ? "events-flushed"
                                                                    : "events");
        double reference_us;
        ok = time_reference(evaluation, runner, &reference_us);
        json_put_number(result, "ref_time_us", reference_us);
        json_put_number(result, "speedup", reference_us / samples_mean(&own));
    }
    if (evaluation->gpu && gpu_state(evaluation->gpu).throttled)
        add_finding(evaluation, "gpu_throttled", SEVERITY_WARNING,
                    "heat or power held the GPU's clocks down");
    VEC_RELEASE(&own);
    return ok;
}

static const char *why_not_comparable(const json_t *result, const json_t *logged)
{
    if (!isfinite(json_get_number(logged, "time_us")))
        return "the log has no time";
    if (!json_get_string(logged, "timer"))
        return "the log does not name its timer";
    if (!json_member_is(logged, "timer", json_get_string(result, "timer")))
        return "the log used another timer";
    if (!json_get_string(logged, "gpu"))
        return "the log does not name its GPU";
    return json_member_is(logged, "gpu", json_get_string(result, "gpu"))
               ? NULL
               : "the log used another GPU";
}

void compare_time_with_log(json_t *result)
{
    const json_t *logged = json_object_get(result, "logged"),
                 *samples = json_object_get(result, "samples");
    if (!samples)
        return;
    const char *obstacle = why_not_comparable(result, logged);
    struct interval interval = {json_get_number(samples, "mean_low_us"),
                                json_get_number(samples, "mean_high_us")};
    json_put_string(result, "against_log",
                    obstacle ? "not comparable"
                             : compare_with_logged(json_get_number(result, "time_us"), interval,
                                                   json_get_number(logged, "time_us"),
                                                   json_get_number(logged, "rounding_us")));
    json_put_string(result, "against_log_reason", obstacle);
}

struct stopwatch {
    struct runner *runner;
    double gate_s; /* 0 once a forward has turned out to wait for the GPU */
    int block;
};

static json_t *sample_request(const char *model, int count, double gate_s)
{
    return json_pack("{ss ss si sf}", "op", "sample", "model", model, "count", count, "gate_s",
                     gate_s);
}

/* Warms up ungated, which also loads its kernels, and then sees whether the gate holds. */
static bool calibrate(struct stopwatch *stopwatch, const char *model)
{
    struct samples warm = {0}, gated = {0};
    bool ok = ask_for_samples(stopwatch->runner, sample_request(model, 3, 0), &warm);
    double call_s = samples_quantile(&warm, 0.5) / 1e6;
    stopwatch->block = (int)fmax(fmin(stopwatch->block, 0.1 / call_s), 2);
    if (ok && stopwatch->gate_s > 0) {
        stopwatch->gate_s = fmax(stopwatch->gate_s, fmin(5 * call_s, BUDGET_S));
        ok =
            ask_for_samples(stopwatch->runner, sample_request(model, 2, stopwatch->gate_s), &gated);
        if (!gated.len)
            stopwatch->gate_s = 0;
    }
    VEC_RELEASE(&warm);
    VEC_RELEASE(&gated);
    return ok;
}

static struct stopwatch stopwatch_for(struct runner *runner)
{
    return (struct stopwatch){runner, runner->evaluation->gpu ? SHORTEST_GATE_S : 0, BLOCK};
}

static bool take_block(const struct stopwatch *stopwatch, const char *model,
                       struct samples *samples)
{
    return ask_for_samples(stopwatch->runner,
                           sample_request(model, stopwatch->block, stopwatch->gate_s), samples);
}

static const char *timer_name(const struct stopwatch *stopwatch)
{
    return !stopwatch->runner->evaluation->gpu ? "wall"
           : stopwatch->gate_s > 0             ? "gated"
                                               : "ungated";
}

static bool is_settled(struct samples *samples)
{
    struct interval median = samples_median_interval(samples);
    bool are_enough =
        samples->len >= 4 * BLOCK ||
        (samples->len >= BLOCK && samples_mean(samples) * (double)samples->len > LONG_SAMPLING_US);
    return are_enough && median.high - median.low <= SETTLED * median.low;
}

bool time_precisely(struct evaluation *evaluation, struct runner *runner)
{
    struct stopwatch stopwatch = stopwatch_for(runner);
    struct samples samples = {0};
    double deadline = seconds_now() + BUDGET_S;
    progress_step(&evaluation->progress, STAGE_TIMING, "precise", 0, 0);
    bool ok = calibrate(&stopwatch, CANDIDATE);
    do
        ok = ok && take_block(&stopwatch, CANDIDATE, &samples);
    while (ok && !is_settled(&samples) && samples.len < MOST_SAMPLES && seconds_now() < deadline);
    if (ok) {
        json_t *summary = samples_summary(&samples);
        json_put_string(summary, "timer", timer_name(&stopwatch));
        json_object_set_new(evaluation->result, "precise", summary);
    }
    VEC_RELEASE(&samples);
    return ok;
}

/* One block of each. Who goes first alternates, so that a drift favours neither. */
static bool race_round(const struct stopwatch *stopwatch, size_t round, struct samples all[2],
                       struct samples *log_ratios)
{
    static const char *const models[] = {CANDIDATE, RIVAL};
    double medians[2] = {NAN, NAN};
    bool ok = true;
    for (size_t turn = 0; ok && turn < 2; turn++) {
        size_t side = (turn + round) % 2;
        struct samples block = {0};
        ok = take_block(stopwatch, models[side], &block);
        medians[side] = samples_quantile(&block, 0.5);
        VEC_EACH (sample, &block)
            VEC_PUSH(&all[side], *sample);
        VEC_RELEASE(&block);
    }
    if (isfinite(medians[0] / medians[1]))
        VEC_PUSH(log_ratios, log(medians[0] / medians[1]));
    return ok;
}

static json_t *race_outcome(const struct stopwatch *stopwatch, struct samples all[2],
                            const struct samples *log_ratios)
{
    const json_t *job = stopwatch->runner->evaluation->job;
    const char *own = json_get_string(job, "address"),
               *rival = json_get_string(json_object_get(job, "rival"), "address");
    struct interval ratio = ratio_interval(log_ratios);
    json_t *race = json_pack("{ss ss}", "rival", rival, "rival_verdict", "correct");
    json_put_string(race, "winner", ratio.high < 1 ? own : ratio.low > 1 ? rival : NULL);
    json_put_number(race, "ratio", exp(samples_mean(log_ratios)));
    json_put_number(race, "ratio_low", ratio.low);
    json_put_number(race, "ratio_high", ratio.high);
    json_put_number(race, "time_us", samples_quantile(&all[0], 0.5));
    json_put_number(race, "rival_time_us", samples_quantile(&all[1], 0.5));
    json_put_string(race, "timer", timer_name(stopwatch));
    return race;
}

bool time_race(struct evaluation *evaluation, struct runner *runner)
{
    struct stopwatch stopwatch = stopwatch_for(runner);
    struct samples all[2] = {{0}}, log_ratios = {0};
    bool ok = calibrate(&stopwatch, CANDIDATE) && calibrate(&stopwatch, RIVAL);
    double deadline = seconds_now() + BUDGET_S / 4.0;
    for (size_t round = 0; ok && round < MOST_BLOCKS &&
                           (round < FEWEST_BLOCKS || round % 2 || seconds_now() < deadline);
         round++) {
        progress_step(&evaluation->progress, STAGE_TIMING, "race", (int)round, MOST_BLOCKS);
        ok = race_round(&stopwatch, round, all, &log_ratios);
    }
    if (ok)
        json_object_set_new(evaluation->result, "race", race_outcome(&stopwatch, all, &log_ratios));
    VEC_RELEASE(&all[0]);
    VEC_RELEASE(&all[1]);
    VEC_RELEASE(&log_ratios);
    return ok;
}
