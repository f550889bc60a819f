#include "tui/widgets/list.h"

#include <string.h>

static const struct line *cell_of(struct list *list, size_t row, int column)
{
    line_clear(&list->scratch);
    list->cell(list->owner, row, column, &list->scratch);
    return &list->scratch;
}

static size_t count_rows(struct pane *pane)
{
    return ((struct list *)pane)->count;
}

static void put_cell(struct list *list, struct area *row, int column, const struct line *line)
{
    struct area cell = area_take_left(row, list->widths[column]);
    area_take_left(row, LIST_GAP);
    (list->columns[column].right ? area_put_right : area_put)(cell, line);
}

static void layout_row(struct pane *pane, size_t row, struct area sheet)
{
    struct list *list = (struct list *)pane;
    for (int column = 0; list->columns[column].title; column++)
        if (list->widths[column])
            put_cell(list, &sheet, column, cell_of(list, row, column));
}

static size_t find_row(struct pane *pane, const struct find_term *term, size_t from, int step)
{
    struct list *list = (struct list *)pane;
    for (size_t row = from - (step < 0 && from == list->count); row < list->count; row += step)
        for (int column = 0; list->columns[column].title; column++)
            if (find_term_is_in(term, buf_str(&cell_of(list, row, column)->text)))
                return row;
    return NO_ITEM;
}

static void copy_row(struct pane *pane, struct buf *out)
{
    struct list *list = (struct list *)pane;
    for (int column = 0; list->count && list->columns[column].title; column++) {
        if (out->len)
            buf_putc(out, '\t');
        buf_add(out, buf_str(&cell_of(list, list_current(list), column)->text));
    }
}

static const struct pane_ops list_ops = {
    .one_row_each = true,
    .count = count_rows,
    .layout = layout_row,
    .find = find_row,
    .copy = copy_row,
};

void list_init(struct list *list, const struct list_column *columns, list_cell_fn *cell,
               void *owner)
{
    *list = (struct list){.pane.ops = &list_ops,
                          .columns = columns,
                          .cell = cell,
                          .owner = owner,
                          .sorted_column = -1};
}

/* Columns only grow, so they do not jump about while scrolling. One with no value takes no room. */
static void measure(struct list *list, int height)
{
    size_t cursor = list_current(list), reach = (size_t)MAX(height, 0);
    for (size_t row = cursor - MIN(cursor, reach); row < list->count && row <= cursor + reach;
         row++) {
        for (int column = 0; list->columns[column].title; column++) {
            const struct line *cell = cell_of(list, row, column);
            if (column != list->sorted_column &&
                (!cell->text.len || str_is(buf_str(&cell->text), "-")))
                continue;
            int title = (int)strlen(list->columns[column].title), width = line_width(cell);
            width = MIN(MAX(width, title), list->columns[column].most);
            list->needed[column] = MAX(list->needed[column], width);
        }
    }
}

static int total_width(const int *widths)
{
    int total = PANE_MARGINS - LIST_GAP;
    for (int column = 0; column < MAX_COLUMNS; column++)
        total += widths[column] ? widths[column] + LIST_GAP : 0;
    return total;
}

static int most_dispensable(const struct list *list)
{
    int worst = -1, rank = 0;
    for (int column = 0; list->columns[column].title; column++)
        if (list->widths[column] && column != list->sorted_column &&
            list->columns[column].dispensable > rank)
            worst = column, rank = list->columns[column].dispensable;
    return worst;
}

int list_fit(struct list *list, int width, int height)
{
    measure(list, height);
    for (int column = 0; list->columns[column].title; column++)
        list->widths[column] = MIN(list->needed[column], list->columns[column].least);
    for (int column; total_width(list->widths) > width && (column = most_dispensable(list)) >= 0;)
        list->widths[column] = 0;
    int spare = width - total_width(list->widths);
    for (int before = 0; spare > 0 && spare != before;) {
        before = spare;
        for (int column = 0; spare && list->columns[column].title; column++)
            if (list->widths[column] && list->widths[column] < list->needed[column])
                list->widths[column]++, spare--;
    }
    return MIN(total_width(list->widths), width);
}

static void draw_titles(struct list *list, struct area row)
{
    area_take_left(&row, PANE_LEFT_MARGIN);
    for (int column = 0; list->columns[column].title; column++) {
        if (!list->widths[column])
            continue;
        bool sorted = column == list->sorted_column;
        const struct list_column *spec = &list->columns[column];
        int end = spec->right ? list->widths[column] : (int)strlen(spec->title);
        if (sorted)
            area_set(row, end, 0, list->descending ? L'▾' : L'▴', ROLE_ACCENT);
        line_clear(&list->scratch);
        line_puts(&list->scratch, sorted ? ROLE_ACCENT : ROLE_FAINT, spec->title);
        put_cell(list, &row, column, &list->scratch);
    }
}

void list_draw(struct list *list, struct area area, bool focused)
{
    list_fit(list, area.width, area.height);
    if (area.height > 1)
        draw_titles(list, area_take_top(&area, 1));
    pane_draw(&list->pane, area, focused);
}

size_t list_current(const struct list *list)
{
    return list->count ? MIN(list->pane.cursor.item, list->count - 1) : NO_ITEM;
}

int list_column_at(const struct list *list, int x)
{
    x -= list->pane.area.x + PANE_LEFT_MARGIN;
    for (int column = 0; list->columns[column].title; column++)
        if (list->widths[column] && (x -= list->widths[column] + LIST_GAP) < 0)
            return column;
    return -1;
}

void list_release(struct list *list)
{
    pane_release(&list->pane);
    line_release(&list->scratch);
}
