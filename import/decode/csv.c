#include "import/decode/csv.h"

#include <string.h>
#include <strings.h>

#include "core/lex/csv_row.h"
#include "import/limits.h"

enum { HEADER_WITHIN = 8192, MOST_TITLE_ROWS = 10, FIRST_READ = 64 * 1024 };

static const char separators[] = ",;\t|";

static bool has_column(const json_t *cells, const char *name,
                       int (*compare)(const char *, const char *))
{
    for (size_t i = 0; i < json_array_size(cells); i++)
        if (compare(json_string_value(json_array_get(cells, i)), name) == 0)
            return true;
    return false;
}

static const char *first_missing(const json_t *cells, const char *const *wanted)
{
    while (*wanted && has_column(cells, *wanted, strcmp))
        wanted++;
    return *wanted;
}

const char *csv_missing_column(struct str head, const char *const *wanted)
{
    const char *missing = NULL;
    for (const char *separator = separators; *separator && !missing; separator++) {
        struct csv_row row = csv_read_row(str_slice(head, 0, HEADER_WITHIN), *separator);
        size_t count = 0, alike = 0;
        for (; wanted[count]; count++)
            alike += has_column(row.cells, wanted[count], strcasecmp);
        if (2 * alike >= count)
            missing = first_missing(row.cells, wanted);
        json_decref(row.cells);
    }
    return missing;
}

bool csv_open(struct csv *csv, struct input *input, const char *const *wanted)
{
    struct str head = str_slice(input_peek(input, HEADER_WITHIN), 0, HEADER_WITHIN);
    for (const char *separator = separators; *separator && str_contains(head, wanted[0]);
         separator++) {
        for (size_t at = 0, line = 1; at < head.len && line <= MOST_TITLE_ROWS; line++) {
            struct csv_row row = csv_read_row(str_from(head, at), *separator);
            at += row.len;
            if (!first_missing(row.cells, wanted)) {
                *csv = (struct csv){input, row.cells, *separator, line};
                input_skip(input, at);
                return true;
            }
            json_decref(row.cells);
        }
    }
    return false;
}

/* Starts over with more text for as long as the row goes on. */
static struct csv_row next_row(struct csv *csv)
{
    for (size_t wanted = FIRST_READ;;) {
        struct str text = input_peek(csv->input, wanted);
        struct csv_row row = csv_read_row(text, csv->separator);
        if (text.len > MAX_RECORD_BYTES && !row.ended)
            input_fail(csv->input, "line %zu: a row is larger than the limit of %d MB",
                       csv->lines_read + 1, MAX_RECORD_BYTES / MEGABYTE);
        if (row.ended || csv->input->ended) {
            csv->lines_read += count_lines(str_slice(text, 0, row.len));
            input_skip(csv->input, row.len);
            return row;
        }
        json_decref(row.cells);
        wanted = MIN(2 * text.len, (size_t)MAX_RECORD_BYTES + 1);
    }
}

static void fill_record(const struct csv *csv, const struct csv_row *row, struct record *record)
{
    size_t index, columns = json_array_size(csv->columns);
    json_t *cell;
    json_array_foreach (row->cells, index, cell) {
        if (json_string_length(cell) && index < columns)
            json_object_set(record->value, json_string_value(json_array_get(csv->columns, index)),
                            cell);
        else if (json_string_length(cell))
            record->status = JSON_BAD;
    }
    if (row->in_quote || (!row->ended && json_array_size(row->cells) < columns))
        record->status = JSON_CUT;
}

bool csv_next(struct csv *csv, struct record *record)
{
    while (input_peek(csv->input, 1).len) {
        size_t line = csv->lines_read + 1;
        struct csv_row row = next_row(csv);
        *record = (struct record){json_object(), JSON_WHOLE, line, line, row.len};
        fill_record(csv, &row, record);
        bool repeats_header = json_equal(row.cells, csv->columns); /* as after `cat *.csv` */
        json_decref(row.cells);
        if (json_object_size(record->value) && !repeats_header)
            return true;
        json_decref(record->value);
        record->value = NULL;
    }
    return false;
}
