/* Lines of toned text, which the browser and the command line both lay out. */
#ifndef CORE_EXPLAIN_SHEET_H
#define CORE_EXPLAIN_SHEET_H

#include "core/lex/highlight.h"
#include "core/query/describe_replay.h"

/* Its text may be a log's: draw it through core/base/display.h. */
struct sheet_span {
    const char *text;
    enum tone tone;
    enum language language; /* other than LANGUAGE_TEXT for code, which has its own colours */
};

struct sheet_line {
    VEC(struct sheet_span) spans;
    bool is_heading; /* the lines up to the next one belong to it */
    int hang;        /* where it goes on, if it has to be wrapped */
};

/* Empty when zeroed. Release it with arena_release(&sheet.arena). */
struct sheet {
    struct arena arena;
    VEC(struct sheet_line) lines;
};

/* These start a line. */
void sheet_line(struct sheet *sheet);
void sheet_heading(struct sheet *sheet, const char *format, ...) PRINTF_LIKE(2);

/* These add to the last line. */
void sheet_add(struct sheet *sheet, enum tone tone, const char *format, ...) PRINTF_LIKE(3);
void sheet_add_code(struct sheet *sheet, enum language language, const char *code);
/* Spaces up to the column, and at least one after any text. What follows hangs there. */
void sheet_tab(struct sheet *sheet, int column);
/* The text with its end at the column. */
void sheet_add_right(struct sheet *sheet, int column, enum tone tone, const char *text);
/* A bar of that share of `cells`. */
void sheet_add_bar(struct sheet *sheet, enum tone tone, double share, int cells);

#endif
