#include "tui/widgets/split.h"

#include "tui/browser.h"
#include "tui/state/slice.h"

enum { WIDE = 120, TALL = 10, LONG_LIST = 200, LIST_PERCENT = 45, NARROWEST_LIST = 48 };

static struct document *new_details(struct split *split, size_t row)
{
    struct document *document = xmalloc(sizeof *document);
    document_init(document);
    if (row != NO_ITEM)
        split->fill(split, row, document);
    return document;
}

static void free_details(struct document *document)
{
    document_release(document);
    free(document);
}

static struct document *details_of(struct split *split, size_t row)
{
    struct document *wanted = NULL;
    size_t kept = 0;
    VEC_EACH (details, &split->details) {
        if (details->row == row)
            wanted = details->document;
        if (details->row == row || details->row == list_current(&split->list) ||
            details->document->touched)
            split->details.items[kept++] = *details;
        else
            free_details(details->document);
    }
    split->details.len = kept;
    if (!wanted) {
        wanted = new_details(split, row);
        VEC_PUSH(&split->details, (struct details){row, wanted});
    }
    return wanted;
}

struct document *split_details(struct split *split)
{
    return details_of(split, list_current(&split->list));
}

void split_select(struct split *split, size_t row)
{
    pane_jump(&split->list.pane, row);
}

void split_refill(struct split *split)
{
    VEC_EACH (details, &split->details) {
        struct document *old = details->document;
        details->document =
            new_details(split, details->row < split->list.count ? details->row : NO_ITEM);
        document_take_state(details->document, old);
        free_details(old);
    }
}

bool split_offers(struct view *view, enum request request)
{
    const struct split *split = (struct split *)view;
    switch (request) {
    case REQUEST_OPEN:
        return !split->in_details;
    case REQUEST_FOLD:
    case REQUEST_NEXT_BLOCK:
    case REQUEST_PREVIOUS_BLOCK:
        return split->in_details;
    case REQUEST_FOLD_ALL:
    case REQUEST_UNFOLD_ALL:
        return split->in_details || split->shows_both;
    default:
        return true;
    }
}

void split_draw(struct view *view, struct area area)
{
    struct split *split = (struct split *)view;
    split->shows_both = split->stacked ? area.height >= TALL : area.width >= WIDE;
    struct area list_area = area;
    if (split->shows_both && split->stacked) {
        list_area = area_take_top(&area, (int)MIN(split->list.count + 1, (size_t)area.height / 2));
        area_fill(area_take_top(&area, 1), L'─', ROLE_RULE);
    } else if (split->shows_both) {
        int width = list_fit(&split->list, area.width * LIST_PERCENT / 100, area.height);
        list_area = area_take_left(&area, MAX(width, NARROWEST_LIST));
        area_fill(area_take_left(&area, 1), L'│', ROLE_RULE);
    }
    if (split->shows_both || !split->in_details) {
        if (split->footer)
            split->footer(split, &list_area);
        list_draw(&split->list, list_area, !split->in_details);
    }
    if (split->shows_both || split->in_details)
        pane_draw(&split_details(split)->pane, area, split->in_details);
}

struct pane *split_pane(struct view *view)
{
    struct split *split = (struct split *)view;
    return split->in_details ? &split_details(split)->pane : &split->list.pane;
}

bool split_point(struct view *view, int x, int y, bool clicked)
{
    (void)clicked;
    struct split *split = (struct split *)view;
    struct area list = split->list.pane.area;
    if (split->shows_both)
        split->in_details = split->stacked ? y >= list.y + list.height : x >= list.x + list.width;
    return false;
}

bool split_handle(struct view *view, enum request request)
{
    struct split *split = (struct split *)view;
    switch (request) {
    case REQUEST_OPEN:
    case REQUEST_PANE:
        split->in_details = !split->in_details && split->list.count;
        return true;
    case REQUEST_BACK:
    case REQUEST_ESCAPE:
        if (!split->in_details)
            return false;
        split->in_details = false;
        return true;
    case REQUEST_NEXT_ITEM:
    case REQUEST_PREVIOUS_ITEM:
        return pane_handle(&split->list.pane,
                           request == REQUEST_NEXT_ITEM ? REQUEST_DOWN : REQUEST_UP);
    case REQUEST_FOLD_ALL:
    case REQUEST_UNFOLD_ALL:
        return pane_handle(&split_details(split)->pane, request);
    default:
        return false;
    }
}

static size_t row_after(const struct split *split, size_t row, int step)
{
    return (row + split->list.count + (size_t)step) % split->list.count;
}

void split_find(struct view *view, int step)
{
    struct split *split = (struct split *)view;
    if (pane_find(&split_details(split)->pane, &view->browser->term, step,
                  !split->in_details && step > 0)) {
        split->in_details = true;
    } else if (split->list.count) {
        split->finding.row = row_after(split, list_current(&split->list), step);
        split->finding.left = split->list.count;
        split->finding.step = step;
        split->finding.key = view->browser->keys;
        split_work(view);
    }
}

/* Filling in the details of thousands of rows would leave all their texts in memory. */
static bool is_worth_a_look(struct split *split, size_t row)
{
    return split->list.count < LONG_LIST || !split->may_hold ||
           split->may_hold(split, row, &split->view.browser->term);
}

bool split_work(struct view *view)
{
    struct split *split = (struct split *)view;
    struct browser *browser = view->browser;
    if (!split->finding.left || split->finding.key != browser->keys)
        return false;
    int step = split->finding.step;
    for (struct slice slice = slice_start(); split->finding.left; split->finding.left--) {
        size_t row = split->finding.row, current = list_current(&split->list);
        if (slice_is_over(slice))
            return browser_say(browser, ROLE_FAINT, "looking in row %zu of %zu; any key stops",
                               row + 1, split->list.count);
        if (is_worth_a_look(split, row) &&
            pane_find(&details_of(split, row)->pane, &browser->term, step, true)) {
            browser_report_find(browser, true, step > 0 ? row <= current : row >= current);
            split_select(split, row);
            split->in_details = true;
            split->finding.left = 0;
            return true;
        }
        split->finding.row = row_after(split, row, step);
    }
    browser_report_find(browser, false, false);
    return true;
}

void split_release(struct view *view)
{
    struct split *split = (struct split *)view;
    VEC_EACH (details, &split->details)
        free_details(details->document);
    VEC_RELEASE(&split->details);
    list_release(&split->list);
}
