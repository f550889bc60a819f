#include "core/explain/sheet.h"

#include "core/base/display.h"

void sheet_line(struct sheet *sheet)
{
    ARENA_PUSH(&sheet->arena, &sheet->lines, (struct sheet_line){0});
}

static struct sheet_line *last_line(const struct sheet *sheet)
{
    return &sheet->lines.items[sheet->lines.len - 1];
}

static void add_formatted(struct sheet *sheet, enum tone tone, const char *format, va_list args)
{
    struct buf text = {0};
    buf_vprintf(&text, format, args);
    ARENA_PUSH(&sheet->arena, &last_line(sheet)->spans,
               (struct sheet_span){arena_strdup(&sheet->arena, buf_cstr(&text)), .tone = tone});
    buf_release(&text);
}

void sheet_heading(struct sheet *sheet, const char *format, ...)
{
    sheet_line(sheet);
    last_line(sheet)->is_heading = true;
    va_list args;
    va_start(args, format);
    add_formatted(sheet, TONE_HEADING, format, args);
    va_end(args);
}

void sheet_add(struct sheet *sheet, enum tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_formatted(sheet, tone, format, args);
    va_end(args);
}

void sheet_add_code(struct sheet *sheet, enum language language, const char *code)
{
    ARENA_PUSH(
        &sheet->arena, &last_line(sheet)->spans,
        (struct sheet_span){arena_strdup(&sheet->arena, code ? code : ""), .language = language});
}

/* Gives the column that it has reached. */
static int pad_to(struct sheet *sheet, int column)
{
    int width = 0;
    VEC_EACH (span, &last_line(sheet)->spans)
        width += (int)display_width(str_of(span->text));
    int spaces = MAX(column - width, width > 0);
    sheet_add(sheet, TONE_PLAIN, "%*s", spaces, "");
    return width + spaces;
}

void sheet_tab(struct sheet *sheet, int column)
{
    int reached = pad_to(sheet, column);
    last_line(sheet)->hang = MIN(reached, column);
}

void sheet_add_right(struct sheet *sheet, int column, enum tone tone, const char *text)
{
    pad_to(sheet, column - (int)display_width(str_of(text)));
    sheet_add(sheet, tone, "%s", text);
}

void sheet_add_bar(struct sheet *sheet, enum tone tone, double share, int cells)
{
    int halves = (int)lround(fmin(fmax(share, 0), 1) * cells * 2);
    struct buf bar = {0};
    for (int i = 0; i < halves / 2; i++)
        buf_puts(&bar, "▆");
    sheet_add(sheet, tone, "%s%s", buf_cstr(&bar), halves % 2 ? "▖" : "");
    buf_release(&bar);
}
