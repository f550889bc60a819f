#include "import/text/statements.h"

#include <ctype.h>
#include <string.h>

enum { MOST_NAMES = 64 };

static const struct {
    const char *word;
    enum statement_kind kind;
} first_words[] = {
    {"import", STATEMENT_IMPORT},   {"from", STATEMENT_IMPORT},   {"class", STATEMENT_CLASS},
    {"def", STATEMENT_DEF},         {"if", STATEMENT_IF},         {"for", STATEMENT_LOOP},
    {"while", STATEMENT_LOOP},      {"try", STATEMENT_TRY},       {"with", STATEMENT_WITH},
    {"elif", STATEMENT_ELIF},       {"else", STATEMENT_ELSE},     {"except", STATEMENT_EXCEPT},
    {"finally", STATEMENT_FINALLY}, {"return", STATEMENT_RETURN}, {"raise", STATEMENT_RAISE},
    {"break", STATEMENT_JUMP},      {"continue", STATEMENT_JUMP}, {"pass", STATEMENT_PASS},
};

struct scanner {
    struct arena *arena;
    struct program program;
    struct statement *statement; /* the open one, else NULL */
    struct str quote;            /* that ends the open string */
    int brackets;
    char last;            /* the last character of code */
    struct str word;      /* the one before the current one */
    struct names targets; /* names that an "=" or "in" would bind */
    bool assigned;
};

bool names_have(const struct names *names, struct str name)
{
    VEC_EACH (each, names)
        if (str_equal(*each, name))
            return true;
    return false;
}

static void add_name(struct scanner *scanner, struct names *names, struct str name)
{
    if (names->len < MOST_NAMES)
        ARENA_PUSH(scanner->arena, names, name);
}

static void settle_targets(struct scanner *scanner, struct names *as)
{
    VEC_EACH (name, &scanner->targets)
        add_name(scanner, as, *name);
    scanner->targets.len = 0;
    scanner->assigned = true;
}

static size_t word_length(struct str text)
{
    size_t len = 0;
    while (len < text.len && (isalnum((unsigned char)text.data[len]) || text.data[len] == '_' ||
                              text.data[len] & 0x80))
        len++;
    return len;
}

static void start_statement(struct scanner *scanner, struct str line, struct str code)
{
    struct program *program = &scanner->program;
    struct statement statement = {
        .text = code, .line = program->lines.len, .indent = (size_t)(code.data - line.data)};
    if (str_consume(&code, "async "))
        code = str_trim(code);
    for (size_t i = 0; i < COUNT_OF(first_words); i++)
        if (str_is(str_slice(code, 0, word_length(code)), first_words[i].word))
            statement.kind = first_words[i].kind;
    if (str_starts_with(code, "@"))
        statement.kind = STATEMENT_DECORATOR;
    for (size_t i = program->lines.len - 1;
         i-- && program->lines.items[i].statement == program->statements.len;)
        statement.after_blank |= !str_trim(program->lines.items[i].text).len;
    ARENA_PUSH(scanner->arena, &program->statements, statement);
    scanner->statement = &program->statements.items[program->statements.len - 1];
    scanner->assigned = false;
    scanner->word = (struct str){0};
    scanner->last = 0;
}

/* `after` is the rest of the line. */
static void read_name(struct scanner *scanner, struct str name, struct str after)
{
    struct statement *statement = scanner->statement;
    bool is_definition = statement->kind == STATEMENT_DEF || statement->kind == STATEMENT_CLASS;
    after = str_trim(after);
    bool is_keyword_argument =
        scanner->brackets && str_starts_with(after, "=") && !str_starts_with(after, "==");
    bool is_whole = !after.len || !strchr(".[(", after.data[0]);
    if (str_is(scanner->word, "def") || str_is(scanner->word, "class"))
        statement->name = name;
    else if (is_definition && scanner->brackets == 1 && scanner->last &&
             strchr("(,*", scanner->last))
        add_name(scanner, statement->kind == STATEMENT_DEF ? &statement->binds : &statement->reads,
                 name);
    else if (str_is(scanner->word, "as") || statement->kind == STATEMENT_IMPORT)
        add_name(scanner, &statement->binds, name);
    else if (str_is(name, "in") && statement->kind == STATEMENT_LOOP && !scanner->assigned)
        settle_targets(scanner, str_starts_with(statement->text, "for") ? &statement->binds
                                                                        : &statement->reads);
    else if (str_is(name, "for") || is_keyword_argument)
        return;
    else if (!scanner->assigned && is_whole &&
             (!scanner->brackets || statement->kind == STATEMENT_LOOP))
        add_name(scanner, &scanner->targets, name);
    else
        add_name(scanner, &statement->reads, name);
}

