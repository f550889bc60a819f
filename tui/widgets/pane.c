#include "tui/widgets/pane.h"

static int sheet_width(const struct pane *pane)
{
    return MAX(pane->area.width - PANE_MARGINS, 1);
}

static int lay_out(struct pane *pane, size_t item)
{
    pane->ops->layout(pane, item, canvas_reset_growing(&pane->sheet, sheet_width(pane)));
    return pane->sheet.height;
}

static int height_of(struct pane *pane, size_t item)
{
    return pane->ops->one_row_each ? 1 : lay_out(pane, item);
}

static bool is_before(struct position a, struct position b)
{
    return a.item < b.item || (a.item == b.item && a.row < b.row);
}

/* Stops at either end. Also mends a position that a resize or a fold has left outside. */
static struct position moved(struct pane *pane, struct position at, int rows)
{
    size_t count = pane->ops->count(pane);
    if (!count)
        return (struct position){0};
    if (at.item >= count)
        at = (struct position){count - 1, INT32_MAX};
    int height = height_of(pane, at.item);
    at.row = MIN(at.row, height - 1) + rows;
    while (at.row < 0 && at.item > 0)
        at.row += height = height_of(pane, --at.item);
    while (at.row >= height && at.item + 1 < count) {
        at.row -= height;
        height = height_of(pane, ++at.item);
    }
    at.row = MAX(MIN(at.row, height - 1), 0);
    return at;
}

static struct position last_top(struct pane *pane)
{
    return moved(pane, (struct position){NO_ITEM, 0}, 1 - pane->area.height);
}

static void place(struct pane *pane)
{
    int height = pane->area.height;
    pane->cursor = moved(pane, pane->cursor, 0);
    pane->top = moved(pane, pane->top, 0);
    if (pane->placing == PLACE_AT_MATCH) {
        lay_out(pane, pane->cursor.item);
        pane->cursor.row = MAX(pane->sheet.match_row, 0);
    }
    if (pane->placing != PLACE_KEEP &&
        (is_before(pane->cursor, pane->top) ||
         is_before(moved(pane, pane->top, height * 2 / 3), pane->cursor)))
        pane->top = moved(pane, pane->cursor, -height / 4);
    pane->placing = PLACE_KEEP;

    struct position earliest = moved(pane, pane->cursor, 1 - height), latest = last_top(pane);
    if (is_before(pane->cursor, pane->top))
        pane->top = pane->cursor;
    if (is_before(pane->top, earliest))
        pane->top = earliest;
    if (is_before(latest, pane->top))
        pane->top = latest;
}

static void draw_scroll_bar(struct area bar, size_t first, size_t shown, size_t count)
{
    int length = MAX((int)(shown * (size_t)bar.height / count), 1);
    int start = (int)(first * (size_t)(bar.height - length) / MAX(count - shown, 1));
    for (int y = 0; y < length; y++)
        area_set(bar, 0, start + y, L'▐', ROLE_RULE);
}

void pane_draw(struct pane *pane, struct area area, bool focused)
{
    pane->area = area;
    pane->sheet.term = area.canvas->term;
    size_t count = pane->ops->count(pane);
    if (!count || area.height <= 0)
        return;
    place(pane);
    struct area bar = area_take_right(&area, 1);
    struct position at = pane->top;
    int height = lay_out(pane, at.item);
    for (int y = 0; y < area.height && at.item < count; y++) {
        struct area row = area_row(area, y), text = row;
        area_take_left(&text, PANE_LEFT_MARGIN);
        area_copy_row(text, &pane->sheet, at.row);
        if (at.item == pane->cursor.item && at.row == pane->cursor.row &&
            (focused || pane->ops->one_row_each)) {
            area_set(row, 0, 0, focused ? L'▌' : L'▏', focused ? ROLE_ACCENT : ROLE_FAINT);
            area_ground(row, focused ? GROUND_CURSOR : GROUND_BAR);
        }
        if (++at.row == height) {
            at = (struct position){at.item + 1, 0};
            height = at.item < count ? lay_out(pane, at.item) : 0;
        }
    }
    if (at.item < count || pane->top.item || pane->top.row)
        draw_scroll_bar(bar, pane->top.item, at.item - pane->top.item, count);
}

static void page(struct pane *pane, int rows)
{
    pane->top = moved(pane, pane->top, rows);
    pane->cursor = moved(pane, pane->cursor, rows);
}

bool pane_handle(struct pane *pane, enum request request)
{
    int rows = MAX(pane->area.height - 1, 1);
    switch (request) {
    case REQUEST_DOWN:
    case REQUEST_UP:
        pane->cursor = moved(pane, pane->cursor, request == REQUEST_DOWN ? 1 : -1);
        return true;
    case REQUEST_PAGE_DOWN:
    case REQUEST_PAGE_UP:
        page(pane, request == REQUEST_PAGE_DOWN ? rows : -rows);
        return true;
    case REQUEST_HALF_DOWN:
    case REQUEST_HALF_UP:
        page(pane, (request == REQUEST_HALF_DOWN ? rows + 1 : -rows - 1) / 2);
        return true;
    case REQUEST_TOP:
    case REQUEST_BOTTOM:
        pane->cursor = moved(pane, (struct position){request == REQUEST_TOP ? 0 : NO_ITEM, 0}, 0);
        return true;
    default:
        return pane->ops->handle && pane->ops->handle(pane, request);
    }
}

void pane_scroll(struct pane *pane, int rows)
{
    struct position before = pane->top, latest = last_top(pane);
    pane->top = moved(pane, pane->top, rows);
    if (is_before(latest, pane->top))
        pane->top = latest;
    if (!is_before(before, pane->top) && !is_before(pane->top, before))
        pane->cursor = moved(pane, pane->cursor, rows < 0 ? -1 : 1);
    struct position bottom = moved(pane, pane->top, pane->area.height - 1);
    if (is_before(pane->cursor, pane->top))
        pane->cursor = pane->top;
    if (is_before(bottom, pane->cursor))
        pane->cursor = bottom;
}

bool pane_click(struct pane *pane, int y)
{
    size_t before = pane->cursor.item;
    pane->cursor = moved(pane, pane->top, y - pane->area.y);
    return pane->cursor.item == before;
}

void pane_jump(struct pane *pane, size_t item)
{
    pane->cursor = (struct position){item, 0};
    pane->placing = PLACE_IN_VIEW;
}

bool pane_find(struct pane *pane, const struct find_term *term, int step, bool from_the_end)
{
    size_t count = pane->ops->count(pane);
    size_t from = from_the_end ? (step > 0 ? 0 : count) : pane->cursor.item + (size_t)step;
    /* `count` stands for the very end, which may be inside a fold; below 0 there is nothing. */
    size_t item = count && from != NO_ITEM ? pane->ops->find(pane, term, from, step) : NO_ITEM;
    if (item == NO_ITEM)
        return false;
    pane_jump(pane, item);
    pane->placing = PLACE_AT_MATCH;
    return true;
}

void pane_release(struct pane *pane)
{
    canvas_release(&pane->sheet);
}
