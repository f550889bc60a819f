/* One replay: its stages while it runs, then its result beside the logged one. */
#include <inttypes.h>

#include "core/base/display.h"
#include "core/base/units.h"
#include "core/explain/counters_sheet.h"
#include "core/store/replays.h"
#include "gpu/export/export.h"
#include "tui/browser.h"
#include "tui/state/edit.h"
#include "tui/state/slice.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/document_view.h"
#include "tui/widgets/sheet.h"

enum { WIDEST_LOGGED = 30 };

struct replay_view {
    struct document_view base;
    struct replay *replay;
    bool shows_history;
};

static int logged_width(const struct description *description)
{
    size_t width = 0;
    VEC_EACH (row, &description->rows)
        if (row->logged)
            width = MAX(width, MAX(display_width(str_of(row->logged)), sizeof "LOGGED"));
    return (int)MIN(width, WIDEST_LOGGED);
}

static int label_width(const struct description *description)
{
    size_t width = 0;
    VEC_EACH (row, &description->rows)
        width = MAX(width, display_width(str_of(row->label)));
    return (int)MIN(width, WIDEST_LOGGED);
}

static struct section *add_row(struct document *document, int depth, const char *label, int width)
{
    struct section *section = document_row(document, depth);
    line_add(&section->title, ROLE_FAINT, str_of(label));
    line_pad(&section->title, width);
    line_puts(&section->title, ROLE_PLAIN, "  ");
    section->hang = width + 2;
    return section;
}

static void add_rows(struct document *document, int depth, const struct description *description)
{
    int labels = label_width(description), logged = logged_width(description);
    if (logged)
        line_printf(&add_row(document, depth, "", labels)->title, ROLE_FAINT, "%-*s  HERE", logged,
                    "LOGGED");
    VEC_EACH (row, &description->rows) {
        struct section *section = add_row(document, depth, row->label, labels);
        if (row->logged) {
            line_puts(&section->title, ROLE_PLAIN, row->logged);
            if (line_width(&section->title) > section->hang + logged)
                section = add_row(document, depth, "", labels);
            section->hang += logged + 2;
            line_pad(&section->title, section->hang);
        }
        line_puts(&section->title, role_of_tone(row->tone), row->here);
    }
}

void describe_replay(struct document *document, int depth, const struct replay_result *result)
{
    struct description description = replay_describe(result);
    add_rows(document, depth, &description);
    struct sheet counters = {0};
    sheet_add_counters_of_replay(&counters, result);
    document_add_sheet(document, depth, &counters);
    if (description.output.len) {
        struct str output = arena_copy(&document->arena, description.output);
        struct section *section =
            depth ? document_row(document, depth) : document_heading(document, "");
        line_puts(&section->title, ROLE_HEADING, "output");
        section_set_text(section, output, FORMAT_OUTPUT, depth ? 0 : NEVER_FOLD);
        size_t error = str_find(output, "error");
        section->decisive = error == STR_NOT_FOUND ? str_find(output, "Error") : error;
    }
    arena_release(&description.arena);
}

static void add_progress(struct document *document, const struct replay *replay)
{
    const struct replay_progress *progress = &replay->progress;
    if (!replay->thread) {
        line_puts(&document_row(document, 0)->title, ROLE_FAINT, "waiting for other replays");
        return;
    }
    for (enum replay_stage stage = 0; stage < STAGE_COUNT; stage++) {
        bool is_passed_over =
            stage == STAGE_INSPECTING || (stage == STAGE_STRICT && !replay->order.strict);
        if (is_passed_over && progress->stage != stage)
            continue;
        struct line *line = &document_row(document, 0)->title;
        if (stage != progress->stage) {
            line_puts(line, stage < progress->stage ? ROLE_GOOD : ROLE_FAINT,
                      stage < progress->stage ? "✓ " : "· ");
            line_puts(line, ROLE_FAINT, replay_stage_names[stage]);
            continue;
        }
        say_spinner(line);
        line_printf(line, ROLE_STRONG, " %s", replay_stage_names[stage]);
        if (progress->total)
            line_printf(line, ROLE_PLAIN, " %d/%d", progress->done, progress->total);
        line_printf(line, ROLE_FAINT, "  %s",
                    replay->is_cancelling ? "cancelling" : progress->detail);
    }
    if (progress->provisional[0])
        line_puts(&document_field(document, 0, "so far")->title, ROLE_WARNING,
                  progress->provisional);
}

