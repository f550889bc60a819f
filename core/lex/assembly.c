#include "core/lex/assembly.h"

#include <string.h>

#include "core/base/scan.h"

/* An opcode goes on through its modifiers, as in "LDG.E.128" and "ld.shared::cta.f32". */
static size_t word_length(struct str text, bool is_opcode)
{
    size_t len = 1;
    bool has_dots = is_opcode || is_digit(text.data[0]);
    while (len < text.len && (is_word_byte(text.data[len]) || (has_dots && text.data[len] == '.') ||
                              (is_opcode && str_starts_with(str_from(text, len), "::") && ++len)))
        len++;
    return MIN(len, text.len);
}

static bool is_numbered(struct str word)
{
    static const char *const kinds[] = {"R", "UR", "P", "UP", "B", "SB", ".L", NULL};
    struct str stem = word;
    while (stem.len && is_digit(stem.data[stem.len - 1]))
        stem.len--;
    return stem.len < word.len &&
           (str_is_any(stem, kinds) || word.data[0] == '%' || word.data[0] == '$');
}

/* What reaches memory, other threads or the tensor cores stands out from arithmetic. */
static enum syntax opcode_syntax(struct str opcode)
{
    static const char *const notable[] = {
        "LDG", "STG",  "LDS",  "STS",   "LDL",       "STL",       "LD.",      "ST.",      "ATOM",
        "RED", "BAR",  "SHFL", "SYNCS", "UTMA",      "UBLK",      "MUFU",     "atom",     "red.",
        "bar", "shfl", "cp.",  "st.",   "ld.global", "ld.shared", "ld.local", "ldmatrix", NULL};
    struct str name = text_before(opcode, ".");
    return str_starts_with_any(opcode, notable) || str_ends_with(name, "MMA") ||
                   str_ends_with(name, "mma")
               ? SYNTAX_GPU
               : SYNTAX_KEYWORD;
}

static struct lexeme next_word(struct str text, bool may_be_opcode)
{
    bool is_opcode = may_be_opcode && is_word_byte(text.data[0]);
    struct str word = str_slice(text, 0, word_length(text, is_opcode));
    enum syntax syntax = is_numbered(word)        ? SYNTAX_NUMBERED
                         : is_opcode              ? opcode_syntax(word)
                         : is_digit(word.data[0]) ? SYNTAX_NUMBER
                         : str_is(word, ".reuse") ? SYNTAX_COMMENT /* a hint about registers */
                                                  : SYNTAX_PLAIN;
    return (struct lexeme){word, LEXEME_WORD, .syntax = syntax};
}

static struct lexeme next_lexeme(struct str text, bool may_be_opcode)
{
    char first = text.data[0];
    struct lexeme other = {str_slice(text, 0, 1), .kind = LEXEME_OTHER};
    if (first == '\n') {
        other.kind = LEXEME_NEWLINE;
    } else if (first == ' ') {
        while (other.text.len < text.len && text.data[other.text.len] == ' ')
            other.text.len++;
        other.kind = LEXEME_SPACE;
        /* What lines a comment up belongs to it. */
        if (str_starts_with(str_from(text, other.text.len), "//"))
            other.syntax = SYNTAX_COMMENT;
    } else if (str_starts_with(text, "//") || str_starts_with(text, "/*")) {
        other.text = text_before(text, "\n");
        size_t end = text.data[1] == '*' ? str_find(other.text, "*/") : STR_NOT_FOUND;
        other.text.len = end == STR_NOT_FOUND ? other.text.len : end + strlen("*/");
        other.syntax = SYNTAX_COMMENT;
    } else if (is_word_byte(first) || (first && strchr("%$.", first))) {
        return next_word(text, may_be_opcode);
    }
    return other;
}

void lex_assembly(struct str text, lexeme_sink *sink, void *context)
{
    bool has_opcode = false, in_guard = false;
    while (text.len) {
        struct lexeme lexeme = next_lexeme(text, !has_opcode && !in_guard);
        in_guard = lexeme.kind >= LEXEME_WORD && (in_guard || text.data[0] == '@');
        has_opcode = lexeme.kind != LEXEME_NEWLINE &&
                     (has_opcode || (lexeme.kind == LEXEME_WORD && !in_guard));
        sink(context, lexeme);
        text = str_from(text, lexeme.text.len);
    }
}
