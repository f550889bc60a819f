#include "core/lex/mentions.h"

#include <string.h>

#include "core/base/buf.h"

enum { DEEPEST = 32, LONGEST_MENTION = 512 };

/* What a bracket's quoted names are. */
enum bracket { OF_ANYTHING, OF_PATH_PARTS, OF_FOLDERS };

enum import_part { IN_NO_IMPORT, IN_FROM, IN_NAMES, IN_ALIAS };

struct scanner {
    struct arena *arena;
    struct mentions found;
    struct str text;
    struct str before, word; /* the last token of Python, and its last word */
    bool starts_statement, after_quoted;
    enum bracket brackets[DEEPEST];
    size_t depth;
    struct buf joined; /* the quoted names that stand joined so far */
    enum import_part import;
    struct buf module;
    size_t dots, package_len; /* of `module`, from "from ..a.b" */
};

static void add(struct scanner *scanner, enum mention_kind kind, struct str path)
{
    if (path.len && path.len <= LONGEST_MENTION)
        ARENA_PUSH(scanner->arena, &scanner->found,
                   (struct mention){kind, arena_copy(scanner->arena, path)});
}

static struct str after_blanks(struct str text)
{
    while (str_consume(&text, " ") || str_consume(&text, "\t"))
        continue;
    return text;
}

/* `rest` follows a "#". In a Python string the quotes may be escaped. */
static void read_include(struct scanner *scanner, struct str rest)
{
    rest = after_blanks(rest);
    if (!str_consume(&rest, "include"))
        return;
    rest = after_blanks(rest);
    str_consume(&rest, "\\");
    bool is_quoted = str_consume(&rest, "\"");
    if (!is_quoted && !str_consume(&rest, "<"))
        return;
    size_t len = 0;
    while (len < rest.len && len <= LONGEST_MENTION && !strchr("\">\\\n", rest.data[len]))
        len++;
    struct str path = str_slice(rest, 0, len);
    if (is_quoted || is_source_name(path))
        add(scanner, MENTION_INCLUDE, path);
}

static void read_includes(struct scanner *scanner, struct lexeme lexeme)
{
    const char *end = lexeme.text.data + lexeme.text.len;
    for (const char *at = lexeme.text.data; (at = memchr(at, '#', (size_t)(end - at))); at++)
        read_include(scanner, str_from(scanner->text, (size_t)(at + 1 - scanner->text.data)));
}

/* What a string spells out of a path: of f"{here}/a.cu" and of here + "/a.cu", that is a.cu. */
static struct str quoted_name(struct scanner *scanner, struct str literal)
{
    size_t prefix = 0;
    while (prefix < literal.len && is_word_byte(literal.data[prefix]))
        prefix++;
    struct str name = str_slice(literal, prefix + 1, literal.len - 1);
    const char *brace = name.len ? memrchr(name.data, '}', name.len) : NULL;
    if (brace) {
        name = str_from(name, (size_t)(brace + 1 - name.data));
        buf_clear(&scanner->joined);
        return str_consume(&name, "/") ? name : (struct str){0};
    }
    if (str_is(scanner->before, "+"))
        str_consume(&name, "/");
    return name;
}

static void read_string(struct scanner *scanner, struct str literal)
{
    static const char *const path_operators[] = {"/", "+", NULL};
    enum bracket bracket = scanner->depth && scanner->depth <= DEEPEST
                               ? scanner->brackets[scanner->depth - 1]
                               : OF_ANYTHING;
    bool is_part = str_is_any(scanner->before, path_operators) || bracket == OF_PATH_PARTS;
    struct buf *joined = &scanner->joined;
    if (!is_part || !scanner->after_quoted || joined->len > LONGEST_MENTION)
        buf_clear(joined);
    bool is_flag = str_contains(str_slice(literal, 0, strlen("f'-I")), "-I");
    struct str name = quoted_name(scanner, literal);
    str_consume(&name, "-I");
    buf_puts(joined, joined->len ? "/" : "");
    buf_add(joined, name);
    if (is_source_name(name))
        add(scanner, MENTION_FILE, buf_str(joined));
    else if (is_part || is_flag || bracket == OF_FOLDERS ||
             (!scanner->depth && str_is(scanner->before, "=")))
        add(scanner, MENTION_FOLDER, buf_str(joined));
}

