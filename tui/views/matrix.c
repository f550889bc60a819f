/* Problems by models: how each model did on each problem. */
#include <inttypes.h>
#include <strings.h>

#include "core/base/units.h"
#include "core/model/ending.h"
#include "core/tally/stats.h"
#include "tui/browser.h"
#include "tui/state/preview.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/list.h"

enum { MODEL_WIDTH = 15, PROBLEM_WIDTH = 22 };

struct matrix_view {
    struct view view;
    struct list list;
    struct list_column columns[MAX_COLUMNS]; /* the problem, and the models in sight */
    struct run_set set;                      /* sorted by problem */
    VEC(size_t) starts;                      /* of each problem's runs, and the end of the last */
    struct stats models;
    size_t model, first_model; /* under the cursor, and the leftmost in sight */
    struct run_selection cell; /* scratch */
    struct preview preview;
};

/* Whether two names are equal in the way that sorting and grouping compare them. */
static bool is_same_name(const char *a, const char *b)
{
    return a && b ? strcasecmp(a, b) == 0 : a == b;
}

static const struct run_selection *runs_in(struct matrix_view *matrix, size_t row, size_t model)
{
    const char *name = matrix->models.groups.items[model].group.names[0];
    matrix->cell.len = 0;
    for (size_t i = matrix->starts.items[row]; i < matrix->starts.items[row + 1]; i++)
        if (is_same_name(matrix->set.runs.items[i]->model, name))
            VEC_PUSH(&matrix->cell, matrix->set.runs.items[i]);
    return &matrix->cell;
}

static const struct run_selection *current_cell(struct matrix_view *matrix)
{
    matrix->cell.len = 0;
    return matrix->list.count ? runs_in(matrix, list_current(&matrix->list), matrix->model)
                              : &matrix->cell;
}

static void say_cell(struct line *out, const struct run_selection *runs)
{
    size_t counts[3] = {0};
    const struct logged *fastest = &LOGGED_NOTHING;
    double best_us = NAN, rounding_us = NAN;
    bool disagrees = false;
    VEC_EACH (each, runs) {
        const struct run_summary *run = *each;
        counts[run_standing(run)]++;
        disagrees |= run->disagrees;
        if (run_standing(run) == STANDING_PASSED && run->logged.speedup > 0 &&
            !(fastest->speedup >= run->logged.speedup))
            fastest = &run->logged;
        if (run_standing(run) == STANDING_PASSED && !(best_us <= run->best_us) && run->best_us >= 0)
            best_us = run->best_us, rounding_us = run->best_rounding_us;
    }
    if (counts[STANDING_PASSED])
        line_puts(out, ROLE_GOOD, "✓");
    else if (counts[STANDING_FAILED])
        line_puts(out, ROLE_BAD, "✗");
    else
        line_puts(out, ROLE_RULE, runs->len ? "?" : "·");
    if (runs->len > 1)
        line_printf(out, ROLE_FAINT, " %zu/%zu", counts[STANDING_PASSED], runs->len);
    if (!isnan(fastest->speedup))
        line_printf(out, fastest->speedup > 1 ? ROLE_GOOD : ROLE_PLAIN, " %s",
                    logged_speedup_label(fastest).text);
    else if (!isnan(best_us))
        line_printf(out, ROLE_PLAIN, " %s", format_logged_time(best_us, rounding_us).text);
    if (disagrees)
        line_puts(out, ROLE_WARNING, " !");
}

static void matrix_cell(void *owner, size_t row, int column, struct line *out)
{
    struct matrix_view *matrix = owner;
    if (!column) {
        const char *problem = matrix->set.runs.items[matrix->starts.items[row]]->problem;
        line_puts(out, ROLE_PLAIN, problem ? problem : "(unnamed)");
        return;
    }
    size_t model = matrix->first_model + (size_t)column - 1;
    say_cell(out, runs_in(matrix, row, model));
    if (model == matrix->model && row == list_current(&matrix->list)) {
        line_pad(out, matrix->list.widths[column]);
        line_ground(out, 0, out->text.len, GROUND_SELECTED);
    }
}

