/* What to ask of Nsight Compute, and the table that it answers with. */
#ifndef GPU_MEASURE_NCU_REPORT_H
#define GPU_MEASURE_NCU_REPORT_H

#include "core/model/counters.h"

/* How often the profiler found a warp at an instruction. */
struct pc_samples {
    int64_t address; /* from the kernel's start */
    double count;
};

struct ncu_launch {
    const char *symbol;
    struct counts grid, block;
    struct counters counters;
    double half_flops; /* not among its FLOPs yet: the compiler loads constants with these too */
    VEC(struct pc_samples) samples;
};

struct ncu_launches {
    struct ncu_launch *items;
    size_t len, capacity;
};

/* The options that make ncu print what ncu_read_report reads. */
void ncu_add_report_options(struct strings *command, struct arena *arena);
/* In the order of the launches. Any text is safe to read. */
struct ncu_launches ncu_read_report(struct str report, struct arena *arena);

#endif
