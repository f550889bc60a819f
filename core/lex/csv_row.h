/* One row of a table in CSV. */
#ifndef CORE_LEX_CSV_ROW_H
#define CORE_LEX_CSV_ROW_H

#include "core/base/json.h"

struct csv_row {
    json_t *cells; /* strings, trimmed; the caller's to release */
    size_t len;
    bool ended;    /* by a line break */
    bool in_quote; /* at the end of the text */
};

/* The row at the start of the text. */
struct csv_row csv_read_row(struct str text, char separator);

#endif