static enum bracket bracket_after(struct str word)
{
    if (str_starts_with(word, "join") || str_is(word, "Path"))
        return OF_PATH_PARTS;
    return str_contains(word, "include") || str_contains(word, "INCLUDE") ? OF_FOLDERS
                                                                          : OF_ANYTHING;
}

static void end_module(struct scanner *scanner)
{
    if (scanner->module.len > scanner->package_len)
        add(scanner, scanner->dots ? MENTION_SIBLING : MENTION_MODULE, buf_str(&scanner->module));
    if (scanner->module.len)
        buf_set_len(&scanner->module, scanner->package_len);
}

static void end_statement(struct scanner *scanner)
{
    if (scanner->import > IN_FROM)
        end_module(scanner);
    buf_clear(&scanner->module);
    scanner->import = IN_NO_IMPORT;
    scanner->dots = scanner->package_len = 0;
    scanner->starts_statement = true;
    scanner->after_quoted = false;
}

static void read_import(struct scanner *scanner, struct lexeme token)
{
    struct buf *module = &scanner->module;
    if (scanner->import == IN_FROM && str_is(token.text, "import")) {
        add(scanner, scanner->dots ? MENTION_SIBLING : MENTION_MODULE, buf_str(module));
        scanner->package_len = module->len;
        scanner->import = IN_NAMES;
    } else if (str_is(token.text, ",")) {
        end_module(scanner);
        scanner->import = IN_NAMES;
    } else if (str_is(token.text, "as")) {
        scanner->import = IN_ALIAS;
    } else if (str_is(token.text, ".")) {
        if (scanner->import == IN_FROM && (!module->len || str_ends_with(buf_str(module), ".")))
            buf_puts(module, scanner->dots++ ? "/.." : ".");
    } else if (token.kind == LEXEME_WORD && scanner->import != IN_ALIAS) {
        buf_puts(module, module->len ? "/" : "");
        buf_add(module, token.text);
    }
}

static void read_python_token(struct scanner *scanner, struct lexeme token)
{
    static const char *const openers[] = {"(", "[", "{", NULL};
    static const char *const closers[] = {")", "]", "}", NULL};
    static const char *const joiners[] = {"/", "+", ",", ")", NULL};
    bool starts_statement = scanner->starts_statement;
    scanner->starts_statement = false;
    if (!scanner->depth && (str_is(token.text, ";") || str_is(token.text, ":")))
        end_statement(scanner);
    else if (scanner->import)
        read_import(scanner, token);
    else if (starts_statement && str_is(token.text, "import"))
        scanner->import = IN_NAMES;
    else if (starts_statement && str_is(token.text, "from"))
        scanner->import = IN_FROM;
    else if (token.syntax == SYNTAX_STRING)
        read_string(scanner, token.text);

    if (str_is_any(token.text, openers) && scanner->depth++ < DEEPEST)
        scanner->brackets[scanner->depth - 1] = bracket_after(scanner->word);
    scanner->depth -= scanner->depth && str_is_any(token.text, closers);
    scanner->after_quoted =
        token.syntax == SYNTAX_STRING || (scanner->after_quoted && str_is_any(token.text, joiners));
    scanner->before = token.text;
    if (!str_is(token.text, "="))
        scanner->word = token.kind == LEXEME_WORD ? token.text : (struct str){0};
}

static void take_lexeme(void *context, struct lexeme lexeme)
{
    struct scanner *scanner = context;
    if (lexeme.syntax == SYNTAX_DIRECTIVE ||
        (lexeme.syntax == SYNTAX_STRING && !(lexeme.is_cpp && lexeme.text.data[0] == '"')))
        read_includes(scanner, lexeme);
    if (lexeme.is_cpp || lexeme.syntax == SYNTAX_COMMENT || lexeme.kind == LEXEME_SPACE)
        return;
    if (lexeme.kind != LEXEME_NEWLINE)
        read_python_token(scanner, lexeme);
    else if (!scanner->depth)
        end_statement(scanner);
}

struct mentions mentions_in(struct arena *arena, struct str text, enum language language)
{
    str_consume(&text, "\xef\xbb\xbf");
    struct scanner scanner = {.arena = arena, .text = text, .starts_statement = true};
    lex(text, language, take_lexeme, &scanner);
    end_statement(&scanner);
    buf_release(&scanner.joined);
    buf_release(&scanner.module);
    return scanner.found;
}
