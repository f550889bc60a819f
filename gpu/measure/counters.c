/* Runs a kernel that has passed once more, under Nsight Compute. */
#include <string.h>

#include "core/base/scan.h"
#include "gpu/check/requests.h"
#include "gpu/measure/attach_counters.h"

/* The profiler runs each launch some 30 times over. */
enum { MOST_LAUNCHES = 100 };
#define SLOWEST_REFERENCE_US 500e3

#define NO_NCU                                                                                     \
    "ncu was not found: install Nsight Compute, which comes with the CUDA Toolkit or, without "    \
    "root, from conda-forge as nsight-compute, and put ncu on PATH"
#define FORBIDDEN                                                                                  \
    "the driver lets only root read counters (ERR_NVGPUCTRPERM): ask for the module option "       \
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
    const char *filter =
        arena_printf(result->arena, "--kernel-id=::regex:^(%s)$:1", buf_cstr(&names));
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

/* NULL if the profiler has not complained. */
static const char *complaint_in(struct str printed, struct arena *arena)
{
    if (str_contains(printed, "ERR_NVGPUCTRPERM"))
        return FORBIDDEN;
    struct str error = str_trim(text_before(text_after(printed, "==ERROR=="), "\n"));
    return error.len ? arena_printf(arena, "ncu says: %.*s", STR_ARG(error)) : NULL;
}

/* Gives the report, which is absent if there is none, and sets the note if anything went wrong. */
static struct str run_profiler(struct evaluation *evaluation)
{
    struct replay_result *result = evaluation->result;
    struct strings command = profiler_command(evaluation);
    struct runner runner = {.profiler = &command};
    struct str report = {0};
    struct buf printed = {0};
    bool ran = runner_open(&runner, evaluation) && set_up_models(&runner) && call_models(&runner);
    struct failure failure = runner.failure;
    /* A profiler that fails can make a launch fail, and says why only when it ends. */
    bool still_runs = runner.session && (ran || failure.cause != CAUSE_MACHINE);
    bool reported = still_runs && runner_leave_profiler(&runner, &report);
    if (!ran || !reported)
        result->counters_note = arena_printf(result->arena, "under ncu: %s",
                                             (ran ? &runner.failure : &failure)->reason.message);
    if (runner.session)
        session_output(runner.session, &printed);
    const char *complaint = complaint_in(reported ? report : buf_str(&printed), result->arena);
    result->counters_note = complaint ? complaint : result->counters_note;
    buf_release(&printed);
    runner_close(&runner);
    lease_end_quiet(&evaluation->lease);
    return report;
}

static const char *obstacle(const struct evaluation *evaluation)
{
    const struct replay_result *result = evaluation->result;
    if (!evaluation->gpu)
        return "counters need a GPU";
    if (runs_a_script(evaluation) ? result->verdict != VERDICT_CORRECT : !result->launches)
        return "counters are read only of a kernel that has passed and been timed";
    if (runs_a_script(evaluation) && !found_machine_code(result))
        return "under a task's own script, counters are read only of kernels that warpback built";
    return worker_toolchain(evaluation->worker)->ncu ? NULL : NO_NCU;
}

void read_counters(struct evaluation *evaluation)
{
    struct replay_result *result = evaluation->result;
    result->counters_note = obstacle(evaluation);
    if (result->counters_note)
        return;
    progress_step(&evaluation->progress, STAGE_INSPECTING, "counters", 0, 0);
    struct ncu_launches launches = ncu_read_report(run_profiler(evaluation), result->arena);
    attach_counters(result, &launches);
    if (!asked_for_counters(result))
        result->counters_note = "ncu saw no launch of a kernel";
}
