/* A C++ source as tokens and directives, and edits to it that keep its line numbers. */
#ifndef GPU_SPLIT_TOKENS_H
#define GPU_SPLIT_TOKENS_H

#include "core/base/arena.h"
#include "core/base/buf.h"
#include "core/lex/cpp.h"

#define NO_TOKEN ((size_t)-1)

struct token {
    struct str text; /* points into the source */
    enum cpp_token_kind kind;
    size_t partner; /* of a bracket: the matching one, else NO_TOKEN */
};

/* No white space and no comments. */
struct tokens {
    struct token *items;
    size_t len, capacity;
    bool balanced;
};

struct directive {
    struct tokens tokens;                 /* from the "#" on */
    struct str name;                      /* such as "define" */
    struct tokens body;                   /* of a macro: what it expands to */
    const struct directive *redefinition; /* of a macro: its next #define; set by unit_init */
};

struct lexed {
    struct str source;
    struct tokens code; /* everything outside directives, every conditional branch included */
    VEC(struct directive) directives;
};

void lexed_init(struct lexed *lexed, struct str source);
void lexed_release(struct lexed *lexed);

/* Any index is safe: out of range is an empty token. */
struct str token_text(const struct tokens *tokens, size_t index);
bool token_is(const struct tokens *tokens, size_t index, const char *text);
bool token_is_word(const struct tokens *tokens, size_t index);
/* The index after a token, or after the whole group that it opens. */
size_t token_skip(const struct tokens *tokens, size_t index);
/* The index after the ">" that closes the "<" at `index`, or NO_TOKEN. */
size_t token_skip_angles(const struct tokens *tokens, size_t index, size_t end);
size_t tokens_find(const struct tokens *tokens, size_t from, size_t end, const char *text);
void tokens_join(struct buf *out, const struct tokens *tokens, size_t from, size_t end);

/* The file that an #include names, else absent. */
struct str directive_include(const struct directive *directive);

struct edit {
    const char *at;
    size_t len;
    const char *replacement;
    size_t order;
};

struct edits {
    struct arena arena;
    struct edit *items;
    size_t len, capacity;
};

/* `text` is copied. Insertions at one place keep their order; of two replacements the first wins.
 */
void edit_replace(struct edits *edits, struct str token, const char *text);
void edit_insert(struct edits *edits, const char *at, const char *text);
void edit_drop(struct edits *edits, const struct tokens *tokens, size_t from, size_t end);
void edits_apply(struct edits *edits, struct str source, struct buf *out);
void edits_release(struct edits *edits);

#endif
