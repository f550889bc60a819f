/* One turn as a document: reasoning, the reply, and each call with its result. */
#include <inttypes.h>

#include "core/base/units.h"
#include "core/model/faults.h"
#include "core/query/arguments.h"
#include "core/query/logged_figures.h"
#include "core/query/story.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"

enum { SHORT_TEXT = 12, LONG_TEXT = 60 }; /* lines */

static void add_header(struct document *document, const struct turn *turn)
{
    struct line *line = &document_row(document, 0)->title;
    line_printf(line, ROLE_STRONG, "Turn %" PRId64, turn->number);
    if (!isnan(turn->model_s))
        line_printf(line, ROLE_FAINT, "  model %s", format_duration(turn->model_s).text);
    if (!isnan(turn->tools_s))
        line_printf(line, ROLE_FAINT, "  tools %s", format_duration(turn->tools_s).text);
    if (turn->tokens_in != UNKNOWN || turn->tokens_out != UNKNOWN)
        line_printf(line, ROLE_FAINT, "  tokens %s in, %s out", format_count(turn->tokens_in).text,
                    format_count(turn->tokens_out).text);
}

static void add_blocks(struct document *document, struct open_run *run, struct turn *turn,
                       bool after_calls)
{
    static const struct {
        const char *title;
        enum text_format format;
        size_t fold_over;
    } kinds[BLOCK_KIND_COUNT] = {
        [BLOCK_INPUT] = {"input", FORMAT_MARKDOWN, SHORT_TEXT},
        [BLOCK_REASONING] = {"reasoning", FORMAT_MARKDOWN, LONG_TEXT},
        [BLOCK_TEXT] = {"reply", FORMAT_MARKDOWN, LONG_TEXT},
        [BLOCK_FEEDBACK] = {"feedback", FORMAT_OUTPUT, LONG_TEXT},
        [BLOCK_NOTE] = {"note", FORMAT_OUTPUT, SHORT_TEXT},
    };
    VEC_EACH (block, &turn->blocks) {
        enum block_kind kind = (*block)->kind;
        if ((kind == BLOCK_FEEDBACK) != after_calls)
            continue;
        struct section *section = document_heading(document, kinds[kind].title);
        section_set_text(section, open_run_text(run, &(*block)->text), kinds[kind].format,
                         kinds[kind].fold_over);
        section->origin = (struct origin){PLACE_BLOCK, block - turn->blocks.items, UNKNOWN};
    }
}

static void add_version(struct document *document, int depth, struct version version,
                        const char *name)
{
    struct section *section = document_row(document, depth);
    say_version(&section->title, version);
    if (name)
        line_printf(&section->title, ROLE_FAINT, "  %s", name);
    section_set_version(section, version, 0);
    say_lineage(&section->title, version);
}

static bool is_an_argument(const struct arguments *arguments, int64_t kernel)
{
    VEC_EACH (argument, arguments)
        if (argument->kernel && argument->kernel->number == kernel)
            return true;
    return false;
}

static bool has_patch(const struct arguments *arguments)
{
    VEC_EACH (argument, arguments)
        if (argument->kind == ARGUMENT_PATCH)
            return true;
    return false;
}

static void add_gap(struct section *section, const struct use *use, const struct state *gap,
                    size_t fold_over)
{
    say_state(&section->title, gap);
    if (gap->use != use) {
        line_puts(&section->title, ROLE_FAINT, "  restored");
        return;
    }
    line_printf(&section->title, ROLE_WARNING, "  gap: %s", gap_note(gap->use));
    if (gap->use->edit)
        section_set_patch(section, str_of(gap->use->edit), fold_over);
}

static void add_edit(struct document *document, int depth, struct open_run *run,
                     const struct use *use)
{
    struct section *section = document_row(document, depth);
    line_printf(&section->title, ROLE_PLAIN, "change from k%" PRId64, use->previous);
    section_set_patch(section,
                      versions_diff(&document->arena, run->store,
                                    run_kernel(run->run, use->previous),
                                    run_kernel(run->run, use->kernel)),
                      LONG_TEXT);
}

/* The versions that a call made or tested without carrying their text, and the gaps. */
static void add_uses(struct document *document, struct open_run *run, size_t turn_index,
                     int64_t call, const struct arguments *arguments)
{
    const struct turn *turn = run->run->turns.items[turn_index];
    int depth = call != UNKNOWN;
    for (size_t i = 0; i < turn->uses.len; i++) {
        const struct use *use = turn->uses.items[i];
        if (use->call != call || is_an_argument(arguments, use->kernel))
            continue;
        if (!depth)
            document_space(document);
        const struct state *state = run->timeline.uses[turn_index].items[i];
        if (state->kind == STATE_GAP) {
            add_gap(document_row(document, depth), use, state,
                    has_patch(arguments) ? 0 : LONG_TEXT);
            continue;
        }
        add_version(document, depth, version_of(run, use->kernel), use->path);
        if (state->use == use && run_kernel(run->run, use->previous) && !has_patch(arguments))
            add_edit(document, depth, run, use);
    }
}

