#include "gpu/measure/attach_counters.h"

#include <string.h>

#include "core/base/map.h"

enum { MOST_HOT_LINES = 12, FEWEST_SAMPLES = 50, FEWEST_REGISTERS = 16 };

#define LEAST_HOT_SHARE 0.02
#define MARKER "spin_kernel" /* see gpu/runner/profiler.py */

/* Some of the profiler's launches. */
struct launch_group {
    VEC(const struct ncu_launch *) launches;
};

/* `times` scales the sums. */
static struct counters *merged(const struct launch_group *group, double times, struct arena *arena)
{
    struct counted_launch *counted = xcalloc(group->launches.len + 1, sizeof *counted);
    for (size_t i = 0; i < group->launches.len; i++)
        counted[i] = (struct counted_launch){&group->launches.items[i]->counters, times};
    struct counters *counters = arena_alloc(arena, sizeof *counters);
    *counters = counters_merge(counted, group->launches.len);
    free(counted);
    return counters;
}

/* Triton's kernels share a symbol with others of the same source. NULL unless just one fits. */
static const struct kernel_code *code_of(const struct machine_code *code,
                                         const struct ncu_launch *launch)
{
    const struct kernel_code *found = NULL;
    if (!code)
        return NULL;
    VEC_EACH (kernel, &code->kernels) {
        /* The profiler counts no fewer than a card gives out. */
        if (!str_is(str_of(kernel->symbol), launch->symbol) ||
            (double)MAX(kernel->registers, FEWEST_REGISTERS) !=
                fmax(launch->counters.values[COUNTER_REGISTERS], FEWEST_REGISTERS))
            continue;
        if (found)
            return NULL;
        found = kernel;
    }
    return found;
}

static void add_heat(struct counters *counters, const struct source_place *place, double count,
                     struct arena *arena)
{
    VEC_EACH (line, &counters->hot_lines) {
        if (source_place_equal(&line->place, place)) {
            line->share += count;
            return;
        }
    }
    ARENA_PUSH(arena, &counters->hot_lines, (struct hot_line){*place, count});
}

/* Both are in the order of their addresses. */
static void add_samples(struct counters *counters, const struct kernel_code *code,
                        const struct ncu_launch *launch, struct arena *arena)
{
    const struct pc_samples *samples = launch->samples.items;
    size_t next = 0;
    VEC_EACH (block, &code->sass) {
        double count = 0;
        VEC_EACH (instruction, &block->instructions)
            for (; instruction->address >= 0 && next < launch->samples.len &&
                   samples[next].address <= instruction->address;
                 next++)
                count += samples[next].address == instruction->address ? samples[next].count : 0;
        /* A warp that has exited, and waits for its stores, is found just past the end. */
        if (block == code->sass.items + code->sass.len - 1 && next < launch->samples.len &&
            samples[next].address == code->instructions * INSTRUCTION_BYTES)
            count += samples[next].count;
        if (count > 0 && block->place.line > 0)
            add_heat(counters, &block->place, count, arena);
    }
}

static int by_heat(const void *a, const void *b)
{
    const struct hot_line *one = a, *other = b;
    return one->share != other->share ? (one->share < other->share ? 1 : -1)
                                      : (one->place.line > other->place.line ? 1 : -1);
}

static void find_hot_lines(struct counters *counters, const struct launch_group *group,
                           const struct replay_result *result)
{
    double total = 0;
    VEC_EACH (launch, &group->launches) {
        const struct kernel_code *code = code_of(result->machine_code, *launch);
        if (code)
            add_samples(counters, code, *launch, result->arena);
        VEC_EACH (samples, &(*launch)->samples)
            total += samples->count;
    }
    size_t kept = 0;
    if (counters->hot_lines.len)
        qsort(counters->hot_lines.items, counters->hot_lines.len, sizeof(struct hot_line), by_heat);
    VEC_EACH (line, &counters->hot_lines) {
        line->share /= total;
        kept += line->share >= LEAST_HOT_SHARE;
    }
    counters->hot_lines.len = total < FEWEST_SAMPLES ? 0 : MIN(kept, (size_t)MOST_HOT_LINES);
}

