#include "core/lex/highlight.h"

#include <string.h>

#include "core/lex/assembly.h"
#include "core/lex/bundle.h"
#include "core/lex/cpp.h"

enum { LINES_TO_GUESS_FROM = 200 };

/* Word lists have a space on each side of each word. */
static const char cpp_keywords[] =
    " alignas alignof asm auto break case catch class const const_cast constexpr continue decltype"
    " default delete do dynamic_cast else enum explicit extern false for friend goto if inline"
    " mutable namespace new noexcept nullptr operator private protected public register"
    " reinterpret_cast return sizeof static static_assert static_cast struct switch template this"
    " throw true try typedef typename union using virtual volatile while ";
static const char cpp_types[] =
    " bool char double float half int long short signed unsigned void dim3 Tensor half2 float2"
    " float3 float4 double2 double4 int2 int3 int4 uint uint2 uint4 char4 uchar4 __half __half2"
    " __nv_bfloat16 __nv_bfloat162 ";
static const char cuda_variables[] = " threadIdx blockIdx blockDim gridDim warpSize ";
static const char python_keywords[] =
    " False None True and as assert async await break class continue def del elif else except"
    " finally for from global if import in is lambda nonlocal not or pass raise return self try"
    " while with yield ";
static const char python_types[] = " bool bytes dict float int list set str tuple Tensor ";
static const char python_gpu_modules[] = " tl triton cute cutlass tilelang ";

struct lexer {
    struct str rest;
    lexeme_sink *sink;
    void *context;
    bool is_cpp;
};

static void emit(struct lexer *lexer, size_t len, enum lexeme_kind kind, enum syntax syntax)
{
    struct str text = str_slice(lexer->rest, 0, len);
    lexer->rest = str_from(lexer->rest, len);
    if (text.len)
        lexer->sink(lexer->context, (struct lexeme){text, kind, syntax, lexer->is_cpp});
}

static bool is_listed(struct str word, const char *list)
{
    for (const char *at = strchr(list, word.data[0]); at; at = strchr(at + 1, word.data[0]))
        if (at[-1] == ' ' && strncmp(at, word.data, word.len) == 0 && at[word.len] == ' ')
            return true;
    return false;
}

static bool has_at(struct str text, size_t index, const char *set)
{
    return index < text.len && text.data[index] && strchr(set, text.data[index]);
}

static size_t skip_all(struct str text, size_t index, const char *set)
{
    while (has_at(text, index, set))
        index++;
    return index;
}

static size_t word_length(struct str text)
{
    size_t len = 0;
    while (len < text.len && is_word_byte(text.data[len]))
        len++;
    return len;
}

/* Emits blanks or a line break if one comes next. */
static bool lex_space(struct lexer *lexer)
{
    size_t len = skip_all(lexer->rest, 0, " \t\r\f\v");
    if (len)
        emit(lexer, len, LEXEME_SPACE, SYNTAX_PLAIN);
    else if (lexer->rest.data[0] == '\n')
        emit(lexer, len = 1, LEXEME_NEWLINE, SYNTAX_PLAIN);
    return len > 0;
}

static enum syntax cpp_word_syntax(struct str word, struct str after)
{
    if (is_listed(word, cpp_keywords))
        return SYNTAX_KEYWORD;
    if (is_listed(word, cpp_types) || str_ends_with(word, "_t"))
        return SYNTAX_TYPE;
    if (str_starts_with(word, "__") || is_listed(word, cuda_variables))
        return SYNTAX_GPU;
    bool is_called = has_at(after, skip_all(after, 0, " "), "(") || str_starts_with(after, "<<<");
    return is_called ? SYNTAX_FUNCTION : SYNTAX_PLAIN;
}

static void lex_directive(struct lexer *lexer)
{
    size_t name_at = skip_all(lexer->rest, 1, " \t");
    struct str name = str_from(lexer->rest, name_at);
    name.len = word_length(name);
    emit(lexer, name_at + name.len, LEXEME_OTHER, SYNTAX_DIRECTIVE);
    if (!str_is(name, "include"))
        return;
    emit(lexer, skip_all(lexer->rest, 0, " \t"), LEXEME_SPACE, SYNTAX_PLAIN);
    if (!has_at(lexer->rest, 0, "<"))
        return;
    size_t end = 1;
    while (end < lexer->rest.len && !has_at(lexer->rest, end, ">\n"))
        end++;
    emit(lexer, end + has_at(lexer->rest, end, ">"), LEXEME_OTHER, SYNTAX_STRING);
}

