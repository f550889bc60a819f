#include "tui/views/labels.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/units.h"
#include "core/lex/bundle.h"
#include "core/model/ending.h"
#include "core/model/faults.h"
#include "core/query/story.h"
#include "tui/state/slice.h"
#include "tui/widgets/document_view.h"

void say_verdict(struct line *line, enum verdict verdict)
{
    static const char *const words[VERDICT_COUNT] = {
        [VERDICT_CORRECT] = "✓ correct",
        [VERDICT_WRONG] = "✗ wrong",
        [VERDICT_COMPILE_ERROR] = "✗ compile error",
        [VERDICT_RUNTIME_ERROR] = "✗ runtime error",
        [VERDICT_TIMEOUT] = "✗ timeout",
        [VERDICT_COMPILED] = "· compiled",
        [VERDICT_NOT_RUN] = "· not run",
    };
    enum role role = verdict_is_failure(verdict)  ? ROLE_BAD
                     : verdict == VERDICT_CORRECT ? ROLE_GOOD
                     : verdict == VERDICT_NOT_RUN ? ROLE_WARNING
                                                  : ROLE_PLAIN;
    line_puts(line, role, words[verdict]);
}

static void say_speed(struct line *line, const struct logged *logged)
{
    if (!isnan(logged->time_us))
        line_printf(line, ROLE_STRONG, " %s",
                    format_logged_time(logged->time_us, logged->rounding_us).text);
    if (!isnan(logged->speedup))
        line_printf(line, ROLE_PLAIN, " %s", logged_speedup_label(logged).text);
}

void say_logged(struct line *line, const struct logged *logged)
{
    say_verdict(line, logged->verdict);
    say_speed(line, logged);
}

void say_logged_briefly(struct line *line, const struct logged *logged)
{
    struct logged brief = *logged;
    brief.speedup = isnan(brief.time_us) ? brief.speedup : NAN;
    say_logged(line, &brief);
}

static void say_result(struct line *line, const struct replay_result *result,
                       void (*say)(struct line *, const struct logged *))
{
    if (!result)
        return;
    struct logged replayed = LOGGED_NOTHING;
    replayed.verdict = result->verdict;
    replayed.time_us = result->time_us;
    replayed.speedup = result->speedup;
    say(line, &replayed);
    if (result_fails_only_strictly(result))
        line_puts(line, ROLE_WARNING, " fails strict");
}

void say_replayed(struct line *line, const struct replay_result *result)
{
    say_result(line, result, say_logged);
}

void say_replayed_briefly(struct line *line, const struct replay_result *result)
{
    say_result(line, result, say_logged_briefly);
}

void say_spinner(struct line *line)
{
    static const char *const frames[] = {"▖", "▘", "▝", "▗"};
    line_puts(line, ROLE_ACCENT, frames[(size_t)(seconds_now() * 5) % COUNT_OF(frames)]);
}

void say_outcome(struct line *line, const struct run_summary *run)
{
    static const enum role roles[] = {[STANDING_UNJUDGED] = ROLE_PLAIN,
                                      [STANDING_PASSED] = ROLE_GOOD,
                                      [STANDING_FAILED] = ROLE_BAD};
    line_puts(line, roles[run_standing(run)], run->outcome);
    if (run->disagrees)
        line_puts(line, ROLE_WARNING, " !");
}

void say_happened(struct line *line, const struct run_summary *run)
{
    bool is_odd = run->disagrees || run->fault == FAULT_MACHINE || run->fault == FAULT_HARNESS;
    line_puts(line, is_odd ? ROLE_WARNING : ROLE_PLAIN, run->happened);
}

void say_explanation(struct line *line, struct open_run *run)
{
    if (!run->explanation.data)
        run_explain(&run->explanation, run->run);
    line_add(line, ROLE_PLAIN, buf_str(&run->explanation));
    struct buf progress = {0};
    describe_progress(&progress, &run->timeline);
    if (progress.len)
        line_printf(line, ROLE_PLAIN, " Measured %s.", progress.data);
    buf_release(&progress);
}

void say_tokens(struct line *line, int64_t in, int64_t out)
{
    if (in == UNKNOWN && out == UNKNOWN)
        line_puts(line, ROLE_FAINT, NULL);
    else
        line_printf(line, ROLE_PLAIN, "%s in, %s out", format_count(in).text,
                    format_count(out).text);
}

