/* What a profiler says of a launch, or of all the launches of a call. See docs/counters.md. */
#ifndef CORE_MODEL_COUNTERS_H
#define CORE_MODEL_COUNTERS_H

#include "core/model/machine_code.h"

enum counter_unit {
    UNIT_NUMBER,
    UNIT_COUNT,
    UNIT_PERCENT,
    UNIT_US,
    UNIT_BYTES,
    UNIT_MIB, /* bytes, which are shown as PyTorch's users count them */
    UNIT_GBS,
};

/* How several launches give one figure. */
enum combining {
    COMBINE_SUM,
    COMBINE_BY_TIME,        /* the mean, weighted so */
    COMBINE_BY_INSTRUCTION, /* likewise */
    COMBINE_LONGEST,        /* that of the launch that takes longest */
};

/*
 * X(name, JSON field, label, unit, merge, floor). The floor is added to both sides before a change
 * is ranked, so that 0.1% against 0.3% is no large one.
 */
#define PLAIN_COUNTERS(X)                                                                          \
    X(TIME, "time_us", "profiled time", US, SUM, 0)                                                \
    X(COMPUTE, "compute_pct", "compute, of peak", PERCENT, BY_TIME, 20)                            \
    X(MEMORY, "memory_pct", "memory, of peak", PERCENT, BY_TIME, 20)                               \
    X(DRAM, "dram_pct", "DRAM, of peak", PERCENT, BY_TIME, 20)                                     \
    X(DRAM_GBS, "dram_gbs", "DRAM bandwidth", GBS, BY_TIME, 300)                                   \
    X(DRAM_BYTES, "dram_bytes", "DRAM traffic", BYTES, SUM, 1e6)                                   \
    X(FMA, "fma_pct", "FMA pipe, of peak", PERCENT, BY_TIME, 20)                                   \
    X(TENSOR, "tensor_pct", "tensor pipe, of peak", PERCENT, BY_TIME, 20)                          \
    X(OCCUPANCY, "occupancy_pct", "achieved occupancy", PERCENT, BY_TIME, 20)                      \
    X(POSSIBLE, "possible_occupancy_pct", "possible occupancy", PERCENT, BY_TIME, 20)              \
    X(ELIGIBLE, "eligible_warps", "eligible warps", NUMBER, BY_TIME, 1)                            \
    X(L1_HITS, "l1_hit_pct", "L1 hits", PERCENT, BY_TIME, 50)                                      \
    X(L2_HITS, "l2_hit_pct", "L2 hits", PERCENT, BY_TIME, 50)                                      \
    X(COALESCING, "coalescing_pct", "coalescing", PERCENT, BY_TIME, 10)                            \
    X(LOAD_SECTORS, "sectors_per_load", "sectors per load", NUMBER, BY_TIME, 4)                    \
    X(STORE_SECTORS, "sectors_per_store", "sectors per store", NUMBER, BY_TIME, 4)                 \
    X(CONFLICTS, "bank_conflict_pct", "bank conflicts", PERCENT, BY_TIME, 20)                      \
    X(ACTIVE_THREADS, "active_threads", "active threads/warp", NUMBER, BY_INSTRUCTION, 0)          \
    X(INSTRUCTIONS, "instructions", "instructions run", COUNT, SUM, 1e3)                           \
    X(FLOPS, "flops", "FLOPs", COUNT, SUM, 1e6)                                                    \
    X(THREADS, "threads", "threads", COUNT, SUM, 0)                                                \
    X(BLOCKS, "blocks", "blocks", COUNT, LONGEST, 100)                                             \
    X(BLOCK_SIZE, "block_size", "threads per block", COUNT, LONGEST, 128)                          \
    X(REGISTERS, "registers", "registers", COUNT, LONGEST, 32)                                     \
    X(SHARED, "shared_bytes", "shared memory", BYTES, LONGEST, 32e3)

/* X(name, Nsight Compute's name, what the warp waits for). In cycles for each instruction. */
#define STALLS(X)                                                                                  \
    X(LONG_SCOREBOARD, "long_scoreboard", "global memory")                                         \
    X(SHORT_SCOREBOARD, "short_scoreboard", "shared mem/MUFU")                                     \
    X(BARRIER, "barrier", "barriers")                                                              \
    X(MEMBAR, "membar", "memory fences")                                                           \
    X(LG_THROTTLE, "lg_throttle", "global queue")                                                  \
    X(MIO_THROTTLE, "mio_throttle", "shared queue")                                                \
    X(TEX_THROTTLE, "tex_throttle", "texture queue")                                               \
    X(MATH_THROTTLE, "math_pipe_throttle", "math pipe")                                            \
    X(WAIT, "wait", "fixed latency")                                                               \
    X(GMMA, "gmma", "tensor cores")                                                                \
    X(BRANCH, "branch_resolving", "branches")                                                      \
    X(NO_INSTRUCTION, "no_instruction", "code fetch")                                              \
    X(IMC_MISS, "imc_miss", "constant cache")                                                      \
    X(DRAIN, "drain", "stores at exit")                                                            \
    X(DISPATCH, "dispatch_stall", "dispatch")                                                      \
    X(SLEEPING, "sleeping", "sleep")                                                               \
    X(NOT_SELECTED, "not_selected", "other warps")

/* Of a whole call, and from no profiler. */
#define CALL_FIGURES(X)                                                                            \
    X(CALL_TIME, "call_time_us", "time", US, SUM, 0)                                               \
    X(LAUNCHES, "launch_count", "launches", COUNT, SUM, 0.1)                                       \
    X(PEAK_BYTES, "peak_bytes", "peak memory", MIB, SUM, 1e6)                                      \
    X(REF_LAUNCHES, "ref_launch_count", "reference's launches", COUNT, SUM, 0)                     \
    X(REF_PEAK_BYTES, "ref_peak_bytes", "reference's peak", MIB, SUM, 0)

/* clang-format off */
enum counter {
#define PLAIN(name, field, label, unit, merge, floor) COUNTER_##name,
#define STALL(name, field, label) STALL_##name,
    PLAIN_COUNTERS(PLAIN) STALLS(STALL) CALL_FIGURES(PLAIN)
#undef PLAIN
#undef STALL
    COUNTER_COUNT,
    FIRST_STALL = STALL_LONG_SCOREBOARD,
    END_OF_STALLS = COUNTER_CALL_TIME,
};
/* clang-format on */

struct counter_traits {
    const char *field, *label;
    enum counter_unit unit;
    enum combining merge;
    double floor;
};

extern const struct counter_traits counter_traits[COUNTER_COUNT];

/* A source line, and its share of the samples that the profiler took of the warps. */
struct hot_line {
    struct source_place place;
    double share;
};

struct counters {
    double values[COUNTER_COUNT];   /* NAN if not measured */
    double peak_gflops, peak_gbs;   /* the roofline's roofs */
    VEC(struct hot_line) hot_lines; /* the hottest first */
};

/* A profiler's counters in full; and a flat object of whichever figures are known. */
extern const struct codec counters_codec, known_figures_codec;

static inline bool counter_is_stall(enum counter counter)
{
    return counter >= FIRST_STALL && counter < END_OF_STALLS;
}

/* With every figure unknown. */
struct counters counters_unknown(void);

/* A launch's counters, and how often in a call it comes. */
struct counted_launch {
    const struct counters *counters;
    double times;
};

/* Those of all the launches together, without hot lines. */
struct counters counters_merge(const struct counted_launch *launches, size_t count);

#endif
