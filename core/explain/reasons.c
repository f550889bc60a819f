#include "core/explain/reasons.h"

#include "core/explain/figures.h"

#define CLEAR_RATIO 1.2
#define CLEAR_POINTS 15.0
#define BUSY_PCT 40.0      /* of its peak, from which a unit may be what holds a kernel back */
#define SATURATED_PCT 80.0 /* and from which more warps cannot help */
#define MAIN_WAIT_SHARE 0.25

static bool fewer_launches(const double *fast, const double *slow)
{
    return slow[COUNTER_LAUNCHES] >= CLEAR_RATIO * fast[COUNTER_LAUNCHES] &&
           fast[COUNTER_LAUNCHES] > 0;
}

static bool tensor_cores(const double *fast, const double *slow)
{
    return fast[COUNTER_TENSOR] >= slow[COUNTER_TENSOR] + CLEAR_POINTS;
}

static bool coalescing(const double *fast, const double *slow)
{
    return fast[COUNTER_COALESCING] >= slow[COUNTER_COALESCING] + CLEAR_POINTS;
}

static bool bank_conflicts(const double *fast, const double *slow)
{
    return slow[COUNTER_CONFLICTS] >= fast[COUNTER_CONFLICTS] + CLEAR_POINTS &&
           slow[COUNTER_MEMORY] >= BUSY_PCT;
}

static bool less_traffic(const double *fast, const double *slow)
{
    return slow[COUNTER_DRAM_BYTES] >= CLEAR_RATIO * fast[COUNTER_DRAM_BYTES] &&
           slow[COUNTER_DRAM] >= BUSY_PCT;
}

/* Where DRAM is the limit, instructions cost nothing. */
static bool fewer_instructions(const double *fast, const double *slow)
{
    return slow[COUNTER_INSTRUCTIONS] >= CLEAR_RATIO * fast[COUNTER_INSTRUCTIONS] &&
           slow[COUNTER_DRAM] < SATURATED_PCT;
}

static bool fewer_threads(const double *fast, const double *slow)
{
    return fewer_instructions(fast, slow) &&
           slow[COUNTER_THREADS] >= CLEAR_RATIO * fast[COUNTER_THREADS];
}

static bool less_divergence(const double *fast, const double *slow)
{
    return fast[COUNTER_ACTIVE_THREADS] >= CLEAR_RATIO * slow[COUNTER_ACTIVE_THREADS];
}

static bool more_occupancy(const double *fast, const double *slow)
{
    return fast[COUNTER_OCCUPANCY] >= slow[COUNTER_OCCUPANCY] + CLEAR_POINTS &&
           !(slow[COUNTER_COMPUTE] >= SATURATED_PCT) && !(slow[COUNTER_MEMORY] >= SATURATED_PCT) &&
           !(slow[COUNTER_DRAM] >= SATURATED_PCT);
}

static const struct {
    const char *name;
    bool (*holds)(const double *fast, const double *slow);
    enum counter counter;
    const char *words;
} rules[] = {
    {"launches", fewer_launches, COUNTER_LAUNCHES, "needs fewer launches"},
    {"tensor_cores", tensor_cores, COUNTER_TENSOR, "keeps the tensor cores busier"},
    {"coalescing", coalescing, COUNTER_COALESCING, "coalesces its global accesses better"},
    {"bank_conflicts", bank_conflicts, COUNTER_CONFLICTS, "has fewer bank conflicts"},
    {"traffic", less_traffic, COUNTER_DRAM_BYTES, "moves less data through DRAM"},
    {"instructions", fewer_instructions, COUNTER_INSTRUCTIONS, "runs fewer instructions"},
    {"threads", fewer_threads, COUNTER_THREADS, "does the work with fewer threads"},
    {"divergence", less_divergence, COUNTER_ACTIVE_THREADS,
     "keeps more of a warp's threads active"},
    {"occupancy", more_occupancy, COUNTER_OCCUPANCY, "has a higher occupancy"},
};

/*
 * A wait is in cycles for each instruction, so all the time spent in it is that times the
 * instructions. The main one accounts for most of what the faster kernel's warps save.
 */
static enum counter main_wait(const double *fast, const double *slow)
{
    double saved[COUNTER_COUNT], total = 0;
    enum counter stalls[COUNTER_COUNT];
    for (int i = FIRST_STALL; i < END_OF_STALLS; i++) {
        saved[i] = slow[i] * slow[COUNTER_INSTRUCTIONS] - fast[i] * fast[COUNTER_INSTRUCTIONS];
        total += saved[i] > 0 ? saved[i] : 0;
    }
    saved[STALL_NOT_SELECTED] = 0; /* a sign of enough warps, and no obstacle */
    bool is_clear = rank_stalls(saved, stalls) && saved[stalls[0]] >= MAIN_WAIT_SHARE * total &&
                    slow[stalls[0]] >= CLEAR_RATIO * fast[stalls[0]];
    return is_clear ? stalls[0] : COUNTER_COUNT;
}

static void add_reason(struct reasons *reasons, const char *rule, const char *words,
                       enum counter counter, const struct counters *const sides[2],
                       struct arena *arena)
{
    const char *text = arena_printf(arena, "%s: %s%s against %s", words,
                                    format_counter(counter, sides[0]->values[counter]).text,
                                    counter_is_stall(counter) ? " cycles an instruction" : "",
                                    format_counter(counter, sides[1]->values[counter]).text);
    ARENA_PUSH(arena, reasons, (struct reason){rule, text});
}

struct reasons find_reasons(const struct counters *fast, const struct counters *slow,
                            struct arena *arena)
{
    const struct counters *const sides[] = {fast, slow};
    struct reasons reasons = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].holds(fast->values, slow->values))
            add_reason(&reasons, rules[i].name, rules[i].words, rules[i].counter, sides, arena);
    enum counter wait = main_wait(fast->values, slow->values);
    if (wait != COUNTER_COUNT)
        add_reason(&reasons, "wait",
                   arena_printf(arena, "waits less on %s", counter_traits[wait].label), wait, sides,
                   arena);
    if (wait == STALL_BARRIER &&
        slow->values[COUNTER_BLOCK_SIZE] >= CLEAR_RATIO * fast->values[COUNTER_BLOCK_SIZE])
        add_reason(&reasons, "block_size", "holds fewer threads at each barrier",
                   COUNTER_BLOCK_SIZE, sides, arena);
    return reasons;
}