void say_times(struct line *line, double wall_s, double model_s, double tools_s)
{
    line_puts(line, ROLE_PLAIN, format_duration(wall_s).text);
    if (!isnan(model_s))
        line_printf(line, ROLE_FAINT, "  model %s", format_duration(model_s).text);
    if (!isnan(tools_s))
        line_printf(line, ROLE_FAINT, "  tools %s", format_duration(tools_s).text);
}

void say_call_result(struct line *line, const struct call *call)
{
    if (call->fault == FAULT_MACHINE || call->fault == FAULT_HARNESS)
        line_printf(line, ROLE_WARNING, "! %s%s%s", fault_names[call->fault],
                    call->cause ? ": " : "", call->cause ? call->cause : "");
    else if (call_is_failure(call) && call->cause)
        line_printf(line, ROLE_BAD, "✗ %s", call->cause);
    else if (call->logged.verdict != VERDICT_UNKNOWN)
        say_verdict(line, call->logged.verdict);
    else if (call->status == CALL_FAILED)
        line_puts(line, ROLE_BAD, "✗ failed");
    else
        line_puts(line, ROLE_FAINT, call->status == CALL_OK ? "· ok" : "· no answer");
    say_speed(line, &call->logged);
}

const struct call *telling_call(const struct turn *turn)
{
    const struct call *telling = NULL;
    int best = -1;
    VEC_EACH (call, &turn->calls) {
        int rank = call_is_failure(*call) ? 2 : (*call)->logged.verdict != VERDICT_UNKNOWN;
        if (rank >= best)
            telling = *call, best = rank;
    }
    return telling;
}

int64_t last_version_in(const struct turn *turn)
{
    int64_t kernel = UNKNOWN;
    for (size_t i = turn->uses.len; kernel == UNKNOWN && i-- > 0;)
        kernel = turn->uses.items[i]->kernel;
    return kernel;
}

void say_state(struct line *line, const struct state *state)
{
    line_puts(line, state->kind == STATE_VERSION ? ROLE_VERSION : ROLE_WARNING,
              state_name(state).text);
}

void say_turn_states(struct line *line, const struct open_run *run, size_t turn)
{
    const struct state_list *states = &run->timeline.uses[turn];
    if (!states->len)
        return;
    const struct state *first = states->items[0], *last = states->items[states->len - 1];
    if (first != last && first->kind == STATE_VERSION && last->kind == STATE_VERSION)
        line_printf(line, ROLE_VERSION, "k%" PRId64 "…%" PRId64, first->number, last->number);
    else
        say_state(line, last);
}

void say_version(struct line *line, struct version version)
{
    if (version.kernel == REFERENCE)
        line_puts(line, ROLE_VERSION, "ref");
    else
        line_printf(line, ROLE_VERSION, "k%" PRId64, version.kernel);
}

void say_state_turns(struct line *line, const struct state *state)
{
    const struct counts *turns = &state->turns;
    if (turns->len)
        line_printf(line, ROLE_FAINT, "t%" PRId64, turns->items[0]);
    if (turns->len > 1)
        line_printf(line, ROLE_FAINT, "-%" PRId64, turns->items[turns->len - 1]);
}

static void say_version_turns(struct line *line, struct version version)
{
    say_state_turns(line, version_state(version));
}

void say_state_tags(struct line *line, const struct open_run *run, const struct state *state)
{
    bool is_final = state->kind == STATE_VERSION && state->number == run->run->summary.final_kernel;
    if (is_final)
        line_puts(line, ROLE_ACCENT, run->final_tag);
    if (state == timeline_best(&run->timeline) && run->timeline.len > 1)
        line_puts(line, ROLE_GOOD, is_final ? " best" : "best");
}

static void say_version_tags(struct line *line, struct version version)
{
    if (version_state(version))
        say_state_tags(line, version.run, version_state(version));
}

void say_figure(struct line *line, const struct timeline *timeline, const struct state *state)
{
    if (!isnan(state->figure)) {
        line_puts(line, state->is_record ? ROLE_GOOD : ROLE_PLAIN,
                  format_figure(state->figure, timeline->unit).text);
    } else if (state->measurements.len) {
        const struct measurement *unranked = state->measurements.items[0];
        line_printf(line, ROLE_FAINT, "(%s)", format_figure(unranked->value, unranked->unit).text);
    }
}

