/* The rows of a table in CSV, separated by commas, semicolons or tabs, as records. */
#ifndef IMPORT_DECODE_CSV_H
#define IMPORT_DECODE_CSV_H

#include "import/decode/records.h"

struct csv {
    struct input *input;
    json_t *columns; /* their names; the caller's to release */
    char separator;
    size_t lines_read;
};

/* Seeks a header that has all of `wanted` among the first lines. Reads nothing if there is none. */
bool csv_open(struct csv *csv, struct input *input, const char *const *wanted);
/* The first of `wanted` that the first line lacks, if it has at least half of them in any case. */
const char *csv_missing_column(struct str head, const char *const *wanted);
/* An object with a string for each cell that is not empty. JSON_BAD means too many cells. */
bool csv_next(struct csv *csv, struct record *record);

#endif
