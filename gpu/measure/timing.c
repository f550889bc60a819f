/* Times a candidate: as its harness did, precisely, or against a rival. */

#include "core/system/thread.h"
#include "gpu/check/requests.h"

enum { BUDGET_S = 2, BLOCK = 25, MOST_SAMPLES = 2000, FEWEST_BLOCKS = 12, MOST_BLOCKS = 40 };

/* The median is settled once its interval is this narrow, relative to it. */
#define SETTLED 0.004
#define EVENT_TICK_US 0.033 /* no interval can be narrower than the events' own step */
#define LONG_SAMPLING_US 4e5
#define SHORTEST_GATE_S 0.05
/* Timing a reference for longer than this is worth doing only once. */
#define SLOW_TIMING_S 0.15

static bool time_model(struct runner *runner, enum model model, struct samples *samples)
{
    progress_step(&runner->evaluation->progress, STAGE_TIMING, model_names[model],
                  model == MODEL_REFERENCE, 2);
    return runner_time(runner, model, samples);
}

static struct hash reference_key(const struct evaluation *evaluation)
{
    struct buf text = {0};
    buf_puts(&text, evaluation->lease.stem);
    codec_append(&text, &rules_codec, &evaluation->job->rules);
    buf_puts(&text, worker_toolchain(evaluation->worker)->identity);
    buf_add(&text, evaluation->job->reference);
    buf_printf(&text, " case %zu", evaluation->case_index);
    struct hash key = hash_of(buf_str(&text));
    buf_release(&text);
    return key;
}

bool time_shared_reference(struct evaluation *evaluation, struct runner *runner)
{
    struct hash key = reference_key(evaluation);
    struct reference_time known = reference_times_get(evaluation->reference_times, key);
    if (!known.is_slow || isfinite(known.time_us) || evaluation->job->rival ||
        evaluation->result->convention != CONVENTION_KERNELBENCH)
        return true;
    struct samples samples = {0};
    progress_step(&evaluation->progress, STAGE_TIMING, model_names[MODEL_REFERENCE], 0, 0);
    bool ok = runner_draw_timed_inputs(runner) && lease_wait_for_quiet(&evaluation->lease) &&
              runner_time_new_reference(runner, &samples);
    lease_end_quiet(&evaluation->lease);
    if (ok)
        reference_times_put(evaluation->reference_times, key, samples_mean(&samples));
    VEC_RELEASE(&samples);
    return ok;
}

double time_of_samples(const struct evaluation *evaluation, struct samples *samples)
{
    return evaluation->task.by_median ? samples_quantile(samples, 0.5) : samples_mean(samples);
}

static bool time_reference(struct evaluation *evaluation, struct runner *runner, double *time_us)
{
    struct hash key = reference_key(evaluation);
    *time_us = reference_times_get(evaluation->reference_times, key).time_us;
    evaluation->result->ref_time_shared = isfinite(*time_us);
    if (isfinite(*time_us) || !evaluation->task.times_reference)
        return true;
    struct samples samples = {0};
    bool ok = time_model(runner, MODEL_REFERENCE, &samples);
    *time_us = time_of_samples(evaluation, &samples);
    if (!ok && evaluation->task.cases.len > 1) /* or every case would need a new process */
        evaluation->task.times_reference = false;
    if (ok && *time_us * (double)samples.len > SLOW_TIMING_S * 1e6)
        reference_times_put(evaluation->reference_times, key, NAN);
    VEC_RELEASE(&samples);
    return ok;
}

bool time_as_logged(struct evaluation *evaluation, struct runner *runner)
{
    struct replay_result *result = evaluation->result;
    struct samples own = {0};
    bool ok = time_model(runner, MODEL_CANDIDATE, &own);
    if (ok && own.len) {
        result->time_us = time_of_samples(evaluation, &own);
        result->samples = samples_summary(&own, result->arena);
        result->timer = evaluation->task.timer;
        result->by_median = evaluation->task.by_median;
        ok = time_reference(evaluation, runner, &result->ref_time_us);
        result->speedup = result->ref_time_us / result->time_us;
    }
    if (evaluation->gpu && gpu_state(evaluation->gpu).throttled)
        add_finding(evaluation, "gpu_throttled", SEVERITY_WARNING,
                    "heat or power held the GPU's clocks down");
    VEC_RELEASE(&own);
    return ok;
}

static const char *why_not_comparable(const struct replay_result *result,
                                      const struct logged *logged)
{
    if (!isfinite(logged->time_us))
        return "the log has no time";
    if (!logged->timer)
        return "the log does not name its timer";
    if (!str_is(str_of(result->timer), logged->timer))
        return "the log used another timer";
    if (!logged->gpu)
        return "the log does not name its GPU";
    return str_is(str_of(result->gpu), logged->gpu) ? NULL : "the log used another GPU";
}

void compare_time_with_log(struct replay_result *result)
{
    const struct logged *logged = &result->claim.logged;
    if (!result->samples)
        return;
    struct interval mean = {result->samples->mean_low_us, result->samples->mean_high_us};
    if (result->score || result->by_median) /* the time is not the mean of those samples */
        mean = (struct interval){result->time_us, result->time_us};
    result->against_log_reason = why_not_comparable(result, logged);
    result->against_log =
        result->against_log_reason
            ? AGAINST_LOG_NOT_COMPARABLE
            : compare_with_logged(result->time_us, mean, logged->time_us, logged->rounding_us);
}

