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

struct printer {
    struct output out;
    struct store *store;
    struct run *run;
    bool brief;
    const struct turn **shown_in; /* by version number: where its code was printed */
};

static struct str body_of(struct printer *printer, struct text *text)
{
    return store_text(printer->store, printer->run, text);
}

static void show_field(struct printer *printer, const char *label, enum style style,
                       const char *value)
{
    if (!value || !*value)
        return;
    output_printf(&printer->out, STYLE_FAINT, "%-10s", label);
    output_str(&printer->out, style, str_of(value));
    output_newline(&printer->out);
}

static void add_part(struct buf *parts, const char *before, const char *value, const char *after)
{
    if (value && *value && !str_is(str_of(value), "-"))
        buf_printf(parts, "%s%s%s%s", parts->len ? ", " : "", before, value, after);
}

static void show_parts(struct printer *printer, const char *label, struct buf *parts)
{
    show_field(printer, label, STYLE_PLAIN, parts->data);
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

static void show_outcome(struct printer *printer, struct buf *parts)
{
    const struct run_summary *run = &printer->run->summary;
    show_field(printer, "outcome", verdict_style(run->logged.verdict), run->outcome);
    run_explain(parts, printer->run);
    show_parts(printer, "happened", parts);
    show_field(printer, "fault", STYLE_PLAIN, fault_names[run->fault]);
    describe_logged(parts, &run->logged);
    add_part(parts, "reference ", format_time(run->logged.ref_time_us).text, "");
    show_parts(printer, "result", parts);
    show_field(printer, "error", STYLE_BAD, run->logged.error);
    add_part(parts, "", format_count(run->kernels).text, "");
    add_part(parts, "final k", format_count(run->final_kernel).text, "");
    add_part(parts, "best k", format_count(run->best_kernel).text, "");
    show_parts(printer, "kernels", parts);
}

static void show_header(struct printer *printer)
{
    const struct run_summary *run = &printer->run->summary;
    struct buf parts = {0};
    show_field(printer, "run", STYLE_NAME, run->id);
    show_field(printer, "parent", STYLE_NAME, run->parent_id);
    add_part(&parts, "", run->problem, "");
    add_part(&parts, "level ", format_count(run->level).text, "");
    add_part(&parts, "", run->variant, "");
    show_parts(printer, "problem", &parts);
    show_field(printer, "model", STYLE_PLAIN, run->model);
    show_field(printer, "sweep", STYLE_PLAIN, run->sweep);
    add_part(&parts, "", run->backend, "");
    add_part(&parts, "", run->precision, "");
    add_part(&parts, "", run->gpu, "");
    show_parts(printer, "setting", &parts);
    show_outcome(printer, &parts);
    add_part(&parts, "", format_count(run->turns).text, "");
    add_part(&parts, "limit ", format_count(run->max_turns).text, "");
    add_part(&parts, "calls ", format_count(run->calls).text, "");
    show_parts(printer, "turns", &parts);
    show_field(printer, "started", STYLE_PLAIN, run->started_at);
    add_costs(&parts, &(struct turn){.wall_s = run->wall_s,
                                     .model_s = run->model_s,
                                     .tools_s = run->tools_s,
                                     .tokens_in = run->tokens_in,
                                     .tokens_out = run->tokens_out});
    show_parts(printer, "cost", &parts);
    add_part(&parts, "", run->source, "");
    add_part(&parts, "", run->format, "");
    show_parts(printer, "log", &parts);
    buf_release(&parts);
}

static void show_title(struct printer *printer, const char *title)
{
    output_newline(&printer->out);
    output_str(&printer->out, STYLE_HEADING, str_of(title));
}

static void show_metrics(struct printer *printer)
{
    if (!printer->run->metrics.len)
        return;
    show_title(printer, "metrics");
    output_newline(&printer->out);
    VEC_EACH (metric, &printer->run->metrics) {
        output_pad(&printer->out, BODY_INDENT);
        if (metric->section)
            output_printf(&printer->out, STYLE_FAINT, "%s: ", metric->section);
        output_printf(&printer->out, STYLE_PLAIN, "%.*s = ", STR_ARG(str_of(metric->name)));
        if (isnan(metric->value))
            output_str(&printer->out, STYLE_PLAIN, str_of(metric->text ? metric->text : "-"));
        else
            output_printf(&printer->out, STYLE_PLAIN, "%.10g", metric->value);
        if (metric->unit)
            output_printf(&printer->out, STYLE_PLAIN, " %s", metric->unit);
        output_newline(&printer->out);
    }
}

/* Ends the line that names the source, and prints it. */
static void show_source(struct printer *printer, struct source *source, const char *path)
{
    if (source->fidelity != FIDELITY_EXACT || source->note)
        output_printf(&printer->out, STYLE_WARNING, "  (%s%s%s)", fidelity_names[source->fidelity],
                      source->note ? ": " : "", source->note ? source->note : "");
    output_newline(&printer->out);
    struct str code = body_of(printer, &source->text);
    output_code(&printer->out, BODY_INDENT, code, language_guess(path, code));
}

static void show_kernel(struct printer *printer, const struct turn *turn, struct kernel *kernel)
{
    const struct turn **shown_in = &printer->shown_in[kernel->number];
    output_printf(&printer->out, STYLE_NAME, "k%" PRId64, kernel->number);
    if (*shown_in) {
        output_printf(&printer->out, STYLE_FAINT, ", as in turn %" PRId64, (*shown_in)->number);
        output_newline(&printer->out);
    } else {
        *shown_in = turn;
        show_source(printer, &kernel->source, kernel->path);
    }
}

static void show_arguments(struct printer *printer, const struct turn *turn, size_t index)
{
    struct arguments arguments = {0};
    arguments_read(&arguments, printer->store, printer->run, turn, index);
    VEC_EACH (argument, &arguments) {
        output_pad(&printer->out, BODY_INDENT);
        output_printf(&printer->out, STYLE_FAINT, "%s:%s",
                      argument->name ? argument->name : "arguments",
                      argument->kernel || !argument->is_block ? " " : "");
        if (argument->kernel) {
            show_kernel(printer, turn, argument->kernel);
            continue;
        }
        if (!argument->is_block)
            output_str(&printer->out, STYLE_PLAIN, argument->value);
        output_newline(&printer->out);
        if (argument->is_block && argument->language == LANGUAGE_TEXT)
            output_text(&printer->out, BODY_INDENT + 2, STYLE_PLAIN, argument->value);
        else if (argument->is_block)
            output_code(&printer->out, BODY_INDENT, argument->value, argument->language);
    }
    arguments_release(&arguments);
}

/* Adds to the line the versions that a call, or the reply for UNKNOWN, used. */
static bool name_uses(struct printer *printer, const struct turn *turn, int64_t call,
                      const char *lead)
{
    bool any = false;
    VEC_EACH (each, &turn->uses) {
        const struct use *use = *each;
        if (use->call != call)
            continue;
        output_str(&printer->out, STYLE_HEADING, str_of(any ? "" : lead));
        if (use->kernel != UNKNOWN)
            output_printf(&printer->out, STYLE_NAME, "  k%" PRId64, use->kernel);
        else
            output_printf(&printer->out, STYLE_WARNING, "  (gap: %s)",
                          use->note ? use->note : "the version's text is not known");
        const struct kernel *kernel = run_kernel(printer->run, use->kernel);
        if (kernel && kernel->source.fidelity == FIDELITY_DOUBTFUL)
            output_str(&printer->out, STYLE_WARNING, str_of(" (doubtful)"));
        any = true;
    }
    return any;
}

static void add_call_result(struct printer *printer, const struct call *call)
{
    struct buf parts = {0};
    describe_logged(&parts, &call->logged);
    enum style style =
        call->status == CALL_FAILED ? STYLE_BAD : verdict_style(call->logged.verdict);
    output_printf(&printer->out, style, "  %s%s%s", call_status_names[call->status],
                  parts.len ? ": " : "", buf_cstr(&parts));
    if (call->cause)
        output_printf(&printer->out, call->fault == FAULT_MODEL ? STYLE_PLAIN : STYLE_WARNING,
                      "  [%s: %s]", fault_names[call->fault] ? fault_names[call->fault] : "-",
                      call->cause);
    if (call->logged.error)
        output_printf(&printer->out, STYLE_PLAIN, "  %s", call->logged.error);
    output_newline(&printer->out);
    buf_release(&parts);
}

static void show_call(struct printer *printer, const struct turn *turn, size_t index)
{
    struct call *call = turn->calls.items[index];
    output_printf(&printer->out, STYLE_HEADING, "  call %s", call->tool ? call->tool : "-");
    if (call->by_harness)
        output_str(&printer->out, STYLE_FAINT, str_of(" (by the harness)"));
    name_uses(printer, turn, (int64_t)index, "");
    if (!printer->brief) {
        output_newline(&printer->out);
        show_arguments(printer, turn, index);
        output_str(&printer->out, STYLE_HEADING, str_of("  result"));
    }
    add_call_result(printer, call);
    if (!printer->brief)
        output_text(&printer->out, BODY_INDENT, STYLE_PLAIN, body_of(printer, &call->result));
}

static void show_blocks(struct printer *printer, const struct turn *turn, bool after_calls)
{
    VEC_EACH (each, &turn->blocks) {
        struct block *block = *each;
        if ((block->kind == BLOCK_FEEDBACK) != after_calls ||
            (printer->brief && block->kind != BLOCK_NOTE))
            continue;
        output_printf(&printer->out, STYLE_HEADING, "  %s", block_kind_names[block->kind]);
        output_newline(&printer->out);
        output_text(&printer->out, BODY_INDENT,
                    block->kind == BLOCK_NOTE ? STYLE_WARNING : STYLE_PLAIN,
                    body_of(printer, &block->text));
    }
}

static void show_turn(struct printer *printer, const struct turn *turn)
{
    struct buf parts = {0};
    add_costs(&parts, turn);
    add_part(&parts, "", turn->is_final ? "final" : NULL, "");
    output_printf(&printer->out, STYLE_HEADING, "turn %" PRId64, turn->number);
    if (parts.len)
        output_printf(&printer->out, STYLE_FAINT, "  %s", parts.data);
    output_newline(&printer->out);
    buf_release(&parts);

    show_blocks(printer, turn, false);
    if (name_uses(printer, turn, UNKNOWN, "  code in the reply"))
        output_newline(&printer->out);
    for (size_t i = 0; i < turn->calls.len; i++)
        show_call(printer, turn, i);
    show_blocks(printer, turn, true);
}

static void show_version(struct printer *printer, const char *name, struct kernel *kernel)
{
    struct buf results = {0};
    describe_results(&results, printer->store, printer->run, kernel);
    output_str(&printer->out, STYLE_HEADING, str_of(name));
    if (results.len)
        output_printf(&printer->out, STYLE_PLAIN, "  %s", results.data);
    show_source(printer, &kernel->source, kernel->path);
    buf_release(&results);
}

/* A task's other files may be a whole harness, so they are only named. */
static void show_reference(struct printer *printer)
{
    struct run *run = printer->run;
    struct bundle files = source_files(run, NULL, body_of(printer, &run->reference.text));
    struct source first = run->reference;
    first.text = (struct text){.body = files.items[0].text};
    show_title(printer, "reference");
    if (files.len > 1)
        output_printf(&printer->out, STYLE_FAINT, "  %s; %s:ref also has %s", files.items[0].path,
                      run->summary.id, bundle_names(&run->arena, &files, 1));
    show_source(printer, &first, NULL);
}

static void show_task(struct printer *printer)
{
    struct run *run = printer->run;
    show_metrics(printer);
    if (text_exists(&run->prompt)) {
        show_title(printer, "prompt");
        output_newline(&printer->out);
        output_text(&printer->out, BODY_INDENT, STYLE_PLAIN, body_of(printer, &run->prompt));
    }
    if (text_exists(&run->reference.text))
        show_reference(printer);
}

static void show_run(struct printer *printer)
{
    struct run *run = printer->run;
    show_header(printer);
    if (!printer->brief)
        show_task(printer);
    VEC_EACH (turn, &run->turns) {
        if (!printer->brief || turn == run->turns.items)
            output_newline(&printer->out);
        show_turn(printer, *turn);
    }
    /* No call holds the kernel of a one-shot sample, or a file that was built by edits. */
    struct kernel *final = run_final_kernel(run);
    if (final && !printer->brief && !printer->shown_in[final->number]) {
        output_newline(&printer->out);
        show_version(printer, arena_printf(&run->arena, "k%" PRId64, final->number), final);
    }
}

static enum exit_status show(struct invocation *invocation)
{
    struct printer printer = {.brief = flag_given(invocation, "brief")};
    struct target target;
    struct error error;
    if (!output_init(&printer.out, invocation) || !(printer.store = invocation_store(invocation)))
        return EXIT_TROUBLE;
    if (!address_resolve(printer.store, invocation->args.items[0], &target, &error))
        return complain("%s", error.message);

    printer.run = target.run;
    printer.shown_in = xcalloc(printer.run->kernels.len + 1, sizeof *printer.shown_in);
    if (target.kind == TARGET_RUN) {
        show_run(&printer);
    } else if (target.kind == TARGET_TURN) {
        show_turn(&printer, target.turn);
    } else if (target.kind == TARGET_KERNEL) {
        show_version(&printer, target.name, target.kernel);
    } else {
        output_str(&printer.out, STYLE_HEADING, str_of(target.name));
        show_source(&printer, target.source, NULL);
    }
    free(printer.shown_in);
    target_release(&target);
    output_release(&printer.out);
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