static size_t scan_word(struct scanner *scanner, struct str rest)
{
    struct str word = str_slice(rest, 0, word_length(rest));
    if (scanner->last == '.') {
        scanner->statement->accumulates |= str_is(word, "append") && !scanner->assigned;
    } else if (str_starts_with(rest, "self.") && word_length(str_from(rest, 5))) {
        add_name(scanner, &scanner->statement->reads, word);
        word = str_slice(rest, 0, 5 + word_length(str_from(rest, 5)));
        read_name(scanner, word, str_from(rest, word.len));
    } else if (!isdigit((unsigned char)word.data[0])) {
        read_name(scanner, word, str_from(rest, word.len));
    }
    scanner->word = word;
    scanner->last = 'a';
    return word.len;
}

static size_t scan_sign(struct scanner *scanner, struct str rest)
{
    struct statement *statement = scanner->statement;
    char c = rest.data[0];
    size_t len = 1;
    if (c == '"' || c == '\'') {
        len = str_starts_with(rest, c == '"' ? "\"\"\"" : "'''") ? 3 : 1;
        scanner->quote = str_slice(rest, 0, len);
    } else if (c == '(' || c == '[' || c == '{') {
        scanner->brackets++;
    } else if (c == ')' || c == ']' || c == '}') {
        scanner->brackets -= scanner->brackets > 0;
    } else if (str_starts_with(rest, "==")) {
        len = 2;
    } else if (c == '=' && !scanner->brackets && !scanner->assigned &&
               statement->kind == STATEMENT_PLAIN) {
        bool updates = scanner->last && strchr("+-*/|&^%@<>!", scanner->last);
        statement->accumulates |= updates;
        settle_targets(scanner, updates ? &statement->reads : &statement->binds);
    }
    scanner->word = (struct str){0};
    scanner->last = c;
    return len;
}

static size_t scan_string(struct scanner *scanner, struct str rest)
{
    if (rest.data[0] == '\\')
        return 2;
    if (!str_equal(str_slice(rest, 0, scanner->quote.len), scanner->quote))
        return 1;
    size_t len = scanner->quote.len;
    scanner->quote.len = 0;
    return len;
}

static void scan_line(struct scanner *scanner, struct str rest)
{
    const char *end = rest.data + rest.len;
    bool joined = str_ends_with(rest, "\\");
    while (rest.len && (scanner->quote.len || rest.data[0] != '#')) {
        size_t used = 1;
        if (scanner->quote.len)
            used = scan_string(scanner, rest);
        else if (word_length(str_slice(rest, 0, 1)))
            used = scan_word(scanner, rest);
        else if (!isspace((unsigned char)rest.data[0]))
            used = scan_sign(scanner, rest);
        rest = str_from(rest, used);
    }
    joined &= !rest.len;
    if (scanner->quote.len == 1 && !joined)
        scanner->quote.len = 0;
    struct statement *statement = scanner->statement;
    statement->text.len = (size_t)(end - statement->text.data);
    if (scanner->quote.len || scanner->brackets || joined)
        return;
    settle_targets(scanner, &statement->reads);
    statement->opens = scanner->last == ':';
    scanner->statement = NULL;
}

struct program program_read(struct arena *arena, struct str code)
{
    struct scanner scanner = {.arena = arena};
    struct program *program = &scanner.program;
    for (struct str line; str_next_line(&code, &line);) {
        struct str words = str_trim(line);
        struct code_line entry = {.text = {line.data, (size_t)(code.data - line.data)},
                                  .statement = program->statements.len - !!scanner.statement,
                                  .brackets = scanner.brackets,
                                  .continues = scanner.statement,
                                  .in_string = scanner.quote.len};
        ARENA_PUSH(arena, &program->lines, entry);
        if (!scanner.statement && words.len && words.data[0] != '#')
            start_statement(&scanner, line, words);
        if (scanner.statement)
            scan_line(&scanner, words);
    }
    return *program;
}
