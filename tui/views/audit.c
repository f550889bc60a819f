/* The logs' claims beside the stored replays. Each disputed kernel opens from here. */
#include <inttypes.h>

#include "core/base/display.h"
#include "core/tally/audit.h"
#include "tui/browser.h"
#include "tui/state/background.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/document_view.h"

struct audit_work {
    struct run_set set;
    struct audit_options options;
    struct audit audit;
};

struct audit_view {
    struct document_view base;
    struct run_set set;
    struct audit_options options;
    struct background *shown, *next; /* the old audit stays until the new one is ready */
    unsigned replays_ended;          /* the browser's count, when the audit began */
};

static void compute(struct store *store, void *argument)
{
    struct audit_work *work = argument;
    selection_drop_kept(&work->set.runs);
    audit_compute(&work->audit, store, &work->set.runs, work->options);
}

static void release_work(void *argument)
{
    struct audit_work *work = argument;
    audit_release(&work->audit);
    run_set_release(&work->set);
}

static void start(struct audit_view *view)
{
    static const struct background_ops ops = {compute, release_work};
    struct browser *browser = view->base.view.browser;
    struct audit_work *work = xmalloc(sizeof *work);
    *work = (struct audit_work){.set = run_set_copy(&view->set), .options = view->options};
    background_drop(view->next);
    view->next = background_start(browser->store, &ops, work);
    view->replays_ended = browser->replays.ended;
}

static enum role role_of(enum agreement agreement)
{
    if (agreement_is_dispute(agreement))
        return agreement == AGREEMENT_REFUTED ? ROLE_BAD : ROLE_WARNING;
    return agreement == AGREEMENT_CONFIRMED ? ROLE_GOOD : ROLE_FAINT;
}

static void add_agreements(struct document *document, const struct audit *audit)
{
    enum { NAME_WIDTH = 12 };
    line_printf(&document_heading(document, "logged against replayed")->title, ROLE_FAINT,
                "  %s %s", format_count((int64_t)audit->entries.len).text,
                audit->options.every_version ? "versions" : "final versions");
    for (enum agreement agreement = 0; agreement < AGREEMENT_COUNT; agreement++) {
        int64_t count = audit->agreements[agreement];
        if (!count)
            continue;
        struct bar bar = {agreement_names[agreement], NAME_WIDTH,
                          (double)count / (double)audit->entries.len, role_of(agreement)};
        struct line *line = &document_bar(document, 1, bar)->title;
        line_printf(line, ROLE_STRONG, "%5s", format_count(count).text);
        line_printf(line, ROLE_FAINT, "  %s", agreement_meanings[agreement]);
    }
    if (audit->agreements[AGREEMENT_NOT_REPLAYED])
        line_puts(&document_row(document, 1)->title, ROLE_FAINT,
                  "'warpback replay --all' replays the rest; this view follows it.");
}

static void say_change(struct line *line, const char *name, struct label before, struct label after)
{
    line_printf(line, ROLE_FAINT, "%s ", name);
    line_printf(line, ROLE_PLAIN, "%4s → ", before.text);
    line_printf(line, ROLE_STRONG, "%-6s", after.text);
}

static void add_group(struct document *document, const struct audit_group *group, const char *name,
                      int width)
{
    struct line *line =
        &document_bar(document, 1, (struct bar){name, width, NAN, ROLE_PLAIN})->title;
    const struct rates *before = &group->before, *after = &group->after;
    say_change(line, "passed", pass_rate_label(before), pass_rate_label(after));
    say_change(line, "fast_1", fast_p_label(before, 1), fast_p_label(after, 1));
    say_change(line, "median", median_speedup_label(before), median_speedup_label(after));
    line_printf(line, ROLE_FAINT, " of %" PRId64, after->judged);
}

static void add_rates(struct document *document, const struct audit *audit)
{
    enum { WIDEST_NAME = 32 };
    size_t width = sizeof "(unknown)";
    VEC_EACH (group, &audit->groups)
        width = MAX(width, display_width(str_of(group->group.names[0])));
    document_heading(document, "logged → replayed, by model");
    VEC_EACH (group, &audit->groups)
        add_group(document, group, group->group.names[0] ? group->group.names[0] : "(unknown)",
                  (int)MIN(width, WIDEST_NAME));
    if (audit->groups.len > 1)
        add_group(document, &audit->total, "all", (int)MIN(width, WIDEST_NAME));
    bool is_marked = false;
    VEC_EACH (group, &audit->groups)
        is_marked |= rates_caveat(&group->before, &document->arena) ||
                     rates_caveat(&group->after, &document->arena);
    if (is_marked)
        line_puts(&document_row(document, 1)->title, ROLE_FAINT, few_mark_meaning);
}

static int cell_at(struct audit_axis axis, double speedup, int cells)
{
    return (int)lround(audit_axis_position(axis, speedup) * (cells - 1));
}