static void lex_cpp_token(struct lexer *lexer, struct cpp_token token, struct str after)
{
    static const struct {
        enum lexeme_kind kind;
        enum syntax syntax;
    } classes[] = {
        [CPP_SPACE] = {LEXEME_SPACE, SYNTAX_PLAIN},
        [CPP_NEWLINE] = {LEXEME_NEWLINE, SYNTAX_PLAIN},
        [CPP_COMMENT] = {LEXEME_OTHER, SYNTAX_COMMENT},
        [CPP_WORD] = {LEXEME_WORD, SYNTAX_PLAIN},
        [CPP_NUMBER] = {LEXEME_OTHER, SYNTAX_NUMBER},
        [CPP_STRING] = {LEXEME_OTHER, SYNTAX_STRING},
        [CPP_PUNCT] = {LEXEME_OTHER, SYNTAX_PLAIN},
    };
    enum syntax syntax = classes[token.kind].syntax;
    if (token.kind == CPP_WORD)
        syntax = cpp_word_syntax(token.text, after);
    else if (token.text.len == 3 && (str_is(token.text, "<<<") || str_is(token.text, ">>>")))
        syntax = SYNTAX_GPU;
    emit(lexer, token.text.len, classes[token.kind].kind, syntax);
}

static void lex_cpp(struct lexer *lexer)
{
    bool at_line_start = true;
    lexer->is_cpp = true;
    while (lexer->rest.len) {
        struct str after = lexer->rest;
        struct cpp_token token = cpp_next_token(&after);
        if (at_line_start && token.text.data[0] == '#')
            lex_directive(lexer);
        else
            lex_cpp_token(lexer, token, after);
        at_line_start = token.kind == CPP_NEWLINE || (at_line_start && token.kind == CPP_SPACE);
    }
}

static bool holds_cpp(struct str text)
{
    static const char *const signs[] = {
        "__global__", "__device__", "#include",   "#define ", "#pragma ", "torch::Tensor",
        "at::Tensor", "threadIdx.", "extern \"C", "<<<",      NULL,
    };
    return text.len > 16 && str_contains_any(text, signs);
}

/* Where the body of a string ends: at `quote`, at the text's end, or with its line if short. */
static size_t string_body_end(struct str text, size_t at, struct str quote)
{
    for (; at < text.len; at++) {
        char c = text.data[at];
        if (c == '\\')
            at += str_starts_with(str_from(text, at + 1), "\r\n") ? 2 : 1;
        else if ((c == '\n' && quote.len == 1) ||
                 (c == quote.data[0] && str_equal(str_slice(text, at, at + quote.len), quote)))
            return at;
    }
    return text.len;
}

static void lex_python_string(struct lexer *lexer, size_t prefix, bool starts_statement)
{
    struct str text = lexer->rest, quote = str_slice(text, prefix, prefix + 3);
    if (!str_is(quote, "\"\"\"") && !str_is(quote, "'''"))
        quote.len = 1;
    size_t start = prefix + quote.len, end = string_body_end(text, start, quote);
    size_t closer = has_at(text, end, "\"'") ? quote.len : 0;
    struct str body = str_slice(text, start, end);

    if (starts_statement && quote.len == 3 && !has_at(text, end + closer, ".,)")) {
        emit(lexer, end + closer, LEXEME_OTHER, SYNTAX_COMMENT);
    } else if (!holds_cpp(body)) {
        emit(lexer, end + closer, LEXEME_OTHER, SYNTAX_STRING);
    } else {
        struct lexer inner = {body, lexer->sink, lexer->context, .is_cpp = true};
        emit(lexer, start, LEXEME_OTHER, SYNTAX_STRING);
        /* Escaped line breaks would hide where its comments end. */
        if (quote.len == 1 && str_contains(body, "\\n"))
            emit(&inner, body.len, LEXEME_OTHER, SYNTAX_STRING);
        else
            lex_cpp(&inner);
        lexer->rest = str_from(text, end);
        emit(lexer, closer, LEXEME_OTHER, SYNTAX_STRING);
    }
}

/* A number is spelled alike in all our languages. */
static bool lex_number(struct lexer *lexer)
{
    static const char digits[] = "0123456789";
    struct str rest = lexer->rest;
    if (!has_at(rest, rest.data[0] == '.', digits))
        return false;
    emit(lexer, cpp_next_token(&rest).text.len, LEXEME_OTHER, SYNTAX_NUMBER);
    return true;
}

