/* warpback show: a run, a turn or a source as text. What the log said is always indented. */
#include <inttypes.h>

#include "cli/output/output.h"
#include "core/base/units.h"
#include "core/model/ending.h"
#include "core/query/address.h"
#include "core/query/arguments.h"
#include "core/query/describe.h"

enum { BODY_INDENT = 4 };

static const struct flag flags[] = {
    {"brief", 'b', NULL, "only the header and a line for each call"},
    {0},
};

struct page {
    struct output out;
    struct store *store;
    struct run *run;
    bool brief;
    const struct turn **shown_in; /* by version number: where its code was printed */
};

static struct str body_of(struct page *page, struct text *text)
{
    return store_text(page->store, page->run, text);
}

static void show_field(struct page *page, const char *label, enum style style, const char *value)
{
    if (!value || !*value)
        return;
    output_printf(&page->out, STYLE_FAINT, "%-10s", label);
    output_str(&page->out, style, str_of(value));
    output_newline(&page->out);
}

static void add_part(struct buf *parts, const char *before, const char *value, const char *after)
{
    if (value && *value && !str_is(str_of(value), "-"))
        buf_printf(parts, "%s%s%s%s", parts->len ? ", " : "", before, value, after);
}

static void show_parts(struct page *page, const char *label, struct buf *parts)
{
    show_field(page, label, STYLE_PLAIN, parts->data);
    buf_clear(parts);
}

static void add_costs(struct buf *parts, const struct turn *spent)
{
    add_part(parts, "", format_duration(spent->wall_s).text, "");
    add_part(parts, "model ", format_duration(spent->model_s).text, "");
    add_part(parts, "tools ", format_duration(spent->tools_s).text, "");
    add_part(parts, "", format_count(spent->tokens_in).text, " tokens in");
    add_part(parts, "", format_count(spent->tokens_out).text, " out");
}

static void show_outcome(struct page *page, struct buf *parts)
{
    const struct run_summary *run = &page->run->summary;
    show_field(page, "outcome", verdict_style(run->logged.verdict), run->outcome);
    run_explain(parts, page->run);
    show_parts(page, "happened", parts);
    show_field(page, "fault", STYLE_PLAIN, fault_names[run->fault]);
    describe_logged(parts, &run->logged);
    add_part(parts, "reference ", format_time(run->logged.ref_time_us).text, "");
    show_parts(page, "result", parts);
    show_field(page, "error", STYLE_BAD, run->logged.error);
    add_part(parts, "", format_count(run->kernels).text, "");
    add_part(parts, "final k", format_count(run->final_kernel).text, "");
    add_part(parts, "best k", format_count(run->best_kernel).text, "");
    show_parts(page, "kernels", parts);
}

static void show_header(struct page *page)
{
    const struct run_summary *run = &page->run->summary;
    struct buf parts = {0};
    show_field(page, "run", STYLE_NAME, run->id);
    show_field(page, "parent", STYLE_NAME, run->parent_id);
    add_part(&parts, "", run->problem, "");
    add_part(&parts, "level ", format_count(run->level).text, "");
    add_part(&parts, "", run->variant, "");
    show_parts(page, "problem", &parts);
    show_field(page, "model", STYLE_PLAIN, run->model);
    show_field(page, "sweep", STYLE_PLAIN, run->sweep);
    add_part(&parts, "", run->backend, "");
    add_part(&parts, "", run->precision, "");
    add_part(&parts, "", run->gpu, "");
    show_parts(page, "setting", &parts);
    show_outcome(page, &parts);
    add_part(&parts, "", format_count(run->turns).text, "");
    add_part(&parts, "limit ", format_count(run->max_turns).text, "");
    add_part(&parts, "calls ", format_count(run->calls).text, "");
    show_parts(page, "turns", &parts);
    show_field(page, "started", STYLE_PLAIN, run->started_at);
    add_costs(&parts, &(struct turn){.wall_s = run->wall_s,
                                     .model_s = run->model_s,
                                     .tools_s = run->tools_s,
                                     .tokens_in = run->tokens_in,
                                     .tokens_out = run->tokens_out});
    show_parts(page, "cost", &parts);
    add_part(&parts, "", run->source, "");
    add_part(&parts, "", run->format, "");
    show_parts(page, "log", &parts);
    buf_release(&parts);
}

static void show_title(struct page *page, const char *title)
{
    output_newline(&page->out);
    output_str(&page->out, STYLE_HEADING, str_of(title));
}