struct stopwatch {
    struct runner *runner;
    double gate_s; /* 0 once a forward has turned out to wait for the GPU */
    int block;
};

/* Warms up ungated, which also loads its kernels, and then sees whether the gate holds. */
static bool calibrate(struct stopwatch *stopwatch, enum model model)
{
    struct samples warm = {0}, gated = {0};
    bool ok = runner_sample(stopwatch->runner, model, 3, 0, &warm);
    double call_s = samples_quantile(&warm, 0.5) / 1e6;
    stopwatch->block = (int)fmax(fmin(stopwatch->block, 0.1 / call_s), 2);
    if (ok && stopwatch->gate_s > 0) {
        stopwatch->gate_s = fmax(stopwatch->gate_s, fmin(5 * call_s, BUDGET_S));
        ok = runner_sample(stopwatch->runner, model, 2, stopwatch->gate_s, &gated);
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

static bool take_block(const struct stopwatch *stopwatch, enum model model, struct samples *samples)
{
    return runner_sample(stopwatch->runner, model, stopwatch->block, stopwatch->gate_s, samples);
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
    return are_enough && median.high - median.low <= fmax(SETTLED * median.low, EVENT_TICK_US);
}

bool time_precisely(struct evaluation *evaluation, struct runner *runner)
{
    struct stopwatch stopwatch = stopwatch_for(runner);
    struct samples samples = {0};
    double deadline = seconds_now() + BUDGET_S;
    progress_step(&evaluation->progress, STAGE_TIMING, "precise", 0, 0);
    bool ok = calibrate(&stopwatch, MODEL_CANDIDATE);
    do
        ok = ok && take_block(&stopwatch, MODEL_CANDIDATE, &samples);
    while (ok && !is_settled(&samples) && samples.len < MOST_SAMPLES && seconds_now() < deadline);
    if (ok) {
        struct sample_summary *summary = samples_summary(&samples, evaluation->result->arena);
        summary->timer = timer_name(&stopwatch);
        evaluation->result->precise = summary;
    }
    VEC_RELEASE(&samples);
    return ok;
}

/* One block of each. Who goes first alternates, so that a drift favours neither. */
static bool race_round(const struct stopwatch *stopwatch, size_t round, struct samples all[2],
                       struct samples *log_ratios)
{
    static const enum model models[] = {MODEL_CANDIDATE, MODEL_RIVAL};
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

struct race *race_new(struct evaluation *evaluation)
{
    struct replay_result *result = evaluation->result;
    struct race *race = codec_new(&race_codec, result->arena);
    race->rival = arena_strdup(result->arena, evaluation->job->rival->address);
    result->race = race;
    return race;
}

void race_decide(struct race *race, const char *address, double ratio, struct interval interval)
{
    race->rival_verdict = VERDICT_CORRECT;
    race->winner = interval.high < 1 ? address : interval.low > 1 ? race->rival : NULL;
    race->ratio = ratio;
    race->ratio_low = interval.low;
    race->ratio_high = interval.high;
}

static void record_race(struct evaluation *evaluation, struct samples all[2],
                        const struct samples *log_ratios, const char *timer)
{
    struct race *race = race_new(evaluation);
    race_decide(race, evaluation->result->claim.address, exp(samples_mean(log_ratios)),
                ratio_interval(log_ratios));
    race->time_us = samples_quantile(&all[0], 0.5);
    race->rival_time_us = samples_quantile(&all[1], 0.5);
    race->timer = timer;
}

/* The task's own script has timed both in turns, and gives a sample for each turn. */
static bool race_by_script(struct runner *runner, struct samples all[2], struct samples *log_ratios)
{
    bool ok =
        runner_time(runner, MODEL_CANDIDATE, &all[0]) && runner_time(runner, MODEL_RIVAL, &all[1]);
    for (size_t i = 0; i < MIN(all[0].len, all[1].len); i++)
        VEC_PUSH(log_ratios, log(all[0].items[i] / all[1].items[i]));
    return ok;
}

static bool race_by_stopwatch(struct stopwatch *stopwatch, struct samples all[2],
                              struct samples *log_ratios)
{
    bool ok = calibrate(stopwatch, MODEL_CANDIDATE) && calibrate(stopwatch, MODEL_RIVAL);
    double deadline = seconds_now() + BUDGET_S / 4.0;
    for (size_t round = 0; ok && round < MOST_BLOCKS &&
                           (round < FEWEST_BLOCKS || round % 2 || seconds_now() < deadline);
         round++) {
        progress_step(&stopwatch->runner->evaluation->progress, STAGE_TIMING, "race", (int)round,
                      MOST_BLOCKS);
        ok = race_round(stopwatch, round, all, log_ratios);
    }
    return ok;
}

bool time_race(struct evaluation *evaluation, struct runner *runner)
{
    struct stopwatch stopwatch = stopwatch_for(runner);
    struct samples all[2] = {{0}}, log_ratios = {0};
    bool by_script = conventions[evaluation->result->convention].runs_a_script;
    bool ok = by_script ? race_by_script(runner, all, &log_ratios)
                        : race_by_stopwatch(&stopwatch, all, &log_ratios);
    if (ok && log_ratios.len)
        record_race(evaluation, all, &log_ratios,
                    by_script ? evaluation->task.timer : timer_name(&stopwatch));
    VEC_RELEASE(&all[0]);
    VEC_RELEASE(&all[1]);
    VEC_RELEASE(&log_ratios);
    return ok;
}