static void add_measurements(struct document *document, struct open_run *run, size_t turn,
                             size_t call)
{
    struct buf words = {0};
    struct measurement_span printed = timeline_printed_in(&run->timeline, turn);
    VEC_EACH (measurement, &printed) {
        const struct state *state = timeline_state_of(&run->timeline, measurement);
        if (measurement->call != (int64_t)call)
            continue;
        struct line *line = &document_field(document, 1, "measured")->title;
        buf_clear(&words);
        describe_measurement(&words, measurement);
        line_puts(line, ROLE_STRONG, words.data);
        if (state)
            line_printf(line, ROLE_FAINT, " for %s", state_name(state).text);
    }
    buf_release(&words);
}

static void add_argument(struct document *document, struct open_run *run,
                         const struct argument *argument)
{
    const char *name = argument->name ? argument->name : "arguments";
    if (argument->kernel) {
        add_version(document, 1, version_of(run, argument->kernel->number), name);
    } else if (argument->kind == ARGUMENT_PATCH) {
        struct section *section = document_row(document, 1);
        line_puts(&section->title, ROLE_PLAIN, name);
        section_set_patch(section, arena_copy(&document->arena, argument->value), LONG_TEXT);
    } else if (argument->is_block) {
        struct section *section = document_row(document, 1);
        line_puts(&section->title, ROLE_PLAIN, name);
        section_set_text(section, arena_copy(&document->arena, argument->value),
                         argument->language == LANGUAGE_TEXT ? FORMAT_OUTPUT : FORMAT_CODE,
                         argument->kind == ARGUMENT_SCRIPT ? 0 : SHORT_TEXT);
        section->language = argument->language;
    } else {
        line_add(&document_field(document, 1, name)->title, ROLE_PLAIN, argument->value);
    }
}

static void add_result(struct document *document, struct open_run *run, struct call *call)
{
    struct section *section = document_row(document, 0);
    line_puts(&section->title, ROLE_HEADING, "result  ");
    say_call_result(&section->title, call);
    struct str text = open_run_text(run, &call->result);
    if (!text.len)
        return;
    struct buf unwrapped = {0};
    if (result_unwrap(&unwrapped, text))
        text = arena_copy(&document->arena, buf_str(&unwrapped));
    buf_release(&unwrapped);
    const char *error = call_is_failure(call) ? call->logged.error : NULL;
    size_t decisive = error ? str_find(text, error) : STR_NOT_FOUND;
    if (error && text.len > 400) {
        section->foldable = true;
        line_puts(&document_row(document, 1)->title, ROLE_BAD, error);
        section = document_row(document, 1);
        line_puts(&section->title, ROLE_PLAIN, "full output");
    }
    section_set_text(section, text, FORMAT_OUTPUT, section->depth ? SHORT_TEXT : LONG_TEXT);
    section->decisive = decisive == STR_NOT_FOUND && call_is_failure(call) ? 0 : decisive;
    section->decisive_len = decisive == STR_NOT_FOUND ? 0 : str_of(error).len;
}

static void add_call(struct document *document, struct open_run *run, size_t turn_index,
                     size_t index)
{
    struct turn *turn = run->run->turns.items[turn_index];
    struct call *call = turn->calls.items[index];
    size_t first = document->sections.len;
    struct line *title = &document_heading(document, "call  ")->title;
    line_puts(title, ROLE_STRONG, call->tool);
    if (call->by_harness)
        line_puts(title, ROLE_FAINT, "  by the harness");

    struct arguments arguments = {0};
    arguments_read(&arguments, run->store, run->run, turn, index);
    VEC_EACH (argument, &arguments) {
        add_argument(document, run, argument);
        document->sections.items[document->sections.len - 1]->origin =
            (struct origin){PLACE_ARGUMENT, (int64_t)index, argument - arguments.items};
    }
    add_uses(document, run, turn_index, (int64_t)index, &arguments);
    add_measurements(document, run, turn_index, index);
    arguments_release(&arguments);
    add_result(document, run, call);
    struct section *result = document->sections.items[document->sections.len - 1];
    result->origin = (struct origin){PLACE_RESULT, (int64_t)index, UNKNOWN};
    if (call->metrics.len) {
        /* A profile reads better as its figures than as the paragraph that they were logged in. */
        bool is_profile = metrics_are_a_profile(&call->metrics) && !call_is_failure(call);
        struct section *figures = document_row(document, !is_profile);
        line_puts(&figures->title, is_profile ? ROLE_HEADING : ROLE_PLAIN, "figures");
        figures->foldable = true;
        figures->folded = !is_profile;
        result->folded |= is_profile;
        describe_metrics(document, figures->depth + 1, &call->metrics);
    }

    /* Anywhere in the call, the version keys mean the call's version. */
    VEC_EACH (use, &turn->uses)
        for (size_t i = first; (*use)->call == (int64_t)index && i < document->sections.len; i++)
            if (document->sections.items[i]->kernel == UNKNOWN)
                document->sections.items[i]->kernel = (*use)->kernel;
}

void describe_turn(struct document *document, struct open_run *run, size_t index)
{
    struct turn *turn = run->run->turns.items[index];
    add_header(document, turn);
    document_add_note(document, 0, notes_on_turn(&run->run->summary.notes, turn->number));
    add_blocks(document, run, turn, false);
    add_uses(document, run, index, UNKNOWN, &(struct arguments){0});
    for (size_t call = 0; call < turn->calls.len; call++)
        add_call(document, run, index, call);
    add_blocks(document, run, turn, true);
}
