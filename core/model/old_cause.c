/*
 * Gives a cause to the results in databases and job folders of format 1. Their sentences can no
 * longer change, and a kernel's own text in them always follows the name of its exception.
 */
#include "core/model/result.h"

/* How a reason starts. The first row that fits, and whose cause has the verdict, decides. */
static const struct {
    const char *start;
    enum cause cause;
} starts[] = {
    {"it has no reference", CAUSE_NO_REFERENCE},
    {"the reference fails: it did not finish", CAUSE_REFERENCE_TOO_SLOW},
    {"the reference fails: UnknownCallError", CAUSE_REFERENCE_FORM},
    {"the reference fails", CAUSE_BROKEN_REFERENCE},
    {"the task has weights", CAUSE_REFERENCE_FORM},
    {"forward takes other arguments", CAUSE_REFERENCE_FORM},
    {"the task does not fit: it used more", CAUSE_REFERENCE_TOO_LARGE},
    {"the task does not fit", CAUSE_OUT_OF_MEMORY},
    {"the Python package", CAUSE_MISSING_PACKAGE},
    {"it is a GPU kernel", CAUSE_GPU_KERNEL_ON_CPU},
    {"it needs a GPU", CAUSE_NO_GPU},
    {"no GPU", CAUSE_NO_GPU},
    {"there is nothing to compile", CAUSE_NOTHING_TO_COMPILE},
    {"its module exports no forward", CAUSE_NO_FORWARD},
    {"the fast build refused", CAUSE_FAST_BUILD_REFUSED},
    {"", CAUSE_MACHINE},
    {"", CAUSE_TIME_LIMIT},
    {"", CAUSE_WRONG_VALUES},
    {"it defines no ", CAUSE_NO_ENTRY_POINT},
    {"", CAUSE_BUILD_ERROR},
    {"it used more than", CAUSE_MEMORY_LIMIT},
    {"while being timed: it used more than", CAUSE_MEMORY_LIMIT},
    {"while being timed", CAUSE_FAILS_WHEN_TIMED},
    {"it crashed", CAUSE_CRASH},
    {"it exited", CAUSE_EARLY_EXIT},
    {"it called exit", CAUSE_EARLY_EXIT},
    {"it ", CAUSE_RUNAWAY},
    {"", CAUSE_EXCEPTION},
};

static bool was_killed(struct str reason)
{
    str_consume(&reason, "while being timed: ");
    str_consume(&reason, "the reference fails: ");
    return str_starts_with(reason, "it was lost with the Python worker") ||
           str_starts_with(reason, "it crashed with signal 9 ") ||
           str_starts_with(reason, "it crashed with signal 15 ");
}

/* A compiler's line starts with a file or a tool, never with a bare "SomethingError:". */
static bool names_an_exception(struct str reason)
{
    struct str word = str_slice(reason, 0, str_find(reason, " "));
    return str_ends_with(word, "Error:") || str_ends_with(word, "Exception:");
}

enum cause cause_of_old_result(const struct replay_result *result)
{
    struct str reason = str_of(result->reason ? result->reason : "");
    if (result_fails_only_strictly(result))
        return CAUSE_STRICT_CHECK;
    if (result->verdict == VERDICT_WRONG && result->mismatch)
        return mismatch_cause(result->mismatch);
    if (result->verdict == VERDICT_COMPILE_ERROR && names_an_exception(reason))
        return CAUSE_IMPORT_ERROR;
    if (was_killed(reason))
        return CAUSE_KILLED;
    if (result->verdict == VERDICT_RUNTIME_ERROR && str_starts_with(reason, "PermissionError"))
        return CAUSE_SANDBOX_REFUSAL;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (causes[starts[i].cause].verdict == result->verdict &&
            str_starts_with(reason, starts[i].start))
            return starts[i].cause;
    return CAUSE_NONE;
}
