/* Any two versions compared, with both sides' results above. */
#include "tui/actions.h"
#include "tui/browser.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/code_pane.h"

enum { NARROWEST_SIDE_BY_SIDE = 110 };

struct diff_view {
    struct view view;
    struct diff_pane rows;
    struct version sides[2];
    struct diff_options options;
    bool layout_is_chosen; /* by the user; until then the width decides */
    bool shows_code, is_laid_out;
    enum code_form form;
    struct code_pane code;
    struct inspection inspections[2]; /* of the sides, while their machine code is shown */
};

static struct diff_pane *shown_rows(struct diff_view *view)
{
    return view->shows_code ? &view->code.rows : &view->rows;
}

static void compare_code(struct diff_view *view)
{
    struct inspection *inspections = view->inspections;
    if (version_equal(inspections[DIFF_LEFT].version, view->sides[DIFF_RIGHT]) ||
        version_equal(inspections[DIFF_RIGHT].version, view->sides[DIFF_LEFT])) {
        struct inspection left = inspections[DIFF_LEFT];
        inspections[DIFF_LEFT] = inspections[DIFF_RIGHT];
        inspections[DIFF_RIGHT] = left;
    }
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++) {
        if (!version_equal(inspections[side].version, view->sides[side]))
            inspection_open(&inspections[side], view->sides[side], view->sides[!side]);
        inspection_complete(&inspections[side], view->view.browser, FOR_MACHINE_CODE);
    }
    code_pane_compare(&view->code, inspections, view->form);
}

static void compare(struct diff_view *view)
{
    struct diff_source sources[2];
    view->is_laid_out = code_is_laid_out();
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++)
        sources[side] = (struct diff_source){version_shown_text(view->sides[side]),
                                             version_path(view->sides[side])};
    diff_pane_compare(&view->rows, sources[DIFF_LEFT], sources[DIFF_RIGHT], view->options);
    if (view->shows_code)
        compare_code(view);
}

static void title(struct view *base, struct line *crumb)
{
    const struct diff_view *view = (struct diff_view *)base;
    line_puts(crumb, ROLE_PLAIN,
              !view->shows_code        ? "Diff "
              : view->form == FORM_PTX ? "PTX diff "
                                       : "SASS diff ");
    say_version(crumb, view->sides[DIFF_LEFT]);
    line_puts(crumb, ROLE_FAINT, " → ");
    say_version(crumb, view->sides[DIFF_RIGHT]);
}

static void status(struct view *base, struct line *out)
{
    struct diff_view *view = (struct diff_view *)base;
    const struct diff_pane *rows = shown_rows(view);
    const struct diff *diff = &rows->diff;
    if (view->shows_code && !view->code.has_code) {
        for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++)
            say_inspection_progress(out, &view->inspections[side]);
        return;
    }
    if (!view->shows_code) {
        line_printf(out, ROLE_WARNING, "%s%s%s", view->options.ignore_space ? "no space  " : "",
                    view->options.ignore_comments ? "no comments  " : "",
                    view->options.cuda_only ? "CUDA only  " : "");
        say_file(out, diff_pane_file(rows));
    }
    if (!diff->hunks.len) {
        line_puts(out, ROLE_GOOD, "no differences");
        return;
    }
    line_printf(out, ROLE_GOOD, "+%zu ", diff->added);
    line_printf(out, ROLE_BAD, "-%zu", diff->removed);
    line_printf(out, ROLE_FAINT, "  change %zu of %zu", diff_pane_hunk(rows) + 1, diff->hunks.len);
}

static void draw_side(const struct diff_view *view, int side, struct area area)
{
    const struct run_summary *run = &view->sides[side].run->run->summary;
    struct line line = {0};
    line_puts(&line, side == DIFF_LEFT ? ROLE_BAD : ROLE_GOOD, side == DIFF_LEFT ? " - " : " + ");
    if (run->key != view->sides[!side].run->run->summary.key)
        line_printf(&line, ROLE_ACCENT, "%.6s %.24s ", run->id,
                    run->model ? run->model : run_title(run));
    say_version_summary(&line, view->sides[side]);
    area_put(area, &line);
    line_release(&line);
}

