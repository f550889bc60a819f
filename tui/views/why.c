/* Why one version is faster: the figures, the agent's reasoning, the edit and the machine code. */
#include "core/explain/figure_diff.h"
#include "tui/browser.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/code_pane.h"
#include "tui/widgets/document_view.h"
#include "tui/widgets/sheet.h"

enum part { PART_FIGURES, PART_REASONING, PART_EDIT, PART_CODE, PART_COUNT };
enum { FIGURES_WIDTH = 74, NARROWEST_GRID = 136, LOWEST_GRID = 24, NARROWEST_SIDE_BY_SIDE = 150 };

struct why_view {
    struct document_view base; /* the figures */
    struct inspection sides[2];
    struct document reasoning;
    struct diff_pane edit;
    bool is_laid_out;
    struct code_pane code;
    enum part focus;
    bool shows_all;
};

static void fill(struct document_view *base, struct document *document)
{
    const struct why_view *view = (struct why_view *)base;
    struct figure_diff diff =
        figure_diff_of(view->sides[DIFF_LEFT].figures, view->sides[DIFF_RIGHT].figures);
    struct sheet sheet = {0};
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++)
        describe_measuring(document, &view->sides[side]);
    sheet_add_verdict(&sheet, &diff);
    sheet_add_figure_changes(&sheet, &diff);
    document_add_sheet(document, 0, &sheet);
    arena_release(&diff.arena);
}

static struct pane *pane_of(struct why_view *view, enum part part)
{
    struct pane *const panes[] = {NULL, &view->reasoning.pane, &view->edit.pane,
                                  &view->code.rows.pane};
    return part == PART_FIGURES ? document_view_pane(&view->base.view) : panes[part];
}

static struct pane *pane(struct view *view)
{
    return pane_of((struct why_view *)view, ((struct why_view *)view)->focus);
}

/* The one whose making is told: the later of one run, and else the right. */
static const struct inspection *newer_side(const struct why_view *view)
{
    struct version left = view->sides[DIFF_LEFT].version, right = view->sides[DIFF_RIGHT].version;
    bool is_one_run = left.run->run->summary.key == right.run->run->summary.key;
    return &view->sides[is_one_run && left.kernel > right.kernel ? DIFF_LEFT : DIFF_RIGHT];
}

static void draw_title(const struct why_view *view, enum part part, struct area row)
{
    static const char *const titles[] = {"figures", "reasoning", "edit", "machine code"};
    struct line line = {0};
    line_puts(&line, ROLE_RULE, "─");
    for (enum part each = 0; each < PART_COUNT; each++) {
        size_t start = line.text.len;
        if (view->shows_all && each != part)
            continue;
        line_printf(&line, each == part ? ROLE_HEADING : ROLE_FAINT, " %s ", titles[each]);
        if (each == view->focus)
            line_ground(&line, start, line.text.len, GROUND_SELECTED);
    }
    if (part == PART_REASONING && view->shows_all)
        line_printf(&line, ROLE_FAINT, "before %s ", newer_side(view)->name);
    if (part == PART_EDIT && view->shows_all) {
        line_printf(&line, ROLE_GOOD, "+%zu ", view->edit.diff.added);
        line_printf(&line, ROLE_BAD, "-%zu ", view->edit.diff.removed);
        line_puts(&line, ROLE_FAINT, "without comments ");
    }
    area_take_left(&row, area_put(row, &line));
    area_fill(row, L'─', ROLE_RULE);
    line_release(&line);
}

static void draw_part(struct why_view *view, enum part part, struct area area)
{
    draw_title(view, part, area_take_top(&area, 1));
    if (part >= PART_EDIT)
        diff_pane_set_unified(part == PART_EDIT ? &view->edit : &view->code.rows,
                              area.width < NARROWEST_SIDE_BY_SIDE);
    if (part == PART_CODE)
        code_pane_draw(&view->code, area, part == view->focus);
    else
        pane_draw(pane_of(view, part), area, part == view->focus);
}

/* The reasoning takes no more rows than it needs, and at most a fifth. */
static int reasoning_rows(struct why_view *view, struct area area)
{
    size_t rows = 1;
    VEC_EACH (section, &view->reasoning.sections) {
        rows++;
        for (struct str rest = (*section)->text, line; str_next_line(&rest, &line);)
            rows += 1 + line.len / (size_t)MAX(area.width * 4 / 5, 1);
    }
    return (int)MIN(rows, (size_t)area.height / 5);
}

static void draw(struct view *base, struct area area)
{
    struct why_view *view = (struct why_view *)base;
    view->shows_all = area.width >= NARROWEST_GRID && area.height >= LOWEST_GRID;
    if (!view->shows_all) {
        draw_part(view, view->focus, area);
        return;
    }
    draw_part(view, PART_FIGURES, area_take_left(&area, FIGURES_WIDTH));
    area_fill(area_take_left(&area, 1), L'│', ROLE_RULE);
    draw_part(view, PART_REASONING, area_take_top(&area, reasoning_rows(view, area)));
    draw_part(view, PART_EDIT, area_take_top(&area, area.height / 2));
    draw_part(view, PART_CODE, area);
}

