/* warpback diff: two sources, their machine code or their figures. */
#include <string.h>

#include "cli/diff/comparison.h"
#include "cli/replay/machine_code.h"
#include "core/system/files.h"

enum { WIDTH_IN_A_PIPE = 160, LEAST_WIDTH = 20, MOST_WIDTH = 10000 };

static const struct flag flags[] = {
    {"unified", 'u', NULL, "a patch (the default in a pipe)"},
    {"side-by-side", 'y', NULL, "two columns (the default on a terminal)"},
    {"width", 'W', "CELLS", "of both columns together (default: the terminal's, else 160)"},
    {"context", 'U', "LINES", "unchanged lines around a change (default 3)"},
    {"ignore-space", 'w', NULL, "ignore white space and blank lines"},
    {"ignore-comments", 0, NULL, "ignore comments and docstrings"},
    {"cuda-only", 0, NULL, "compare only C++ and CUDA, also inside Python strings"},
    {"layout", 'L', NULL, "lay flat or crammed CUDA out first, a statement a line"},
    {"asm", 0, NULL, "compare their SASS, building what is not stored"},
    {"ptx", 0, NULL, "compare their PTX"},
    {"counters", 0, NULL, "compare their logged and replayed figures"},
    {"json", 0, NULL, "with one of those three: the summary, as one line of JSON"},
    {0},
};

static bool read_flags(struct comparison *comparison, const struct invocation *invocation)
{
    if (!output_init(&comparison->out, invocation))
        return false;
    bool on_terminal = comparison->out.is_terminal;
    bool unified = flag_given(invocation, "unified"),
         beside = flag_given(invocation, "side-by-side") || flag_given(invocation, "layout");
    double context = DIFF_CONTEXT,
           width = on_terminal ? (double)comparison->out.width : WIDTH_IN_A_PIPE;
    if (!flag_number(invocation, "context", 0, 1e9, &context) ||
        !flag_number(invocation, "width", LEAST_WIDTH, MOST_WIDTH, &width))
        return false;
    if (!flags_exclude(invocation, NAMES("unified", "side-by-side")) ||
        !flags_exclude(invocation, NAMES("layout", "asm", "ptx", "counters")))
        return false;
    if (flag_given(invocation, "json") && !flag_given(invocation, "asm") &&
        !flag_given(invocation, "ptx") && !flag_given(invocation, "counters"))
        return !complain("--json goes with --asm, --ptx or --counters");
    if (unified && beside)
        complain("with --layout this patch is for reading: it does not apply to the source");
    comparison->as_patch = unified || (!beside && !on_terminal);
    comparison->width = (size_t)width;
    comparison->options = (struct diff_options){
        .ignore_space = flag_given(invocation, "ignore-space"),
        .ignore_comments = flag_given(invocation, "ignore-comments"),
        .cuda_only = flag_given(invocation, "cuda-only"),
        .context = (size_t)context,
    };
    return true;
}

static enum exit_status compare(struct comparison *comparison)
{
    const struct invocation *invocation = comparison->invocation;
    enum exit_status status = flag_given(invocation, "asm")   ? compare_code(comparison, FORM_SASS)
                              : flag_given(invocation, "ptx") ? compare_code(comparison, FORM_PTX)
                              : flag_given(invocation, "counters") ? compare_figures(comparison)
                                                                   : compare_sources(comparison);
    for (int side = 0; side < 2; side++)
        warn_of_fidelity(&comparison->sides[side]);
    return status;
}

/* A bare part such as "k5" or ":k5" belongs to the run of the first address. */
static bool resolve_second(struct comparison *comparison, const char *address, struct error *error)
{
    static const char *const named_parts[] = {"final", "best", "ref", NULL};
    const struct target *first = &comparison->sides[DIFF_LEFT];
    struct str part = str_of(address);
    bool is_part = str_consume(&part, ":") || str_is_any(part, named_parts) ||
                   (part.len > 1 && strchr("kt", address[0]) &&
                    strspn(address + 1, "0123456789") == part.len - 1);
    if (is_part && !first->is_file && !file_exists(address))
        address = arena_printf(&first->run->arena, "%s:%s", first->run->summary.id, part.data);
    return address_resolve_source(comparison->store, address, &comparison->sides[DIFF_RIGHT],
                                  error);
}

static enum exit_status run_diff(struct invocation *invocation)
{
    struct comparison comparison = {.invocation = invocation};
    struct error error;
    if (!read_flags(&comparison, invocation) || !(comparison.store = invocation_store(invocation)))
        return EXIT_TROUBLE;
    bool found = address_resolve_source(comparison.store, invocation->args.items[0],
                                        &comparison.sides[DIFF_LEFT], &error) &&
                 resolve_second(&comparison, invocation->args.items[1], &error);
    enum exit_status status = found ? compare(&comparison) : complain("%s", error.message);
    target_release(&comparison.sides[DIFF_LEFT]);
    target_release(&comparison.sides[DIFF_RIGHT]);
    output_release(&comparison.out);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .arguments = "A B",
    .summary = "compare two kernel versions, references or files",
    .details = "B may be a bare part, such as k5, of A's run. The exit status is 0 if nothing\n"
               "differs and 1 if something does. Versions of several files are compared file by\n"
               "file, and their patch is for patch -p1.\n\n"
               "In machine code, addresses and register numbers are no changes. --counters runs\n"
               "nothing: it shows what the log and 'replay --counters' have stored.",
    .examples = "warpback diff softmax:k4 k5\n"
                "warpback diff -u softmax:best mine.py > change.patch\n"
                "warpback diff -y --cuda-only --ignore-comments 3fa2:final 91bc:final\n"
                "warpback diff --asm distance:k2 k4\n"
                "warpback diff --counters distance:k2 k4",
    .flags = {flags, task_flags, build_flags, colour_flags},
    .min_args = 2,
    .max_args = 2,
    .run = run_diff,
};