static void draw(struct view *base, struct area area)
{
    struct diff_view *view = (struct diff_view *)base;
    if (!view->layout_is_chosen)
        diff_pane_set_unified(&view->rows, area.width < NARROWEST_SIDE_BY_SIDE);
    diff_pane_set_unified(shown_rows(view), view->rows.unified);
    struct area header = area_take_top(&area, area.height < 5 ? 0 : 1 + view->rows.unified);
    draw_side(view, DIFF_LEFT,
              view->rows.unified ? area_take_top(&header, 1)
                                 : area_take_left(&header, (header.width - 1) / 2));
    draw_side(view, DIFF_RIGHT, header);
    if (view->shows_code)
        code_pane_draw(&view->code, area, true);
    else
        pane_draw(&view->rows.pane, area, true);
}

/* Moves each side by its step, if both can go. */
static bool step_sides(struct diff_view *view, int left_step, int right_step)
{
    struct version left = view->sides[DIFF_LEFT], right = view->sides[DIFF_RIGHT];
    left = version_of(left.run, left.kernel + left_step);
    right = version_of(right.run, right.kernel + right_step);
    if (!left.run || !right.run)
        return browser_say(view->view.browser, ROLE_FAINT, "there is no %s version",
                           left_step + right_step < 0 ? "earlier" : "later");
    view->sides[DIFF_LEFT] = left;
    view->sides[DIFF_RIGHT] = right;
    compare(view);
    return true;
}

static bool toggle(struct diff_view *view, bool *option)
{
    *option = !*option;
    compare(view);
    return true;
}

static bool swap_sides(struct diff_view *view)
{
    struct version left = view->sides[DIFF_LEFT];
    view->sides[DIFF_LEFT] = view->sides[DIFF_RIGHT];
    view->sides[DIFF_RIGHT] = left;
    compare(view);
    return true;
}

static bool race(struct diff_view *view)
{
    struct browser *browser = view->view.browser;
    struct replay_order order = {.version = view->sides[DIFF_RIGHT],
                                 .rival = view->sides[DIFF_LEFT]};
    if (order.version.kernel == REFERENCE || order.rival.kernel == REFERENCE)
        return browser_say(browser, ROLE_WARNING,
                           "a race takes two kernels; a replay times the reference");
    /* An edited copy has no run of its own, and takes the reference of its original. */
    if (!order.version.run->run->summary.key)
        order = (struct replay_order){order.rival, order.version, .rival = order.rival};
    else if (!order.rival.run->run->summary.key)
        order = (struct replay_order){order.version, order.rival, .rival = order.version};
    browser_push(browser, replay_view_new(browser, order));
    return true;
}

/* A replay sets its counters beside the reference's anyway. */
static bool ask_why(struct diff_view *view)
{
    struct browser *browser = view->view.browser;
    struct version left = view->sides[DIFF_LEFT], right = view->sides[DIFF_RIGHT];
    if (left.kernel != REFERENCE && right.kernel != REFERENCE)
        browser_push(browser, why_view_new(browser, left, right));
    else if (left.kernel != right.kernel)
        browser_push(browser, inspect_view_new(browser, left.kernel ? left : right, FOR_COUNTERS));
    return true;
}

static bool offers(struct view *base, enum request request)
{
    bool shows_code = ((struct diff_view *)base)->shows_code;
    if (request == REQUEST_IGNORE_SPACE || request == REQUEST_IGNORE_COMMENTS ||
        request == REQUEST_CUDA_ONLY)
        return !shows_code;
    return request != REQUEST_PTX || shows_code;
}

