/* Python as a list of statements, read without looking at indentation. Any bytes will do. */
#ifndef IMPORT_TEXT_STATEMENTS_H
#define IMPORT_TEXT_STATEMENTS_H

#include <stdint.h>

#include "core/base/arena.h"

enum statement_kind {
    STATEMENT_PLAIN,
    STATEMENT_IMPORT,
    STATEMENT_DECORATOR,
    STATEMENT_CLASS,
    STATEMENT_DEF,
    STATEMENT_IF,
    STATEMENT_LOOP,
    STATEMENT_TRY,
    STATEMENT_WITH,
    STATEMENT_ELIF, /* from here to STATEMENT_FINALLY: clauses, which go on with a statement */
    STATEMENT_ELSE,
    STATEMENT_EXCEPT,
    STATEMENT_FINALLY,
    STATEMENT_RETURN, /* from here on: nothing can follow these in their block */
    STATEMENT_RAISE,
    STATEMENT_JUMP, /* break and continue */
    STATEMENT_PASS,
};

/* `self.weight` counts as a name, besides `self`. */
struct names {
    struct str *items;
    size_t len, capacity;
};

struct statement {
    enum statement_kind kind;
    struct str text; /* from its first word to the end of its last line */
    size_t line;     /* from 1 */
    size_t indent;   /* as found */
    bool opens;      /* a block follows */
    bool after_blank;
    bool accumulates; /* `x += ...` or `x.append(...)` */
    struct str name;  /* of a function or a class */
    struct names reads;
    struct names binds; /* for a function, its parameters */
};

/* One physical line. */
struct code_line {
    struct str text;  /* with its line break */
    size_t statement; /* that it is part of; for a comment or a blank line, the next */
    int brackets;     /* open at its start */
    bool continues;   /* it is not the first line of its statement */
    bool in_string;
};

struct program {
    VEC(struct statement) statements;
    VEC(struct code_line) lines;
};

/* All of it lives in the arena, or points into `code`. */
struct program program_read(struct arena *arena, struct str code);

bool names_have(const struct names *names, struct str name);

#endif
