#include "cli/output/listing.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "cli/output/markup.h"
#include "core/base/display.h"

enum { GAP = 2 };

const struct flag listing_flags[] = {
    {"json", 0, NULL, "print one JSON object a line"},
    {"csv", 0, NULL, "print the same fields as CSV, under a header"},
    {0},
};

const struct flag markup_flags[] = {
    {"markdown", 0, NULL, "print the table in Markdown"},
    {"latex", 0, NULL, "print the table as a LaTeX tabular"},
    {0},
};

bool listing_init(struct listing *listing, const struct invocation *invocation,
                  const struct heading *headings)
{
    *listing = (struct listing){.format = flag_given(invocation, "json")  ? LISTING_JSON
                                          : flag_given(invocation, "csv") ? LISTING_CSV
                                                                          : LISTING_TABLE,
                                .markup = flag_given(invocation, "markdown") ? MARKUP_MARKDOWN
                                          : flag_given(invocation, "latex")  ? MARKUP_LATEX
                                                                             : MARKUP_NONE,
                                .headings = headings};
    return flags_exclude(invocation, NAMES("ids", "html", "json", "csv", "markdown", "latex")) &&
           output_init(&listing->out, invocation);
}

void listing_heading(struct listing *listing, struct heading heading)
{
    listing->added_headings.len -= listing->added_headings.len > 0; /* the end mark */
    ARENA_PUSH(&listing->arena, &listing->added_headings, heading);
    ARENA_PUSH(&listing->arena, &listing->added_headings, (struct heading){0});
    listing->headings = listing->added_headings.items;
}

const char *listing_title(struct listing *listing, const char *word)
{
    size_t len = strlen(word);
    char *copy = arena_alloc(&listing->arena, len + 1);
    for (size_t i = 0; i < len; i++)
        copy[i] = (char)toupper((unsigned char)word[i]);
    return copy;
}

void listing_footnote(struct listing *listing, const char *text)
{
    VEC_EACH (known, &listing->footnotes)
        if (*known == text)
            return;
    ARENA_PUSH(&listing->arena, &listing->footnotes, text);
}

void listing_cell(struct listing *listing, enum style style, const char *text)
{
    VEC_PUSH(&listing->cells,
             (struct listing_cell){text ? arena_strdup(&listing->arena, text) : "-", style});
}

static void add_csv_text(struct buf *line, struct str text)
{
    struct buf shown = {0};
    struct str start = str_trim(text);
    /* A spreadsheet would run a cell that starts with one of these as a formula. */
    if (start.len && start.data[0] && strchr("=+-@", start.data[0]))
        buf_putc(&shown, '\'');
    display_line(&shown, text, SIZE_MAX);
    bool quoted = strpbrk(buf_cstr(&shown), ",;\"");
    buf_puts(line, quoted ? "\"" : "");
    for (const char *c = buf_cstr(&shown); *c; c++) {
        if (*c == '"')
            buf_putc(line, '"');
        buf_putc(line, *c);
    }
    buf_puts(line, quoted ? "\"" : "");
    buf_release(&shown);
}

static void add_csv_value(struct buf *line, const json_t *value)
{
    if (json_is_string(value)) {
        add_csv_text(line, json_as_str(value));
    } else if (json_is_array(value) || json_is_object(value)) {
        struct buf json = {0};
        json_append(&json, value);
        add_csv_text(line, buf_str(&json));
        buf_release(&json);
    } else if (!json_is_null(value)) {
        json_append(line, value);
    }
}

static void print_csv_line(struct output *out, json_t *record, bool is_header)
{
    const char *key, *separator = "";
    json_t *value;
    json_object_foreach (record, key, value) {
        buf_puts(&out->line, separator);
        if (is_header)
            add_csv_text(&out->line, str_of(key));
        else
            add_csv_value(&out->line, value);
        separator = ",";
    }
    output_newline(out);
}

void listing_record(struct listing *listing, json_t *record)
{
    if (listing->format == LISTING_CSV) {
        if (!listing->records)
            print_csv_line(&listing->out, record, true);
        print_csv_line(&listing->out, record, false);
    } else {
        json_append(&listing->out.line, record);
        output_newline(&listing->out);
    }
    listing->records++;
    json_decref(record);
}

struct column_widths {
    size_t count;
    size_t *widths; /* 0 for a dropped column */
};

