/* Tokens of C, C++ and CUDA. Any bytes lex, fragments too: every byte is in exactly one token. */
#ifndef CORE_LEX_CPP_H
#define CORE_LEX_CPP_H

#include "core/base/str.h"

enum cpp_token_kind {
    CPP_SPACE,   /* blanks, and a backslash with its line break */
    CPP_NEWLINE, /* ends a directive */
    CPP_COMMENT,
    CPP_WORD, /* identifiers and keywords */
    CPP_NUMBER,
    CPP_STRING, /* character and raw string literals too; an open one ends with its line */
    CPP_PUNCT,  /* the longest operator; "<<<" and ">>>" are one each */
};

struct cpp_token {
    enum cpp_token_kind kind;
    struct str text;
};

/* Takes one token off the non-empty *rest. */
struct cpp_token cpp_next_token(struct str *rest);

struct definitions {
    struct str *items;
    size_t len, capacity;
};

/* The name before each "(...) {": functions, but `if` and its like too. The caller releases it. */
struct definitions cpp_definitions(struct str text);

#endif
