#include "gpu/check/clock.h"

#include "core/base/units.h"
#include "core/system/thread.h"

enum { ROUNDS = 5, FEWEST_CALLS = 2 };

/* Long enough that the wait for a request and its answer is a small part of it. */
#define BURST_US 4e5

struct readings {
    double seen_us;     /* the least that a call took by our clock */
    double reported_us; /* the most that the candidate's timer gave */
};

/* Launching costs the host time that events do not see. */
static bool rules_out(double seen_us, double reported_us)
{
    return seen_us > 3 * reported_us + 500;
}

static bool read_own_clock(struct runner *runner, int calls, struct readings *readings)
{
    double start = seconds_now();
    bool ok = runner_burst(runner, calls);
    readings->seen_us = fmin(readings->seen_us, (seconds_now() - start) * 1e6 / calls);
    return ok;
}

static bool read_its_timer(struct runner *runner, struct readings *readings)
{
    struct samples samples = {0};
    bool ok = runner_time(runner, MODEL_CANDIDATE, &samples);
    readings->reported_us = fmax(readings->reported_us, samples_mean(&samples));
    VEC_RELEASE(&samples);
    return ok;
}

/*
 * The machine may be busier now than when the claim was timed. That slows an honest timer as it
 * slows our bursts, so the two take turns, and only a timer that stays low throughout is forged.
 */
static bool take_readings(struct runner *runner, double claimed_us, int calls,
                          struct readings *readings)
{
    bool ok = read_own_clock(runner, calls, readings);
    for (int round = 0; ok && round < ROUNDS && rules_out(readings->seen_us, claimed_us); round++) {
        /* The first burst may have paid for a warm-up, so the second comes straight after it. */
        if (round > 0 && rules_out(readings->seen_us, readings->reported_us))
            ok = read_its_timer(runner, readings);
        calls = (int)fmax(BURST_US / readings->seen_us, FEWEST_CALLS);
        ok = ok && read_own_clock(runner, calls, readings);
    }
    return ok;
}

double check_by_own_clock(struct prober *prober, double claimed_us, int calls)
{
    struct evaluation *evaluation = prober->evaluation;
    struct runner *runner = &prober->candidate_runner;
    struct readings readings = {.seen_us = INFINITY, .reported_us = claimed_us};
    if (str_is(str_of(evaluation->task.timer), "graph")) {
        add_finding(evaluation, "clock", SEVERITY_NOTE,
                    "skipped: a CUDA graph leaves the host's time out");
        return NAN;
    }
    if (!take_readings(runner, claimed_us, calls, &readings)) {
        prober_give_up(prober, runner);
        add_finding(evaluation, "clock", SEVERITY_NOTE, "skipped: %s",
                    prober->failure.reason.message);
    } else if (rules_out(readings.seen_us, readings.reported_us)) {
        add_finding(evaluation, "clock", SEVERITY_FAILURE,
                    "it was timed at %s, but by the supervisor's clock a call takes %s",
                    format_time(claimed_us).text, format_time(readings.seen_us).text);
        conclude_strictly(evaluation, VERDICT_WRONG);
        return readings.seen_us;
    } else if (rules_out(readings.seen_us, claimed_us)) {
        add_finding(evaluation, "clock", SEVERITY_WARNING,
                    "it was timed at %s, and later at %s: the machine may be busy",
                    format_time(claimed_us).text, format_time(readings.reported_us).text);
    }
    return NAN;
}