static void add_history(struct document *document, struct version version)
{
    struct result_list results =
        store_replays(version.run->store, version.run->run, version_kernel(version));
    line_printf(&document_heading(document, "history")->title, ROLE_FAINT, "  %zu stored",
                results.len);
    VEC_EACH (each, &results) {
        const struct replay_result *result = *each;
        struct section *section = document_row(document, 1);
        section->foldable = section->folded = true;
        say_replayed(&section->title, result);
        const char *const facts[] = {result->replayed_at, result->gpu,
                                     builder_names[result->builder], result->rules.name};
        for (size_t i = 0; i < COUNT_OF(facts); i++)
            if (facts[i])
                line_printf(&section->title, ROLE_FAINT, "  %s", facts[i]);
        describe_replay(document, 2, result);
    }
    result_list_release(&results);
}

static void fill(struct document_view *base, struct document *document)
{
    const struct replay_view *view = (struct replay_view *)base;
    const struct replay *replay = view->replay;
    say_version_summary(&document_row(document, 0)->title, replay->order.version);
    if (replay->order.edited.run)
        line_puts(&document_field(document, 0, "edited copy")->title, ROLE_ACCENT,
                  version_path(replay->order.edited));
    if (replay->kept_as)
        line_printf(&document_field(document, 0, "kept as")->title, ROLE_VERSION, "%s",
                    replay->kept_as);
    if (replay->order.rival.run)
        say_version_summary(&document_field(document, 0, "against")->title, replay->order.rival);
    document_space(document);
    if (view->shows_history)
        add_history(document, replay->order.version);
    else if (replay->result)
        describe_replay(document, 0, replay->result);
    else
        add_progress(document, replay);
}

static void title(struct view *view, struct line *crumb)
{
    const struct replay_order *order = &((struct replay_view *)view)->replay->order;
    line_puts(crumb, ROLE_PLAIN, order->rival.run ? "Race " : "Replay ");
    say_version(crumb, order->version);
    if (order->edited.run)
        line_puts(crumb, ROLE_PLAIN, ", edited");
}

static void status(struct view *view, struct line *out)
{
    const struct replay *replay = ((struct replay_view *)view)->replay;
    if (view->browser->options.replay.no_sandbox)
        line_puts(out, ROLE_WARNING, "no sandbox  ");
    if (replay->result)
        line_printf(out, ROLE_FAINT, "took %s",
                    format_duration(replay->ended_s - replay->started_s).text);
    else if (replay->thread)
        line_puts(out, ROLE_FAINT, format_duration(seconds_now() - replay->started_s).text);
}

static void draw(struct view *view, struct area area)
{
    if (!((struct replay_view *)view)->replay->result)
        document_view_refresh(view);
    document_view_draw(view, area);
}

static bool offers(struct view *view, enum request request)
{
    const struct replay *replay = ((struct replay_view *)view)->replay;
    if (request == REQUEST_CANCEL)
        return !replay->result && !replay->is_cancelling;
    if (request == REQUEST_DIFF_EDIT)
        return replay->order.edited.run;
    return request == REQUEST_HISTORY || request == REQUEST_EXPORT || replay->result;
}

/* `edited` may be none, to run the same source. */
static bool run_again(struct replay_view *view, bool strict, struct version edited)
{
    struct replay *last = view->replay;
    struct replay_order order = last->order;
    order.strict = strict;
    if (edited.run) {
        order.edited_from = order.edited;
        order.edited = edited;
    }
    view->replay = replay_order(view->base.view.browser, order);
    view->shows_history = false;
    replay_drop(last);
    document_view_refresh(&view->base.view);
    return true;
}

