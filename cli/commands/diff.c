/* warpback diff: two sources, their machine code or their figures. */
#include <string.h>

#include "cli/output/sheet.h"
#include "cli/output/side_by_side.h"
#include "cli/replay/machine_code.h"
#include "core/explain/code_diff.h"
#include "core/explain/figure_diff.h"
#include "core/query/address.h"
#include "core/query/describe.h"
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
    {"asm", 0, NULL, "compare their SASS, building what is not stored"},
    {"ptx", 0, NULL, "compare their PTX"},
    {"counters", 0, NULL, "compare their logged and replayed figures"},
    {"json", 0, NULL, "with one of those three: the summary, as one line of JSON"},
    {0},
};

struct comparison {
    struct invocation *invocation;
    struct store *store;
    struct output out;
    struct diff_options options;
    bool as_patch;
    size_t width;
    struct target sides[2];
};

static bool read_flags(struct comparison *comparison, const struct invocation *invocation)
{
    if (!output_init(&comparison->out, invocation))
        return false;
    bool on_terminal = comparison->out.is_terminal;
    bool unified = flag_given(invocation, "unified"),
         beside = flag_given(invocation, "side-by-side");
    double context = DIFF_CONTEXT,
           width = on_terminal ? (double)comparison->out.width : WIDTH_IN_A_PIPE;
    if (!flag_number(invocation, "context", 0, 1e9, &context) ||
        !flag_number(invocation, "width", LEAST_WIDTH, MOST_WIDTH, &width))
        return false;
    if (unified && beside) {
        complain("choose one of -u and -y");
        return false;
    }
    int modes = flag_given(invocation, "asm") + flag_given(invocation, "ptx") +
                flag_given(invocation, "counters");
    if (modes > 1)
        return !complain("choose one of --asm, --ptx and --counters");
    if (!modes && flag_given(invocation, "json"))
        return !complain("--json goes with --asm, --ptx or --counters");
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

static void print_patch(struct comparison *comparison, const struct diff *diff)
{
    struct output *out = &comparison->out;
    for (int side = 0; side < 2 && !diff->files.len; side++) {
        output_printf(out, STYLE_HEADING, "%s %s", side == DIFF_LEFT ? "---" : "+++",
                      comparison->sides[side].name);
        output_newline(out);
    }
    struct buf patch = {0};
    diff_patch(diff, &patch);
    struct str rest = buf_str(&patch), line;
    if (!out->has_colour)
        output_exact(out, rest);
    while (out->has_colour && str_next_line(&rest, &line))
        output_text(out, 0, patch_line_style(line), line);
    buf_release(&patch);
}

static void print_columns(struct comparison *comparison, const struct diff *diff)
{
    struct buf titles[2] = {0};
    for (int side = 0; side < 2; side++) {
        const struct target *target = &comparison->sides[side];
        buf_printf(&titles[side], "%s  ", target->name);
        if (target->kernel && !target->is_file)
            describe_results(&titles[side], comparison->store, target->run, target->kernel);
    }
    print_side_by_side(&comparison->out, diff,
                       (struct str[]){str_trim(buf_str(&titles[0])), str_trim(buf_str(&titles[1]))},
                       comparison->width);
    buf_release(&titles[0]);
    buf_release(&titles[1]);
}

static struct diff_source source_of(const struct target *target)
{
    return (struct diff_source){target->source->text.body,
                                target->kernel ? target->kernel->path : NULL};
}

static void print_diff(struct comparison *comparison, const struct diff *diff)
{
    if (diff->hunks.len)
        (comparison->as_patch ? print_patch : print_columns)(comparison, diff);
}

static enum exit_status compare_sources(struct comparison *comparison)
{
    struct diff diff;
    diff_init(&diff, source_of(&comparison->sides[DIFF_LEFT]),
              source_of(&comparison->sides[DIFF_RIGHT]), comparison->options);
    bool differ = diff.hunks.len;
    print_diff(comparison, &diff);
    if (!differ && comparison->options.cuda_only && diff.rows.len == diff.files.len)
        complain("neither side holds C++ or CUDA");
    diff_release(&diff);
    return differ ? EXIT_NO : EXIT_OK;
}

/* Within one run, "k3" says all. Programs get the whole address. */
static const char *short_name(const struct comparison *comparison, int side)
{
    const struct target *own = &comparison->sides[side], *other = &comparison->sides[!side];
    if (own->is_file || other->is_file || flag_given(comparison->invocation, "json"))
        return own->name;
    bool is_one_run = own->run->summary.key == other->run->summary.key;
    return arena_printf(&own->run->arena, "%.*s%sk%lld", is_one_run ? 0 : 6, own->run->summary.id,
                        is_one_run ? "" : ":", (long long)own->kernel->number);
}

static void print_summary_as_json(const struct comparison *comparison, const struct codec *codec,
                                  const void *summary)
{
    json_t *object = json_object();
    json_put_string(object, "left", comparison->sides[DIFF_LEFT].name);
    json_put_string(object, "right", comparison->sides[DIFF_RIGHT].name);
    json_object_update_new(object, codec_write(codec, summary));
    print_json_line(object);
}

static void print_code_diff(struct comparison *comparison, struct code_diff *code)
{
    struct sheet sheet = {0};
    struct diff diff;
    diff_init(&diff, code_diff_source(code, DIFF_LEFT), code_diff_source(code, DIFF_RIGHT),
              code_diff_options(comparison->options.context));
    sheet_add_code_changes(&sheet, code,
                           (const char *[]){short_name(comparison, 0), short_name(comparison, 1)});
    if (diff.hunks.len)
        sheet_line(&sheet);
    output_sheet(&comparison->out, &sheet);
    /* A patch of machine code would apply to nothing, so columns are the default in a pipe too. */
    comparison->as_patch = flag_given(comparison->invocation, "unified");
    print_diff(comparison, &diff);
    diff_release(&diff);
}

static enum exit_status compare_code(struct comparison *comparison, enum code_form form)
{
    struct code_finder finder = {.invocation = comparison->invocation};
    const struct machine_code *left = machine_code_for(&finder, &comparison->sides[DIFF_LEFT]),
                              *right =
                                  left ? machine_code_for(&finder, &comparison->sides[DIFF_RIGHT]) : NULL;
    code_finder_release(&finder);
    if (!right)
        return EXIT_TROUBLE;
    struct code_diff code = code_diff_of(left, right, form);
    if (flag_given(comparison->invocation, "json"))
        print_summary_as_json(comparison, &code_diff_codec, &code);
    else
        print_code_diff(comparison, &code);
    arena_release(&code.arena);
    return code.sameness == CODE_DIFFERENT ? EXIT_NO : EXIT_OK;
}

static enum exit_status print_figure_diff(struct comparison *comparison,
                                          const struct figure_diff *diff)
{
    const struct replay_result *left = diff->side[0].replay, *right = diff->side[1].replay;
    struct sheet sheet = {0};
    if (flag_given(comparison->invocation, "json")) {
        print_summary_as_json(comparison, &figure_diff_codec, diff);
    } else if (diff->figures.len) {
        sheet_add_verdict(&sheet, diff);
        sheet_add_figure_changes(&sheet, diff);
        output_sheet(&comparison->out, &sheet);
    }
    bool lacks[] = {!asked_for_counters(left), !asked_for_counters(right)};
    if (lacks[0] || lacks[1])
        complain("to measure counters: warpback replay --counters %s%s%s",
                 lacks[0] ? comparison->sides[0].name : "", lacks[0] && lacks[1] ? " " : "",
                 lacks[1] ? comparison->sides[1].name : "");
    return !diff->figures.len ? EXIT_TROUBLE : figures_differ(diff) ? EXIT_NO : EXIT_OK;
}

static enum exit_status compare_figures(struct comparison *comparison)
{
    struct replay_result *replays[2];
    struct version_figures figures[2];
    for (int side = 0; side < 2; side++) {
        const struct target *target = &comparison->sides[side];
        if (target->is_file || !target->kernel)
            return complain("--counters compares stored kernels, and %s is %s", target->name,
                            target->is_file ? "a file: import it first" : "the reference");
    }
    for (int side = 0; side < 2; side++)
        figures[side] =
            stored_figures(comparison->store, comparison->sides[side].run,
                           comparison->sides[side].kernel, short_name(comparison, side), &replays[side]);
    struct figure_diff diff = figure_diff_of(figures[0], figures[1]);
    enum exit_status status = print_figure_diff(comparison, &diff);
    arena_release(&diff.arena);
    result_free(replays[0]);
    result_free(replays[1]);
    return status;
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
