/* Two sources compared: aligned rows, changed words and hunks. It draws nothing. */
#ifndef CORE_DIFF_DIFF_H
#define CORE_DIFF_DIFF_H

#include "core/base/arena.h"
#include "core/base/buf.h"
#include "core/lex/highlight.h"

enum { DIFF_LEFT, DIFF_RIGHT };
enum { DIFF_CONTEXT = 3 };
#define DIFF_NO_LINE SIZE_MAX

struct diff_options {
    bool ignore_space;     /* blank lines too */
    bool ignore_comments;  /* lines that hold only a comment too */
    bool ignore_numbering; /* of registers and labels, in machine code */
    bool cuda_only;        /* lines without C++ or CUDA are left out of the rows */
    size_t context;        /* unchanged rows around a hunk */
};

struct diff_line {
    struct str text;     /* without "\n" or "\r\n"; points into the side's text */
    struct str ending;   /* the line break; empty on a last line that has none */
    struct str function; /* the name of the function or class that it lies in; may be absent */
    struct str file;     /* of a bundle; else absent */
    size_t number;       /* in its file, from 1; 0 for the line that opens a bundle's file */
    bool has_cpp;
};

struct diff_side {
    struct str text; /* the caller's, or for bundles the diff's own */
    const char *path;
    VEC(struct diff_line) lines;
    uint8_t *syntax;  /* an enum syntax for each byte of `text` */
    uint8_t *changed; /* for each byte: set in the words that differ in a changed row */
};

enum diff_row_kind {
    DIFF_SAME,
    DIFF_IGNORED, /* differs only in what the options ignore; may lack either line */
    DIFF_CHANGED, /* a line and what took its place; words are marked if the two are alike */
    DIFF_REMOVED,
    DIFF_ADDED,
};

struct diff_row {
    enum diff_row_kind kind;
    size_t line[2]; /* indexes into each side's lines, or DIFF_NO_LINE */
};

struct diff_rows {
    struct diff_row *items;
    size_t len, capacity;
};

struct diff_hunk {
    size_t start, end;   /* rows, context included; those between hunks can be folded */
    struct str function; /* where its first change lies; may be absent */
    struct str file;     /* of a bundle, which no hunk leaves; else absent */
};

struct diff_source {
    struct str text;
    const char *path; /* a hint at the language; may be NULL */
};

/* One file of two bundles. Its text is absent on a side that lacks it. */
struct diff_file {
    struct diff_source side[2];
};

struct diff {
    struct diff_options options;
    struct diff_side side[2];
    struct diff_rows rows;       /* both sources from top to bottom, side by side */
    VEC(struct diff_hunk) hunks; /* none if nothing differs */
    size_t removed, added;       /* lines */
    struct arena arena;
    VEC(struct diff_file) files; /* none unless a side is a bundle */
};

void diff_init(struct diff *diff, struct diff_source left, struct diff_source right,
               struct diff_options options);
void diff_release(struct diff *diff);

static inline bool diff_row_differs(const struct diff_row *row)
{
    return row->kind >= DIFF_CHANGED;
}

/* Appends rows [start, end) for one column: in each change, DIFF_REMOVED rows, then DIFF_ADDED. */
void diff_unify(const struct diff *diff, size_t start, size_t end, struct diff_rows *out);

/* Appends "src/k.cu: name", or what the hunk has of that. */
void diff_name_hunk(const struct diff_hunk *hunk, struct buf *out);

/*
 * Appends the hunks of a patch for the left side. It makes every change that is not ignored.
 * For bundles, each file's hunks follow a header as git writes it.
 */
void diff_patch(const struct diff *diff, struct buf *out);

#endif
