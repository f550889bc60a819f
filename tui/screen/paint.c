#include "tui/screen/paint.h"

#include <string.h>

#include "core/base/buf.h"

enum role role_of_syntax(enum syntax syntax)
{
    static const enum role roles[SYNTAX_COUNT] = {
        [SYNTAX_KEYWORD] = ROLE_KEYWORD, [SYNTAX_TYPE] = ROLE_TYPE,
        [SYNTAX_GPU] = ROLE_GPU,         [SYNTAX_FUNCTION] = ROLE_FUNCTION,
        [SYNTAX_NUMBER] = ROLE_NUMBER,   [SYNTAX_STRING] = ROLE_STRING,
        [SYNTAX_COMMENT] = ROLE_COMMENT, [SYNTAX_DIRECTIVE] = ROLE_DIRECTIVE,
        [SYNTAX_NUMBERED] = ROLE_TYPE,   [SYNTAX_FILE] = ROLE_FILE,
    };
    return roles[syntax];
}

char *paint_code(struct str text, enum language language)
{
    uint8_t *roles = highlight(text, language);
    for (size_t i = 0; i < text.len; i++)
        roles[i] = (uint8_t)role_of_syntax(roles[i]);
    return (char *)roles;
}

static bool is_patch_heading(struct str line)
{
    return line.len && (!strchr(" +-", line.data[0]) || str_starts_with(line, "--- ") ||
                        str_starts_with(line, "+++ "));
}

/* Line by line: a hunk may start or end inside a string or a comment. */
char *paint_patch(struct str text)
{
    struct buf code = {0};
    for (struct str rest = text, line; str_next_line(&rest, &line);)
        if (!is_patch_heading(line))
            buf_printf(&code, "%.*s\n", STR_ARG(str_from(line, 1)));
    enum language language = language_of_file(str_of(""), buf_str(&code));
    buf_release(&code);
    char *roles = xcalloc(text.len, 1);
    for (struct str rest = text, line; str_next_line(&rest, &line);) {
        char *own = roles + (line.data - text.data);
        if (is_patch_heading(line)) {
            memset(own, line.data[0] == '@' ? ROLE_ACCENT : ROLE_FAINT, line.len);
        } else if (line.len) {
            char *painted = paint_code(str_from(line, 1), language);
            own[0] = line.data[0] == '+' ? ROLE_GOOD : ROLE_BAD;
            memcpy(own + 1, painted, line.len - 1);
            free(painted);
        }
    }
    return roles;
}

/* Paints the span that `mark` opens at the start of `rest`. Returns its length, or 0. */
static size_t paint_span(struct str rest, char *roles, const char *mark, enum role role)
{
    enum { LONGEST_SPAN = 400 };
    size_t len = strlen(mark);
    if (!str_consume(&rest, mark))
        return 0;
    size_t inner = str_find(str_slice(rest, 0, LONGEST_SPAN), mark);
    if (inner == STR_NOT_FOUND || !inner || rest.data[0] == ' ' || rest.data[inner - 1] == ' ')
        return 0;
    memset(roles, ROLE_HIDDEN, inner + 2 * len);
    memset(roles + len, (int)role, inner);
    return inner + 2 * len;
}

static void paint_prose(struct str line, char *roles)
{
    struct str words = str_trim(line);
    size_t at = words.len ? (size_t)(words.data - line.data) : line.len, hashes = 0;
    while (hashes < words.len && words.data[hashes] == '#')
        hashes++;
    if (hashes && str_starts_with(str_from(words, hashes), " "))
        memset(roles, ROLE_HEADING, line.len);
    else if (str_starts_with(words, "> "))
        memset(roles, ROLE_EMPHASIS, line.len);
    else if (str_starts_with(words, "- ") || str_starts_with(words, "* "))
        roles[at++] = ROLE_ACCENT;
    while (at < line.len) {
        struct str rest = str_from(line, at);
        size_t span = rest.data[0] == '`' ? paint_span(rest, roles + at, "`", ROLE_TYPE) : 0;
        /* After a word or a bracket, ** is a power. */
        if (rest.data[0] == '*' && (!at || line.data[at - 1] == ' '))
            span = paint_span(rest, roles + at, "**", ROLE_STRONG);
        at += span ? span : 1;
    }
}

static void paint_fenced(struct str code, char *roles)
{
    char *painted = paint_code(code, language_guess(NULL, code));
    memcpy(roles, painted, code.len);
    free(painted);
}

char *paint_markdown(struct str text)
{
    char *roles = xcalloc(text.len, 1);
    size_t code = STR_NOT_FOUND;
    for (struct str rest = text, line; str_next_line(&rest, &line);) {
        size_t at = (size_t)(line.data - text.data);
        if (str_starts_with(str_trim(line), "```")) {
            memset(roles + at, ROLE_RULE, line.len);
            if (code != STR_NOT_FOUND)
                paint_fenced(str_slice(text, code, at), roles + code);
            code = code == STR_NOT_FOUND ? at + line.len : STR_NOT_FOUND;
        } else if (code == STR_NOT_FOUND) {
            paint_prose(line, roles + at);
        }
    }
    if (code != STR_NOT_FOUND)
        paint_fenced(str_from(text, code), roles + code);
    return roles;
}

char *paint_output(struct str text)
{
    static const struct {
        const char *word;
        enum role role;
    } words[] = {
        {"error:", ROLE_BAD},  {"Error:", ROLE_BAD},       {"FAILED", ROLE_BAD},
        {"PASSED", ROLE_GOOD}, {"warning:", ROLE_WARNING}, {"Warning:", ROLE_WARNING},
    };
    char *roles = xcalloc(text.len, 1);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t len = strlen(words[i].word), done = 0, found;
        while ((found = str_find(str_from(text, done), words[i].word)) != STR_NOT_FOUND) {
            size_t start = done + found;
            done = start + len;
            while (start && is_word_byte(text.data[start - 1]) && !roles[start - 1])
                start--;
            memset(roles + start, (int)words[i].role, done - start);
        }
    }
    return roles;
}
