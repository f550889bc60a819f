/* The notes on the listed runs. Each opens at its place. */
#include "tui/actions.h"
#include "tui/browser.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/list.h"

struct listed_note {
    const struct run_summary *run;
    const struct note *note;
};

struct notes_view {
    struct view view;
    struct list list;
    struct run_set set;
    VEC(struct listed_note) notes;
};

enum { PROBLEM, MODEL, WHERE, NOTE };

static const struct list_column columns[] = {
    [PROBLEM] = {"PROBLEM", 18, 40, 0, false},
    [MODEL] = {"MODEL", 10, 24, 1, false},
    [WHERE] = {"ON", 5, 7, 0, false},
    [NOTE] = {"NOTE", 30, 200, 0, false},
    {0},
};

static void note_cell(void *owner, size_t row, int column, struct line *out)
{
    const struct listed_note *listed = &((struct notes_view *)owner)->notes.items[row];
    struct label part = note_part(listed->note);
    if (column == PROBLEM)
        line_puts(out, ROLE_PLAIN, run_title(listed->run));
    else if (column == MODEL)
        line_puts(out, ROLE_ACCENT, listed->run->model);
    else if (column == NOTE)
        say_note(out, listed->note);
    else if (*part.text)
        line_puts(out, ROLE_VERSION, part.text + 1);
    else
        line_puts(out, ROLE_FAINT, note_is_adrift(listed->note) ? "gone" : "run");
}

static const struct listed_note *current(const struct notes_view *view)
{
    return view->list.count ? &view->notes.items[list_current(&view->list)] : NULL;
}

static void refresh(struct view *base)
{
    struct notes_view *view = (struct notes_view *)base;
    run_set_update(&view->set, base->browser);
    view->notes.len = 0;
    VEC_EACH (run, &view->set.runs)
        VEC_EACH (note, &(*run)->notes)
            VEC_PUSH(&view->notes, (struct listed_note){*run, note});
    view->list.count = view->notes.len;
}

static void draw(struct view *base, struct area area)
{
    enum { PREVIEW_ROWS = 6 };
    struct notes_view *view = (struct notes_view *)base;
    if (!view->list.count) {
        area_printf(area_row(area, 1), ROLE_FAINT,
                    " No notes yet. On a run, a turn or a version, w writes one and # tags it.");
        return;
    }
    if (area.height > 2 * PREVIEW_ROWS) {
        struct line line = {0};
        struct area preview = area_take_bottom(&area, PREVIEW_ROWS);
        area_fill(area_take_top(&preview, 1), L'─', ROLE_RULE);
        area_take_left(&preview, PANE_LEFT_MARGIN);
        say_note(&line, current(view)->note);
        area_wrap(preview, &line, 0);
        line_release(&line);
    }
    list_draw(&view->list, area, true);
}

static bool handle(struct view *base, enum request request)
{
    const struct listed_note *listed = current((struct notes_view *)base);
    struct open_run *run = request == REQUEST_OPEN && listed
                               ? browser_open_run(base->browser, listed->run->key)
                               : NULL;
    if (!run)
        return false;
    browser_push(base->browser, run_view_new(base->browser, run));
    run_view_show_place(browser_top(base->browser), listed->note->turn, listed->note->kernel);
    open_run_drop(run);
    return true;
}

static struct note_place note_place(struct view *base)
{
    const struct listed_note *listed = current((struct notes_view *)base);
    return listed ? (struct note_place){listed->run, listed->note->turn, listed->note->kernel,
                                        listed->note->sha256}
                  : (struct note_place){0};
}

static struct pane *pane(struct view *view)
{
    return &((struct notes_view *)view)->list.pane;
}

static void release(struct view *base)
{
    struct notes_view *view = (struct notes_view *)base;
    list_release(&view->list);
    run_set_release(&view->set);
    VEC_RELEASE(&view->notes);
}

static const struct view_ops notes_ops = {
    .name = "Notes",
    .requests = (const enum request[]){REQUEST_OPEN, NOTE_REQUESTS, REQUEST_NONE},
    .draw = draw,
    .pane = pane,
    .handle = handle,
    .note_place = note_place,
    .refresh = refresh,
    .release = release,
};

struct view *notes_view_new(struct browser *browser, struct run_set set)
{
    struct notes_view *view = view_new(browser, &notes_ops, sizeof *view);
    list_init(&view->list, columns, note_cell, view);
    view->set = set;
    refresh(&view->view);
    return &view->view;
}
