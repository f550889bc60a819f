#include "core/lex/cpp.h"

#include <string.h>

#include "core/base/memory.h"

enum { RAW_DELIMITER_LIMIT = 16 };

static bool is_word_char(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' ||
           (c & 0x80);
}

static char at(struct str s, size_t index)
{
    return index < s.len ? s.data[index] : '\0';
}

/* The length of a backslash and line break at `index`, else 0. */
static size_t splice_length(struct str s, size_t index)
{
    if (at(s, index) != '\\')
        return 0;
    size_t end = index + 1;
    while (at(s, end) == ' ' || at(s, end) == '\t' || at(s, end) == '\r')
        end++;
    return at(s, end) == '\n' ? end + 1 - index : 0;
}

static size_t space_end(struct str s)
{
    size_t end = 0;
    for (;;) {
        char c = at(s, end);
        size_t step = c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v'
                          ? 1
                          : splice_length(s, end);
        if (!step)
            return end;
        end += step;
    }
}

static size_t line_comment_end(struct str s)
{
    size_t end = 2;
    while (end < s.len && s.data[end] != '\n') {
        size_t splice = splice_length(s, end);
        end += splice ? splice : 1;
    }
    return end;
}

static size_t block_comment_end(struct str s)
{
    size_t close = str_find(str_from(s, 2), "*/");
    return close == STR_NOT_FOUND ? s.len : close + 4;
}

static size_t quoted_end(struct str s, size_t open)
{
    for (size_t end = open + 1; end < s.len; end++) {
        if (s.data[end] == s.data[open])
            return end + 1;
        if (s.data[end] == '\n')
            return end;
        if (s.data[end] == '\\')
            end += at(s, end + 1) == '\r' ? 2 : 1;
    }
    return s.len;
}

static size_t raw_string_end(struct str s, size_t open)
{
    struct str head = str_slice(s, open + 1, open + 2 + RAW_DELIMITER_LIMIT);
    size_t len = str_find(head, "(");
    if (len == STR_NOT_FOUND)
        return quoted_end(s, open);
    char closer[RAW_DELIMITER_LIMIT + 3] = ")";
    memcpy(closer + 1, head.data, len);
    closer[len + 1] = '"';
    size_t body = open + len + 2;
    size_t close = str_find(str_from(s, body), closer);
    return close == STR_NOT_FOUND ? s.len : body + close + len + 2;
}

static size_t number_end(struct str s)
{
    size_t end = 1;
    for (;; end++) {
        char c = at(s, end), before = (char)(s.data[end - 1] | 0x20);
        bool exponent_sign = (c == '+' || c == '-') && (before == 'e' || before == 'p');
        bool separator = c == '\'' && is_word_char(at(s, end + 1));
        if (!is_word_char(c) && c != '.' && !exponent_sign && !separator)
            return end;
    }
}

static size_t operator_end(struct str s)
{
    static const char *const operators[] = {
        "<<<", ">>>", "<<=", ">>=", "...", "->*", "::", "->", "++", "--",
        "<<",  ">>",  "<=",  ">=",  "==",  "!=",  "&&", "||", "+=", "-=",
        "*=",  "/=",  "%=",  "&=",  "|=",  "^=",  "##", ".*", NULL,
    };
    for (const char *const *spelling = operators; *spelling; spelling++)
        if (s.data[0] == (*spelling)[0] && str_starts_with(s, *spelling))
            return strlen(*spelling);
    return 1;
}

/* A word, unless it is the prefix of a literal. */
static size_t word_end(struct str s, enum cpp_token_kind *kind)
{
    static const char *const plain[] = {"L", "u", "U", "u8", NULL};
    static const char *const raw[] = {"R", "LR", "uR", "UR", "u8R", NULL};
    size_t end = 1;
    while (is_word_char(at(s, end)))
        end++;
    struct str word = str_slice(s, 0, end);
    *kind = CPP_STRING;
    if (at(s, end) == '"' && str_is_any(word, raw))
        return raw_string_end(s, end);
    if ((at(s, end) == '"' || at(s, end) == '\'') && str_is_any(word, plain))
        return quoted_end(s, end);
    *kind = CPP_WORD;
    return end;
}

struct cpp_token cpp_next_token(struct str *rest)
{
    struct str s = *rest;
    char first = at(s, 0), second = at(s, 1);
    enum cpp_token_kind kind;
    size_t end = space_end(s);
    if (end)
        kind = CPP_SPACE;
    else if (first == '\n')
        kind = CPP_NEWLINE, end = 1;
    else if (first == '/' && second == '/')
        kind = CPP_COMMENT, end = line_comment_end(s);
    else if (first == '/' && second == '*')
        kind = CPP_COMMENT, end = block_comment_end(s);
    else if (first == '"' || first == '\'')
        kind = CPP_STRING, end = quoted_end(s, 0);
    else if (is_digit(first) || (first == '.' && is_digit(second)))
        kind = CPP_NUMBER, end = number_end(s);
    else if (is_word_char(first))
        end = word_end(s, &kind);
    else
        kind = CPP_PUNCT, end = operator_end(s);
    *rest = str_from(s, end);
    return (struct cpp_token){kind, str_slice(s, 0, end)};
}

struct definitions cpp_definitions(struct str text)
{
    struct definitions names = {0};
    struct str name = {0}, before = {0};
    for (size_t depth = 0; text.len;) {
        struct cpp_token token = cpp_next_token(&text);
        if (token.kind <= CPP_COMMENT)
            continue;
        if (str_is(token.text, "(") && !depth++)
            name = before;
        depth -= depth && str_is(token.text, ")");
        if (str_is(token.text, "{") && str_is(before, ")") && !depth && name.len &&
            is_word_char(name.data[0]))
            VEC_PUSH(&names, name);
        before = token.text;
    }
    return names;
}