static void arrange(struct matrix_view *matrix, const char *problem, const char *model)
{
    struct run_selection *runs = &matrix->set.runs;
    run_set_sort(&matrix->set, "model", false);
    stats_release(&matrix->models);
    matrix->models = (struct stats){0};
    struct grouping by = grouping_of("model");
    stats_compute(&matrix->models, runs, &by);
    matrix->model = matrix->first_model = 0;
    for (size_t i = 0; i < matrix->models.groups.len; i++)
        if (is_same_name(matrix->models.groups.items[i].group.names[0], model))
            matrix->model = i;

    run_set_sort(&matrix->set, "problem", false);
    matrix->starts.len = 0;
    for (size_t i = 0; i < runs->len; i++) {
        const char *name = runs->items[i]->problem;
        if (i && is_same_name(name, runs->items[i - 1]->problem))
            continue;
        if (is_same_name(name, problem))
            matrix->list.pane.cursor.item = matrix->starts.len;
        VEC_PUSH(&matrix->starts, i);
    }
    matrix->list.count = matrix->starts.len;
    VEC_PUSH(&matrix->starts, runs->len);
}

static void refresh(struct view *view)
{
    struct matrix_view *matrix = (struct matrix_view *)view;
    struct catalog *old = catalog_share(matrix->set.catalog);
    size_t row = list_current(&matrix->list);
    const char *problem =
        row == NO_ITEM ? NULL : matrix->set.runs.items[matrix->starts.items[row]]->problem;
    const char *model =
        row == NO_ITEM ? NULL : matrix->models.groups.items[matrix->model].group.names[0];
    if (run_set_update(&matrix->set, view->browser))
        arrange(matrix, problem, model);
    catalog_drop(old);
}

/* Scrolls sideways so that the model under the cursor is in sight. */
static void choose_columns(struct matrix_view *matrix, int width)
{
    size_t fitting = (size_t)MAX((width - PROBLEM_WIDTH - PANE_MARGINS) / (MODEL_WIDTH + 2), 1);
    size_t shown = MIN(MIN(fitting, (size_t)MAX_COLUMNS - 2), matrix->models.groups.len);
    matrix->first_model = MIN(matrix->first_model, matrix->model);
    if (matrix->model >= matrix->first_model + shown)
        matrix->first_model = matrix->model + 1 - shown;
    matrix->first_model = MIN(matrix->first_model, matrix->models.groups.len - shown);
    matrix->columns[0] =
        (struct list_column){"PROBLEM", MIN(PROBLEM_WIDTH, width / 2), 60, 0, false};
    for (size_t i = 0; i < shown; i++) {
        const char *name = matrix->models.groups.items[matrix->first_model + i].group.names[0];
        matrix->columns[1 + i] =
            (struct list_column){name ? name : "(no model)", MODEL_WIDTH, 40, 0, false};
    }
    matrix->columns[1 + shown] = (struct list_column){0};
    for (size_t column = 1 + shown; column < MAX_COLUMNS; column++)
        matrix->list.widths[column] = 0;
}

static void draw_totals(const struct matrix_view *matrix, struct area row)
{
    area_take_left(&row, PANE_LEFT_MARGIN);
    for (int column = 0; matrix->columns[column].title; column++) {
        struct area cell = area_take_left(&row, matrix->list.widths[column] + LIST_GAP);
        if (!column) {
            area_printf(cell, ROLE_FAINT, "passed");
            continue;
        }
        const struct group_stats *model =
            &matrix->models.groups.items[matrix->first_model + (size_t)column - 1];
        area_printf(cell, ROLE_STRONG, "%" PRId64 "/%" PRId64, model->rates.passed,
                    model->rates.judged);
    }
}

static void draw(struct view *view, struct area area)
{
    enum { PREVIEW_ROWS = 4 };
    struct matrix_view *matrix = (struct matrix_view *)view;
    if (!matrix->list.count)
        return;
    choose_columns(matrix, area.width);
    struct area preview =
        area_take_bottom(&area, area.height > 3 * PREVIEW_ROWS ? PREVIEW_ROWS : 0);
    struct area totals = area_take_bottom(&area, area.height > 3);
    list_draw(&matrix->list, area, true);
    draw_totals(matrix, totals);
    if (current_cell(matrix)->len)
        preview_draw(&matrix->preview, view->browser, matrix->cell.items[0], preview);
    else
        area_fill(area_row(preview, 0), L'─', ROLE_RULE);
}

