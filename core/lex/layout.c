#include "core/lex/layout.h"

#include <string.h>

#include "core/base/buf.h"
#include "core/lex/cpp.h"
#include "core/lex/highlight.h"

enum { INDENT = 4, DEEPEST_INDENT = 24 };

/* What lies between a block's braces. */
struct scope {
    size_t brackets;   /* open ones; an initializer's braces count among them */
    bool in_statement; /* so a new line continues it */
    bool is_doubled;   /* opened by "{{", as in a Python f-string */
    bool is_loop;      /* opened after "do" */
    bool defines_type; /* the statement, as "struct" does */
    bool is_label;
    bool in_condition; /* of "if", "for" or "while" */
};

struct layout {
    struct buf *out;
    struct str rest;
    struct scope scope;
    VEC(struct scope) outer;
    struct str last; /* the last token of code */
    bool last_closed_block, last_closed_loop;
    size_t line_breaks; /* that the source has before the next token */
    bool has_space, wants_break, wants_space, has_started;
};

static void start_line(struct layout *layout, size_t depth)
{
    for (size_t i = 0; i < MAX(MIN(layout->line_breaks, 2U), layout->has_started); i++)
        buf_putc(layout->out, '\n');
    buf_printf(layout->out, "%*s", (int)MIN(depth, DEEPEST_INDENT) * INDENT, "");
}

static void put(struct layout *layout, struct str text, bool breaks, bool is_spaced, size_t depth)
{
    if (breaks || layout->line_breaks)
        start_line(layout, depth);
    else if (layout->has_space || is_spaced)
        buf_putc(layout->out, ' ');
    buf_add(layout->out, text);
    layout->line_breaks = 0;
    layout->has_space = layout->wants_space = false;
    layout->has_started = true;
}

static size_t depth_of_next_line(const struct layout *layout)
{
    return layout->outer.len + layout->scope.in_statement;
}

/* A directive is copied to its end, since its line breaks have meaning. */
static void put_directive(struct layout *layout, const char *start)
{
    for (struct str ahead = layout->rest; ahead.len && cpp_next_token(&ahead).kind != CPP_NEWLINE;)
        layout->rest = ahead;
    struct str line = {start, (size_t)(layout->rest.data - start)};
    put(layout, str_trim(line), true, false,
        str_starts_with(line, "#pragma") ? depth_of_next_line(layout) : 0);
}

static bool opens_block(const struct layout *layout)
{
    const struct scope *scope = &layout->scope;
    if (str_is(layout->last, ")") || str_is(layout->last, "mutable"))
        return true;
    if (scope->brackets)
        return str_is(layout->last, "]");
    return !scope->in_statement || scope->defines_type ||
           str_is_any(layout->last,
                      NAMES("else", "do", "try", "const", "noexcept", "override", "]", "\"C\""));
}

static void open_block(struct layout *layout, struct str brace)
{
    bool is_doubled = str_starts_with(layout->rest, "{") && layout->scope.in_statement;
    layout->rest = str_from(layout->rest, is_doubled);
    brace.len += is_doubled;
    put(layout, brace, layout->wants_break, true, layout->outer.len);
    VEC_PUSH(&layout->outer, layout->scope);
    layout->scope = (struct scope){.is_doubled = is_doubled, .is_loop = str_is(layout->last, "do")};
    layout->wants_break = true;
}

static void close_block(struct layout *layout, struct str brace)
{
    brace.len += layout->scope.is_doubled && str_consume(&layout->rest, "}");
    layout->last_closed_loop = layout->scope.is_loop;
    layout->scope =
        layout->outer.len ? layout->outer.items[--layout->outer.len] : (struct scope){0};
    if (!layout->scope.brackets)
        layout->scope.in_statement = layout->scope.defines_type = false;
    put(layout, brace, !str_is(layout->last, "{"), false, layout->outer.len);
    layout->wants_break = true;
}

static bool stays_after_block(const struct layout *layout, struct str token)
{
    return layout->last_closed_block && (str_is_any(token, NAMES(";", ",", ")", "else", "catch")) ||
                                         (layout->last_closed_loop && str_is(token, "while")));
}

/* Only operators that cannot also be a sign, a pointer or a template's bracket. */
static bool is_spaced_operator(struct str token)
{
    return str_is_any(token, NAMES("=", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "&=",
                                   "|=", "^=", "<<=", ">>=", "&&", "||", "?"));
}

