#include "tui/widgets/diff_pane.h"

#include <math.h>

#include "core/base/units.h"
#include "tui/screen/paint.h"

struct span {
    size_t start, end;
};

static struct span rows_before(const struct diff *diff, size_t hunk)
{
    return (struct span){hunk ? diff->hunks.items[hunk - 1].end : 0,
                         hunk < diff->hunks.len ? diff->hunks.items[hunk].start : diff->rows.len};
}

/* A fold of a line or two would save no room. */
static bool is_foldable(struct span gap)
{
    return gap.end - gap.start > 2;
}

static void add_rows(struct diff_pane *pane, size_t hunk, struct span span)
{
    struct diff_rows rows = {0};
    if (pane->unified)
        diff_unify(&pane->diff, span.start, span.end, &rows);
    for (size_t i = span.start; !pane->unified && i < span.end; i++)
        VEC_PUSH(&rows, pane->diff.rows.items[i]);
    VEC_EACH (row, &rows)
        VEC_PUSH(&pane->items, (struct diff_item){*row, hunk, false});
    VEC_RELEASE(&rows);
}

static void list_items(struct diff_pane *pane)
{
    const struct diff *diff = &pane->diff;
    pane->items.len = 0;
    for (size_t hunk = 0; hunk <= diff->hunks.len; hunk++) {
        struct span gap = rows_before(diff, hunk);
        bool is_last = hunk == diff->hunks.len;
        bool is_named = !is_last && (diff->hunks.items[hunk].function.len || diff->files.len);
        pane->unfolded[hunk] |= !is_foldable(gap);
        if (is_foldable(gap) || is_named)
            VEC_PUSH(&pane->items,
                     (struct diff_item){{DIFF_SAME, {DIFF_NO_LINE, DIFF_NO_LINE}}, hunk, true});
        if (pane->unfolded[hunk])
            add_rows(pane, hunk, gap);
        if (!is_last)
            add_rows(pane, hunk, (struct span){gap.end, diff->hunks.items[hunk].end});
    }
}

static size_t count_items(struct pane *pane)
{
    return ((struct diff_pane *)pane)->items.len;
}

static void layout_fold(const struct diff_pane *pane, size_t hunk, struct area sheet)
{
    struct span gap = rows_before(&pane->diff, hunk);
    struct line line = {0};
    if (is_foldable(gap)) {
        line_puts(&line, ROLE_ACCENT, pane->unfolded[hunk] ? "▾ " : "▸ ");
        line_printf(&line, ROLE_FAINT, "%s unchanged lines ",
                    format_count((int64_t)(gap.end - gap.start)).text);
    }
    struct buf name = {0};
    if (hunk < pane->diff.hunks.len)
        diff_name_hunk(&pane->diff.hunks.items[hunk], &name);
    if (name.len) {
        line_puts(&line, ROLE_RULE, "── ");
        line_add(&line, ROLE_HEADING, buf_str(&name));
        line_puts(&line, ROLE_PLAIN, " ");
    }
    area_take_left(&sheet, area_put(sheet, &line));
    area_fill(area_row(sheet, 0), L'─', ROLE_RULE);
    line_release(&line);
    buf_release(&name);
}

static int number_width(const struct diff *diff)
{
    size_t lines = MAX(diff->side[DIFF_LEFT].lines.len, diff->side[DIFF_RIGHT].lines.len);
    return 1 + (int)log10((double)MAX(lines, 100));
}

static void put_number(const struct diff *diff, const struct diff_row *row, int side,
                       struct area *area)
{
    int digits = number_width(diff);
    struct area gutter = area_take_left(area, digits + 1);
    enum role role = !diff_row_differs(row) ? ROLE_RULE : side == DIFF_LEFT ? ROLE_BAD : ROLE_GOOD;
    size_t line = row->line[side];
    if (line != DIFF_NO_LINE && diff->side[side].lines.items[line].number)
        area_printf(gutter, role, "%*zu", digits, diff->side[side].lines.items[line].number);
}

static bool has_changed_words(const struct diff *diff, const struct diff_row *row)
{
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++) {
        const struct diff_side *source = &diff->side[side];
        if (row->line[side] == DIFF_NO_LINE)
            continue;
        struct str text = source->lines.items[row->line[side]].text;
        const uint8_t *changed = source->changed + (text.data - source->text.data);
        for (size_t i = 0; i < text.len; i++)
            if (changed[i])
                return true;
    }
    return false;
}

