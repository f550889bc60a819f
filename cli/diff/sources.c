/* Two texts, as a patch or side by side. */
#include "cli/diff/comparison.h"
#include "cli/output/side_by_side.h"
#include "core/lex/layout.h"
#include "core/query/describe.h"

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

static struct diff_source source_of(const struct comparison *comparison, int side)
{
    const struct target *target = &comparison->sides[side];
    struct diff_source source = {target->source->text.body,
                                 target->kernel ? target->kernel->path : NULL};
    if (flag_given(comparison->invocation, "layout"))
        source.text = lay_out_code(&target->run->arena, source.text, source.path);
    return source;
}

void print_diff(struct comparison *comparison, const struct diff *diff)
{
    if (diff->hunks.len)
        (comparison->as_patch ? print_patch : print_columns)(comparison, diff);
}

enum exit_status compare_sources(struct comparison *comparison)
{
    struct diff diff;
    diff_init(&diff, source_of(comparison, DIFF_LEFT), source_of(comparison, DIFF_RIGHT),
              comparison->options);
    bool differ = diff.hunks.len;
    print_diff(comparison, &diff);
    if (!differ && comparison->options.cuda_only && diff.rows.len == diff.files.len)
        complain("neither side holds C++ or CUDA");
    diff_release(&diff);
    return differ ? EXIT_NO : EXIT_OK;
}
