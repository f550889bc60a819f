/* One run: a row of tabs, each a view of its own. */
#include "core/store/watch.h"
#include "tui/browser.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/document_view.h"
#include "tui/widgets/split.h"

struct run_view {
    struct view view;
    struct open_run *run;
    int64_t run_version;
    struct view *tabs[TAB_COUNT]; /* made when first opened */
    struct area labels[TAB_COUNT];
};

static const struct {
    const char *name;
    enum request request;
    struct view *(*make)(struct browser *browser, struct open_run *const *run);
} tabs[TAB_COUNT] = {
    [TAB_TURNS] = {"Turns", REQUEST_TAB_TURNS, turns_tab_new},
    [TAB_KERNELS] = {"Kernels", REQUEST_TAB_KERNELS, kernels_tab_new},
    [TAB_STATS] = {"Stats", REQUEST_TAB_STATS, stats_tab_new},
    [TAB_TASK] = {"Task", REQUEST_TAB_TASK, task_tab_new},
};

static void open_tab(struct run_view *view, enum tab tab)
{
    if (!view->tabs[tab])
        view->tabs[tab] = tabs[tab].make(view->view.browser, &view->run);
    view->view.inner = view->tabs[tab];
}

static void title(struct view *view, struct line *crumb)
{
    line_puts(crumb, ROLE_PLAIN, run_title(&((struct run_view *)view)->run->run->summary));
}

static void draw_tabs(struct run_view *view, struct area *row)
{
    struct line label = {0};
    for (enum tab tab = 0; tab < TAB_COUNT; tab++) {
        bool is_open = view->tabs[tab] == view->view.inner;
        line_clear(&label);
        line_printf(&label, ROLE_KEY, " %s", bindings[tabs[tab].request].keys);
        line_printf(&label, is_open ? ROLE_STRONG : ROLE_FAINT, " %s ", tabs[tab].name);
        if (is_open)
            line_ground(&label, 0, label.text.len, GROUND_SELECTED);
        view->labels[tab] = area_take_left(row, area_put(*row, &label));
    }
    line_release(&label);
}

static void draw_verdict(const struct run_summary *run, struct area row)
{
    struct line line = {0};
    if (run->outcome)
        say_outcome(&line, run);
    if (run->happened) {
        line_gap(&line);
        say_happened(&line, run);
    }
    area_take_left(&row, 2);
    area_take_right(&row, 1);
    area_take_right(&row, area_put_right(row, &line) + 2);
    line_clear(&line);
    if (run->model)
        line_puts(&line, ROLE_ACCENT, run->model);
    if (line_width(&line) <= row.width)
        area_put_right(row, &line);
    line_release(&line);
}

static void draw(struct view *base, struct area area)
{
    struct run_view *view = (struct run_view *)base;
    struct area row = area_take_top(&area, area.height > 2);
    draw_tabs(view, &row);
    draw_verdict(&view->run->run->summary, row);
    if (area.height > 12)
        area_fill(area_take_top(&area, 1), L'─', ROLE_RULE);
    base->inner->ops->draw(base->inner, area);
}

static bool point(struct view *base, int x, int y, bool clicked)
{
    struct run_view *view = (struct run_view *)base;
    for (enum tab tab = 0; clicked && tab < TAB_COUNT; tab++)
        if (area_contains(view->labels[tab], x, y))
            return open_tab(view, tab), true;
    return false;
}

static bool handle(struct view *view, enum request request)
{
    for (enum tab tab = 0; tab < TAB_COUNT; tab++)
        if (request == tabs[tab].request)
            return open_tab((struct run_view *)view, tab), true;
    if (request != REQUEST_NEXT_GAIN)
        return false;
    open_tab((struct run_view *)view, TAB_KERNELS);
    return view->inner->ops->handle(view->inner, request);
}

/* Every tab lets go of the old run's texts before those are freed. */
static void refresh(struct view *base)
{
    struct run_view *view = (struct run_view *)base;
    int64_t key = view->run->run->summary.key, version = store_run_version(view->run->store, key);
    open_run_refresh(view->run);
    struct open_run *old = view->run, *grown = NULL;
    if (version != view->run_version && version != UNKNOWN)
        grown = browser_open_run(base->browser, key);
    if (!grown)
        return;
    view->run = grown;
    view->run_version = version;
    for (enum tab tab = 0; tab < TAB_COUNT; tab++)
        if (view->tabs[tab])
            view->tabs[tab]->ops->refresh(view->tabs[tab]);
    open_run_drop(old);
}

static void release(struct view *base)
{
    struct run_view *view = (struct run_view *)base;
    for (enum tab tab = 0; tab < TAB_COUNT; tab++)
        view_free(view->tabs[tab]);
    open_run_drop(view->run);
}

static const struct view_ops run_ops = {
    .name = "Run",
    .requests = (const enum request[]){REQUEST_TAB_TURNS, REQUEST_TAB_KERNELS, REQUEST_TAB_STATS,
                                       REQUEST_TAB_TASK, REQUEST_NONE},
    .title = title,
    .draw = draw,
    .point = point,
    .handle = handle,
    .refresh = refresh,
    .release = release,
};

struct view *run_view_new(struct browser *browser, struct open_run *run)
{
    struct run_view *view = view_new(browser, &run_ops, sizeof *view);
    view->run = open_run_share(run);
    view->run_version = store_run_version(browser->store, run->run->summary.key);
    open_tab(view, run->run->turns.len && !run_is_kept(&run->run->summary) ? TAB_TURNS
                   : run->run->kernels.len                                 ? TAB_KERNELS
                                                                           : TAB_TASK);
    return &view->view;
}

struct document *run_view_show(struct view *view, enum tab tab, size_t row)
{
    open_tab((struct run_view *)view, tab);
    if (tab != TAB_TURNS && tab != TAB_KERNELS)
        return document_view_document((struct document_view *)view->inner);
    struct split *split = (struct split *)view->inner;
    split->in_details = row != NO_ITEM;
    if (split->in_details)
        split_select(split, row);
    return split_details(split);
}

struct document *run_view_show_version(struct view *view, int64_t kernel)
{
    struct open_run *run = ((struct run_view *)view)->run;
    struct version version = version_of(run, kernel);
    return run_view_show(view, TAB_KERNELS,
                         version.run ? (size_t)(version_state(version) - run->timeline.items)
                                     : NO_ITEM);
}

void run_view_show_place(struct view *view, int64_t turn, int64_t kernel)
{
    const struct run *run = ((struct run_view *)view)->run->run;
    size_t row = 0;
    while (row < run->turns.len && run->turns.items[row]->number != turn)
        row++;
    if (kernel != UNKNOWN)
        run_view_show_version(view, kernel);
    else
        run_view_show(view, row < run->turns.len ? TAB_TURNS : TAB_TASK, row);
}
