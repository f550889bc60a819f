/* A version or a gap as a document: its figures, what changed, and what the agent said of it. */
#include <inttypes.h>

#include "core/query/story.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"

enum { SHORT_REMARK = 12, LONG_REMARK = 40, LONG_CHANGE = 400 }; /* lines */

static void add_phrase(struct document *document, const char *label, enum role role,
                       struct buf *words)
{
    if (words->len)
        line_add(&document_field(document, 0, label)->title, role, buf_str(words));
    buf_clear(words);
}

static void add_measurements(struct document *document, const struct run *run,
                             const struct state *state)
{
    struct buf words = {0};
    int depth = state->measurements.len > 1;
    if (depth) {
        struct section *all = document_row(document, 0);
        line_printf(&all->title, ROLE_FAINT, "%zu measurements", state->measurements.len);
        all->foldable = all->folded = true;
    }
    VEC_EACH (measurement, &state->measurements) {
        buf_clear(&words);
        describe_measurement(&words, *measurement);
        line_printf(&document_field(document, depth, "measured")->title, ROLE_PLAIN,
                    "%s in t%" PRId64, words.data, run->turns.items[(*measurement)->turn]->number);
    }
    buf_release(&words);
}

void describe_figures(struct document *document, struct open_run *run, const struct state *state)
{
    struct buf words = {0};
    describe_figure(&words, &run->timeline, state);
    add_phrase(document, "figure", ROLE_STRONG, &words);
    describe_gain(&words, &run->timeline, state);
    add_phrase(document, "gain", state->rank ? ROLE_GOOD : ROLE_PLAIN, &words);
    buf_release(&words);
    if (state->measurements.len > 1 || isnan(state->figure))
        add_measurements(document, run->run, state);
}

static void set_remark(struct document *document, struct section *section,
                       const struct remark *remark, size_t fold_over)
{
    line_gap(&section->title);
    line_printf(&section->title, ROLE_FAINT, "t%" PRId64 " %s", remark->turn,
                remark->kind == BLOCK_TEXT ? "reply" : "reasoning");
    section_set_text(section, arena_copy(&document->arena, remark->text), FORMAT_MARKDOWN,
                     fold_over);
}

static void add_remarks(struct document *document, const char *title, const struct remarks *remarks)
{
    if (remarks->len)
        document_heading(document, title);
    VEC_EACH (remark, remarks)
        set_remark(document, document_row(document, 1), remark, SHORT_REMARK);
}

static void add_change(struct document *document, const struct story_change *change)
{
    struct section *section = document_heading(document, "change");
    line_printf(&section->title, ROLE_PLAIN, "  %s", change->title);
    if (change->hunks.data)
        section_set_patch(section, arena_copy(&document->arena, change->hunks), LONG_CHANGE);
    else
        line_printf(&section->title, ROLE_WARNING, "  %s", change->note);
    section->foldable = change->hunks.data;
}

void describe_story(struct document *document, struct open_run *run, const struct state *state)
{
    struct story story;
    story_init(&story, run->store, &run->timeline, state);
    if (story.reason)
        set_remark(document, document_heading(document, "before"), story.reason, LONG_REMARK);
    if (story.changes_left_out)
        line_printf(&document_row(document, 0)->title, ROLE_FAINT,
                    "the first %zu changes are left out", story.changes_left_out);
    VEC_EACH (change, &story.changes)
        add_change(document, change);
    if (story.before.len > 1)
        add_remarks(document, "all that led to it", &story.before);
    add_remarks(document, "after the figure", &story.after);
    story_release(&story);
}

void describe_reason(struct document *document, struct version version)
{
    struct story story = {0};
    struct section *section = document_row(document, 0);
    if (version.run->run->summary.key) /* an edited copy has no log */
        story_init(&story, version.run->store, &version.run->timeline, version_state(version));
    if (story.reason)
        set_remark(document, section, story.reason, NEVER_FOLD);
    else
        line_puts(&section->title, ROLE_FAINT, "the log has none");
    story_release(&story);
}

void describe_gap(struct document *document, struct open_run *run, const struct state *state)
{
    struct line *title = &document_row(document, 0)->title;
    say_state(title, state);
    if (state->use)
        line_printf(title, ROLE_FAINT, "  t%" PRId64, state->turns.items[0]);
    line_printf(title, ROLE_WARNING, "  %s%s", state->use ? "gap: " : "",
                state->use ? gap_note(state->use) : "the file before the run's first edit");
    describe_figures(document, run, state);
    const char *path = state_path(&run->timeline, state);
    if (path && !str_is(str_of(run_main_file(run->run)), path))
        line_puts(&document_field(document, 0, "file")->title, ROLE_PLAIN, path);
    describe_story(document, run, state);
}
