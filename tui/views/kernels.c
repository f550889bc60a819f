/* The Kernels tab: a row for each version and gap, and that one in full. */
#include <string.h>

#include "core/query/address.h"
#include "core/query/story.h"
#include "tui/actions.h"
#include "tui/browser.h"
#include "tui/views/figure_chart.h"
#include "tui/views/labels.h"
#include "tui/views/version_chart.h"
#include "tui/views/views.h"
#include "tui/widgets/split.h"

struct kernels_tab {
    struct split split;
    struct open_run *const *run;
    size_t rank; /* of the gain that was last gone to */
};

enum { NUMBER, TURNS, FIGURE, GAIN, LOGGED, REPLAYED, LINEAGE, NOTE, FILE_NAME };

static const struct list_column columns[] = {
    [NUMBER] = {"K", 8, 8, 0, false},          [TURNS] = {"TURNS", 12, 12, 4, false},
    [FIGURE] = {"FIGURE", 12, 14, 0, true},    [GAIN] = {"GAIN", 9, 9, 0, true},
    [LOGGED] = {"LOGGED", 17, 28, 0, false},   [REPLAYED] = {"REPLAYED", 17, 40, 1, false},
    [LINEAGE] = {"LINEAGE", 22, 60, 2, false}, [NOTE] = {"NOTE", 10, 40, 3, false},
    [FILE_NAME] = {"FILE", 12, 40, 5, false},  {0},
};

static struct timeline *timeline_of(const struct kernels_tab *tab)
{
    return &(*tab->run)->timeline;
}

static const struct state *current_state(const struct kernels_tab *tab)
{
    size_t row = list_current(&tab->split.list);
    return row == NO_ITEM ? NULL : &timeline_of(tab)->items[row];
}