static size_t least_width(const struct heading *heading, size_t width)
{
    return heading->least ? MIN(heading->least, width) : width;
}

static size_t total_width(const struct column_widths *layout, const struct heading *shrunk_to)
{
    size_t total = 0;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->widths[i])
            total += GAP + (shrunk_to ? least_width(&shrunk_to[i], layout->widths[i])
                                      : layout->widths[i]);
    return total - GAP;
}

static bool drop_column(struct column_widths *layout, const struct heading *headings)
{
    size_t chosen = 0;
    int spare = 0;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->widths[i] && headings[i].spare > spare)
            chosen = i, spare = headings[i].spare;
    if (spare)
        layout->widths[chosen] = 0;
    return spare;
}

static bool shrink_column(struct column_widths *layout, const struct heading *headings)
{
    size_t chosen = 0, slack = 0;
    for (size_t i = 0; i < layout->count; i++) {
        size_t own = layout->widths[i] - least_width(&headings[i], layout->widths[i]);
        if (own > slack)
            chosen = i, slack = own;
    }
    layout->widths[chosen] -= slack > 0;
    return slack;
}

/* For each column: false if it is optional, and every cell is unknown. */
static const bool *choose_columns(struct listing *listing, size_t count)
{
    bool *is_shown = arena_alloc(&listing->arena, count * sizeof *is_shown);
    for (size_t i = 0; i < listing->cells.len; i++)
        is_shown[i % count] |=
            !listing->headings[i % count].is_optional ||
            (*listing->cells.items[i].text && strcmp(listing->cells.items[i].text, "-") != 0);
    return is_shown;
}

static struct column_widths lay_out(struct listing *listing, const bool *is_shown, size_t count)
{
    const struct heading *headings = listing->headings;
    size_t room = listing->out.width;
    struct column_widths layout = {count,
                                   arena_alloc(&listing->arena, count * sizeof *layout.widths)};
    for (size_t i = 0; i < count; i++)
        layout.widths[i] = is_shown[i] ? display_width(str_of(headings[i].title)) : 0;
    for (size_t i = 0; i < listing->cells.len; i++) {
        size_t width = MIN(display_width(str_of(listing->cells.items[i].text)), room);
        if (is_shown[i % count])
            layout.widths[i % count] = MAX(layout.widths[i % count], width);
    }
    while (total_width(&layout, headings) > room && drop_column(&layout, headings))
        continue;
    while (total_width(&layout, NULL) > room && shrink_column(&layout, headings))
        continue;
    return layout;
}

static void print_row(struct listing *listing, const struct column_widths *layout,
                      const struct listing_cell *cells)
{
    struct output *out = &listing->out;
    size_t owed = 0; /* padding waits for the next text, so no line ends in blanks */
    for (size_t i = 0; i < layout->count; i++) {
        struct str text = str_of(cells[i].text);
        size_t width = layout->widths[i], used = MIN(display_width(text), width);
        if (!width)
            continue;
        size_t before = listing->headings[i].is_number ? width - used : 0;
        if (text.len) {
            output_pad(out, owed + before);
            output_style(out, cells[i].style);
            owed = width - before - display_line(&out->line, text, width);
        } else {
            owed += width;
        }
        owed += GAP;
    }
    output_newline(out);
}

static void print_aligned(struct listing *listing, const bool *is_shown, size_t count)
{
    struct column_widths layout = lay_out(listing, is_shown, count);
    struct listing_cell *titles = arena_alloc(&listing->arena, count * sizeof *titles);
    for (size_t i = 0; i < count; i++)
        titles[i] = (struct listing_cell){listing->headings[i].title, STYLE_HEADING};
    print_row(listing, &layout, titles);
    for (size_t i = 0, row = 0; i < listing->cells.len; i += count, row++) {
        print_row(listing, &layout, listing->cells.items + i);
        if (listing->below_row)
            listing->below_row(listing, row);
    }
    VEC_EACH (footnote, &listing->footnotes)
        output_text(&listing->out, 0, STYLE_FAINT, str_of(*footnote));
}

void listing_finish(struct listing *listing)
{
    size_t count = 0;
    while (listing->cells.len && listing->headings[count].title)
        count++;
    if (count)
        (listing->markup ? markup_print_table
                         : print_aligned)(listing, choose_columns(listing, count), count);
    VEC_RELEASE(&listing->cells);
    arena_release(&listing->arena);
    output_release(&listing->out);
}
