/* What a candidate launches: each kernel's shape, resources and share of the time. */
#include "gpu/build/diagnostics.h"
#include "gpu/check/requests.h"
#include "gpu/measure/occupancy.h"

enum { PROFILED_CALLS = 5, MOST_KERNELS = 200 };

#define MOSTLY_OWN 0.5

static bool is_library_work(const struct launch_event *event)
{
    static const char *const marks[] = {
        "at::native", "cublas", "cudnn",  "_xmma_", "nvjet", "cutlass::Kernel2<cutlass_",
        "ampere_",    "gemv2",  "Memcpy", "Memset"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (str_contains(str_of(event->launch.name), marks[i]))
            return true;
    return str_starts_with(str_of(event->operator_name), "aten::");
}

/* Of a template's instances it gives the worst. UNKNOWN where no fast build made the kernel. */
static int64_t spills_of(const struct evaluation *evaluation, struct str kernel)
{
    int64_t worst = UNKNOWN;
    VEC_EACH (build, &evaluation->builds)
        if (build->result.builder == BUILDER_NVRTC)
            worst = MAX(worst, spilled_bytes(build->result.log, kernel_bare_name(kernel)));
    return worst;
}

static struct launch *kernel_entry(struct evaluation *evaluation, struct launches *kernels,
                                   const struct launch_event *event)
{
    struct str name = str_of(event->launch.name);
    VEC_EACH (known, kernels)
        if (known == &kernels->items[MOST_KERNELS - 1] || str_equal(str_of(known->name), name))
            return known;
    struct launch *kernel = &kernels->items[kernels->len++];
    *kernel = event->launch;
    kernel->own = !is_library_work(event);
    kernel->calls = kernel->time_us = 0;
    kernel->spill_bytes = kernel->own ? spills_of(evaluation, name) : UNKNOWN;
    kernel->possible_occupancy_pct = possible_occupancy(&evaluation->gpu->limits, kernel);
    kernel->counters = NULL;
    return kernel;
}

static void summarise(struct evaluation *evaluation, const struct launch_events *events)
{
    struct replay_result *result = evaluation->result;
    struct launches *kernels = arena_alloc(result->arena, sizeof *kernels);
    *kernels = (struct launches){arena_alloc(result->arena, MOST_KERNELS * sizeof *kernels->items),
                                 0, MOST_KERNELS};
    double total = 0, own = 0;
    VEC_EACH (event, events) {
        double time = event->launch.time_us / PROFILED_CALLS;
        struct launch *kernel = kernel_entry(evaluation, kernels, event);
        kernel->calls += 1.0 / PROFILED_CALLS;
        kernel->time_us += time;
        total += time;
        own += kernel->own ? time : 0;
    }
    VEC_EACH (kernel, kernels)
        kernel->share = kernel->time_us / total;
    result->launches = kernels;
    result->cupti_us = total > 0 ? total : NAN;
    if (own < MOSTLY_OWN * total)
        add_finding(
            evaluation, "own_kernels", SEVERITY_NOTE,
            "PyTorch and its libraries do the work: its own kernels take %.0f%% of the GPU time",
            100 * own / total);
}

bool list_launches(struct evaluation *evaluation, struct runner *runner)
{
    if (!evaluation->gpu) {
        if (!evaluation->result->builder)
            add_finding(evaluation, "own_kernels", SEVERITY_NOTE,
                        "PyTorch does the work: it builds no code of its own");
        return true;
    }
    struct replay_result *result = evaluation->result;
    struct launch_events events;
    bool ok = runner_launches(runner, PROFILED_CALLS, &events);
    if (ok)
        summarise(evaluation, &events);
    ok = ok && runner_footprint(runner, MODEL_CANDIDATE, &result->footprint) &&
         (!evaluation->task.times_reference ||
          runner_footprint(runner, MODEL_REFERENCE, &result->ref_footprint)) &&
         (!evaluation->job->counters || runner_copy_bandwidth(runner, &result->copy_gbs));
    if (!ok)
        runner->failure.cause = CAUSE_MACHINE; /* the profiler's troubles are not the kernel's */
    return ok;
}