/* Returns the rows used. */
static int put_code(const struct diff *diff, const struct diff_row *row, int side, struct area area)
{
    if (row->line[side] == DIFF_NO_LINE)
        return 1;
    const struct diff_side *source = &diff->side[side];
    struct str text = source->lines.items[row->line[side]].text;
    size_t offset = (size_t)(text.data - source->text.data), indent = 0;
    bool differs = diff_row_differs(row), left = side == DIFF_LEFT;
    bool is_whole = differs && !has_changed_words(diff, row);
    struct line line = {0};
    line_add(&line, ROLE_PLAIN, text);
    for (size_t i = 0; i < text.len; i++) {
        enum role role = role_of_syntax(source->syntax[offset + i]);
        bool changed = differs && source->changed[offset + i];
        line.roles.data[i] =
            (char)(role == ROLE_COMMENT && (changed || is_whole) ? ROLE_PLAIN : role);
        if (changed)
            line.grounds.data[i] = left ? GROUND_REMOVED_WORD : GROUND_ADDED_WORD;
        indent += indent == i && text.data[i] == ' ';
    }
    if (differs)
        area_set(area, 0, 0, left ? L'-' : L'+', left ? ROLE_BAD : ROLE_GOOD);
    area_take_left(&area, 2);
    int rows = area_wrap(area, &line, (int)MIN(indent, 100) + 2);
    line_release(&line);
    return rows;
}

/* Where words are marked, only the sign is tinted: the eye should go to the words. */
static void tint(const struct diff *diff, const struct diff_row *row, int side, struct area area,
                 int rows)
{
    if (!diff_row_differs(row) || row->line[side] == DIFF_NO_LINE)
        return;
    if (has_changed_words(diff, row))
        area = area_take_left(&area, 1);
    area_ground(area_take_top(&area, rows), side == DIFF_LEFT ? GROUND_REMOVED : GROUND_ADDED);
}

static void layout_unified(const struct diff *diff, const struct diff_row *row, struct area sheet)
{
    put_number(diff, row, DIFF_LEFT, &sheet);
    put_number(diff, row, DIFF_RIGHT, &sheet);
    int side = row->line[DIFF_RIGHT] == DIFF_NO_LINE ? DIFF_LEFT : DIFF_RIGHT;
    tint(diff, row, side, sheet, put_code(diff, row, side, sheet));
}

static void layout_sides(const struct diff *diff, const struct diff_row *row, struct area sheet)
{
    struct area left = area_take_left(&sheet, (sheet.width - 1) / 2);
    struct area rule = area_take_left(&sheet, 1),
                halves[] = {left, area_take_left(&sheet, left.width)};
    int rows = 1;
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++) {
        put_number(diff, row, side, &halves[side]);
        int used = put_code(diff, row, side, halves[side]);
        rows = MAX(rows, used);
    }
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++)
        tint(diff, row, side, halves[side], rows);
    area_fill(area_take_top(&rule, rows), L'│', ROLE_RULE);
}

static void layout_item(struct pane *base, size_t index, struct area sheet)
{
    const struct diff_pane *pane = (struct diff_pane *)base;
    const struct diff_item *item = &pane->items.items[index];
    if (item->is_fold)
        layout_fold(pane, item->hunk, sheet);
    else
        (pane->unified ? layout_unified : layout_sides)(&pane->diff, &item->row, sheet);
}

static bool row_matches(const struct diff *diff, const struct diff_row *row,
                        const struct find_term *term)
{
    for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++)
        if (row->line[side] != DIFF_NO_LINE &&
            find_term_is_in(term, diff->side[side].lines.items[row->line[side]].text))
            return true;
    return false;
}

static bool fold_hides_match(const struct diff_pane *pane, const struct diff_item *item,
                             const struct find_term *term)
{
    struct span gap = rows_before(&pane->diff, item->hunk);
    for (size_t i = gap.start; item->is_fold && !pane->unfolded[item->hunk] && i < gap.end; i++)
        if (row_matches(&pane->diff, &pane->diff.rows.items[i], term))
            return true;
    return false;
}

static size_t find_item(struct pane *base, const struct find_term *term, size_t from, int step)
{
    struct diff_pane *pane = (struct diff_pane *)base;
    /* Going down, the fold under the cursor is still ahead. */
    bool from_fold = step > 0 && from && pane->items.items[from - 1].is_fold;
    for (size_t at = from - (from_fold || (step < 0 && from == pane->items.len));
         at < pane->items.len; at += (size_t)step) {
        const struct diff_item *item = &pane->items.items[at];
        if (row_matches(&pane->diff, &item->row, term))
            return at;
        if (fold_hides_match(pane, item, term)) {
            size_t before = pane->items.len;
            pane->unfolded[item->hunk] = true;
            list_items(pane);
            at += step < 0 ? pane->items.len - before + 1 : 0;
        }
    }
    return NO_ITEM;
}

