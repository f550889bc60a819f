#include "tui/screen/canvas.h"

#include <limits.h>
#include <string.h>
#include <utf8proc.h>

#include "core/base/display.h"

enum { TAB_WIDTH = 4 };

static const struct cell blank = {.character = L' '};

static void grow(struct canvas *canvas, int height)
{
    size_t used = (size_t)canvas->height * (size_t)canvas->width;
    size_t needed = (size_t)height * (size_t)canvas->width;
    if (needed > canvas->capacity || !canvas->cells) {
        canvas->capacity = MAX(needed, 2 * canvas->capacity);
        canvas->cells = xreallocarray(canvas->cells, canvas->capacity, sizeof *canvas->cells);
    }
    for (size_t i = used; i < needed; i++)
        canvas->cells[i] = blank;
    canvas->height = height;
}

struct area canvas_reset(struct canvas *canvas, int width, int height)
{
    canvas->width = MAX(width, 0);
    canvas->height = 0;
    canvas->match_row = -1;
    grow(canvas, MAX(height, 0));
    return (struct area){canvas, 0, 0, canvas->width, canvas->height};
}

struct area canvas_reset_growing(struct canvas *canvas, int width)
{
    struct area area = canvas_reset(canvas, width, 1);
    area.height = INT_MAX / 2;
    return area;
}

void canvas_release(struct canvas *canvas)
{
    free(canvas->cells);
    *canvas = (struct canvas){0};
}

/* NULL outside the area. Valid until another row is asked for. */
static struct cell *cells_of_row(struct area area, int y)
{
    if (y < 0 || y >= area.height || area.width <= 0)
        return NULL;
    if (area.y + y >= area.canvas->height)
        grow(area.canvas, area.y + y + 1);
    return area.canvas->cells + (size_t)(area.y + y) * (size_t)area.canvas->width + area.x;
}

struct area area_take_top(struct area *area, int rows)
{
    struct area strip = *area;
    strip.height = MAX(MIN(rows, area->height), 0);
    area->y += strip.height;
    area->height -= strip.height;
    return strip;
}

struct area area_take_bottom(struct area *area, int rows)
{
    struct area strip = *area;
    *area = area_take_top(&strip, area->height - MAX(rows, 0));
    return strip;
}

struct area area_take_left(struct area *area, int columns)
{
    struct area strip = *area;
    strip.width = MAX(MIN(columns, area->width), 0);
    area->x += strip.width;
    area->width -= strip.width;
    return strip;
}

struct area area_take_right(struct area *area, int columns)
{
    struct area strip = *area;
    *area = area_take_left(&strip, area->width - MAX(columns, 0));
    return strip;
}

struct area area_row(struct area area, int y)
{
    area_take_top(&area, y);
    return area_take_top(&area, 1);
}