static void status(struct view *view, struct line *out)
{
    const struct matrix_view *matrix = (struct matrix_view *)view;
    if (matrix->list.count)
        line_printf(out, ROLE_FAINT, "problem %zu of %zu  model %zu of %zu",
                    list_current(&matrix->list) + 1, matrix->list.count, matrix->model + 1,
                    matrix->models.groups.len);
}

static void open_cell(struct matrix_view *matrix, const struct run_selection *cell)
{
    struct browser *browser = matrix->view.browser;
    if (cell->len > 1)
        browser_push(browser,
                     runs_view_new(browser, run_set_of(&matrix->set, cell->items, cell->len),
                                   run_title(cell->items[0])));
    else if (preview_open(&matrix->preview, browser, cell->items[0]))
        browser_push(browser, run_view_new(browser, matrix->preview.run));
}

/* Compares the run with that of the next model to the right that has a run of the problem. */
static void compare(struct matrix_view *matrix, int64_t key)
{
    struct browser *browser = matrix->view.browser;
    size_t models = matrix->models.groups.len, row = list_current(&matrix->list);
    for (size_t step = 1; step < models; step++) {
        if (runs_in(matrix, row, (matrix->model + step) % models)->len) {
            browser_push(browser, compare_view_new(browser, key, matrix->cell.items[0]->key));
            return;
        }
    }
    browser_say(browser, ROLE_WARNING, "no other model has a run of this problem");
}

static bool handle(struct view *view, enum request request)
{
    struct matrix_view *matrix = (struct matrix_view *)view;
    if (request == REQUEST_LEFT)
        matrix->model -= matrix->model > 0;
    else if (request == REQUEST_RIGHT)
        matrix->model += matrix->model + 1 < matrix->models.groups.len;
    else if (request != REQUEST_OPEN && request != REQUEST_COMPARE)
        return false;
    else if (!current_cell(matrix)->len)
        browser_say(view->browser, ROLE_WARNING, "this model has no run of this problem");
    else if (request == REQUEST_OPEN)
        open_cell(matrix, &matrix->cell);
    else
        compare(matrix, matrix->cell.items[0]->key);
    return true;
}

static bool point(struct view *view, int x, int y, bool clicked)
{
    struct matrix_view *matrix = (struct matrix_view *)view;
    int column = list_column_at(&matrix->list, x);
    size_t model = matrix->first_model + (size_t)column - 1;
    if (!clicked || column < 1 || model == matrix->model || model >= matrix->models.groups.len ||
        !area_contains(matrix->list.pane.area, x, y))
        return false;
    matrix->model = model;
    pane_click(&matrix->list.pane, y);
    return true;
}

static struct pane *pane(struct view *view)
{
    return &((struct matrix_view *)view)->list.pane;
}

static void release(struct view *view)
{
    struct matrix_view *matrix = (struct matrix_view *)view;
    list_release(&matrix->list);
    stats_release(&matrix->models);
    run_set_release(&matrix->set);
    preview_release(&matrix->preview);
    VEC_RELEASE(&matrix->starts);
    VEC_RELEASE(&matrix->cell);
}

static const struct view_ops matrix_ops = {
    .name = "Matrix",
    .requests = (const enum request[]){REQUEST_OPEN, REQUEST_COMPARE, REQUEST_LEFT, REQUEST_RIGHT,
                                       REQUEST_NONE},
    .status = status,
    .draw = draw,
    .pane = pane,
    .point = point,
    .handle = handle,
    .refresh = refresh,
    .release = release,
};

struct view *matrix_view_new(struct browser *browser, struct run_set set,
                             const struct run_summary *start)
{
    struct matrix_view *matrix = view_new(browser, &matrix_ops, sizeof *matrix);
    list_init(&matrix->list, matrix->columns, matrix_cell, matrix);
    matrix->set = set;
    arrange(matrix, start->problem, start->model);
    return &matrix->view;
}
