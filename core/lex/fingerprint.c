#include "core/lex/fingerprint.h"

#include <string.h>

#include "core/base/buf.h"

struct program_token {
    struct str text;
    struct str name; /* the identifier that it is, or that its quotes hold; else absent */
    enum syntax syntax;
    bool is_cpp, in_brackets;
    bool declares;
    size_t alias; /* where its name first stands, from 1, if the spelling does not matter */
};

struct program_tokens {
    struct program_token *items;
    size_t len, capacity;
    VEC(size_t) indents;
    const char *line_start;
    size_t brackets;
    bool in_statement, in_directive, after_space;
};

static void add_mark(struct program_tokens *tokens, const char *mark)
{
    VEC_PUSH(tokens, (struct program_token){.text = str_of(mark)});
}

static void open_python_statement(struct program_tokens *tokens, size_t indent)
{
    add_mark(tokens, "\n");
    for (; tokens->indents.len && tokens->indents.items[tokens->indents.len - 1] > indent;
         tokens->indents.len--)
        add_mark(tokens, "\n<");
    if (!tokens->indents.len || tokens->indents.items[tokens->indents.len - 1] < indent) {
        VEC_PUSH(&tokens->indents, indent);
        add_mark(tokens, "\n>");
    }
    tokens->in_statement = true;
}

static struct str name_in(struct lexeme lexeme)
{
    if (lexeme.kind == LEXEME_WORD)
        return lexeme.syntax == SYNTAX_PLAIN || lexeme.syntax == SYNTAX_FUNCTION ? lexeme.text
                                                                                 : (struct str){0};
    struct str inside = str_slice(lexeme.text, 1, lexeme.text.len - 1);
    bool is_name = lexeme.syntax == SYNTAX_STRING && inside.len;
    for (size_t i = 0; is_name && i < inside.len; i++)
        is_name = is_word_byte(inside.data[i]);
    return is_name ? inside : (struct str){0};
}

static void end_line(struct program_tokens *tokens, struct lexeme newline)
{
    if (tokens->in_directive)
        add_mark(tokens, "\n");
    tokens->in_directive = false;
    tokens->in_statement &= newline.is_cpp || tokens->brackets;
    tokens->line_start = newline.text.data + 1;
}

static void take_lexeme(void *context, struct lexeme lexeme)
{
    static const char *const openers[] = {"(", "[", "{", NULL}, *const closers[] = {")", "]", "}",
                                                                                    NULL};
    struct program_tokens *tokens = context;
    bool after_space = tokens->after_space;
    tokens->after_space = lexeme.kind < LEXEME_WORD || lexeme.syntax == SYNTAX_COMMENT;
    if (lexeme.kind == LEXEME_NEWLINE)
        end_line(tokens, lexeme);
    if (tokens->after_space)
        return;
    if (lexeme.syntax == SYNTAX_FILE)
        tokens->brackets = tokens->in_statement = 0;
    if (!lexeme.is_cpp) {
        if (!tokens->in_statement)
            open_python_statement(tokens, (size_t)(lexeme.text.data - tokens->line_start));
        tokens->brackets += str_is_any(lexeme.text, openers);
        tokens->brackets -= tokens->brackets && str_is_any(lexeme.text, closers);
    }
    /* "#define F (x)" is not "#define F(x)". */
    if (after_space && str_is(lexeme.text, "(") && tokens->len > 1 && tokens->in_directive &&
        tokens->items[tokens->len - 2].syntax == SYNTAX_DIRECTIVE)
        add_mark(tokens, " ");
    tokens->in_directive =
        lexeme.is_cpp && (tokens->in_directive || lexeme.syntax == SYNTAX_DIRECTIVE);
    VEC_PUSH(tokens, (struct program_token){.text = lexeme.text,
                                            .name = name_in(lexeme),
                                            .syntax = lexeme.syntax,
                                            .is_cpp = lexeme.is_cpp,
                                            .in_brackets = tokens->brackets});
}

/* The token `offset` places from `index`, or an empty one. */
static const struct program_token *near(const struct program_tokens *tokens, size_t index,
                                        int offset)
{
    static const struct program_token none;
    size_t at = index + (size_t)offset;
    return at < tokens->len ? &tokens->items[at] : &none;
}

static bool is_member(const struct program_tokens *tokens, size_t index)
{
    static const char *const accessors[] = {".", "->", "::", NULL};
    return str_is_any(near(tokens, index, -1)->text, accessors) &&
           !str_is(near(tokens, index, -2)->text, "self");
}

static bool declares_in_cpp(const struct program_tokens *tokens, size_t index)
{
    static const char *const leads[] = {"auto", "__restrict__", "#define", "struct", NULL};
    static const char *const declarators[] = {"*", "&", NULL};
    const struct program_token *before = near(tokens, index, -1);
    if (str_is_any(before->text, declarators))
        before = near(tokens, index, -2);
    return before->syntax == SYNTAX_TYPE || str_is_any(before->text, leads);
}

