/* What each byte of a source is, for colours, word diffs and lineage. Any bytes lex, fragments too.
 */
#ifndef CORE_LEX_HIGHLIGHT_H
#define CORE_LEX_HIGHLIGHT_H

#include <stdint.h>

#include "core/base/memory.h"
#include "core/base/str.h"

enum language {
    LANGUAGE_TEXT,
    LANGUAGE_PYTHON,
    LANGUAGE_CPP,
    LANGUAGE_JSON,
    LANGUAGE_ASSEMBLY,
    LANGUAGE_BUNDLE
};

enum syntax {
    SYNTAX_PLAIN,
    SYNTAX_KEYWORD,
    SYNTAX_TYPE,
    SYNTAX_GPU,      /* __global__, threadIdx, <<<, tl.load */
    SYNTAX_FUNCTION, /* a name that is called or defined; a JSON key */
    SYNTAX_NUMBER,
    SYNTAX_STRING,
    SYNTAX_COMMENT,   /* docstrings too */
    SYNTAX_DIRECTIVE, /* #include, @decorator */
    SYNTAX_NUMBERED,  /* a register or a label */
    SYNTAX_FILE,      /* the line that opens a file of a bundle */
    SYNTAX_COUNT
};

/* A bundle by its text. Others by the extension of `path`, which may be NULL, else by the text. */
enum language language_guess(const char *path, struct str text);
/* The same for one file of a bundle, which is never a bundle itself. */
enum language language_of_file(struct str path, struct str text);
/* Whether the name ends as Python, C++ and CUDA files do. */
bool is_source_name(struct str name);

/* One enum syntax for each byte of `text`. Linear in time. The caller frees it. */
uint8_t *highlight(struct str text, enum language language);

/* Letters, digits, the underscore and all that is not ASCII. */
static inline bool is_word_byte(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (c & 0x80);
}

enum lexeme_kind { LEXEME_SPACE, LEXEME_NEWLINE, LEXEME_WORD, LEXEME_OTHER };

struct lexeme {
    struct str text; /* comments and strings may span lines */
    enum lexeme_kind kind;
    enum syntax syntax;
    bool is_cpp; /* C++ or CUDA, also inside a Python string */
};

typedef void lexeme_sink(void *context, struct lexeme lexeme);

/* Hands over the text's lexemes in order. Every byte is in exactly one. */
void lex(struct str text, enum language language, lexeme_sink *sink, void *context);

#endif