static bool needs_space(const struct layout *layout, struct cpp_token token)
{
    if (str_is_any(token.text, NAMES(";", ",", ")", "]")) ||
        str_is_any(layout->last, NAMES("[", "operator")))
        return false;
    if (str_is(token.text, "("))
        return layout->wants_space ||
               str_is_any(layout->last, NAMES("if", "for", "while", "switch"));
    return layout->wants_space || is_spaced_operator(token.text) ||
           (token.kind == CPP_WORD && layout->last_closed_block);
}

static void follow_statement(struct layout *layout, struct str token)
{
    struct scope *scope = &layout->scope;
    if (!scope->in_statement)
        scope->is_label =
            str_is_any(token, NAMES("case", "default", "public", "private", "protected"));
    scope->in_statement = true;
    scope->brackets += str_is_any(token, NAMES("(", "[", "{"));
    scope->brackets -= scope->brackets && str_is_any(token, NAMES(")", "]", "}"));
    if (str_is_any(token, NAMES("struct", "class", "union", "namespace", "=")))
        scope->defines_type = !str_is(token, "=");
    if (!scope->brackets && (str_is(token, ";") || (scope->is_label && str_is(token, ":")))) {
        scope->in_statement = scope->defines_type = false;
        layout->wants_break = str_is(token, ";");
    }
    layout->wants_space = str_is_any(token, NAMES(",", ";")) || is_spaced_operator(token);
    if (!scope->brackets) {
        layout->wants_space |= scope->in_condition && str_is(token, ")");
        scope->in_condition = str_is_any(token, NAMES("if", "for", "while"));
    }
}

static void put_plain(struct layout *layout, struct cpp_token token)
{
    bool heads_function = !layout->outer.len && !layout->scope.brackets;
    put(layout, token.text, layout->wants_break && !stays_after_block(layout, token.text),
        needs_space(layout, token), heads_function ? 0 : depth_of_next_line(layout));
    layout->wants_break = false;
    follow_statement(layout, token.text);
}

static void put_code(struct layout *layout, struct cpp_token token)
{
    bool closes_block = str_is(token.text, "}") && !layout->scope.brackets;
    if (closes_block)
        close_block(layout, token.text);
    else if (str_is(token.text, "{") && opens_block(layout))
        open_block(layout, token.text);
    else
        put_plain(layout, token);
    layout->last = token.text;
    layout->last_closed_block = closes_block;
}

static void lay_out_cpp(struct buf *out, struct str code)
{
    struct layout layout = {.out = out, .rest = code};
    while (layout.rest.len) {
        struct cpp_token token = cpp_next_token(&layout.rest);
        if (token.kind == CPP_NEWLINE)
            layout.line_breaks++;
        else if (token.kind == CPP_SPACE && !str_contains(token.text, "\\"))
            layout.has_space = true;
        else if (token.kind == CPP_SPACE)
            buf_add(out, token.text);
        else if (token.kind == CPP_COMMENT)
            put(&layout, token.text, false, false, depth_of_next_line(&layout));
        else if (token.text.data[0] == '#' && (layout.line_breaks || !layout.has_started))
            put_directive(&layout, token.text.data);
        else
            put_code(&layout, token);
    }
    if (layout.line_breaks)
        buf_putc(out, '\n');
    VEC_RELEASE(&layout.outer);
}

struct splicing {
    struct buf out;
    struct str cpp; /* the lexemes of C++ since the last of another language */
    bool is_in_short_string;
};

static void end_cpp(struct splicing *splicing)
{
    if (splicing->is_in_short_string)
        buf_add(&splicing->out, splicing->cpp);
    else
        lay_out_cpp(&splicing->out, splicing->cpp);
    splicing->cpp = (struct str){0};
}

static void take_lexeme(void *context, struct lexeme lexeme)
{
    struct splicing *splicing = context;
    if (lexeme.is_cpp) {
        splicing->cpp.data = splicing->cpp.len ? splicing->cpp.data : lexeme.text.data;
        splicing->cpp.len += lexeme.text.len;
        return;
    }
    end_cpp(splicing);
    buf_add(&splicing->out, lexeme.text);
    splicing->is_in_short_string = lexeme.syntax == SYNTAX_STRING &&
                                   !str_ends_with(lexeme.text, "\"\"\"") &&
                                   !str_ends_with(lexeme.text, "'''");
}

struct str lay_out_code(struct arena *arena, struct str text, const char *path)
{
    struct splicing splicing = {0};
    lex(text, language_guess(path, text), take_lexeme, &splicing);
    end_cpp(&splicing);
    text = arena_copy(arena, buf_str(&splicing.out));
    buf_release(&splicing.out);
    return text;
}