bool area_contains(struct area area, int x, int y)
{
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

typedef VEC(struct cell) cell_list;

static void add_glyph(cell_list *cells, const struct glyph *glyph, struct cell cell)
{
    if (glyph->replaced && cell.role != ROLE_MATCH)
        cell.role = ROLE_CONTROL;
    if ((unsigned char)glyph->text[0] < 0x80) {
        for (const char *c = glyph->text; *c; c++)
            cell.character = (unsigned char)*c, VEC_PUSH(cells, cell);
        return;
    }
    utf8proc_int32_t code;
    utf8proc_iterate((const utf8proc_uint8_t *)glyph->text, -1, &code);
    if (glyph->width) {
        cell.character = code;
        VEC_PUSH(cells, cell);
        if (glyph->width > 1)
            cell.character = 0, VEC_PUSH(cells, cell);
    } else if (cells->len) {
        struct cell *base = &cells->items[cells->len - 1];
        base -= !base->character;
        base->marks[base->marks[0] ? CELL_MARKS - 1 : 0] = code;
    }
}

/* The line as one long row; it stops soon after `limit` cells. */
static cell_list cells_of_line(const struct line *line, const struct find_term *term, size_t limit)
{
    cell_list cells = {0};
    struct str text = buf_str(&line->text), rest = text;
    size_t match = find_term_offset(term, text);
    while (rest.len && cells.len <= limit) {
        size_t at = text.len - rest.len;
        if (match != STR_NOT_FOUND && at >= match + term->len) {
            match = find_term_offset(term, rest);
            match += match == STR_NOT_FOUND ? 0 : at;
        }
        struct cell cell = {L' ', {0}, line->roles.data[at], line->grounds.data[at]};
        if (at >= match)
            cell.role = ROLE_MATCH, cell.ground = GROUND_MATCH;
        char byte = rest.data[0];
        if (byte >= ' ' && byte < 0x7f) {
            rest.data++, rest.len--;
            if (cell.role != ROLE_HIDDEN)
                cell.character = (unsigned char)byte, VEC_PUSH(&cells, cell);
        } else if (byte == '\t' || byte == '\n') {
            rest.data++, rest.len--;
            do
                VEC_PUSH(&cells, cell);
            while (byte == '\t' && cells.len % TAB_WIDTH);
        } else {
            struct glyph glyph = display_next(&rest);
            add_glyph(&cells, &glyph, cell);
        }
    }
    return cells;
}

static void put_cells(struct area area, int x, int y, const struct cell *cells, size_t count)
{
    struct cell *row = cells_of_row(area, y);
    for (size_t i = 0; row && i < count; i++) {
        row[(size_t)x + i] = cells[i];
        if (cells[i].ground == GROUND_MATCH && area.canvas->match_row < 0)
            area.canvas->match_row = area.y + y;
    }
}

int area_put(struct area area, const struct line *line)
{
    if (area.width <= 0 || area.height <= 0)
        return 0;
    cell_list cells = cells_of_line(line, area.canvas->term, (size_t)area.width);
    size_t count = cells.len;
    if (cells.items && count > (size_t)area.width) {
        count = (size_t)area.width;
        count -= !cells.items[count - 1].character;
        struct cell *last = &cells.items[count - 1];
        *last = (struct cell){L'…', {0}, last->role, last->ground};
    }
    if (cells.items)
        put_cells(area, 0, 0, cells.items, count);
    VEC_RELEASE(&cells);
    return (int)count;
}

int area_put_right(struct area area, const struct line *line)
{
    return area_put(area_take_right(&area, line_width(line)), line);
}

int area_printf(struct area area, enum role role, const char *format, ...)
{
    struct buf text = {0};
    struct line line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    line_add(&line, role, buf_str(&text));
    int used = area_put(area, &line);
    line_release(&line);
    buf_release(&text);
    return used;
}

/* How many of the cells go on a row that has room for fewer than all. */
static size_t break_point(const struct cell *cells, size_t room)
{
    for (size_t end = room; end > room / 2; end--)
        if (cells[end - 1].character == L' ' && cells[end].character != L' ')
            return end;
    for (size_t end = room; end > room / 2; end--)
        if (cells[end - 1].character && wcschr(L",;)/", cells[end - 1].character))
            return end;
    return room - !cells[room].character;
}

int area_wrap(struct area area, const struct line *line, int hang)
{
    if (area.width < 2)
        return area_put(area, line), 1;
    cell_list cells = cells_of_line(line, area.canvas->term, SIZE_MAX);
    hang = area.width < 8 ? 0 : MIN(hang, area.width / 2);
    int rows = 0;
    for (size_t done = 0; done < cells.len; rows++) {
        int x = rows ? hang : 0;
        size_t room = (size_t)(area.width - x), count = cells.len - done;
        if (count > room)
            count = break_point(cells.items + done, room);
        put_cells(area, x, rows, cells.items + done, count);
        done += count;
    }
    VEC_RELEASE(&cells);
    return MAX(rows, 1);
}

void area_set(struct area area, int x, int y, wchar_t character, enum role role)
{
    struct cell *row = cells_of_row(area, y);
    if (row && x >= 0 && x < area.width)
        row[x] = (struct cell){character, {0}, role, row[x].ground};
}

void area_fill(struct area area, wchar_t character, enum role role)
{
    for (int y = 0; y < area.height; y++)
        for (int x = 0; x < area.width; x++)
            area_set(area, x, y, character, role);
}

void area_ground(struct area area, enum ground ground)
{
    for (int y = 0; y < area.height; y++) {
        struct cell *row = cells_of_row(area, y);
        for (int x = 0; row && x < area.width; x++)
            if (row[x].ground == GROUND_NONE)
                row[x].ground = ground;
    }
}

void area_copy_row(struct area area, const struct canvas *from, int y)
{
    struct cell *row = cells_of_row(area, 0);
    if (row)
        memcpy(row, from->cells + (size_t)y * (size_t)from->width,
               (size_t)MIN(area.width, from->width) * sizeof *row);
}
