/* Figures over the listed runs, by model or another field: rates, failures, and where their time
 * went. */
#include <inttypes.h>

#include "core/base/units.h"
#include "core/query/describe.h"
#include "core/tally/stats.h"
#include "tui/browser.h"
#include "tui/views/labels.h"
#include "tui/views/time_spent.h"
#include "tui/views/views.h"
#include "tui/widgets/chart.h"
#include "tui/widgets/split.h"

static const struct {
    const char *field, *title;
} groupings[] = {{"model", "MODEL"},
                 {"problem", "PROBLEM"},
                 {"level", "LEVEL"},
                 {"sweep", "SWEEP"},
                 {"tag", "TAG"}};

enum { NAME, RUNS, PASSED, FAST, SPEEDUP, WALL, TOKENS, MACHINE, HARNESS, COLUMNS };

static const struct list_column first_columns[COLUMNS] = {
    [NAME] = {"MODEL", 18, 60, 0, false},   [RUNS] = {"RUNS", 7, 7, 0, true},
    [PASSED] = {"PASSED", 6, 6, 0, true},   [FAST] = {"FAST_1", 6, 6, 2, true},
    [SPEEDUP] = {"MEDIAN", 7, 7, 1, true},  [WALL] = {"WALL", 9, 9, 3, true},
    [TOKENS] = {"TOKENS", 6, 6, 4, true},   [MACHINE] = {"MACHINE", 7, 7, 5, true},
    [HARNESS] = {"HARNESS", 7, 7, 6, true},
};

struct sweep_view {
    struct split split; /* row 0 is the total */
    struct list_column columns[COLUMNS + 1];
    struct run_set set;
    struct stats stats;
    size_t grouping;
    bool kept_runs; /* some are left out of the set, though its rule chooses them */
    struct background *time_spent;
    size_t timed_row; /* the one that `time_spent` is of */
};

static const struct group_stats *group_at(const struct sweep_view *sweep, size_t row)
{
    return row ? &sweep->stats.groups.items[row - 1] : &sweep->stats.total;
}

static const char *name_at(const struct sweep_view *sweep, size_t row)
{
    const char *name = group_at(sweep, row)->group.names[0];
    return !row ? "all" : name ? name : "(unknown)";
}

static void group_cell(void *owner, size_t row, int column, struct line *out)
{
    const struct group_stats *group = group_at(owner, row);
    if (column == NAME) {
        line_puts(out, row ? ROLE_ACCENT : ROLE_STRONG, name_at(owner, row));
    } else if (column == RUNS) {
        line_puts(out, ROLE_PLAIN, format_count((int64_t)group->group.runs.len).text);
    } else if (column == PASSED || column == FAST) {
        line_puts(
            out, ROLE_PLAIN,
            (column == PASSED ? pass_rate_label(&group->rates) : fast_p_label(&group->rates, 1))
                .text);
    } else if (column == SPEEDUP) {
        line_puts(out, ROLE_PLAIN, median_speedup_label(&group->rates).text);
    } else if (column == WALL) {
        line_puts(out, ROLE_PLAIN, format_duration(group->wall_s).text);
    } else if (column == TOKENS) {
        struct run_summary sums = {.tokens_in = group->tokens_in, .tokens_out = group->tokens_out};
        line_puts(out, ROLE_PLAIN, format_short_count(run_tokens(&sums)).text);
    } else {
        int64_t count = group->faults[column == MACHINE ? FAULT_MACHINE : FAULT_HARNESS];
        line_puts(out, count ? ROLE_WARNING : ROLE_FAINT, format_count(count).text);
    }
}

static struct run_set runs_of(const struct sweep_view *sweep, size_t row)
{
    const struct run_selection *runs = &group_at(sweep, row)->group.runs;
    if (!row && !sweep->kept_runs)
        return run_set_copy(&sweep->set);
    struct run_set set = run_set_of(&sweep->set, runs->items, runs->len);
    run_set_choose(&set, sweep->split.view.browser); /* a group by tag holds copies */
    return set;
}

static void add_curve(struct document *document, const struct rates *rates)
{
    if (!rates->speedups.len)
        return;
    document_heading(document, "fast_p: passed with a speedup above p");
    VEC_EACH (p, &curve_thresholds) {
        struct bar bar = {arena_printf(&document->arena, "%g", *p), sizeof "0.25",
                          fast_p(rates, *p), ROLE_GOOD};
        line_puts(&document_bar(document, 1, bar)->title, ROLE_PLAIN, fast_p_label(rates, *p).text);
    }
}

static void add_failures(struct document *document, const struct group_stats *group)
{
    enum { CAUSE_WIDTH = 24 };
    struct cause_counts counts = count_causes(&group->group.runs, &document->arena);
    if (counts.len)
        document_heading(document, "failures by cause");
    VEC_EACH (count, &counts) {
        struct bar bar = {arena_strdup(&document->arena, count->cause), CAUSE_WIDTH,
                          (double)count->runs / (double)counts.items[0].runs,
                          count->fault == FAULT_MODEL ? ROLE_BAD : ROLE_WARNING};
        struct line *line = &document_bar(document, 1, bar)->title;
        line_puts(line, ROLE_PLAIN, format_count(count->runs).text);
        if (count->fault)
            line_printf(line, ROLE_FAINT, "  %s", fault_names[count->fault]);
    }
}