static void title(struct view *base, struct line *crumb)
{
    const struct why_view *view = (struct why_view *)base;
    line_puts(crumb, ROLE_PLAIN, "Why ");
    say_version(crumb, view->sides[DIFF_LEFT].version);
    line_puts(crumb, ROLE_FAINT, " → ");
    say_version(crumb, view->sides[DIFF_RIGHT].version);
}

static void status(struct view *view, struct line *out)
{
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++)
        say_inspection_progress(out, &((struct why_view *)view)->sides[side]);
}

static bool offers(struct view *base, enum request request)
{
    const struct why_view *view = (struct why_view *)base;
    bool is_busy = inspection_is_busy(&view->sides[0]) || inspection_is_busy(&view->sides[1]);
    if (request == REQUEST_CANCEL || request == REQUEST_MEASURE)
        return is_busy == (request == REQUEST_CANCEL);
    if (request == REQUEST_NEXT_CHANGE || request == REQUEST_PREVIOUS_CHANGE)
        return view->focus >= PART_EDIT;
    return view->focus < PART_EDIT ||
           (request != REQUEST_NEXT_BLOCK && request != REQUEST_PREVIOUS_BLOCK);
}

static bool point(struct view *base, int x, int y, bool clicked)
{
    (void)clicked;
    struct why_view *view = (struct why_view *)base;
    for (enum part part = 0; view->shows_all && part < PART_COUNT; part++)
        if (area_contains(pane_of(view, part)->area, x, y))
            view->focus = part;
    return false;
}

static void compare_sources(struct why_view *view)
{
    struct version left = view->sides[DIFF_LEFT].version, right = view->sides[DIFF_RIGHT].version;
    view->is_laid_out = code_is_laid_out();
    diff_pane_compare(
        &view->edit, (struct diff_source){version_shown_text(left), version_path(left)},
        (struct diff_source){version_shown_text(right), version_path(right)},
        (struct diff_options){.ignore_space = true, .ignore_comments = true, .context = 1});
}

/* A replay with counters gives the machine code too. Where that fails, a build still can. */
static void refresh(struct view *base)
{
    struct why_view *view = (struct why_view *)base;
    if (view->is_laid_out != code_is_laid_out())
        compare_sources(view);
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++) {
        inspection_refresh(&view->sides[side]);
        inspection_complete(&view->sides[side], base->browser, FOR_MACHINE_CODE);
    }
    code_pane_compare(&view->code, view->sides, FORM_SASS);
    document_view_refresh(base);
}

static bool handle(struct view *base, enum request request)
{
    struct why_view *view = (struct why_view *)base;
    if (request == REQUEST_NEXT_PANE) {
        view->focus = (view->focus + 1) % PART_COUNT;
        return true;
    }
    if (request != REQUEST_MEASURE && request != REQUEST_CANCEL)
        return false;
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++) {
        if (request == REQUEST_CANCEL)
            inspection_cancel(&view->sides[side]);
        else
            inspection_order(&view->sides[side], base->browser, FOR_COUNTERS);
    }
    refresh(base);
    return true;
}

static void release(struct view *base)
{
    struct why_view *view = (struct why_view *)base;
    document_view_release(base);
    document_release(&view->reasoning);
    diff_pane_release(&view->edit);
    code_pane_release(&view->code);
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++)
        inspection_release(&view->sides[side]);
}

static const struct view_ops why_ops = {
    .name = "Why",
    .requests = (const enum request[]){REQUEST_CANCEL, REQUEST_NEXT_PANE, REQUEST_MEASURE,
                                       REQUEST_NEXT_CHANGE, REQUEST_PREVIOUS_CHANGE,
                                       DOCUMENT_VIEW_REQUESTS, REQUEST_NONE},
    .offers = offers,
    .title = title,
    .status = status,
    .draw = draw,
    .pane = pane,
    .point = point,
    .handle = handle,
    .refresh = refresh,
    .release = release,
};

struct view *why_view_new(struct browser *browser, struct version left, struct version right)
{
    struct why_view *view = document_view_new(browser, &why_ops, sizeof *view, fill);
    inspection_open(&view->sides[DIFF_LEFT], left, right);
    inspection_open(&view->sides[DIFF_RIGHT], right, left);
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++)
        inspection_complete(&view->sides[side], browser, FOR_COUNTERS);
    document_init(&view->reasoning);
    describe_reason(&view->reasoning, newer_side(view)->version);
    compare_sources(view);
    refresh(&view->base.view);
    return &view->base.view;
}
