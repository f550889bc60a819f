/* warpback show: a run, a turn or a source as text. What the log said is always indented. */
#include <inttypes.h>

#include "cli/output/output.h"
#include "core/base/display.h"
#include "core/base/units.h"
#include "core/lex/layout.h"
#include "core/model/ending.h"
#include "core/query/address.h"
#include "core/query/arguments.h"
#include "core/query/describe.h"
#include "core/query/logged_figures.h"
#include "core/query/story.h"
#include "core/store/replays.h"

enum { BODY_INDENT = 4, BRIEF_COMMAND_CELLS = 400 };

static const struct flag flags[] = {
    {"brief", 'b', NULL, "only the header and a line for each call, with its commands"},
    {"layout", 'L', NULL, "lay flat or crammed CUDA out, a statement a line"},
    {"edit", 'e', NULL, "of a version: what changed, what it gained, and what the agent said"},
    {0},
};

struct printer {
    struct output out;
    struct store *store;
    struct run *run;
    struct timeline timeline;
    bool brief, lays_out;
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

/* Accepts NULL. */
static void show_note(struct printer *printer, const struct note *note)
{
    struct buf text = {0};
    note_describe(&text, note);
    const char *label = "my note";
    for (struct str rest = buf_str(&text), line; str_next_line(&rest, &line); label = "")
        show_field(printer, label, STYLE_NAME, arena_copy(&printer->run->arena, line).data);
    buf_release(&text);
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
    add_part(parts, "reference ", logged_reference_label(&run->logged).text, "");
    show_parts(printer, "result", parts);
    show_field(printer, "error", STYLE_BAD, run->logged.error);
    add_part(parts, "", format_count(run->kernels).text, "");
    add_part(parts, "final k", format_count(run->final_kernel).text,
             run_gaps_after_final(printer->run) ? " (last known: gaps follow)" : "");
    const struct timeline *timeline = &printer->timeline;
    const struct state *best = timeline_best(timeline);
    add_part(parts, "best ", best ? state_name(best).text : NULL, "");
    if (timeline->gaps.len)
        add_part(parts, "gaps ", format_count((int64_t)timeline->gaps.len).text, "");
    show_parts(printer, "kernels", parts);
    describe_progress(parts, timeline);
    if (timeline_lacks_figures(timeline))
        buf_printf(parts, "%s; " METRIC_HINT, parts->len ? "" : "none to compare");
    show_parts(printer, "figures", parts);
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
    show_field(printer, "baseline", STYLE_PLAIN, run->baseline);
    VEC_EACH (note, &run->notes) {
        struct label part = note_part(note);
        buf_puts(&parts,
                 note_is_adrift(note) ? "(on a version that is gone) " : part.text + !!*part.text);
        buf_puts(&parts, *part.text ? ": " : "");
        note_describe(&parts, note);
        show_parts(printer, note == run->notes.items ? "my notes" : "", &parts);
    }
    buf_release(&parts);
}

static void show_title(struct printer *printer, const char *title)
{
    output_newline(&printer->out);
    output_str(&printer->out, STYLE_HEADING, str_of(title));
}

static void print_metrics(struct printer *printer, const struct metrics *metrics)
{
    VEC_EACH (metric, metrics) {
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

static void show_metrics(struct printer *printer)
{
    if (!printer->run->metrics.len)
        return;
    show_title(printer, "metrics");
    output_newline(&printer->out);
    print_metrics(printer, &printer->run->metrics);
}

/* Ends the line that names the source, and prints it. */
static void show_source(struct printer *printer, struct source *source, const char *path)
{
    if (source->fidelity != FIDELITY_EXACT || source->note)
        output_printf(&printer->out, STYLE_WARNING, "  (%s%s%s)", fidelity_names[source->fidelity],
                      source->note ? ": " : "", source->note ? source->note : "");
    output_newline(&printer->out);
    struct str code = body_of(printer, &source->text);
    if (printer->lays_out)
        code = lay_out_code(&printer->run->arena, code, path);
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

/* True if they hold a patch. */
static bool show_arguments(struct printer *printer, const struct turn *turn, size_t index)
{
    bool has_patch = false;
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
        has_patch |= argument->kind == ARGUMENT_PATCH;
        if (argument->is_block && argument->kind == ARGUMENT_PATCH)
            output_patch(&printer->out, BODY_INDENT + 2, argument->value);
        else if (argument->is_block && argument->language == LANGUAGE_TEXT)
            output_text(&printer->out, BODY_INDENT + 2, STYLE_PLAIN, argument->value);
        else if (argument->is_block)
            output_code(&printer->out, BODY_INDENT, argument->value, argument->language);
    }
    arguments_release(&arguments);
    return has_patch;
}

/* Each on one line. */
static void show_commands(struct printer *printer, const struct turn *turn, size_t index)
{
    struct output *out = &printer->out;
    struct arguments arguments = {0};
    arguments_parse(&arguments, body_of(printer, &turn->calls.items[index]->arguments));
    VEC_EACH (argument, &arguments) {
        if (argument->kind != ARGUMENT_COMMAND)
            continue;
        struct buf command = {0};
        for (struct str rest = str_trim(argument->value), line; str_next_line(&rest, &line);)
            buf_printf(&command, "%s%.*s", command.len ? " ⏎ " : "", STR_ARG(str_trim(line)));
        output_printf(out, STYLE_FAINT, "%*s$ ", BODY_INDENT, "");
        output_style(out, STYLE_PLAIN);
        display_line(&out->line, buf_str(&command),
                     MIN(out->width - BODY_INDENT - 2, (size_t)BRIEF_COMMAND_CELLS));
        output_newline(out);
        buf_release(&command);
    }
    arguments_release(&arguments);
}

static void show_gap_edits(struct printer *printer, size_t turn, size_t call)
{
    VEC_EACH (each, &printer->timeline.uses[turn]) {
        const struct state *state = *each;
        if (state->kind != STATE_GAP || state->turn != turn || state->use->call != (int64_t)call ||
            !state->use->edit)
            continue;
        output_printf(&printer->out, STYLE_FAINT, "%*sedit of %s:", BODY_INDENT, "",
                      state_name(state).text);
        output_newline(&printer->out);
        output_patch(&printer->out, BODY_INDENT + 2, str_of(state->use->edit));
    }
}

static void show_figures(struct printer *printer, size_t turn, size_t call)
{
    struct buf words = {0};
    struct measurement_span printed = timeline_printed_in(&printer->timeline, turn);
    VEC_EACH (measurement, &printed) {
        const struct state *state = timeline_state_of(&printer->timeline, measurement);
        if (measurement->call != (int64_t)call)
            continue;
        buf_clear(&words);
        describe_measurement(&words, measurement);
        output_printf(&printer->out, STYLE_HEADING, "%*smeasured ", BODY_INDENT, "");
        output_str(&printer->out, STYLE_PLAIN, buf_str(&words));
        if (state)
            output_printf(&printer->out, STYLE_PLAIN, " for %s", state_name(state).text);
        output_newline(&printer->out);
    }
    buf_release(&words);
}

/* Adds to the line the versions that a call, or the reply for UNKNOWN, used. */
static bool name_uses(struct printer *printer, size_t turn_index, int64_t call)
{
    const struct turn *turn = printer->run->turns.items[turn_index];
    bool any = false;
    VEC_EACH (each, &turn->uses) {
        const struct use *use = *each;
        if (use->call != call)
            continue;
        /* Outside a call, a file changes by a rewind, or is one that the harness kept. */
        if (call == UNKNOWN && (!any || use->path))
            output_printf(&printer->out, STYLE_HEADING, "  %s",
                          use->path ? use->path : "code in the reply");
        const struct state *state =
            printer->timeline.uses[turn_index].items[each - turn->uses.items];
        output_printf(&printer->out, STYLE_NAME, "  %s", state_name(state).text);
        if (use->kernel == UNKNOWN && state->use != use)
            output_str(&printer->out, STYLE_FAINT, str_of(" (restored)"));
        else if (state->kind == STATE_GAP)
            output_printf(&printer->out, STYLE_WARNING, " (gap: %s)", gap_note(use));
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

static void show_result(struct printer *printer, struct call *call)
{
    struct buf unwrapped = {0};
    struct str result = body_of(printer, &call->result);
    output_text(&printer->out, BODY_INDENT, STYLE_PLAIN,
                result_unwrap(&unwrapped, result) ? buf_str(&unwrapped) : result);
    buf_release(&unwrapped);
}

static void show_call(struct printer *printer, size_t turn_index, size_t index)
{
    const struct turn *turn = printer->run->turns.items[turn_index];
    struct call *call = turn->calls.items[index];
    output_printf(&printer->out, STYLE_HEADING, "  call %s", call->tool ? call->tool : "-");
    if (call->by_harness)
        output_str(&printer->out, STYLE_FAINT, str_of(" (by the harness)"));
    name_uses(printer, turn_index, (int64_t)index);
    if (!printer->brief) {
        output_newline(&printer->out);
        if (!show_arguments(printer, turn, index))
            show_gap_edits(printer, turn_index, index);
        output_str(&printer->out, STYLE_HEADING, str_of("  result"));
    }
    add_call_result(printer, call);
    if (!printer->brief && metrics_are_a_profile(&call->metrics))
        print_metrics(printer, &call->metrics);
    if (printer->brief)
        show_commands(printer, turn, index);
    else
        show_result(printer, call);
    show_figures(printer, turn_index, index);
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

static void show_turn(struct printer *printer, size_t index)
{
    const struct turn *turn = printer->run->turns.items[index];
    struct buf parts = {0};
    add_costs(&parts, turn);
    add_part(&parts, "", turn->is_final ? "final" : NULL, "");
    output_printf(&printer->out, STYLE_HEADING, "turn %" PRId64, turn->number);
    if (parts.len)
        output_printf(&printer->out, STYLE_FAINT, "  %s", parts.data);
    output_newline(&printer->out);
    buf_release(&parts);

    show_note(printer, notes_on_turn(&printer->run->summary.notes, turn->number));
    show_blocks(printer, turn, false);
    if (name_uses(printer, index, UNKNOWN))
        output_newline(&printer->out);
    for (size_t i = 0; i < turn->calls.len; i++)
        show_call(printer, index, i);
    show_blocks(printer, turn, true);
}

static void show_races(struct printer *printer, const struct kernel *kernel)
{
    struct result_list races = store_races(printer->store, printer->run, kernel);
    struct buf words = {0};
    VEC_EACH (race, &races) {
        describe_race(&words, *race);
        show_parts(printer, "race", &words);
    }
    buf_release(&words);
    result_list_release(&races);
}

static void show_version(struct printer *printer, const char *name, struct kernel *kernel)
{
    struct buf results = {0};
    describe_results(&results, printer->store, printer->run, kernel);
    const struct state *state = printer->timeline.versions[kernel->number];
    buf_puts(&results, results.len && !isnan(state->figure) ? "; " : "");
    describe_figure(&results, &printer->timeline, state);
    output_str(&printer->out, STYLE_HEADING, str_of(name));
    if (results.len)
        output_printf(&printer->out, STYLE_PLAIN, "  %s", results.data);
    show_source(printer, &kernel->source, kernel->path);
    show_note(printer, notes_on_version(&printer->run->summary.notes, kernel->number));
    show_races(printer, kernel);
    buf_release(&results);
}

static void show_remarks(struct printer *printer, const char *title, const struct remarks *remarks)
{
    VEC_EACH (remark, remarks) {
        show_title(printer, title);
        output_printf(&printer->out, STYLE_FAINT, "  turn %" PRId64 ", %s", remark->turn,
                      block_kind_names[remark->kind]);
        output_newline(&printer->out);
        output_text(&printer->out, BODY_INDENT, STYLE_PLAIN, remark->text);
    }
}

static void show_state_facts(struct printer *printer, const struct state *state)
{
    const struct timeline *timeline = &printer->timeline;
    struct buf words = {0};
    counts_write_ranges(&words, &state->turns);
    show_parts(printer, "turns", &words);
    show_field(printer, "file", STYLE_PLAIN, state_path(timeline, state));
    show_field(printer, "gap", STYLE_WARNING,
               state->kind == STATE_GAP ? gap_note(state->use) : NULL);
    describe_figure(&words, timeline, state);
    show_parts(printer, "figure", &words);
    describe_gain(&words, timeline, state);
    show_parts(printer, "gain", &words);
    VEC_EACH (measurement, &state->measurements) {
        describe_measurement(&words, *measurement);
        buf_printf(&words, " in turn %" PRId64,
                   printer->run->turns.items[(*measurement)->turn]->number);
        show_parts(printer, "measured", &words);
    }
    buf_release(&words);
}

static void show_story(struct printer *printer, const char *name, const struct state *state)
{
    struct story story;
    story_init(&story, printer->store, &printer->timeline, state);
    show_field(printer, "edit", STYLE_NAME, name);
    show_state_facts(printer, state);
    show_remarks(printer, "before", &story.before);
    if (story.changes_left_out) {
        show_title(printer, "changes");
        output_printf(&printer->out, STYLE_FAINT, "  the first %zu are left out",
                      story.changes_left_out);
        output_newline(&printer->out);
    }
    VEC_EACH (change, &story.changes) {
        show_title(printer, "change");
        output_printf(&printer->out, STYLE_FAINT, "  %s", change->title);
        if (!change->hunks.data)
            output_printf(&printer->out, STYLE_WARNING, "  %s", change->note);
        output_newline(&printer->out);
        output_patch(&printer->out, BODY_INDENT, change->hunks);
    }
    show_remarks(printer, "after", &story.after);
    story_release(&story);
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
        show_turn(printer, (size_t)(turn - run->turns.items));
    }
    /* No call holds the kernel of a one-shot sample, or a file that was built by edits. */
    struct kernel *final = run_final_kernel(run);
    if (final && !printer->brief && !printer->shown_in[final->number]) {
        output_newline(&printer->out);
        show_version(printer, arena_printf(&run->arena, "k%" PRId64, final->number), final);
    }
}

static enum exit_status show_target(struct printer *printer, const struct target *target,
                                    bool as_edit)
{
    const struct timeline *timeline = &printer->timeline;
    if (target->kind == TARGET_GAP) {
        show_story(printer, target->name, timeline->gaps.items[target->gap - 1]);
    } else if (target->kind == TARGET_KERNEL && as_edit) {
        show_story(printer, target->name, timeline->versions[target->kernel->number]);
    } else if (as_edit) {
        return complain("--edit takes a version or a gap, such as RUN:k3; "
                        "'warpback kernels --sort gain RUN' lists them");
    } else if (target->kind == TARGET_RUN) {
        show_run(printer);
    } else if (target->kind == TARGET_TURN) {
        for (size_t i = 0; i < printer->run->turns.len; i++)
            if (printer->run->turns.items[i] == target->turn)
                show_turn(printer, i);
    } else if (target->kind == TARGET_KERNEL) {
        show_version(printer, target->name, target->kernel);
    } else {
        output_str(&printer->out, STYLE_HEADING, str_of(target->name));
        show_source(printer, target->source, NULL);
    }
    return EXIT_OK;
}

static enum exit_status show(struct invocation *invocation)
{
    struct printer printer = {.brief = flag_given(invocation, "brief"),
                              .lays_out = flag_given(invocation, "layout")};
    struct target target;
    struct error error;
    if (!output_init(&printer.out, invocation) || !(printer.store = invocation_store(invocation)))
        return EXIT_TROUBLE;
    if (!address_resolve(printer.store, invocation->args.items[0], &target, &error))
        return complain("%s", error.message);

    warn_of_caveat(&target);
    printer.run = target.run;
    printer.shown_in = xcalloc(printer.run->kernels.len + 1, sizeof *printer.shown_in);
    timeline_init(&printer.timeline, printer.run);
    enum exit_status status = show_target(&printer, &target, flag_given(invocation, "edit"));
    timeline_release(&printer.timeline);
    free(printer.shown_in);
    target_release(&target);
    output_release(&printer.out);
    return status;
}

const struct command show_command = {
    .name = "show",
    .arguments = "RUN[:tN]",
    .summary = "print a run or one turn as text",
    .details =
        "Code is unescaped and numbered; a version that recurs is printed once. The address\n"
        "of a version or a reference shows that source, and that of a gap its edit. Control\n"
        "characters are shown as text.",
    .examples = "warpback show --brief softmax\n"
                "warpback show softmax:t4\n"
                "warpback show --edit softmax:k7\n"
                "warpback show --color always softmax | less -R",
    .flags = {flags, colour_flags},
    .min_args = 1,
    .max_args = 1,
    .run = show,
};