static void draw_plot(const struct section *section, struct area sheet)
{
    enum { ROWS = 13, WIDEST = 52, AXIS_WIDTH = 9 };
    const struct audit *audit = section->data;
    struct audit_axis axis = audit_axis(audit);
    struct area body = area_take_top(&sheet, ROWS), labels = area_take_left(&body, AXIS_WIDTH);
    area_fill(area_take_right(&labels, 1), L'│', ROLE_RULE);
    area_printf(labels, ROLE_FAINT, "%7s", format_speedup(axis.high).text);
    area_printf(area_row(labels, ROWS / 2), ROLE_FAINT, "   here");
    area_printf(area_row(labels, ROWS - 1), ROLE_FAINT, "%7s", format_speedup(axis.low).text);
    struct area plot = area_take_left(&body, WIDEST);
    for (int y = 0; y < ROWS; y++)
        area_set(plot, y * (plot.width - 1) / (ROWS - 1), ROWS - 1 - y, L'·', ROLE_RULE);
    /* Disputes come first among the entries, and are drawn last to lie on top. */
    for (size_t i = audit->entries.len; i-- > 0;) {
        const struct audit_entry *entry = &audit->entries.items[i];
        if (audit_entry_is_plotted(entry))
            area_set(plot, cell_at(axis, entry->logged_speedup, plot.width),
                     ROWS - 1 - cell_at(axis, entry->speedup, ROWS),
                     agreement_is_dispute(entry->agreement) ? L'×' : L'●',
                     role_of(entry->agreement));
    }
    area_take_left(&sheet, AXIS_WIDTH);
    area_printf(sheet, ROLE_FAINT, "%-*s%-*s%7s", plot.width / 2 - 3, format_speedup(axis.low).text,
                MAX(plot.width - plot.width / 2 - 4, 0), "logged", format_speedup(axis.high).text);
}

static void add_plot(struct document *document, const struct audit *audit)
{
    if (!audit_axis(audit).points)
        return;
    line_puts(&document_heading(document, "speedups")->title, ROLE_FAINT,
              "  below the dotted line is slower than logged");
    struct section *plot = document_row(document, 1);
    plot->chart = draw_plot;
    plot->data = audit;
}

static void add_entry(struct document *document, const struct audit_entry *entry)
{
    struct section *section = document_row(document, 1);
    section->data = entry;
    section->kernel = entry->kernel;
    section->hang = 2;
    line_printf(&section->title, ROLE_PLAIN, "%s ", run_title(entry->run));
    line_printf(&section->title, ROLE_VERSION, "k%" PRId64, entry->kernel);
    if (entry->run->model)
        line_printf(&section->title, ROLE_ACCENT, "  %s", entry->run->model);
    if (isfinite(entry->time_us))
        line_printf(&section->title, ROLE_PLAIN, "  %s", format_time(entry->time_us).text);
    if (entry->detail)
        line_printf(&section->title, ROLE_FAINT, "  %s", entry->detail);
}

static void add_causes(struct document *document, const struct audit *audit)
{
    enum { FEW = 8 };
    VEC_EACH (cause, &audit->causes) {
        struct section *heading = document_heading(document, "");
        line_puts(&heading->title, role_of(cause->agreement), agreement_names[cause->agreement]);
        line_printf(&heading->title, ROLE_HEADING, "  %s", cause->cause ? cause->cause : "");
        line_printf(&heading->title, ROLE_FAINT, "  %zu", cause->count);
        heading->folded = cause->count > FEW || !agreement_is_dispute(cause->agreement);
        for (size_t i = 0; i < cause->count; i++)
            add_entry(document, &audit->entries.items[cause->first + i]);
    }
}

static void fill(struct document_view *base, struct document *document)
{
    struct audit_view *view = (struct audit_view *)base;
    if (background_result(view->next)) {
        background_drop(view->shown);
        view->shown = view->next;
        view->next = NULL;
    }
    const struct audit_work *work = background_result(view->shown);
    if (!work) {
        line_puts(&document_row(document, 0)->title, ROLE_FAINT, "Reading the replays…");
        return;
    }
    add_agreements(document, &work->audit);
    if (work->audit.agreements[AGREEMENT_NOT_REPLAYED] < (int64_t)work->audit.entries.len)
        add_rates(document, &work->audit);
    add_plot(document, &work->audit);
    add_causes(document, &work->audit);
}

static const struct audit_entry *current_entry(struct view *view)
{
    const struct section *section =
        document_current(document_view_document((struct document_view *)view));
    return section->kernel == UNKNOWN ? NULL : section->data;
}

static bool offers(struct view *view, enum request request)
{
    return request != REQUEST_OPEN || current_entry(view);
}

static bool handle(struct view *base, enum request request)
{
    struct audit_view *view = (struct audit_view *)base;
    if (request == REQUEST_EVERY_VERSION) {
        view->options.every_version = !view->options.every_version;
        start(view);
        document_view_refresh(base);
    } else if (request == REQUEST_OPEN) {
        const struct audit_entry *entry = current_entry(base);
        struct open_run *run = browser_open_run(base->browser, entry->run->key);
        if (run) {
            browser_push(base->browser, run_view_new(base->browser, run));
            run_view_show_version(browser_top(base->browser), entry->kernel);
        }
        open_run_drop(run);
    }
    return request == REQUEST_EVERY_VERSION || request == REQUEST_OPEN;
}

static void refresh(struct view *base)
{
    struct audit_view *view = (struct audit_view *)base;
    if (run_set_update(&view->set, base->browser) ||
        view->replays_ended != base->browser->replays.ended)
        start(view);
    document_view_refresh(base);
}

static void release(struct view *base)
{
    struct audit_view *view = (struct audit_view *)base;
    document_view_release(base);
    background_drop(view->shown);
    background_drop(view->next);
    run_set_release(&view->set);
}

static const struct view_ops audit_ops = {
    .name = "Audit",
    .requests = (const enum request[]){REQUEST_OPEN, REQUEST_EVERY_VERSION, DOCUMENT_VIEW_REQUESTS,
                                       REQUEST_NONE},
    .offers = offers,
    .draw = document_view_draw,
    .pane = document_view_pane,
    .handle = handle,
    .refresh = refresh,
    .release = release,
};

struct view *audit_view_new(struct browser *browser, struct run_set set)
{
    struct audit_view *view = document_view_new(browser, &audit_ops, sizeof *view, fill);
    view->set = set;
    start(view);
    return &view->base.view;
}