static struct version version_in(const struct kernels_tab *tab, const struct state *state)
{
    return state && state->kind == STATE_VERSION ? version_of(*tab->run, state->number)
                                                 : (struct version){0};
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

static void version_cell(struct browser *browser, struct version version, int column,
                         struct line *out)
{
    const struct run_summary *run = &version.run->run->summary;
    if (column == NUMBER && notes_on_version(&run->notes, version.kernel))
        line_puts(out, ROLE_KEY, " ✎");
    if (column == NUMBER && version_equal(version, browser->mark))
        line_puts(out, ROLE_VERSION, " ◆");
    else if (column == LOGGED && !run_is_kept(run))
        say_logged_briefly(out, &version_kernel(version)->logged);
    else if (column == REPLAYED)
        say_replay_state(out, browser, version);
    else if (column == LINEAGE)
        say_lineage(out, version);
}

static void say_gap_edit(struct line *out, const struct state *gap)
{
    struct line_counts lines = count_changed_lines(str_of(gap->use->edit));
    line_puts(out, ROLE_WARNING, "gap");
    if (gap->use->edit)
        line_printf(out, ROLE_FAINT, " +%zu -%zu", lines.added, lines.removed);
}

static void say_remarks(struct line *out, const struct open_run *run, const struct state *state)
{
    say_state_tags(out, run, state);
    if (!out->text.len && state->against && state->edits > 1)
        line_printf(out, ROLE_FAINT, "%zu changes", state->edits);
    if (state->kind == STATE_VERSION)
        say_note(out, notes_on_version(&run->run->summary.notes, state->number));
}

static void state_cell(void *owner, size_t row, int column, struct line *out)
{
    const struct kernels_tab *tab = owner;
    const struct timeline *timeline = timeline_of(tab);
    const struct state *state = &timeline->items[row];
    const char *path = column == FILE_NAME ? state_path(timeline, state) : NULL;
    if (column == NUMBER)
        say_state(out, state);
    else if (column == TURNS)
        say_state_turns(out, state);
    else if (column == FIGURE)
        say_figure(out, timeline, state);
    else if (column == GAIN && state->against)
        line_puts(out, state->rank ? ROLE_GOOD : ROLE_FAINT, state_gain(state).text);
    else if (column == NOTE)
        say_remarks(out, *tab->run, state);
    else if (column == LINEAGE && state->kind == STATE_GAP)
        say_gap_edit(out, state);
    else if (path)
        line_puts(out, ROLE_FAINT, strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    if (state->kind == STATE_VERSION)
        version_cell(tab->split.view.browser, version_in(tab, state), column, out);
}

static void draw_metric_hint(struct area *list_area)
{
    enum { HINT_ROWS = 3 };
    if (list_area->height < 4 * HINT_ROWS)
        return;
    struct line line = {0};
    struct area hint = area_take_bottom(list_area, HINT_ROWS);
    area_fill(area_take_top(&hint, 1), L'─', ROLE_RULE);
    area_take_left(&hint, PANE_LEFT_MARGIN);
    line_puts(&line, ROLE_FAINT, "No figures to compare: " METRIC_HINT ".");
    area_wrap(hint, &line, 0);
    line_release(&line);
}

static void draw_chart(struct split *split, struct area *list_area)
{
    const struct kernels_tab *tab = (struct kernels_tab *)split;
    const struct timeline *timeline = timeline_of(tab);
    const struct state *state = current_state(tab), *near = state;
    while (near > timeline->items && near->kind != STATE_VERSION)
        near--;
    int height = list_area->height;
    if (timeline->measured.len > 1)
        figure_chart_draw(timeline, state, list_area);
    else
        version_chart_draw(*tab->run, near->kind == STATE_VERSION ? (size_t)near->number - 1 : 0,
                           list_area);
    if (height == list_area->height && timeline_lacks_figures(timeline))
        draw_metric_hint(list_area);
}

static void fill(struct split *split, size_t row, struct document *document)
{
    const struct kernels_tab *tab = (struct kernels_tab *)split;
    const struct state *state = &timeline_of(tab)->items[row];
    if (state->kind == STATE_VERSION)
        describe_version(document, version_in(tab, state), timeline_is_history(timeline_of(tab)));
    else
        describe_gap(document, *tab->run, state);
}

static bool may_hold(struct split *split, size_t row, const struct find_term *term)
{
    const struct kernels_tab *tab = (struct kernels_tab *)split;
    struct version version = version_in(tab, &timeline_of(tab)->items[row]);
    return !version.run || code_is_laid_out() ||
           notes_on_version(&version.run->run->summary.notes, version.kernel) ||
           find_term_is_in(term, str_of(version_kernel(version)->logged.error)) ||
           open_run_text_holds(version.run, version_source(version)->text, term);
}

static void refresh(struct view *view)
{
    struct kernels_tab *tab = (struct kernels_tab *)view;
    tab->split.list.count = timeline_of(tab)->len;
    split_refill(&tab->split);
}

static struct version version(struct view *view)
{
    const struct kernels_tab *tab = (struct kernels_tab *)view;
    const struct state *state = current_state(tab);
    if (state && state->kind != STATE_VERSION)
        browser_say(view->browser, ROLE_WARNING,
                    "the whole text of %s is not known; 'warpback import --repo' may supply it",
                    state_name(state).text);
    return version_in(tab, state);
}

/* A gap has no text to hold on to, so its note goes on the turn that made it. */
static struct note_place note_place(struct view *view)
{
    const struct kernels_tab *tab = (struct kernels_tab *)view;
    const struct state *state = current_state(tab);
    if (state && state->kind == STATE_VERSION)
        return note_place_of(version_in(tab, state));
    return (struct note_place){&(*tab->run)->run->summary,
                               state && state->turns.len ? state->turns.items[0] : UNKNOWN, UNKNOWN,
                               NULL};
}

static void status(struct view *view, struct line *out)
{
    const struct kernels_tab *tab = (struct kernels_tab *)view;
    const struct timeline *timeline = timeline_of(tab);
    const struct state *state = current_state(tab);
    if (tab->split.in_details)
        say_file(out, document_current_file(split_details((struct split *)view)));
    if (state && state->rank)
        line_printf(out, ROLE_GOOD, "gain %zu of %zu  ", state->rank, timeline->gains.len);
    if (state && state->kind != STATE_START)
        line_printf(out, ROLE_FAINT, "%s of %zu", state_name(state).text,
                    state->kind == STATE_GAP ? timeline->gaps.len : timeline->run->kernels.len);
}

static void draw(struct view *view, struct area area)
{
    if (((struct split *)view)->list.count)
        split_draw(view, area);
    else
        area_printf(area, ROLE_FAINT, " This run wrote no kernel.");
}

static bool go_to_gain(struct kernels_tab *tab, int step)
{
    struct browser *browser = tab->split.view.browser;
    const struct timeline *timeline = timeline_of(tab);
    if (!timeline->gains.len)
        return browser_say(browser, ROLE_PLAIN, "%s",
                           timeline->measured.len > 1
                               ? "no edit has a lower figure than those that it was made from"
                               : "this run has no figures to compare; " METRIC_HINT);
    bool goes_on = tab->rank && tab->rank == current_state(tab)->rank;
    size_t rank = goes_on ? tab->rank + (size_t)step : 1;
    if (!rank || rank > timeline->gains.len)
        return browser_say(browser, ROLE_FAINT, "no edit gained %s", rank ? "less" : "more");
    tab->rank = rank;
    split_select(&tab->split, (size_t)(timeline->gains.items[rank - 1] - timeline->items));
    tab->split.in_details = true;
    return true;
}

static bool go_to_edit(struct split *split)
{
    struct document *document = split_details(split);
    struct section *last = NULL;
    VEC_EACH (section, &document->sections)
        last = (*section)->format == FORMAT_PATCH ? *section : last;
    if (last)
        document_go_to(document, last, STR_NOT_FOUND);
    split->in_details |= last != NULL;
    return last;
}

/* False leaves it to the usual diff, with the marked version or the one before. */
static bool show_change(struct kernels_tab *tab, const struct state *state)
{
    struct browser *browser = tab->split.view.browser;
    const struct state *start = joint_diff_start(state);
    if (state->kind == STATE_GAP)
        return go_to_edit(&tab->split);
    if (!start || state->edits == 1 || browser->mark.run)
        return false;
    browser_push(browser, diff_view_new(browser, version_in(tab, start), version_in(tab, state)));
    return true;
}

static bool offers(struct view *view, enum request request)
{
    const struct kernels_tab *tab = (struct kernels_tab *)view;
    const struct timeline *timeline = timeline_of(tab);
    if (request == REQUEST_NEXT_GAIN || request == REQUEST_PREVIOUS_GAIN)
        return timeline_is_history(timeline);
    if (request == REQUEST_SERIES)
        return timeline->series.len > 1;
    if (request == REQUEST_GO_TO_TURN)
        return timeline_is_history(timeline) && timeline->len && current_state(tab)->use;
    return split_offers(view, request);
}

static bool handle(struct view *view, enum request request)
{
    struct kernels_tab *tab = (struct kernels_tab *)view;
    struct timeline *timeline = timeline_of(tab);
    const struct state *state = current_state(tab);
    switch (request) {
    case REQUEST_NEXT_GAIN:
    case REQUEST_PREVIOUS_GAIN:
        return go_to_gain(tab, request == REQUEST_NEXT_GAIN ? 1 : -1);
    case REQUEST_SERIES:
        timeline_rank(timeline, (timeline->chosen + 1) % timeline->series.len);
        tab->rank = 0;
        refresh(view);
        return true;
    case REQUEST_GO_TO_TURN:
        run_view_show(browser_top(view->browser), TAB_TURNS, state->turn);
        return true;
    case REQUEST_DIFF:
        return state && show_change(tab, state);
    case REQUEST_COPY:
        if (tab->split.in_details || !state || state->kind == STATE_START)
            return false;
        return action_copy(view->browser, state->kind == STATE_GAP
                                              ? str_of(state->use->edit)
                                              : version_text(version_in(tab, state)));
    default:
        return split_handle(view, request);
    }
}

static const struct view_ops kernels_ops = {
    .name = "Kernels",
    .requests =
        (const enum request[]){REQUEST_OPEN, REQUEST_NEXT_GAIN, REQUEST_PREVIOUS_GAIN,
                               REQUEST_SERIES, REQUEST_GO_TO_TURN, VERSION_REQUESTS, NOTE_REQUESTS,
                               INSPECTION_REQUESTS, REQUEST_FOLD, SPLIT_REQUESTS, REQUEST_NONE},
    .offers = offers,
    .status = status,
    .draw = draw,
    .pane = split_pane,
    .point = split_point,
    .handle = handle,
    .find = split_find,
    .version = version,
    .note_place = note_place,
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
    list_init(&tab->split.list, columns, state_cell, tab);
    refresh(&tab->split.view);
    const struct kernel *final = run_final_kernel((*run)->run);
    const struct timeline *timeline = timeline_of(tab);
    if (final)
        split_select(&tab->split, (size_t)(timeline->versions[final->number] - timeline->items));
    return &tab->split.view;
}