static void add_outcomes(struct document *document, const struct group_stats *group)
{
    document_heading(document, "outcomes");
    line_printf(&document_field(document, 1, "passed")->title, ROLE_PLAIN,
                "%" PRId64 " of %" PRId64 " judged runs; %zu with a speedup", group->rates.passed,
                group->rates.judged, group->rates.speedups.len);
    const char *caveat = rates_caveat(&group->rates, &document->arena);
    if (caveat)
        line_puts(&document_field(document, 1, FEW_MARK)->title, ROLE_WARNING, caveat);
    struct line *faults = &document_field(document, 1, "at fault")->title;
    for (enum fault fault = FAULT_MODEL; fault < FAULT_COUNT; fault++)
        line_printf(faults, group->faults[fault] ? ROLE_PLAIN : ROLE_FAINT, "%s %" PRId64 "  ",
                    fault_names[fault], group->faults[fault]);
    say_tokens(&document_field(document, 1, "tokens")->title, group->tokens_in, group->tokens_out);
}

static void fill(struct split *split, size_t row, struct document *document)
{
    struct sweep_view *sweep = (struct sweep_view *)split;
    if (row == list_current(&split->list) && (!sweep->time_spent || row != sweep->timed_row)) {
        background_drop(sweep->time_spent);
        sweep->time_spent = time_spent_start(split->view.browser->store, runs_of(sweep, row));
        sweep->timed_row = row;
    }
    time_spent_describe(document, row == sweep->timed_row ? sweep->time_spent : NULL);
    add_outcomes(document, group_at(sweep, row));
    add_failures(document, group_at(sweep, row));
    add_curve(document, &group_at(sweep, row)->rates);
}

static void compute(struct sweep_view *sweep)
{
    struct grouping by = grouping_of(groupings[sweep->grouping].field);
    stats_release(&sweep->stats);
    sweep->kept_runs |= selection_drop_kept(&sweep->set.runs) > 0;
    stats_compute(&sweep->stats, &sweep->set.runs, &by);
    sweep->columns[NAME].title = groupings[sweep->grouping].title;
    sweep->split.list.count = 1 + sweep->stats.groups.len;
    background_drop(sweep->time_spent);
    sweep->time_spent = NULL;
}

static void refresh(struct view *view)
{
    struct sweep_view *sweep = (struct sweep_view *)view;
    if (run_set_update(&sweep->set, view->browser))
        compute(sweep);
    split_refill(&sweep->split);
}

static void draw(struct view *view, struct area area)
{
    struct sweep_view *sweep = (struct sweep_view *)view;
    if (sweep->time_spent && sweep->timed_row != list_current(&sweep->split.list))
        split_refill(&sweep->split);
    split_draw(view, area);
}

static bool handle(struct view *view, enum request request)
{
    struct sweep_view *sweep = (struct sweep_view *)view;
    size_t row = list_current(&sweep->split.list);
    if (request == REQUEST_GROUP) {
        sweep->grouping = (sweep->grouping + 1) % COUNT_OF(groupings);
        sweep->split.list.pane.cursor.item = 0;
        compute(sweep);
        split_refill(&sweep->split);
    } else if (request == REQUEST_OPEN) {
        browser_push(view->browser,
                     runs_view_new(view->browser, runs_of(sweep, row), name_at(sweep, row)));
    } else {
        return split_handle(view, request);
    }
    return true;
}

static void release(struct view *view)
{
    struct sweep_view *sweep = (struct sweep_view *)view;
    split_release(view);
    background_drop(sweep->time_spent);
    stats_release(&sweep->stats);
    run_set_release(&sweep->set);
}

static const struct view_ops sweep_ops = {
    .name = "Sweep",
    .requests = (const enum request[]){REQUEST_GROUP, REQUEST_OPEN, REQUEST_PANE, REQUEST_FOLD,
                                       REQUEST_NONE},
    .offers = split_offers,
    .draw = draw,
    .pane = split_pane,
    .point = split_point,
    .handle = handle,
    .refresh = refresh,
    .release = release,
};

struct view *sweep_view_new(struct browser *browser, struct run_set set)
{
    struct sweep_view *sweep = view_new(browser, &sweep_ops, sizeof *sweep);
    for (int column = 0; column < COLUMNS; column++)
        sweep->columns[column] = first_columns[column];
    list_init(&sweep->split.list, sweep->columns, group_cell, sweep);
    sweep->split.fill = fill;
    sweep->split.stacked = true;
    sweep->set = set;
    compute(sweep);
    return &sweep->split.view;
}