static void show_metrics(struct page *page)
{
    if (!page->run->metrics.len)
        return;
    show_title(page, "metrics");
    output_newline(&page->out);
    VEC_EACH (metric, &page->run->metrics) {
        output_pad(&page->out, BODY_INDENT);
        if (metric->section)
            output_printf(&page->out, STYLE_FAINT, "%s: ", metric->section);
        output_printf(&page->out, STYLE_PLAIN, "%.*s = ", STR_ARG(str_of(metric->name)));
        if (isnan(metric->value))
            output_str(&page->out, STYLE_PLAIN, str_of(metric->text ? metric->text : "-"));
        else
            output_printf(&page->out, STYLE_PLAIN, "%.10g", metric->value);
        if (metric->unit)
            output_printf(&page->out, STYLE_PLAIN, " %s", metric->unit);
        output_newline(&page->out);
    }
}

/* Ends the line that names the source, and prints it. */
static void show_source(struct page *page, struct source *source, const char *path)
{
    if (source->fidelity != FIDELITY_EXACT || source->note)
        output_printf(&page->out, STYLE_WARNING, "  (%s%s%s)", fidelity_names[source->fidelity],
                      source->note ? ": " : "", source->note ? source->note : "");
    output_newline(&page->out);
    struct str code = body_of(page, &source->text);
    output_code(&page->out, BODY_INDENT, code, language_guess(path, code));
}

static void show_kernel(struct page *page, const struct turn *turn, struct kernel *kernel)
{
    const struct turn **shown_in = &page->shown_in[kernel->number];
    output_printf(&page->out, STYLE_NAME, "k%" PRId64, kernel->number);
    if (*shown_in) {
        output_printf(&page->out, STYLE_FAINT, ", as in turn %" PRId64, (*shown_in)->number);
        output_newline(&page->out);
    } else {
        *shown_in = turn;
        show_source(page, &kernel->source, kernel->path);
    }
}

static void show_arguments(struct page *page, const struct turn *turn, size_t index)
{
    struct arguments arguments = {0};
    arguments_read(&arguments, page->store, page->run, turn, index);
    VEC_EACH (argument, &arguments) {
        output_pad(&page->out, BODY_INDENT);
        output_printf(&page->out, STYLE_FAINT, "%s:%s",
                      argument->name ? argument->name : "arguments",
                      argument->kernel || !argument->is_block ? " " : "");
        if (argument->kernel) {
            show_kernel(page, turn, argument->kernel);
            continue;
        }
        if (!argument->is_block)
            output_str(&page->out, STYLE_PLAIN, argument->value);
        output_newline(&page->out);
        if (argument->is_block && argument->language == LANGUAGE_TEXT)
            output_text(&page->out, BODY_INDENT + 2, STYLE_PLAIN, argument->value);
        else if (argument->is_block)
            output_code(&page->out, BODY_INDENT, argument->value, argument->language);
    }
    arguments_release(&arguments);
}

/* Adds to the line the versions that a call, or the reply for UNKNOWN, used. */
static bool name_uses(struct page *page, const struct turn *turn, int64_t call, const char *lead)
{
    bool any = false;
    VEC_EACH (each, &turn->uses) {
        const struct use *use = *each;
        if (use->call != call)
            continue;
        output_str(&page->out, STYLE_HEADING, str_of(any ? "" : lead));
        if (use->kernel != UNKNOWN)
            output_printf(&page->out, STYLE_NAME, "  k%" PRId64, use->kernel);
        else
            output_printf(&page->out, STYLE_WARNING, "  (gap: %s)",
                          use->note ? use->note : "the version's text is not known");
        const struct kernel *kernel = run_kernel(page->run, use->kernel);
        if (kernel && kernel->source.fidelity == FIDELITY_DOUBTFUL)
            output_str(&page->out, STYLE_WARNING, str_of(" (doubtful)"));
        any = true;
    }
    return any;
}

static void add_call_result(struct page *page, const struct call *call)
{
    struct buf parts = {0};
    describe_logged(&parts, &call->logged);
    enum style style =
        call->status == CALL_FAILED ? STYLE_BAD : verdict_style(call->logged.verdict);
    output_printf(&page->out, style, "  %s%s%s", call_status_names[call->status],
                  parts.len ? ": " : "", buf_cstr(&parts));
    if (call->cause)
        output_printf(&page->out, call->fault == FAULT_MODEL ? STYLE_PLAIN : STYLE_WARNING,
                      "  [%s: %s]", fault_names[call->fault] ? fault_names[call->fault] : "-",
                      call->cause);
    if (call->logged.error)
        output_printf(&page->out, STYLE_PLAIN, "  %s", call->logged.error);
    output_newline(&page->out);
    buf_release(&parts);
}

static void show_call(struct page *page, const struct turn *turn, size_t index)
{
    struct call *call = turn->calls.items[index];
    output_printf(&page->out, STYLE_HEADING, "  call %s", call->tool ? call->tool : "-");
    if (call->by_harness)
        output_str(&page->out, STYLE_FAINT, str_of(" (by the harness)"));
    name_uses(page, turn, (int64_t)index, "");
    if (!page->brief) {
        output_newline(&page->out);
        show_arguments(page, turn, index);
        output_str(&page->out, STYLE_HEADING, str_of("  result"));
    }
    add_call_result(page, call);
    if (!page->brief)
        output_text(&page->out, BODY_INDENT, STYLE_PLAIN, body_of(page, &call->result));
}