static enum syntax python_word_syntax(struct str word, struct str after)
{
    if (is_listed(word, python_keywords))
        return SYNTAX_KEYWORD;
    if (is_listed(word, python_types))
        return SYNTAX_TYPE;
    if (has_at(after, 0, ".") && is_listed(word, python_gpu_modules))
        return SYNTAX_GPU;
    return has_at(after, 0, "(") ? SYNTAX_FUNCTION : SYNTAX_PLAIN;
}

static size_t python_operator_length(struct str text)
{
    if (str_starts_with(text, "->"))
        return 2;
    size_t len = has_at(text, 0, "*/<>") && text.len > 1 && text.data[1] == text.data[0] ? 2 : 1;
    return len + (has_at(text, 0, "+-*/%&|^<>=!:@") && has_at(text, len, "="));
}

static void lex_python_token(struct lexer *lexer, bool starts_statement)
{
    struct str text = lexer->rest;
    size_t prefix = skip_all(str_slice(text, 0, 2), 0, "rRbBfFuU"), word = word_length(text);
    if (has_at(text, prefix, "\"'")) {
        lex_python_string(lexer, prefix, starts_statement);
    } else if (lex_number(lexer)) {
        return;
    } else if (word) {
        emit(lexer, word, LEXEME_WORD,
             python_word_syntax(str_slice(text, 0, word), str_from(text, word)));
    } else if (starts_statement && text.data[0] == '@') {
        size_t len = 1;
        while (len < text.len && (is_word_byte(text.data[len]) || text.data[len] == '.'))
            len++;
        emit(lexer, len, LEXEME_OTHER, SYNTAX_DIRECTIVE);
    } else {
        emit(lexer, python_operator_length(text), LEXEME_OTHER, SYNTAX_PLAIN);
    }
}

static void lex_python(struct lexer *lexer)
{
    size_t depth = 0;
    bool starts_statement = true;
    while (lexer->rest.len) {
        struct str text = lexer->rest;
        if (lex_space(lexer)) {
            starts_statement |= text.data[0] == '\n' && !depth;
        } else if (text.data[0] == '#') {
            emit(lexer, str_find(text, "\n"), LEXEME_OTHER, SYNTAX_COMMENT);
        } else if (str_starts_with(text, "\\\n") || str_starts_with(text, "\\\r\n")) {
            emit(lexer, str_find(text, "\n") + 1, LEXEME_SPACE, SYNTAX_PLAIN);
        } else {
            depth += has_at(text, 0, "([{");
            depth -= depth && has_at(text, 0, ")]}");
            lex_python_token(lexer, starts_statement);
            starts_statement = false;
        }
    }
}

static void lex_json_string(struct lexer *lexer)
{
    struct str text = lexer->rest;
    size_t end = string_body_end(text, 1, str_slice(text, 0, 1));
    end += has_at(text, end, "\"");
    bool is_key = has_at(text, skip_all(text, end, " "), ":");
    emit(lexer, end, LEXEME_OTHER, is_key ? SYNTAX_FUNCTION : SYNTAX_STRING);
}

static void lex_data(struct lexer *lexer, bool is_json)
{
    while (lexer->rest.len) {
        if (lex_space(lexer) || (is_json && lex_number(lexer)))
            continue;
        size_t word = word_length(lexer->rest);
        if (word)
            emit(lexer, word, LEXEME_WORD, is_json ? SYNTAX_KEYWORD : SYNTAX_PLAIN);
        else if (is_json && lexer->rest.data[0] == '"')
            lex_json_string(lexer);
        else
            emit(lexer, 1, LEXEME_OTHER, SYNTAX_PLAIN);
    }
}

static void lex_line_break(struct lexer *lexer)
{
    emit(lexer, has_at(lexer->rest, 0, "\r"), LEXEME_SPACE, SYNTAX_PLAIN);
    emit(lexer, has_at(lexer->rest, 0, "\n"), LEXEME_NEWLINE, SYNTAX_PLAIN);
}

static void lex_bundle(struct lexer *lexer)
{
    for (struct str ahead = lexer->rest, path, file; bundle_next_file(&ahead, &path, &file);) {
        struct str marker = str_slice(lexer->rest, 0, str_find(lexer->rest, "\n"));
        emit(lexer, marker.len - str_ends_with(marker, "\r"), LEXEME_OTHER, SYNTAX_FILE);
        lex_line_break(lexer);
        lex(file, language_of_file(path, file), lexer->sink, lexer->context);
        lexer->rest = str_from(lexer->rest, file.len);
        lex_line_break(lexer);
    }
    lex_data(lexer, false);
}

