#include "gpu/conventions.h"

#include "core/lex/bundle.h"
#include "core/lex/highlight.h"

/* These need a reference that is the same function in float64, and on inputs of any sign. */
#define NEEDS_PLAIN_REFERENCE (STRICT_PRECISION | STRICT_WEAK_TASK | STRICT_SIGNED_INPUTS)
#define FIXED_INPUTS "the task fixes its dtypes and the range of its inputs"

/* clang-format off */
const struct convention_traits conventions[CONVENTION_COUNT] = {
    [CONVENTION_KERNELBENCH] = {"config_forward.json"},
    [CONVENTION_SOL_EXECBENCH] = {"definition.json",
        .ruled_out = NEEDS_PLAIN_REFERENCE | STRICT_CLOCK,
        .why_ruled_out = FIXED_INPUTS ", and its timer leaves the host's time out"},
    [CONVENTION_FLASHINFER] = {"definitions/definition.json",
        .ruled_out = NEEDS_PLAIN_REFERENCE | STRICT_CLOCK,
        .why_ruled_out = FIXED_INPUTS ", and its timer leaves the host's time out"},
    [CONVENTION_GPUMODE] = {"task.yml", .owns_check = true,
        .ruled_out = NEEDS_PLAIN_REFERENCE | STRICT_ISOLATION | STRICT_INPUT_MUTATION,
        .why_ruled_out = "the task's own code draws the inputs, lets a kernel write to them, and "
                         "judges in the kernel's process"},
    [CONVENTION_COMMAND] = {"problems/task/check.py", .runs_a_script = true, .owns_check = true,
        .ruled_out = ~0U, .why_ruled_out = "only the task's own script calls the kernel"},
    [CONVENTION_PROGRAM] = {.runs_a_script = true, .owns_check = true,
        .ruled_out = ~0U, .why_ruled_out = "only the program calls its kernels"},
};
/* clang-format on */

const char *checks_ruled_out(enum convention convention, struct arena *arena)
{
    static const struct {
        enum strict_check check;
        const char *names;
    } named[] = {
        {STRICT_ISOLATION, "isolation"},
        {STRICT_INPUT_MUTATION, "input_mutation"},
        {STRICT_PRECISION, "precision"},
        {STRICT_WEAK_TASK, "weak_task"},
        {STRICT_SIGNED_INPUTS, "signed_inputs, larger_inputs"},
        {STRICT_CLOCK, "clock"},
        {STRICT_PROBES,
         "tampering, lazy_output, uninitialised_memory, late_work, stale_results, timed_outputs, "
         "memoised, slowed_reference"},
    };
    const char *names = NULL;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (conventions[convention].ruled_out & named[i].check)
            names = names ? arena_printf(arena, "%s, %s", names, named[i].names) : named[i].names;
    return names ? arena_printf(arena, "%s: %s", names, conventions[convention].why_ruled_out)
                 : NULL;
}

struct main_search {
    bool after_name, found;
    struct str word_before;
};

static void look_for_main(void *context, struct lexeme lexeme)
{
    struct main_search *search = context;
    if (lexeme.kind == LEXEME_SPACE || lexeme.kind == LEXEME_NEWLINE ||
        lexeme.syntax == SYNTAX_COMMENT)
        return;
    search->found |= search->after_name && str_starts_with(lexeme.text, "(");
    search->after_name =
        str_is(lexeme.text, "main") && lexeme.syntax != SYNTAX_STRING &&
        (str_is(search->word_before, "int") || str_is(search->word_before, "auto"));
    search->word_before = lexeme.text;
}

static bool is_program(const struct convention_clues *clues)
{
    struct main_search search = {0};
    if (!clues->kernel_is_cuda || str_contains(clues->kernel, "PYBIND11_MODULE"))
        return false;
    lex(bundle_entry(clues->kernel), LANGUAGE_CPP, look_for_main, &search);
    return search.found;
}

static enum convention convention_of_bundle(struct str task)
{
    struct arena arena = {0};
    struct bundle files = bundle_unpack(&arena, task, NULL);
    enum convention found = CONVENTION_UNKNOWN;
    for (enum convention each = 0; each < CONVENTION_COUNT && !found; each++)
        if (conventions[each].marker && bundle_find(&files, conventions[each].marker).data)
            found = each;
    arena_release(&arena);
    return found;
}

static const char *advice_for_entry_point(struct str kernel)
{
    static const char *const advice[][2] = {
        {"def custom_kernel",
         "for a GPU MODE submission, pass --ref DIR, the folder with task.yml"},
        {"class Model(",
         "for a KernelBench-Hard solution, pass --ref DIR, the folder with check.py"},
        {"def run(", "for a SOL-ExecBench or FlashInfer solution, pass --ref DIR, the folder with "
                     "its definition and workloads"},
    };
    for (size_t i = 0; i < COUNT_OF(advice) && !str_contains(kernel, "ModelNew"); i++)
        if (str_contains(kernel, advice[i][0]))
            return advice[i][1];
    return NULL;
}

enum convention convention_of(const struct convention_clues *clues)
{
    if (clues->has_command)
        return CONVENTION_COMMAND;
    enum convention of_task =
        is_bundle(clues->task) ? convention_of_bundle(clues->task) : CONVENTION_KERNELBENCH;
    if (of_task != CONVENTION_KERNELBENCH && of_task != CONVENTION_UNKNOWN)
        return of_task;
    if (clues->is_logged && clues->task.data)
        return of_task;
    if (is_program(clues))
        return CONVENTION_PROGRAM;
    return clues->task.data && advice_for_entry_point(clues->kernel) ? CONVENTION_UNKNOWN : of_task;
}

const char *convention_advice(const struct convention_clues *clues)
{
    const char *advice = advice_for_entry_point(clues->kernel);
    if (advice && !clues->is_logged)
        return advice;
    if (clues->task.data)
        return "pass --check 'COMMAND' to run in its folder, whose exit status is the verdict";
    return "pass --ref FILE, a Python file with Model, get_inputs and get_init_inputs, or --tasks "
           "DIR";
}
