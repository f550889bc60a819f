#include "cli/output/side_by_side.h"

#include <stdio.h>

#include "core/base/display.h"

enum { TAB_STOP = 4, LEAST_CELLS = 10 /* room for the widest glyph */ };

#define DIVIDER " | "

struct palette {
    const char *line[2], *word[2];
};

static const struct palette dark = {{"48;5;52", "48;5;22"}, {"1;97;48;5;124", "1;97;48;5;28"}};
static const struct palette light = {{"48;5;224", "48;5;194"}, {"1;48;5;217", "1;48;5;157"}};

struct diff_printer {
    struct output *out;
    const struct diff *diff;
    const struct palette *palette;
    int digits;   /* of a line number */
    size_t cells; /* for the text of one side */
};

/* One side of a row, and what is left of it to print. */
struct half {
    struct str rest;
    size_t number; /* from 1; 0 for none */
    char mark;
    enum style style; /* for text that is not code */
    bool is_code, differs;
    const char *remark; /* follows the text */
};

/* Terminals that set COLORFGBG end it with the number of their background colour. */
static const struct palette *choose_palette(void)
{
    struct str colours = str_of(getenv("COLORFGBG"));
    return str_ends_with(colours, ";15") || str_ends_with(colours, ";7") ? &light : &dark;
}

static size_t gutter_width(const struct diff_printer *printer)
{
    return (size_t)printer->digits + 2;
}

static void print_gutter(struct diff_printer *printer, int side, struct half *half)
{
    enum style style = !half->differs ? STYLE_FAINT : side == DIFF_LEFT ? STYLE_BAD : STYLE_GOOD;
    output_style(printer->out, style);
    if (half->number)
        buf_printf(&printer->out->line, "%*zu%c ", printer->digits, half->number, half->mark);
    else
        output_pad(printer->out, gutter_width(printer));
    half->number = 0;
}

static void style_next(struct diff_printer *printer, int side, const struct half *half)
{
    if (!half->is_code) {
        output_style(printer->out, half->style);
        return;
    }
    const struct diff_side *of = &printer->diff->side[side];
    size_t at = (size_t)(half->rest.data - of->text.data);
    output_style(printer->out, of->changed[at] ? STYLE_PLAIN : STYLE_SYNTAX + of->syntax[at]);
    if (half->differs)
        output_backing(printer->out,
                       (of->changed[at] ? printer->palette->word : printer->palette->line)[side]);
}

/* Prints as much of the half as fits, and returns the cells used. */
static size_t print_text(struct diff_printer *printer, int side, struct half *half)
{
    size_t used = 0;
    while (half->rest.len || half->remark) {
        if (!half->rest.len)
            *half = (struct half){str_of(half->remark), .style = STYLE_WARNING, .differs = true};
        struct str after = half->rest;
        struct glyph glyph = display_next(&after);
        bool is_tab = half->rest.data[0] == '\t';
        size_t width = is_tab ? TAB_STOP - used % TAB_STOP : (size_t)glyph.width;
        if (used + width > printer->cells)
            break;
        style_next(printer, side, half);
        if (is_tab)
            output_pad(printer->out, width);
        else
            buf_puts(&printer->out->line, glyph.text);
        used += width;
        half->rest = after;
    }
    return used;
}

static bool has_more(const struct half *half)
{
    return half->number || half->rest.len || half->remark;
}

static void print_half(struct diff_printer *printer, int side, struct half *half)
{
    bool is_backed = half->differs && has_more(half) && printer->out->has_colour;
    print_gutter(printer, side, half);
    size_t used = print_text(printer, side, half);
    output_backing(printer->out, is_backed ? printer->palette->line[side] : NULL);
    if (side == DIFF_LEFT || is_backed)
        output_pad(printer->out, printer->cells - used);
    output_backing(printer->out, NULL);
}

static void print_halves(struct diff_printer *printer, struct half left, struct half right)
{
    do {
        print_half(printer, DIFF_LEFT, &left);
        output_str(printer->out, STYLE_FAINT, str_of(has_more(&right) ? DIVIDER : " |"));
        if (has_more(&right))
            print_half(printer, DIFF_RIGHT, &right);
        output_newline(printer->out);
    } while (has_more(&left) || has_more(&right));
}

/* Two lines that look the same may differ in how they end. */
static const char *ending_remark(const struct diff *diff, const struct diff_row *row, int side)
{
    if (row->kind != DIFF_CHANGED)
        return NULL;
    size_t own = diff->side[side].lines.items[row->line[side]].ending.len;
    size_t other = diff->side[!side].lines.items[row->line[!side]].ending.len;
    return own == other || own == 1 ? NULL : own ? "^M" : " [no newline]";
}

static struct half half_of(const struct diff *diff, const struct diff_row *row, int side)
{
    static const char marks[] = {[DIFF_SAME] = ' ',
                                 [DIFF_IGNORED] = ' ',
                                 [DIFF_CHANGED] = '~',
                                 [DIFF_REMOVED] = '-',
                                 [DIFF_ADDED] = '+'};
    size_t line = row->line[side];
    if (line == DIFF_NO_LINE)
        return (struct half){0};
    return (struct half){.rest = diff->side[side].lines.items[line].text,
                         .number = diff->side[side].lines.items[line].number,
                         .mark = marks[row->kind],
                         .is_code = true,
                         .differs = diff_row_differs(row),
                         .remark = ending_remark(diff, row, side)};
}

void print_side_by_side(struct output *out, const struct diff *diff, const struct str titles[2],
                        size_t width)
{
    size_t lines = MAX(diff->side[DIFF_LEFT].lines.len, diff->side[DIFF_RIGHT].lines.len);
    struct diff_printer printer = {out, diff, choose_palette(),
                                   .digits = snprintf(NULL, 0, "%zu", lines)};
    size_t frame = 2 * gutter_width(&printer) + sizeof DIVIDER - 1;
    printer.cells = MAX((width - MIN(width, frame)) / 2, LEAST_CELLS);

    print_halves(&printer, (struct half){titles[DIFF_LEFT], .style = STYLE_HEADING},
                 (struct half){titles[DIFF_RIGHT], .style = STYLE_HEADING});
    VEC_EACH (hunk, &diff->hunks) {
        struct buf name = {0};
        diff_name_hunk(hunk, &name);
        output_printf(out, STYLE_NAME, "@@%s%s", name.len ? " " : "", buf_cstr(&name));
        buf_release(&name);
        output_newline(out);
        for (size_t i = hunk->start; i < hunk->end; i++)
            print_halves(&printer, half_of(diff, &diff->rows.items[i], DIFF_LEFT),
                         half_of(diff, &diff->rows.items[i], DIFF_RIGHT));
    }
    output_printf(out, STYLE_GOOD, "+%zu ", diff->added);
    output_printf(out, STYLE_BAD, "-%zu", diff->removed);
    output_newline(out);
}