static struct version version(struct view *view)
{
    const struct replay_order *order = &((struct replay_view *)view)->replay->order;
    return order->edited.run ? order->edited : order->version;
}

static bool edit_and_run(struct replay_view *view)
{
    struct error error;
    struct version edited = edit_copy(version(&view->base.view), &error);
    if (!edited.run)
        return browser_say(view->base.view.browser, ROLE_WARNING, "%s", error.message);
    run_again(view, view->replay->order.strict, edited);
    open_run_drop(edited.run);
    return true;
}

static void on_export_prompt(struct view *view, struct str folder, enum prompt_step step)
{
    if (step != PROMPT_ACCEPTED || !folder.len)
        return;
    struct replay_order order = ((struct replay_view *)view)->replay->order;
    order.rival = (struct version){0};
    const char *home = getenv("HOME");
    bool is_at_home = home && str_consume(&folder, "~/");
    char *path = xasprintf("%s%s%s", is_at_home ? home : "", is_at_home ? "/" : "", folder.data);
    struct error error;
    struct job *job = replay_make_job(view->browser, &order, &error);
    if (job && export_job(job, path, &error))
        browser_say(view->browser, ROLE_PLAIN, "wrote %s; its rerun.py has no sandbox", path);
    else
        browser_say(view->browser, ROLE_BAD, "%s", error.message);
    job_free(job);
    free(path);
}

static bool ask_export(struct replay_view *view)
{
    struct version version = view->replay->order.version;
    char *folder = xasprintf("%.6s-k%" PRId64, version.run->run->summary.id, version.kernel);
    browser_ask(&view->base.view, "export to", folder, on_export_prompt);
    free(folder);
    return true;
}

static bool handle(struct view *base, enum request request)
{
    struct replay_view *view = (struct replay_view *)base;
    switch (request) {
    case REQUEST_CANCEL:
        replay_cancel(view->replay);
        return true;
    case REQUEST_AGAIN:
    case REQUEST_STRICT:
        return run_again(view, request == REQUEST_STRICT, (struct version){0});
    case REQUEST_EXPORT:
        return ask_export(view);
    case REQUEST_EDIT:
        return edit_and_run(view);
    case REQUEST_DIFF_EDIT:
        browser_push(base->browser, diff_view_new(base->browser, view->replay->order.version,
                                                  view->replay->order.edited));
        return true;
    case REQUEST_FIRST_ERROR:
        return document_go_to_decisive(document_view_document(&view->base)) ||
               browser_say(base->browser, ROLE_PLAIN, "the output shows no error");
    case REQUEST_HISTORY:
        view->shows_history = !view->shows_history;
        document_view_refresh(base);
        return true;
    default:
        return false;
    }
}

static void refresh(struct view *view)
{
    open_run_refresh(((struct replay_view *)view)->replay->order.version.run);
    document_view_refresh(view);
}

static void release(struct view *view)
{
    document_view_release(view);
    replay_drop(((struct replay_view *)view)->replay);
}

static const struct view_ops replay_ops = {
    .name = "Replay",
    .requests = (const enum request[]){REQUEST_CANCEL, REQUEST_AGAIN, REQUEST_STRICT, REQUEST_EDIT,
                                       REQUEST_DIFF_EDIT, REQUEST_FIRST_ERROR, REQUEST_HISTORY,
                                       REQUEST_EXPORT, REQUEST_MACHINE_CODE, REQUEST_COUNTERS,
                                       REQUEST_SOURCE, REQUEST_FOLD, REQUEST_NONE},
    .offers = offers,
    .title = title,
    .status = status,
    .draw = draw,
    .pane = document_view_pane,
    .handle = handle,
    .version = version,
    .refresh = refresh,
    .release = release,
};

struct view *replay_view_new(struct browser *browser, struct replay_order order)
{
    struct replay_view *view = document_view_new(browser, &replay_ops, sizeof *view, fill);
    view->replay = replay_order(browser, order);
    return &view->base.view;
}