static void show_blocks(struct page *page, const struct turn *turn, bool after_calls)
{
    VEC_EACH (each, &turn->blocks) {
        struct block *block = *each;
        if ((block->kind == BLOCK_FEEDBACK) != after_calls ||
            (page->brief && block->kind != BLOCK_NOTE))
            continue;
        output_printf(&page->out, STYLE_HEADING, "  %s", block_kind_names[block->kind]);
        output_newline(&page->out);
        output_text(&page->out, BODY_INDENT,
                    block->kind == BLOCK_NOTE ? STYLE_WARNING : STYLE_PLAIN,
                    body_of(page, &block->text));
    }
}

static void show_turn(struct page *page, const struct turn *turn)
{
    struct buf parts = {0};
    add_costs(&parts, turn);
    add_part(&parts, "", turn->is_final ? "final" : NULL, "");
    output_printf(&page->out, STYLE_HEADING, "turn %" PRId64, turn->number);
    if (parts.len)
        output_printf(&page->out, STYLE_FAINT, "  %s", parts.data);
    output_newline(&page->out);
    buf_release(&parts);

    show_blocks(page, turn, false);
    if (name_uses(page, turn, UNKNOWN, "  code in the reply"))
        output_newline(&page->out);
    for (size_t i = 0; i < turn->calls.len; i++)
        show_call(page, turn, i);
    show_blocks(page, turn, true);
}

static void show_version(struct page *page, const char *name, struct kernel *kernel)
{
    struct buf results = {0};
    describe_results(&results, page->store, page->run, kernel);
    output_str(&page->out, STYLE_HEADING, str_of(name));
    if (results.len)
        output_printf(&page->out, STYLE_PLAIN, "  %s", results.data);
    show_source(page, &kernel->source, kernel->path);
    buf_release(&results);
}

static void show_task(struct page *page)
{
    struct run *run = page->run;
    show_metrics(page);
    if (text_exists(&run->prompt)) {
        show_title(page, "prompt");
        output_newline(&page->out);
        output_text(&page->out, BODY_INDENT, STYLE_PLAIN, body_of(page, &run->prompt));
    }
    if (text_exists(&run->reference.text)) {
        show_title(page, "reference");
        show_source(page, &run->reference, NULL);
    }
}

static void show_run(struct page *page)
{
    struct run *run = page->run;
    show_header(page);
    if (!page->brief)
        show_task(page);
    VEC_EACH (turn, &run->turns) {
        if (!page->brief || turn == run->turns.items)
            output_newline(&page->out);
        show_turn(page, *turn);
    }
    /* No call holds the kernel of a one-shot sample, or a file that was built by edits. */
    struct kernel *final = run_final_kernel(run);
    if (final && !page->brief && !page->shown_in[final->number]) {
        output_newline(&page->out);
        show_version(page, arena_printf(&run->arena, "k%" PRId64, final->number), final);
    }
}

static enum exit_status show(struct invocation *invocation)
{
    struct page page = {.brief = flag_given(invocation, "brief")};
    struct target target;
    struct error error;
    if (!output_init(&page.out, invocation) || !(page.store = invocation_store(invocation)))
        return EXIT_TROUBLE;
    if (!address_resolve(page.store, invocation->args.items[0], &target, &error))
        return complain("%s", error.message);

    page.run = target.run;
    page.shown_in = xcalloc(page.run->kernels.len + 1, sizeof *page.shown_in);
    if (target.kind == TARGET_RUN) {
        show_run(&page);
    } else if (target.kind == TARGET_TURN) {
        show_turn(&page, target.turn);
    } else if (target.kind == TARGET_KERNEL) {
        show_version(&page, target.name, target.kernel);
    } else {
        output_str(&page.out, STYLE_HEADING, str_of(target.name));
        show_source(&page, target.source, NULL);
    }
    free(page.shown_in);
    target_release(&target);
    output_release(&page.out);
    return EXIT_OK;
}

const struct command show_command = {
    .name = "show",
    .arguments = "RUN[:tN]",
    .summary = "print a run or one turn as text",
    .details =
        "Code is unescaped and numbered; a version that recurs is printed once. The address\n"
        "of a version or a reference shows that source. Control characters are shown as text.",
    .examples = "warpback show --brief softmax\n"
                "warpback show softmax:t4\n"
                "warpback show --color always softmax | less -R",
    .flags = {flags, colour_flags},
    .min_args = 1,
    .max_args = 1,
    .run = show,
};