static bool handle(struct view *base, enum request request)
{
    struct diff_view *view = (struct diff_view *)base;
    switch (request) {
    case REQUEST_LEFT_EARLIER:
        return step_sides(view, -1, 0);
    case REQUEST_LEFT_LATER:
        return step_sides(view, 1, 0);
    case REQUEST_RIGHT_EARLIER:
        return step_sides(view, 0, -1);
    case REQUEST_RIGHT_LATER:
        return step_sides(view, 0, 1);
    case REQUEST_BOTH_EARLIER:
        return step_sides(view, -1, -1);
    case REQUEST_BOTH_LATER:
        return step_sides(view, 1, 1);
    case REQUEST_SWAP:
        return swap_sides(view);
    case REQUEST_IGNORE_SPACE:
        return toggle(view, &view->options.ignore_space);
    case REQUEST_IGNORE_COMMENTS:
        return toggle(view, &view->options.ignore_comments);
    case REQUEST_CUDA_ONLY:
        return toggle(view, &view->options.cuda_only);
    case REQUEST_DIFF_CODE:
        view->shows_code = !view->shows_code;
        if (view->shows_code)
            compare_code(view);
        return true;
    case REQUEST_PTX:
        view->form = view->form == FORM_PTX ? FORM_SASS : FORM_PTX;
        compare_code(view);
        return true;
    case REQUEST_WHY:
        return ask_why(view);
    case REQUEST_RACE:
        return race(view);
    case REQUEST_UNIFIED:
        view->layout_is_chosen = true;
        diff_pane_set_unified(&view->rows, !view->rows.unified);
        return true;
    default:
        return false;
    }
}

static struct pane *pane(struct view *view)
{
    return &shown_rows((struct diff_view *)view)->pane;
}

static struct version right_side(struct view *view)
{
    return ((struct diff_view *)view)->sides[DIFF_RIGHT];
}

static void refresh(struct view *base)
{
    struct diff_view *view = (struct diff_view *)base;
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++) {
        open_run_refresh(view->sides[side].run);
        if (view->inspections[side].version.run)
            inspection_refresh(&view->inspections[side]);
    }
    if (view->is_laid_out != code_is_laid_out())
        compare(view);
    else if (view->shows_code)
        compare_code(view);
}

static void release(struct view *base)
{
    struct diff_view *view = (struct diff_view *)base;
    diff_pane_release(&view->rows);
    code_pane_release(&view->code);
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++) {
        inspection_release(&view->inspections[side]);
        open_run_drop(view->sides[side].run);
    }
}

static const enum request requests[] = {
    REQUEST_NEXT_CHANGE,
    REQUEST_PREVIOUS_CHANGE,
    REQUEST_WHY,
    REQUEST_DIFF_CODE,
    REQUEST_PTX,
    REQUEST_LEFT_EARLIER,
    REQUEST_LEFT_LATER,
    REQUEST_RIGHT_EARLIER,
    REQUEST_RIGHT_LATER,
    REQUEST_RACE,
    REQUEST_UNIFIED,
    REQUEST_IGNORE_SPACE,
    REQUEST_IGNORE_COMMENTS,
    REQUEST_CUDA_ONLY,
    REQUEST_SWAP,
    REQUEST_BOTH_LATER,
    REQUEST_BOTH_EARLIER,
    REQUEST_FOLD,
    REQUEST_FOLD_ALL,
    REQUEST_UNFOLD_ALL,
    REQUEST_SOURCE,
    REQUEST_NONE,
};

static const struct view_ops diff_ops = {
    .name = "Diff",
    .requests = requests,
    .offers = offers,
    .title = title,
    .status = status,
    .draw = draw,
    .pane = pane,
    .handle = handle,
    .version = right_side,
    .refresh = refresh,
    .release = release,
};

struct view *diff_view_new(struct browser *browser, struct version left, struct version right)
{
    struct diff_view *view = view_new(browser, &diff_ops, sizeof *view);
    version_keep(&view->sides[DIFF_LEFT], left);
    version_keep(&view->sides[DIFF_RIGHT], right);
    view->options.context = DIFF_CONTEXT;
    compare(view);
    return &view->view;
}