static void say_after_gap(struct line *line, struct version version,
                          void (*say)(struct line *, struct version))
{
    struct line part = {0};
    say(&part, version);
    if (part.text.len)
        line_gap(line);
    line_append(line, &part);
    line_release(&part);
}

void say_lineage(struct line *line, struct version version)
{
    const struct lineage *lineage = version_lineage(version);
    struct buf words = {0};
    if (lineage)
        lineage_describe(&words, lineage);
    if (lineage && words.len) {
        line_gap(line);
        line_add(line, lineage->twin == UNKNOWN ? ROLE_FAINT : ROLE_WARNING, buf_str(&words));
    }
    buf_release(&words);
}

void say_version_results(struct line *line, struct version version)
{
    say_version(line, version);
    const struct kernel *kernel = version_kernel(version);
    if (!kernel)
        return;
    say_after_gap(line, version, say_version_turns);
    if (kernel->logged.verdict != VERDICT_UNKNOWN || !isnan(kernel->logged.time_us)) {
        line_gap(line);
        say_logged(line, &kernel->logged);
    }
    if (isnan(kernel->logged.time_us) && !isnan(version_state(version)->figure)) {
        line_gap(line);
        say_figure(line, &version.run->timeline, version_state(version));
    }
    if (version_replay(version)) {
        line_puts(line, ROLE_FAINT, "  replayed ");
        say_replayed(line, version_replay(version));
    }
}

void say_version_summary(struct line *line, struct version version)
{
    say_version_results(line, version);
    say_after_gap(line, version, say_version_tags);
    const struct lineage *lineage = version_lineage(version);
    if (lineage && lineage->twin != UNKNOWN)
        say_lineage(line, version);
}

void say_note(struct line *line, const struct note *note)
{
    struct buf words = {0};
    note_describe(&words, note ? &(struct note){.tags = note->tags} : NULL);
    if (note)
        line_gap(line);
    line_add(line, ROLE_KEY, buf_str(&words));
    buf_release(&words);
    const char *gap = note && note->tags.len ? " " : "";
    for (struct str rest = str_of(note ? note->text : NULL), text; str_next_line(&rest, &text);
         gap = " · ")
        line_printf(line, ROLE_EMPHASIS, "%s%.*s", gap, STR_ARG(text));
}

void document_add_note(struct document *document, int depth, const struct note *note)
{
    struct line words = {0};
    say_note(&words, note);
    if (note)
        line_append(&document_field(document, depth, "my note")->title, &words);
    line_release(&words);
}

void say_file(struct line *line, struct str path)
{
    if (path.len)
        line_printf(line, ROLE_ACCENT, "%.*s  ", STR_ARG(path));
}

void say_file_in_document(struct view *document_view, struct line *line)
{
    say_file(line,
             document_current_file(document_view_document((struct document_view *)document_view)));
}

void section_set_version(struct section *section, struct version version, size_t fold_over)
{
    struct str text = version_shown_text(version);
    section_set_text(section, text, FORMAT_CODE, fold_over);
    section->language = language_guess(version_path(version), text);
    section->kernel = version.kernel;
    section->origin.place = version.kernel == REFERENCE ? PLACE_REFERENCE : PLACE_KERNEL;
    size_t files = 0;
    for (struct str path, file; bundle_next_file(&text, &path, &file);)
        files++;
    if (files > 1)
        line_printf(&section->title, ROLE_FAINT, " in %zu files", files);
    enum fidelity fidelity = version_source(version)->fidelity;
    if (fidelity != FIDELITY_EXACT)
        line_printf(&section->title, fidelity == FIDELITY_DOUBTFUL ? ROLE_WARNING : ROLE_FAINT,
                    ", %s", fidelity_names[fidelity]);
}

void section_set_patch(struct section *section, struct str patch, size_t fold_over)
{
    struct line_counts lines = count_changed_lines(patch);
    line_printf(&section->title, ROLE_GOOD, "  +%zu", lines.added);
    line_printf(&section->title, ROLE_BAD, " -%zu", lines.removed);
    section->text = patch;
    section->format = FORMAT_PATCH;
    section->foldable = true;
    section->folded = count_source_lines(patch) > fold_over;
}
