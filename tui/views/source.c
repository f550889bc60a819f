/* One version: what is known of it, and its code. */
#include <inttypes.h>

#include "core/lex/bundle.h"
#include "core/query/describe.h"
#include "core/store/replays.h"
#include "tui/actions.h"
#include "tui/browser.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/document_view.h"

struct source_view {
    struct document_view base;
    struct version version;
};

static void add_remark(struct document *document, const char *label, enum role role,
                       const char *text)
{
    if (text)
        line_puts(&document_field(document, 0, label)->title, role, text);
}

static void add_races(struct document *document, struct version version)
{
    struct result_list races =
        store_races(version.run->store, version.run->run, version_kernel(version));
    struct buf words = {0};
    VEC_EACH (race, &races) {
        buf_clear(&words);
        describe_race(&words, *race);
        add_remark(document, "race", ROLE_PLAIN, words.data);
    }
    buf_release(&words);
    result_list_release(&races);
}

void describe_version(struct document *document, struct version version, bool with_story)
{
    const struct kernel *kernel = version_kernel(version);
    struct source *source = version_source(version);
    say_version_summary(&document_row(document, 0)->title, version);
    if (kernel) {
        document_add_note(document, 0,
                          notes_on_version(&version.run->run->summary.notes, version.kernel));
        describe_figures(document, version.run, version_state(version));
        add_races(document, version);
    }
    const struct lineage *lineage = version_lineage(version);
    if (lineage && lineage->parent != UNKNOWN && !with_story)
        line_printf(&document_field(document, 0, "made from")->title, ROLE_PLAIN,
                    "k%" PRId64 ", +%zu -%zu lines", lineage->parent, lineage->added,
                    lineage->removed);
    const char *main_file = with_story ? run_main_file(version.run->run) : NULL;
    if (!main_file || !str_is(str_of(version_path(version)), main_file))
        add_remark(document, "file", ROLE_PLAIN, version_path(version));
    struct bundle files = bundle_unpack(&document->arena, version_text(version), NULL);
    add_remark(document, "uses", ROLE_PLAIN,
               files.len > 1 ? bundle_names(&document->arena, &files, 1) : NULL);
    add_remark(document, "logged error", ROLE_BAD, kernel ? kernel->logged.error : NULL);
    add_remark(document, source->fidelity ? fidelity_names[source->fidelity] : "note",
               source->fidelity == FIDELITY_DOUBTFUL ? ROLE_WARNING : ROLE_FAINT, source->note);
    if (version_replay(version)) {
        struct section *replay = document_heading(document, "replay  ");
        const char *reason = version_replay(version)->reason;
        replay->folded = true;
        say_replayed(&replay->title, version_replay(version));
        line_printf(&replay->title, ROLE_FAINT, "  %s", reason ? reason : "");
        describe_replay(document, 1, version_replay(version));
    }
    if (kernel && with_story)
        describe_story(document, version.run, version_state(version));
    section_set_version(document_heading(document, "source"), version, NEVER_FOLD);
    if (text_exists(&source->logged)) {
        struct section *logged = document_heading(document, "as logged");
        section_set_text(logged, open_run_text(version.run, &source->logged), FORMAT_CODE, 0);
        logged->language = language_guess(version_path(version), version_text(version));
    }
}

static struct version version(struct view *view)
{
    return ((struct source_view *)view)->version;
}

static struct note_place note_place(struct view *view)
{
    return note_place_of(version(view));
}

static void fill(struct document_view *base, struct document *document)
{
    describe_version(document, version(&base->view), false);
}

static void title(struct view *view, struct line *crumb)
{
    say_version(crumb, version(view));
}

static bool offers(struct view *view, enum request request)
{
    (void)view;
    return request != REQUEST_SOURCE;
}

static bool handle(struct view *view, enum request request)
{
    struct version *shown = &((struct source_view *)view)->version;
    if (request == REQUEST_COPY)
        return action_copy(view->browser, version_text(*shown));
    if (request != REQUEST_NEXT_ITEM && request != REQUEST_PREVIOUS_ITEM)
        return false;
    int64_t kernel = shown->kernel + (request == REQUEST_NEXT_ITEM ? 1 : -1);
    if (version_of(shown->run, kernel).run)
        shown->kernel = kernel;
    document_view_refresh(view);
    return true;
}

static void refresh(struct view *view)
{
    open_run_refresh(version(view).run);
    document_view_refresh(view);
}

static void release(struct view *view)
{
    document_view_release(view);
    open_run_drop(version(view).run);
}

static const struct view_ops source_ops = {
    .name = "Source",
    .requests = (const enum request[]){REQUEST_NEXT_ITEM, REQUEST_PREVIOUS_ITEM, VERSION_REQUESTS,
                                       NOTE_REQUESTS, INSPECTION_REQUESTS, DOCUMENT_VIEW_REQUESTS,
                                       REQUEST_NONE},
    .offers = offers,
    .title = title,
    .status = say_file_in_document,
    .draw = document_view_draw,
    .pane = document_view_pane,
    .handle = handle,
    .version = version,
    .note_place = note_place,
    .refresh = refresh,
    .release = release,
};

struct view *source_view_new(struct browser *browser, struct version version)
{
    struct source_view *source = document_view_new(browser, &source_ops, sizeof *source, fill);
    version_keep(&source->version, version);
    return &source->base.view;
}
