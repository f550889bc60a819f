/* Rows on stdout: a table, aligned or in Markdown or LaTeX, or records with --json or --csv. */
#ifndef CLI_OUTPUT_LISTING_H
#define CLI_OUTPUT_LISTING_H

#include "cli/output/output.h"
#include "core/base/json.h"

enum listing_format { LISTING_TABLE, LISTING_JSON, LISTING_CSV };

enum markup { MARKUP_NONE, MARKUP_MARKDOWN, MARKUP_LATEX };

struct heading {
    const char *title; /* NULL ends a list */
    bool is_number;    /* aligned to the right */
    size_t least;      /* a narrow terminal may cut it down to this; 0 for never */
    int spare;         /* a narrow terminal may drop it, the highest first; 0 for never */
    bool is_optional;  /* left out if every cell is unknown */
    bool is_name;      /* its title is not ours, and keeps its case */
};

struct listing_cell {
    const char *text;
    enum style style;
};

struct listing {
    enum listing_format format;
    enum markup markup; /* of a table */
    struct output out;
    const struct heading *headings;
    VEC(struct heading) added_headings;
    struct strings footnotes;
    size_t records;
    struct arena arena;
    VEC(struct listing_cell) cells;
    /* For a table: prints whole lines under the row at that index. May be NULL. */
    void (*below_row)(struct listing *listing, size_t row);
};

extern const struct flag listing_flags[], markup_flags[];

/* Complains and is false if the flags are wrong. */
bool listing_init(struct listing *listing, const struct invocation *invocation,
                  const struct heading *headings);

/* For a table whose columns vary: adds one, in place of a list given to listing_init. */
void listing_heading(struct listing *listing, struct heading heading);
/* The word in capitals, in the listing's arena. */
const char *listing_title(struct listing *listing, const char *word);
/* For a table: a line below it, once however often it is given. It is not copied. */
void listing_footnote(struct listing *listing, const char *text);
/* For a table: the next cell, row by row. NULL is shown as unknown. */
void listing_cell(struct listing *listing, enum style style, const char *text);
/* For the other formats: prints the record and frees it. All records have the same keys. */
void listing_record(struct listing *listing, json_t *record);

/* Prints the table, if it has rows, and releases the listing. */
void listing_finish(struct listing *listing);

#endif
