/* One side of a diff: its lines, their syntax, and the function that each lies in. */
#include <string.h>

#include "core/diff/parts.h"
#include "core/lex/bundle.h"

struct python_scope {
    size_t indent;
    struct str name;
};

struct python_outline {
    VEC(struct python_scope) scopes;
    size_t brackets, indent;
    bool in_statement, expects_name;
};

struct cpp_outline {
    struct str name;
    size_t braces;
    bool in_directive, expects_name, has_parameters;
};

struct outliner {
    struct diff_side *side;
    size_t line;
    struct python_outline python;
    struct cpp_outline cpp;
};

static bool is_one_of(struct lexeme lexeme, const char *marks)
{
    char first = lexeme.text.data[0];
    return lexeme.text.len == 1 && lexeme.syntax == SYNTAX_PLAIN && first && strchr(marks, first);
}

static struct str follow_python(struct python_outline *outline, struct lexeme lexeme, size_t column)
{
    if (!outline->in_statement) {
        outline->indent = column;
        while (outline->scopes.len &&
               outline->scopes.items[outline->scopes.len - 1].indent >= column)
            outline->scopes.len--;
    }
    if (outline->expects_name && lexeme.kind == LEXEME_WORD)
        VEC_PUSH(&outline->scopes, (struct python_scope){outline->indent, lexeme.text});
    outline->in_statement = true;
    outline->expects_name = str_is(lexeme.text, "def") || str_is(lexeme.text, "class");
    outline->brackets += is_one_of(lexeme, "([{");
    outline->brackets -= outline->brackets && is_one_of(lexeme, ")]}");
    return outline->scopes.len ? outline->scopes.items[outline->scopes.len - 1].name
                               : (struct str){0};
}

/* Braces that follow no name, as a namespace's do, open no scope. */
static struct str follow_cpp(struct cpp_outline *outline, struct lexeme lexeme)
{
    outline->in_directive |= lexeme.syntax == SYNTAX_DIRECTIVE;
    if (outline->in_directive)
        return outline->name;
    if (!outline->braces && !outline->has_parameters) {
        outline->has_parameters = lexeme.syntax == SYNTAX_FUNCTION;
        if (outline->has_parameters || (outline->expects_name && lexeme.kind == LEXEME_WORD))
            outline->name = lexeme.text;
        outline->expects_name = str_is(lexeme.text, "struct") || str_is(lexeme.text, "class");
    }
    struct str name = outline->name;
    outline->braces += name.len && is_one_of(lexeme, "{");
    outline->braces -= outline->braces && is_one_of(lexeme, "}");
    if (!outline->braces && is_one_of(lexeme, "};"))
        *outline = (struct cpp_outline){0};
    return name;
}

static struct str follow(struct outliner *outliner, struct lexeme lexeme,
                         const struct diff_line *line)
{
    if (lexeme.kind == LEXEME_NEWLINE) {
        outliner->cpp.in_directive = false;
        outliner->python.in_statement &= lexeme.is_cpp || outliner->python.brackets;
    }
    if (lexeme.syntax == SYNTAX_FILE) {
        outliner->python.scopes.len = outliner->python.brackets = 0;
        outliner->python.in_statement = false;
    }
    if (!lexeme.is_cpp)
        outliner->cpp = (struct cpp_outline){0};
    bool is_code = lexeme.kind >= LEXEME_WORD && lexeme.syntax != SYNTAX_COMMENT;
    if (lexeme.is_cpp)
        return is_code ? follow_cpp(&outliner->cpp, lexeme) : outliner->cpp.name;
    if (is_code)
        return follow_python(&outliner->python, lexeme,
                             (size_t)(lexeme.text.data - line->text.data));
    size_t depth = outliner->python.scopes.len;
    return depth && lexeme.syntax == SYNTAX_COMMENT ? outliner->python.scopes.items[depth - 1].name
                                                    : (struct str){0};
}

static void take_lexeme(void *context, struct lexeme lexeme)
{
    struct outliner *outliner = context;
    struct diff_side *side = outliner->side;
    const char *end = lexeme.text.data + lexeme.text.len;
    memset(side->syntax + (lexeme.text.data - side->text.data), (int)lexeme.syntax,
           lexeme.text.len);

    struct str function = follow(outliner, lexeme, &side->lines.items[outliner->line]);
    for (; outliner->line < side->lines.len; outliner->line++) {
        struct diff_line *line = &side->lines.items[outliner->line];
        if (line->text.data >= end)
            break;
        if (function.data)
            line->function = function;
        line->has_cpp |= lexeme.is_cpp && (lexeme.kind != LEXEME_NEWLINE || !line->text.len);
        if (line->ending.data + line->ending.len > end)
            break;
    }
}

static void add_lines(struct diff_side *side, struct str whole, struct str file, size_t number)
{
    for (struct str rest = whole, text; str_next_line(&rest, &text); number++) {
        const char *end = text.data + text.len;
        struct str ending = {end, end < whole.data + whole.len};
        if (ending.len && str_ends_with(text, "\r"))
            text.len--, ending = (struct str){end - 1, 2};
        VEC_PUSH(&side->lines, (struct diff_line){
                                   .text = text, .ending = ending, .file = file, .number = number});
    }
}

void diff_side_init(struct diff_side *side, struct diff_source source, bool has_files)
{
    *side = (struct diff_side){.text = source.text, .path = source.path};
    const char *marker = source.text.data;
    if (!has_files)
        add_lines(side, source.text, (struct str){0}, 1);
    for (struct str rest = source.text, path, file;
         has_files && bundle_next_file(&rest, &path, &file); marker = rest.data)
        add_lines(side, (struct str){marker, (size_t)(file.data + file.len - marker)}, path, 0);
    side->syntax = xcalloc(source.text.len + 1, 1);
    side->changed = xcalloc(source.text.len + 1, 1);
    struct outliner outliner = {.side = side};
    lex(source.text, language_guess(source.path, source.text), take_lexeme, &outliner);
    VEC_RELEASE(&outliner.python.scopes);
}