void lex(struct str text, enum language language, lexeme_sink *sink, void *context)
{
    struct lexer lexer = {.rest = text, .sink = sink, .context = context};
    if (language == LANGUAGE_BUNDLE)
        lex_bundle(&lexer);
    else if (language == LANGUAGE_PYTHON)
        lex_python(&lexer);
    else if (language == LANGUAGE_CPP)
        lex_cpp(&lexer);
    else if (language == LANGUAGE_ASSEMBLY)
        lex_assembly(text, sink, context);
    else
        lex_data(&lexer, language == LANGUAGE_JSON);
}

static void paint(void *context, struct lexeme lexeme)
{
    uint8_t **next = context;
    memset(*next, (int)lexeme.syntax, lexeme.text.len);
    *next += lexeme.text.len;
}

uint8_t *highlight(struct str text, enum language language)
{
    uint8_t *syntax = xcalloc(text.len + 1, 1), *next = syntax;
    if (language != LANGUAGE_TEXT)
        lex(text, language, paint, &next);
    return syntax;
}

static enum language language_of_line(struct str line)
{
    static const char *const python_starts[] = {"import ", "def ", "@triton", "@torch", NULL};
    static const char *const python_parts[] = {"\"\"\"", "'''",      "self.",
                                               "torch.", " import ", NULL};
    static const char *const cpp_starts[] = {
        "#include", "#define ",   "#pragma ", "#ifdef ", "#ifndef ", "__global__", "__device__",
        "template", "namespace ", "extern ",  "// ",     "/*",       NULL,
    };
    if (str_starts_with_any(line, cpp_starts))
        return LANGUAGE_CPP;
    if (str_starts_with(line, "#"))
        return LANGUAGE_TEXT;
    if (str_starts_with_any(line, python_starts) || str_contains_any(line, python_parts) ||
        (str_starts_with(line, "class ") && str_ends_with(line, ":")))
        return LANGUAGE_PYTHON;
    bool is_statement =
        str_ends_with(line, ";") && (str_contains(line, "=") || str_contains(line, "("));
    return is_statement || str_ends_with(line, ") {") ? LANGUAGE_CPP : LANGUAGE_TEXT;
}

static bool looks_like_json(struct str text)
{
    text = str_trim(text);
    return has_at(text, 0, "{[") && has_at(text, text.len - 1, "}]") &&
           has_at(text, skip_all(text, 0, "{[ \t\r\n"), "\"]}");
}

static struct str extension_of(struct str path)
{
    const char *dot = path.len ? memrchr(path.data, '.', path.len) : NULL;
    return dot ? str_from(path, (size_t)(dot - path.data)) : (struct str){0};
}

static enum language language_of_extension(struct str extension)
{
    static const char *const python[] = {".py", ".pyi", NULL};
    static const char *const cpp[] = {".cu", ".cuh", ".c",   ".cc",  ".cpp", ".cxx",
                                      ".h",  ".hpp", ".hip", ".inl", NULL};
    if (str_is_any(extension, python))
        return LANGUAGE_PYTHON;
    return str_is_any(extension, cpp) ? LANGUAGE_CPP : LANGUAGE_TEXT;
}

bool is_source_name(struct str name)
{
    struct str extension = extension_of(name);
    return name.len > extension.len && language_of_extension(extension);
}

enum language language_of_file(struct str path, struct str text)
{
    static const char *const prose[] = {".md", ".rst", ".log", ".sh", ".yml", ".yaml", NULL};
    /* Sites publish a.py as a.py.txt. */
    path.len -= str_ends_with(path, ".txt") ? strlen(".txt") : 0;
    struct str extension = extension_of(path), line;
    enum language language = language_of_extension(extension);
    if (language)
        return language;
    if (str_is(extension, ".sass") || str_is(extension, ".ptx"))
        return LANGUAGE_ASSEMBLY;
    if (looks_like_json(text))
        return LANGUAGE_JSON;
    if (str_is_any(extension, prose))
        return LANGUAGE_TEXT;
    for (int i = 0; i < LINES_TO_GUESS_FROM && !language && str_next_line(&text, &line); i++)
        language = language_of_line(str_trim(line));
    return language;
}

enum language language_guess(const char *path, struct str text)
{
    return is_bundle(text) ? LANGUAGE_BUNDLE : language_of_file(str_of(path), text);
}