/* To the first row that differs in the hunk. */
static void go_to_hunk(struct diff_pane *pane, size_t hunk)
{
    for (size_t i = 0; i < pane->items.len; i++) {
        if (pane->items.items[i].hunk == hunk && diff_row_differs(&pane->items.items[i].row)) {
            pane_jump(&pane->pane, i);
            return;
        }
    }
}

static void step_to_hunk(struct diff_pane *pane, size_t hunk, int step)
{
    size_t before = pane->pane.cursor.item;
    go_to_hunk(pane, hunk);
    if (step > 0 ? pane->pane.cursor.item <= before : pane->pane.cursor.item >= before) {
        pane->pane.cursor.item = before;
        go_to_hunk(pane, hunk + (size_t)step);
    }
}

static void refold(struct diff_pane *pane, size_t hunk, enum request request)
{
    for (size_t i = 0; i <= pane->diff.hunks.len; i++)
        if (request != REQUEST_FOLD || i == hunk)
            pane->unfolded[i] =
                request == REQUEST_FOLD ? !pane->unfolded[i] : request == REQUEST_UNFOLD_ALL;
    list_items(pane);
    size_t at = 0;
    while (at + 1 < pane->items.len && pane->items.items[at].hunk < hunk)
        at++;
    pane_jump(&pane->pane, at);
    if (request != REQUEST_FOLD)
        go_to_hunk(pane, hunk);
}

static bool handle_request(struct pane *base, enum request request)
{
    struct diff_pane *pane = (struct diff_pane *)base;
    if (!pane->items.len)
        return false;
    size_t hunk = pane->items.items[base->cursor.item].hunk;
    if (request == REQUEST_NEXT_CHANGE || request == REQUEST_PREVIOUS_CHANGE)
        step_to_hunk(pane, hunk, request == REQUEST_NEXT_CHANGE ? 1 : -1);
    else if (request == REQUEST_FOLD || request == REQUEST_FOLD_ALL ||
             request == REQUEST_UNFOLD_ALL)
        refold(pane, hunk, request);
    else
        return false;
    return true;
}

static void copy_patch(struct pane *pane, struct buf *out)
{
    diff_patch(&((struct diff_pane *)pane)->diff, out);
}

static const struct pane_ops diff_ops = {
    .count = count_items,
    .layout = layout_item,
    .find = find_item,
    .handle = handle_request,
    .copy = copy_patch,
};

void diff_pane_compare(struct diff_pane *pane, struct diff_source left, struct diff_source right,
                       struct diff_options options)
{
    bool unified = pane->unified;
    if (pane->pane.ops)
        diff_pane_release(pane);
    *pane = (struct diff_pane){.pane.ops = &diff_ops, .unified = unified};
    diff_init(&pane->diff, left, right, options);
    pane->unfolded = xcalloc(pane->diff.hunks.len + 1, sizeof *pane->unfolded);
    list_items(pane);
    go_to_hunk(pane, 0);
}

void diff_pane_set_unified(struct diff_pane *pane, bool unified)
{
    if (unified == pane->unified)
        return;
    pane->unified = unified;
    if (!pane->items.len)
        return;
    struct diff_item was = pane->items.items[pane->pane.cursor.item];
    int side = was.row.line[DIFF_LEFT] == DIFF_NO_LINE ? DIFF_RIGHT : DIFF_LEFT;
    list_items(pane);
    for (size_t i = pane->items.len; i-- > 0;)
        if (pane->items.items[i].hunk == was.hunk &&
            pane->items.items[i].row.line[side] == was.row.line[side])
            pane_jump(&pane->pane, i);
}

struct str diff_pane_file(const struct diff_pane *pane)
{
    const struct diff *diff = &pane->diff;
    for (size_t i = pane->pane.cursor.item; i < pane->items.len; i++)
        for (int side = DIFF_RIGHT; side >= DIFF_LEFT; side--)
            if (pane->items.items[i].row.line[side] != DIFF_NO_LINE)
                return diff->side[side].lines.items[pane->items.items[i].row.line[side]].file;
    return (struct str){0};
}

size_t diff_pane_hunk(const struct diff_pane *pane)
{
    return MIN(pane->items.items[pane->pane.cursor.item].hunk, pane->diff.hunks.len - 1);
}

void diff_pane_release(struct diff_pane *pane)
{
    pane_release(&pane->pane);
    diff_release(&pane->diff);
    VEC_RELEASE(&pane->items);
    free(pane->unfolded);
}
