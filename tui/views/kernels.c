/* The Kernels tab: a row for each version, and the version in full. */
#include <string.h>

#include "core/query/address.h"
#include "tui/actions.h"
#include "tui/browser.h"
#include "tui/views/labels.h"
#include "tui/views/version_chart.h"
#include "tui/views/views.h"
#include "tui/widgets/split.h"

struct kernels_tab {
    struct split split;
    struct open_run *const *run;
};

enum { NUMBER, TURNS, LOGGED, REPLAYED, LINEAGE, NOTE, FILE_NAME };

static const struct list_column columns[] = {
    [NUMBER] = {"K", 8, 8, 0, false},          [TURNS] = {"TURNS", 12, 12, 4, false},
    [LOGGED] = {"LOGGED", 17, 28, 0, false},   [REPLAYED] = {"REPLAYED", 17, 40, 1, false},
    [LINEAGE] = {"LINEAGE", 22, 60, 2, false}, [NOTE] = {"NOTE", 9, 16, 3, false},
    [FILE_NAME] = {"FILE", 12, 40, 5, false},  {0},
};

static struct version version_at(const struct kernels_tab *tab, size_t row)
{
    return row == NO_ITEM ? (struct version){0} : version_of(*tab->run, (int64_t)row + 1);
}

static void say_replay_state(struct line *out, struct browser *browser, struct version version)
{
    const struct replay *replay = replay_under_way(&browser->replays, version);
    if (!replay) {
        say_replayed_briefly(out, version_replay(version));
    } else if (replay->thread) {
        say_spinner(out);
        line_printf(out, ROLE_ACCENT, " %s", replay_stage_names[replay->progress.stage]);
    } else {
        line_puts(out, ROLE_FAINT, "· waiting");
    }
}

static void kernel_cell(void *owner, size_t row, int column, struct line *out)
{
    const struct kernels_tab *tab = owner;
    struct version version = version_at(tab, row);
    const struct kernel *kernel = version_kernel(version);
    if (column == NUMBER) {
        say_version(out, version);
        if (version_equal(version, tab->split.view.browser->mark))
            line_puts(out, ROLE_VERSION, " ◆");
    } else if (column == TURNS) {
        say_version_turns(out, version);
    } else if (column == LOGGED) {
        say_logged_briefly(out, &kernel->logged);
    } else if (column == REPLAYED) {
        say_replay_state(out, tab->split.view.browser, version);
    } else if (column == NOTE) {
        say_version_tags(out, version);
    } else if (column == LINEAGE) {
        say_lineage(out, version);
    } else if (kernel->path) {
        const char *slash = strrchr(kernel->path, '/');
        line_puts(out, ROLE_FAINT, slash ? slash + 1 : kernel->path);
    }
}

static void draw_chart(struct split *split, struct area *list_area)
{
    version_chart_draw(*((struct kernels_tab *)split)->run, list_current(&split->list), list_area);
}

static void fill(struct split *split, size_t row, struct document *document)
{
    describe_version(document, version_at((struct kernels_tab *)split, row));
}

static bool may_hold(struct split *split, size_t row, const struct find_term *term)
{
    struct version version = version_at((struct kernels_tab *)split, row);
    return find_term_is_in(term, str_of(version_kernel(version)->logged.error)) ||
           open_run_text_holds(version.run, version_source(version)->text, term);
}

static void refresh(struct view *view)
{
    struct kernels_tab *tab = (struct kernels_tab *)view;
    tab->split.list.count = (*tab->run)->run->kernels.len;
    split_refill(&tab->split);
}

static struct version version(struct view *view)
{
    const struct kernels_tab *tab = (struct kernels_tab *)view;
    return version_at(tab, list_current(&tab->split.list));
}

static void status(struct view *view, struct line *out)
{
    struct split *split = (struct split *)view;
    const struct list *list = &split->list;
    if (split->in_details)
        say_file(out, document_current_file(split_details(split)));
    if (list->count)
        line_printf(out, ROLE_FAINT, "k%zu of %zu", list_current(list) + 1, list->count);
}

static void draw(struct view *view, struct area area)
{
    if (((struct split *)view)->list.count)
        split_draw(view, area);
    else
        area_printf(area, ROLE_FAINT, " This run wrote no kernel.");
}

static bool handle(struct view *view, enum request request)
{
    if (request == REQUEST_COPY && !((struct split *)view)->in_details && version(view).run)
        return action_copy(view->browser, version_text(version(view)));
    return split_handle(view, request);
}

static const struct view_ops kernels_ops = {
    .name = "Kernels",
    .requests = (const enum request[]){REQUEST_OPEN, VERSION_REQUESTS, REQUEST_FOLD, SPLIT_REQUESTS,
                                       REQUEST_NONE},
    .offers = split_offers,
    .status = status,
    .draw = draw,
    .pane = split_pane,
    .point = split_point,
    .handle = handle,
    .find = split_find,
    .version = version,
    .refresh = refresh,
    .work = split_work,
    .release = split_release,
};

struct view *kernels_tab_new(struct browser *browser, struct open_run *const *run)
{
    struct kernels_tab *tab = view_new(browser, &kernels_ops, sizeof *tab);
    tab->run = run;
    tab->split.fill = fill;
    tab->split.may_hold = may_hold;
    tab->split.footer = draw_chart;
    list_init(&tab->split.list, columns, kernel_cell, tab);
    refresh(&tab->split.view);
    const struct kernel *final = run_final_kernel((*run)->run);
    if (final)
        split_select(&tab->split, (size_t) final->number - 1);
    return &tab->split.view;
}
