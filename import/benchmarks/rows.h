/* Tables in which each row is a run without turns, whether they came as JSON or as CSV. */
#ifndef IMPORT_BENCHMARKS_ROWS_H
#define IMPORT_BENCHMARKS_ROWS_H

#include "import/format.h"

/* Whether the record, or its first item if it is a list, has all these columns. */
bool is_row_with(const json_t *record, const char *const *columns);
/* Calls `read_row` for each object among the records, and in those that are lists. */
void read_rows(struct log *log, void (*read_row)(struct log *log, const json_t *row));

/* Cells. Python's "None" and "nan" count as missing, and a number or flag may be in a string. */
struct str row_text(const json_t *row, const char *column);
int64_t row_count(const json_t *row, const char *column);
/* NAN unless the number is above 0. */
double row_positive(const json_t *row, const char *column);
/* The same for a time in ms, as microseconds. A cell that is no number is reported. */
double row_time(struct log *log, const json_t *row, const char *column);

/* Gives the run `code` as its only and final version, if there is any. */
void set_only_kernel(struct run *run, struct str code);
/* Gives the run an id from the parts of its summary that name it, `name`, and its first kernel. */
void identify_sample(struct run *run, struct str name);
void add_fact(struct run *run, const char *name, struct str text);
void add_figure(struct run *run, const char *name, double value, const char *unit);

/* For Sakana's harnesses: the verdict from a flag and an error, and a Python dict of counters. */
void read_sakana_verdict(struct run *run, const json_t *row, const char *difference_column);
void read_ncu_profile(struct run *run, struct str profile);

#endif
