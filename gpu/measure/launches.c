/* What a candidate launches: each kernel's shape, resources and share of the time. */
#include <string.h>

#include "gpu/check/runner_client.h"

enum { PROFILED_CALLS = 5, MOST_KERNELS = 200 };

#define MOSTLY_OWN 0.5

static bool is_library_work(const json_t *launch)
{
    static const char *const marks[] = {
        "at::native", "cublas", "cudnn",  "_xmma_", "nvjet", "cutlass::Kernel2<cutlass_",
        "ampere_",    "gemv2",  "Memcpy", "Memset"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (str_contains(json_get_str(launch, "name"), marks[i]))
            return true;
    return str_starts_with(json_get_str(launch, "operator"), "aten::");
}

/* "kernel" from "void ns::kernel<float>(float*)". */
static struct str bare_name(struct str name)
{
    str_consume(&name, "void ");
    str_consume(&name, "(anonymous namespace)::");
    name = str_slice(name, 0, MIN(str_find(name, "<"), str_find(name, "(")));
    for (size_t colons; (colons = str_find(name, "::")) != STR_NOT_FOUND;)
        name = str_from(name, colons + 2);
    return name;
}

/*
 * From ptxas: "Function properties for MANGLED", then "0 bytes stack frame, 8 bytes spill stores".
 * Of a template's instances it gives the worst. UNKNOWN where no fast build made the kernel.
 */
static int64_t spilled_bytes(const json_t *assembler_logs, struct str kernel)
{
    char *mangled = xasprintf("%zu%.*s", kernel.len, STR_ARG(kernel));
    int64_t worst = UNKNOWN;
    for (size_t i = 0; i < json_array_size(assembler_logs); i++) {
        for (struct str rest = json_as_str(json_array_get(assembler_logs, i)), line;
             str_next_line(&rest, &line);) {
            bool names_it = str_contains(line, mangled) ||
                            str_ends_with(line, mangled + strspn(mangled, "0123456789"));
            size_t frame = names_it && str_contains(line, "Function properties")
                               ? str_find(rest, "stack frame,")
                               : STR_NOT_FOUND;
            if (frame != STR_NOT_FOUND)
                worst = MAX(worst, strtoll(rest.data + frame + strlen("stack frame,"), NULL, 10));
        }
    }
    free(mangled);
    return worst;
}

static json_t *kernel_entry(json_t *kernels, json_t *launch, const json_t *assembler_logs)
{
    size_t index;
    json_t *kernel;
    json_array_foreach (kernels, index, kernel)
        if (index + 1 == MOST_KERNELS ||
            json_equal(json_object_get(kernel, "name"), json_object_get(launch, "name")))
            return kernel;
    bool own = !is_library_work(launch);
    kernel = json_copy(launch);
    json_object_del(kernel, "operator");
    json_object_update_new(kernel,
                           json_pack("{sb sf sf}", "own", own, "calls", 0.0, "time_us", 0.0));
    json_put_count(kernel, "spill_bytes",
                   own ? spilled_bytes(assembler_logs, bare_name(json_get_str(launch, "name")))
                       : UNKNOWN);
    json_array_append_new(kernels, kernel);
    return kernel;
}

static void add_to(json_t *object, const char *key, double amount)
{
    json_put_number(object, key, json_get_number(object, key) + amount);
}

static void summarise(struct evaluation *evaluation, const json_t *launches)
{
    json_t *kernels = json_array(), *each;
    double total = 0, own = 0;
    size_t index;
    json_array_foreach (launches, index, each) {
        double time = json_get_number(each, "time_us") / PROFILED_CALLS;
        json_t *kernel = kernel_entry(kernels, each, evaluation->assembler_logs);
        add_to(kernel, "calls", 1.0 / PROFILED_CALLS);
        add_to(kernel, "time_us", time);
        total += time;
        own += json_get_flag(kernel, "own") ? time : 0;
    }
    json_array_foreach (kernels, index, each)
        json_put_number(each, "share", json_get_number(each, "time_us") / total);
    json_object_set_new(evaluation->result, "launches", kernels);
    json_put_number(evaluation->result, "cupti_us", total > 0 ? total : NAN);
    if (own < MOSTLY_OWN * total)
        add_finding(
            evaluation, "own_kernels", SEVERITY_NOTE,
            "PyTorch and its libraries do the work: its own kernels take %.0f%% of the GPU time",
            100 * own / total);
}

bool list_launches(struct evaluation *evaluation, struct runner *runner)
{
    if (!evaluation->gpu) {
        if (json_member_is(evaluation->result, "builder", "none"))
            add_finding(evaluation, "own_kernels", SEVERITY_NOTE,
                        "PyTorch does the work: it builds no code of its own");
        return true;
    }
    json_t *answer = runner_ask(runner, json_pack("{ss ss si}", "op", "launches", "model",
                                                  CANDIDATE, "count", PROFILED_CALLS));
    if (answer)
        summarise(evaluation, json_object_get(answer, "launches"));
    else
        runner->verdict = VERDICT_NOT_RUN; /* the profiler's troubles are not the kernel's */
    return succeeded(answer);
}
