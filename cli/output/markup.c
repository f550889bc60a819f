#include "cli/output/markup.h"

#include <ctype.h>
#include <string.h>

#include "core/base/display.h"

struct table_printer {
    struct listing *listing;
    const bool *is_shown;
    size_t count;
};

static void add_markdown(struct buf *out, struct str text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        bool is_in_word = c == '_' && i && isalnum((unsigned char)text.data[i - 1]) &&
                          isalnum((unsigned char)text.data[i + 1]);
        if (strchr("\\`*_[]<>|&~$", c) && !is_in_word)
            buf_putc(out, '\\');
        buf_putc(out, c);
    }
}

static void add_latex(struct buf *out, struct str text)
{
    static const char *const spellings[][2] = {
        {"->", "$\\to$"}, {"≥", "$\\geq$"}, {"<", "$<$"},
        {">", "$>$"},     {"|", "$|$"},     {"*", "$^*$"},
        {"~", "$\\sim$"}, {"^", "\\^{}"},   {"\\", "\\textbackslash{}"},
        {"[", "{[}"},     {"μ", "$\\mu$"},
    };
    if (str_is(text, "-"))
        buf_putc(out, '-');
    while (text.len) {
        size_t i = 0;
        while (i < COUNT_OF(spellings) && !str_consume(&text, spellings[i][0]))
            i++;
        if (i < COUNT_OF(spellings)) {
            buf_puts(out, spellings[i][1]);
        } else {
            buf_printf(out, "%s%c", strchr("#$%&_{}", text.data[0]) ? "\\" : "", text.data[0]);
            text = str_from(text, 1);
        }
    }
}

static void add_text(struct listing *listing, const char *text)
{
    struct buf harmless = {0};
    display_line(&harmless, str_of(text), SIZE_MAX);
    (listing->markup == MARKUP_LATEX ? add_latex : add_markdown)(&listing->out.line,
                                                                 buf_str(&harmless));
    buf_release(&harmless);
}

/* Our own titles are in capitals, which suit only a terminal. */
static void add_title(struct listing *listing, const struct heading *heading)
{
    struct str p = str_of(heading->title);
    struct buf title = {0};
    if (heading->is_name) {
        add_text(listing, heading->title);
    } else if (str_consume(&p, "FAST_")) {
        buf_printf(&listing->out.line, listing->markup == MARKUP_LATEX ? "fast$_{%s}$" : "fast_%s",
                   p.data);
    } else {
        for (size_t i = 0; i < p.len; i++)
            buf_putc(&title, (char)(i ? tolower((unsigned char)p.data[i]) : p.data[i]));
        add_text(listing, buf_cstr(&title));
    }
    buf_release(&title);
}

static void print_line(struct listing *listing, const char *markup)
{
    buf_puts(&listing->out.line, markup);
    output_newline(&listing->out);
}

/* The titles for NULL. */
static void print_row(const struct table_printer *table, const struct listing_cell *cells)
{
    struct listing *listing = table->listing;
    bool is_latex = listing->markup == MARKUP_LATEX;
    const char *separator = is_latex ? "" : "| ";
    for (size_t i = 0; i < table->count; i++) {
        if (!table->is_shown[i])
            continue;
        buf_puts(&listing->out.line, separator);
        if (cells)
            add_text(listing, cells[i].text);
        else
            add_title(listing, &listing->headings[i]);
        separator = is_latex ? " & " : " | ";
    }
    print_line(listing, is_latex ? " \\\\" : " |");
}

/* Returns how many there are. */
static size_t add_alignments(const struct table_printer *table, const char *left, const char *right)
{
    size_t shown = 0;
    for (size_t i = 0; i < table->count; i++) {
        shown += table->is_shown[i];
        if (table->is_shown[i])
            buf_puts(&table->listing->out.line,
                     table->listing->headings[i].is_number ? right : left);
    }
    return shown;
}

static void print_markdown(const struct table_printer *table)
{
    struct listing *listing = table->listing;
    print_row(table, NULL);
    add_alignments(table, "|---", "|--:");
    print_line(listing, "|");
    for (size_t i = 0; i < listing->cells.len; i += table->count)
        print_row(table, listing->cells.items + i);
    VEC_EACH (footnote, &listing->footnotes) {
        print_line(listing, "");
        add_text(listing, *footnote);
        print_line(listing, "");
    }
}

static void print_latex(const struct table_printer *table)
{
    struct listing *listing = table->listing;
    buf_puts(&listing->out.line, "\\begin{tabular}{");
    size_t columns = add_alignments(table, "l", "r");
    print_line(listing, "}\n\\hline");
    print_row(table, NULL);
    for (size_t i = 0; i < listing->cells.len; i += table->count) {
        if (!i || listing->cells.items[i].style == STYLE_HEADING)
            print_line(listing, "\\hline");
        print_row(table, listing->cells.items + i);
    }
    print_line(listing, "\\hline");
    VEC_EACH (footnote, &listing->footnotes) {
        buf_printf(&listing->out.line, "\\multicolumn{%zu}{l}{\\footnotesize ", columns);
        add_text(listing, *footnote);
        print_line(listing, "} \\\\");
    }
    print_line(listing, "\\end{tabular}");
}

void markup_print_table(struct listing *listing, const bool *is_shown, size_t count)
{
    (listing->markup == MARKUP_LATEX ? print_latex : print_markdown)(
        &(struct table_printer){listing, is_shown, count});
}
