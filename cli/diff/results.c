/* What came of two versions: their machine code, or their figures. */
#include "cli/diff/comparison.h"
#include "cli/output/sheet.h"
#include "cli/replay/machine_code.h"
#include "core/explain/figure_diff.h"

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

enum exit_status compare_code(struct comparison *comparison, enum code_form form)
{
    struct code_finder finder = {.invocation = comparison->invocation};
    const struct machine_code *left = machine_code_for(&finder, &comparison->sides[DIFF_LEFT]),
                              *right =
                                  left ? machine_code_for(&finder, &comparison->sides[DIFF_RIGHT])
                                       : NULL;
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

enum exit_status compare_figures(struct comparison *comparison)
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
        figures[side] = stored_figures(comparison->store, comparison->sides[side].run,
                                       comparison->sides[side].kernel, short_name(comparison, side),
                                       &replays[side]);
    struct figure_diff diff = figure_diff_of(figures[0], figures[1]);
    enum exit_status status = print_figure_diff(comparison, &diff);
    arena_release(&diff.arena);
    result_free(replays[0]);
    result_free(replays[1]);
    return status;
}
