#include "core/lex/csv_row.h"

#include <string.h>

/* Reads on from just after the opening quote. False if the text ends first. */
static bool read_quoted(struct str *rest, struct buf *cell)
{
    for (;;) {
        const char *quote = memchr(rest->data, '"', rest->len);
        size_t len = quote ? (size_t)(quote - rest->data) : rest->len;
        buf_add(cell, str_slice(*rest, 0, len));
        *rest = str_from(*rest, len + 1);
        if (!quote || !str_consume(rest, "\""))
            return quote;
        buf_putc(cell, '"');
    }
}

struct csv_row csv_read_row(struct str text, char separator)
{
    struct csv_row row = {.cells = json_array()};
    struct buf cell = {0};
    struct str rest = text;
    for (bool more = true; more;) {
        buf_clear(&cell);
        while (str_consume(&rest, " "))
            continue;
        row.in_quote = str_consume(&rest, "\"") && !read_quoted(&rest, &cell);
        size_t len = 0;
        while (len < rest.len && rest.data[len] != separator && rest.data[len] != '\n' &&
               rest.data[len] != '\r')
            len++;
        buf_add(&cell, str_trim(str_slice(rest, 0, len)));
        json_array_append_new(row.cells, json_of_str(buf_str(&cell)));
        more = len < rest.len && rest.data[len] == separator;
        rest = str_from(rest, len + more);
    }
    row.ended = str_consume(&rest, "\r\n") || str_consume(&rest, "\n") || str_consume(&rest, "\r");
    row.len = text.len - rest.len;
    buf_release(&cell);
    return row;
}
