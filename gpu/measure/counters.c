/* Runs a kernel that has passed once more, under Nsight Compute. */
#include <string.h>

#include "core/base/scan.h"
#include "gpu/check/requests.h"
#include "gpu/measure/attach_counters.h"

/* The profiler runs each launch some 30 times over. */
enum { MOST_LAUNCHES = 100 };
#define SLOWEST_REFERENCE_US 500e3

#define NO_NCU                                                                                     \
    "ncu was not found: install Nsight Compute, which comes with the CUDA Toolkit or, without "   \
    "root, from conda-forge as nsight-compute, and put ncu on PATH"
#define FORBIDDEN                                                                                  \
    "the driver lets only root read counters (ERR_NVGPUCTRPERM): ask for the module option "      \
    "NVreg_RestrictProfilingToAdminUsers=0, or start the container with --cap-add=SYS_ADMIN"

static bool runs_a_script(const struct evaluation *evaluation)
{
    return conventions[evaluation->result->convention].runs_a_script;
}

/* Log text may be no more than a word in the expression. */
static bool is_plain_symbol(const char *symbol)
{
    struct str rest = str_of(symbol);
    while (rest.len && is_word_byte(rest.data[0]))
        rest = str_from(rest, 1);
    return symbol && !rest.len;
}

/* A script launches much else, so the profiler takes the first launch of each own kernel. */
static const char *own_kernels_filter(const struct replay_result *result)
{
    struct buf names = {0};
    VEC_EACH (kernel, &result->machine_code->kernels)
        if (is_plain_symbol(kernel->symbol))
            buf_printf(&names, "%s%s", names.len ? "|" : "", kernel->symbol);
    const char *filter = arena_printf(result->arena, "--kernel-id=::regex:^(%s)$:1", buf_cstr(&names));
    buf_release(&names);
    return filter;
}

static struct strings profiler_command(const struct evaluation *evaluation)
{
    struct arena *arena = evaluation->result->arena;
    const char *const words[] = {
        worker_toolchain(evaluation->worker)->ncu,
        "--config-file=off",
        "--clock-control=none",
        "--target-processes=all",
        "--kernel-name-base=mangled",
        "--sampling-interval=0",
        arena_printf(arena, "--launch-count=%d", MOST_LAUNCHES),
        runs_a_script(evaluation) ? own_kernels_filter(evaluation->result)
                                  : "--profile-from-start=off",
    };
    struct strings command = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        ARENA_PUSH(arena, &command, words[i]);
    ncu_add_report_options(&command, arena);
    return command;
}

/* NULL if the reference is profiled too. */
static const char *why_no_reference(const struct replay_result *result)
{
    if (result->footprint.launch_count > MOST_LAUNCHES)
        return "only its first 100 launches were profiled, and the reference was not";
    if (result->footprint.launch_count + result->ref_footprint.launch_count >= MOST_LAUNCHES)
        return "the reference was not profiled: with it there are more than 100 launches";
    return result->ref_time_us > SLOWEST_REFERENCE_US
               ? "the reference was not profiled: it takes more than 0.5 s"
               : NULL;
}

static bool call_models(struct runner *runner)
{
    struct replay_result *result = runner->evaluation->result;
    if (runs_a_script(runner->evaluation))
        return run_trials(runner, false, false);
    result->counters_note = why_no_reference(result);
    return runner_draw_timed_inputs(runner) && lease_wait_for_quiet(&runner->evaluation->lease) &&
           runner_profiled_call(runner, MODEL_CANDIDATE) &&
           (result->counters_note || result->ref_footprint.launch_count <= 0 ||
            runner_profiled_call(runner, MODEL_REFERENCE));
}

static const char *explain(struct str trouble, struct arena *arena)
{
    if (str_contains(trouble, "ERR_NVGPUCTRPERM"))
        return FORBIDDEN;
    struct str error = text_before(text_after(trouble, "==ERROR=="), "\n");
    return arena_printf(arena, "under ncu: %.*s", STR_ARG(str_trim(error.data ? error : trouble)));
}

static void profile(struct evaluation *evaluation)
{
    struct replay_result *result = evaluation->result;
    struct strings command = profiler_command(evaluation);
    struct runner runner = {.profiler = &command};
    struct str report = {0};
    progress_step(&evaluation->progress, STAGE_INSPECTING, "counters", 0, 0);
    bool ran = runner_open(&runner, evaluation) && set_up_models(&runner) && call_models(&runner);
    /* A profiler that fails makes the launch fail, and only its own message has the cause. */
    struct error trouble = runner.failure.reason;
    bool has_ended = !runner.session || session_ending(runner.session) ||
                     (!ran && runner.failure.cause == CAUSE_MACHINE);
    bool reported = !has_ended && runner_leave_profiler(&runner, &report);
    if (!has_ended && !reported && (ran || str_contains(str_of(runner.failure.reason.message), "==ERROR==")))
        trouble = runner.failure.reason;
    runner_close(&runner);
    lease_end_quiet(&evaluation->lease);

    struct ncu_launches launches = ncu_read_report(report, result->arena);
    attach_counters(result, &launches);
    if (str_contains(report, "==ERROR=="))
        result->counters_note = explain(report, result->arena);
    else if (!ran || !reported)
        result->counters_note = explain(str_of(trouble.message), result->arena);
    else if (!result->counters)
        result->counters_note = "ncu saw no launch of a kernel";
}

static const char *obstacle(const struct evaluation *evaluation)
{
    const struct replay_result *result = evaluation->result;
    if (!evaluation->gpu)
        return "counters need a GPU";
    if (runs_a_script(evaluation) ? result->verdict != VERDICT_CORRECT : !result->launches)
        return "counters are read only of a kernel that has passed and been timed";
    if (runs_a_script(evaluation) && !result->machine_code->kernels.len)
        return "under a task's own script, counters are read only of kernels that warpback built";
    return worker_toolchain(evaluation->worker)->ncu ? NULL : NO_NCU;
}

void read_counters(struct evaluation *evaluation)
{
    evaluation->result->counters_note = obstacle(evaluation);
    if (!evaluation->result->counters_note)
        profile(evaluation);
}
