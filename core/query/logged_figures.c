#include "core/query/logged_figures.h"

#define MIB 1048576.0

/* As PopcornBench's tools, pages and JSON name them, and the AI CUDA Engineer's archive. */
static const struct {
    enum counter counter;
    double scale;
    const char *const *names;
} known[] = {
    {COUNTER_PEAK_BYTES, MIB, NAMES("kernel peak", "peak_memory_mb")},
    {COUNTER_REF_PEAK_BYTES, MIB, NAMES("ref peak", "ref_peak_memory_mb")},
    {COUNTER_LAUNCHES, 1, NAMES("kernel launches", "num_kernels")},
    {COUNTER_REF_LAUNCHES, 1, NAMES("ref launches", "ref_num_kernels")},
    {COUNTER_TIME, 1, NAMES("gpu time")},
    {COUNTER_DRAM_GBS, 1, NAMES("dram bandwidth", "dram_bandwidth_gbs")},
    {COUNTER_DRAM_GBS, 1e-9, NAMES("Memory Throughput")},
    {COUNTER_DRAM, 1, NAMES("dram use", "dram util %", "dram_utilization_pct")},
    {COUNTER_FMA, 1, NAMES("FMA pipe use")},
    {COUNTER_TENSOR, 1, NAMES("tensor pipe use")},
    {COUNTER_OCCUPANCY, 1,
     NAMES("occupancy", "occupancy %", "occupancy_pct", "Achieved Occupancy")},
    {COUNTER_POSSIBLE, 1, NAMES("Theoretical Occupancy")},
    {COUNTER_ELIGIBLE, 1, NAMES("eligible warps per cycle")},
    {COUNTER_L1_HITS, 1, NAMES("L1 hit rate", "L1 hit %", "l1_hit_rate_pct", "L1/TEX Hit Rate")},
    {COUNTER_L2_HITS, 1, NAMES("L2 hit rate", "L2 hit %", "l2_hit_rate_pct", "L2 Hit Rate")},
    {COUNTER_LOAD_SECTORS, 1,
     NAMES("load sectors per request", "ld sectors / req", "ld_sectors_per_request")},
    {COUNTER_STORE_SECTORS, 1,
     NAMES("store sectors per request", "st sectors / req", "st_sectors_per_request")},
    {COUNTER_ACTIVE_THREADS, 1, NAMES("Avg. Active Threads Per Warp")},
    {COUNTER_REGISTERS, 1, NAMES("registers per thread", "regs / thread", "registers_per_thread")},
    {COUNTER_BLOCK_SIZE, 1, NAMES("block size", "block_size")},
    {COUNTER_BLOCKS, 1, NAMES("grid size", "grid_size")},
};

/* How those of their sections start. In any other, the user has named the metrics. */
static const char *const sections[] = {"profile", "roofline", "gpu memory", "kernel launches",
                                       NULL};

/* Gives COUNTER_COUNT for any other metric. */
static enum counter counter_of(const struct metric *metric, double *scale)
{
    struct str name = str_of(metric->name), section = str_of(metric->section);
    *scale = 0.01; /* "4,000%" is 40 cycles for each instruction */
    if (str_starts_with(section, "warp stalls") || str_is(section, "warp_stalls"))
        for (int stall = FIRST_STALL; stall < END_OF_STALLS; stall++)
            if (str_is(name, counter_traits[stall].field))
                return stall;
    for (size_t i = 0; i < COUNT_OF(known) && str_starts_with_any(section, sections); i++) {
        *scale = known[i].scale;
        if (str_is_any(name, known[i].names))
            return known[i].counter;
    }
    return COUNTER_COUNT;
}

/* PopcornBench adds up the profiles of several launches, shares and all, which means nothing. */
static bool is_a_sum(const struct counters *figures)
{
    for (int i = 0; i < COUNTER_COUNT; i++)
        if (counter_traits[i].unit == UNIT_PERCENT && figures->values[i] > 100 &&
            i != COUNTER_L2_HITS) /* whose passes may disagree by a little */
            return true;
    return figures->values[COUNTER_L2_HITS] > 110 || figures->values[COUNTER_BLOCK_SIZE] > 1024;
}

static bool take_metrics(const struct metrics *metrics, struct counters *figures)
{
    struct counters own = counters_unknown();
    VEC_EACH (metric, metrics) {
        double scale;
        enum counter counter = counter_of(metric, &scale);
        if (counter != COUNTER_COUNT && metric->value >= 0)
            own.values[counter] = metric->value * scale;
    }
    bool found = false;
    for (int i = is_a_sum(&own) ? END_OF_STALLS : 0; i < COUNTER_COUNT; i++) {
        figures->values[i] = isnan(own.values[i]) ? figures->values[i] : own.values[i];
        found |= !isnan(own.values[i]);
    }
    return found;
}

const struct counters *logged_figures(const struct run *run, const struct kernel *kernel,
                                      struct arena *arena)
{
    struct counters figures = counters_unknown();
    bool found = false;
    VEC_EACH (turn, &run->turns)
        VEC_EACH (use, &(*turn)->uses)
            if ((*use)->kernel == kernel->number && (size_t)(*use)->call < (*turn)->calls.len)
                found |= take_metrics(&(*turn)->calls.items[(*use)->call]->metrics, &figures);
    if (kernel->number == run->summary.final_kernel || run->kernels.len == 1)
        found |= take_metrics(&run->metrics, &figures);
    if (!found)
        return NULL;
    struct counters *kept = arena_alloc(arena, sizeof *kept);
    *kept = figures;
    return kept;
}

bool metrics_are_a_profile(const struct metrics *metrics)
{
    VEC_EACH (metric, metrics)
        if (str_is(str_of(metric->section), "profile"))
            return true;
    return false;
}