static bool declares_in_python(const struct program_tokens *tokens, size_t index)
{
    static const char *const leads[] = {"def", "class", "for", "as", NULL};
    return str_is_any(near(tokens, index, -1)->text, leads) ||
           (!tokens->items[index].in_brackets && str_is(near(tokens, index, 1)->text, "="));
}

/* A doubtful name keeps its spelling, so that different programs never count as the same. */
static void find_declarations(struct program_tokens *tokens)
{
    static const char *const called_by_harness[] = {
        "Model",     "ModelNew",   "forward",         "backward", "main",
        "module_fn", "get_inputs", "get_init_inputs", NULL};
    for (size_t i = 0; i < tokens->len; i++) {
        struct program_token *token = &tokens->items[i];
        bool is_keyword_argument =
            !token->is_cpp && token->in_brackets && str_is(near(tokens, i, 1)->text, "=");
        if (is_keyword_argument || str_is_any(token->name, called_by_harness) ||
            str_starts_with(token->name, "__"))
            token->name = (struct str){0};
        if (!token->name.data || is_member(tokens, i))
            continue;
        if (token->syntax == SYNTAX_STRING) /* the name of an extension */
            token->declares =
                str_is(near(tokens, i, -1)->text, "=") && str_is(near(tokens, i, -2)->text, "name");
        else
            token->declares =
                token->is_cpp ? declares_in_cpp(tokens, i) : declares_in_python(tokens, i);
    }
}

static int by_name(const void *left, const void *right)
{
    const struct program_token *a = *(struct program_token *const *)left,
                               *b = *(struct program_token *const *)right;
    if (a->name.len != b->name.len)
        return a->name.len < b->name.len ? -1 : 1;
    int order = memcmp(a->name.data, b->name.data, a->name.len);
    return order ? order : (a > b) - (a < b);
}

/* `group` is every token with one name. Strings and members get its alias only for a function. */
static void alias_group(const struct program_tokens *tokens, struct program_token **group,
                        size_t count)
{
    bool is_declared = false, is_function = false;
    for (size_t i = 0; i < count; i++) {
        is_declared |= group[i]->declares && group[i]->syntax != SYNTAX_STRING;
        is_function |= group[i]->declares && group[i]->syntax == SYNTAX_FUNCTION;
    }
    for (size_t i = 0, alias = 0; i < count; i++) {
        size_t index = (size_t)(group[i] - tokens->items);
        bool is_plain = group[i]->syntax != SYNTAX_STRING && !is_member(tokens, index);
        if (group[i]->declares && group[i]->syntax == SYNTAX_STRING)
            group[i]->alias = index + 1;
        else if (is_function || (is_declared && is_plain))
            group[i]->alias = alias = alias ? alias : index + 1;
    }
}

static void assign_aliases(struct program_tokens *tokens)
{
    VEC(struct program_token *) named = {0};
    VEC_EACH (token, tokens)
        if (token->name.data)
            VEC_PUSH(&named, token);
    if (named.len)
        qsort(named.items, named.len, sizeof *named.items, by_name);
    for (size_t start = 0, end = 0; start < named.len; start = end) {
        while (end < named.len && str_equal(named.items[end]->name, named.items[start]->name))
            end++;
        alias_group(tokens, named.items + start, end - start);
    }
    VEC_RELEASE(&named);
}

static struct hash hash_tokens(const struct program_tokens *tokens, bool use_aliases)
{
    struct buf bytes = {0};
    VEC_EACH (token, tokens) {
        size_t alias = use_aliases ? token->alias : 0;
        uint32_t head = (uint32_t)(alias ? 4 * alias + 1 + (token->syntax == SYNTAX_STRING)
                                         : 4 * token->text.len);
        buf_add(&bytes, (struct str){(const char *)&head, sizeof head});
        if (!alias)
            buf_add(&bytes, token->text);
    }
    struct hash hash = hash_of(buf_str(&bytes));
    buf_release(&bytes);
    return hash;
}

struct fingerprint fingerprint_of(struct str source, enum language language)
{
    struct program_tokens tokens = {.line_start = source.data};
    lex(source, language, take_lexeme, &tokens);
    if (tokens.in_directive)
        add_mark(&tokens, "\n");
    find_declarations(&tokens);
    assign_aliases(&tokens);
    struct fingerprint fingerprint = {hash_tokens(&tokens, false), hash_tokens(&tokens, true)};
    VEC_RELEASE(&tokens.indents);
    VEC_RELEASE(&tokens);
    return fingerprint;
}