/*
 * CUPTI gives spelled names and ncu symbols, so they are paired by the bare name, in the order of
 * their first launches.
 */
static struct launch *launch_of(const struct launches *launches, const struct ncu_launch *first)
{
    VEC_EACH (launch, launches) {
        struct str name = kernel_bare_name(str_of(launch->name));
        char *mangled = xasprintf("%zu%.*s", name.len, STR_ARG(name));
        bool fits = str_is(name, first->symbol) || str_is(str_of(launch->name), first->symbol) ||
                    str_contains(str_of(first->symbol), mangled);
        free(mangled);
        if (fits && launch->grid && !launch->counters)
            return launch;
    }
    return NULL;
}

/* For a task's own script, whose launches only the profiler has seen. */
static struct launch new_launch(const struct replay_result *result, const struct ncu_launch *first,
                                const struct counters *counters)
{
    const struct kernel_code *code = code_of(result->machine_code, first);
    const double *values = counters->values;
    return (struct launch){
        .name = code ? code->name : first->symbol,
        .own = true,
        .calls = NAN,
        .time_us = values[COUNTER_TIME],
        .share = values[COUNTER_TIME] / result->counters->values[COUNTER_TIME],
        .grid = &first->grid,
        .block = &first->block,
        .registers = code ? code->registers : UNKNOWN,
        .shared_bytes = values[COUNTER_SHARED] < 0x1p31 ? (int64_t)values[COUNTER_SHARED] : UNKNOWN,
        .spill_bytes = code ? code->spill_bytes : UNKNOWN,
        .possible_occupancy_pct = values[COUNTER_POSSIBLE],
        .counters = counters,
    };
}

static void attach_to_launches(struct replay_result *result, const struct launch_group *all)
{
    struct arena *arena = result->arena;
    struct launches *seen = arena_alloc(arena, sizeof *seen);
    struct map done = {0};
    VEC_EACH (first, &all->launches) {
        if (!map_add(&done, str_of((*first)->symbol)))
            continue;
        struct launch_group same = {0};
        VEC_EACH (launch, &all->launches)
            if (strcmp((*launch)->symbol, (*first)->symbol) == 0)
                ARENA_PUSH(arena, &same.launches, *launch);
        struct counters *counters = merged(&same, 1.0 / (double)same.launches.len, arena);
        find_hot_lines(counters, &same, result);
        struct launch *known = result->launches ? launch_of(result->launches, *first) : NULL;
        if (known)
            known->counters = counters;
        else if (!result->launches)
            ARENA_PUSH(arena, seen, new_launch(result, *first, counters));
    }
    result->launches = result->launches ? result->launches : seen;
    map_release(&done);
}

/* By its code, or where that is a library's, by the task's inputs. */
static bool computes_in_half(const struct replay_result *result, const struct ncu_launch *launch)
{
    const struct kernel_code *code = code_of(result->machine_code, launch);
    if (!code)
        return str_contains(str_of(result->inputs), "float16");
    VEC_EACH (entry, &code->mix)
        if (entry->kind == INSTRUCTION_FP16)
            return true;
    return false;
}

void attach_counters(struct replay_result *result, struct ncu_launches *profiled)
{
    struct launch_group own = {0}, reference = {0}, *side = &own;
    VEC_EACH (launch, profiled) {
        if (computes_in_half(result, launch))
            launch->counters.values[COUNTER_FLOPS] += launch->half_flops;
        if (str_contains(str_of(launch->symbol), MARKER))
            side = &reference;
        else
            ARENA_PUSH(result->arena, &side->launches, launch);
    }
    if (reference.launches.len)
        result->ref_counters = merged(&reference, 1, result->arena);
    if (!own.launches.len)
        return;
    struct counters *counters = merged(&own, 1, result->arena);
    find_hot_lines(counters, &own, result);
    result->counters = counters;
    attach_to_launches(result, &own);
}
