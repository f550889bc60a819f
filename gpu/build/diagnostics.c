#include "gpu/build/diagnostics.h"

#include <ctype.h>
#include <string.h>

#include "core/base/scan.h"
#include "core/lex/highlight.h"

struct str first_error_line(struct str log)
{
    static const char *const marks[] = {
        "error:",         "ptxas error",        "fatal ", "undefined reference", "undefined symbol",
        "cannot find -l", "multiple definition"};
    struct str line, last = str_of("");
    while (str_next_line(&log, &line)) {
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            if (str_contains(line, marks[i]))
                return str_trim(line);
        if (str_trim(line).len)
            last = str_trim(line);
    }
    return last;
}

char *placed_error(struct str log, const char *source)
{
    struct str error = first_error_line(log), line;
    size_t message = str_find(error, ": error: ");
    if (message != STR_NOT_FOUND && !str_starts_with(error, source)) {
        log = str_from(log, (size_t)(error.data - log.data));
        while (str_next_line(&log, &line))
            if (str_starts_with(line, source) && str_contains(line, ": note: in expansion of"))
                return xasprintf("%.*s%.*s", STR_ARG(str_slice(line, 0, str_find(line, ": note"))),
                                 STR_ARG(str_from(error, message)));
    }
    return xasprintf("%.*s", STR_ARG(error));
}

enum test {
    ALWAYS,
    /* The name is only ever used inside functions, so the splitter took no declaration away. */
    IS_LOCAL,
    /* The same, and no header has the name. */
    IS_UNKNOWN,
    /* nvcc adds overloads of its own, but none for PyTorch's types. */
    NAMES_A_TENSOR_TYPE,
};

/* The name ends where `after` starts, which is after `before`. */
static const struct {
    const char *before, *after;
    enum test test;
} kinds[] = {
    {"error: ‘", "’ was not declared in this scope", IS_UNKNOWN},
    {"error: ‘", "’ is not a member of", IS_UNKNOWN},
    {"error: ‘", "’ does not name a type", IS_UNKNOWN},
    {"error: ‘", "’ has not been declared", IS_UNKNOWN},
    {"error: ‘", "’ in namespace ", IS_UNKNOWN},
    {"error: redeclaration of ‘", "’", IS_LOCAL},
    {"error: conflicting declaration ‘", "’", IS_LOCAL},
    {"error: cannot convert ‘", "’", NAMES_A_TENSOR_TYPE},
    {"error: could not convert ‘", "’", NAMES_A_TENSOR_TYPE},
    {"error: no match for ‘operator", "’", NAMES_A_TENSOR_TYPE},
    {"error: no matching function for call to ‘dim3::dim3(", "’", ALWAYS},
    {"error: ‘class at::Tensor’", " has no member named", ALWAYS},
    {"error: ‘const class at::Tensor’", " has no member named", ALWAYS},
    {"error: ‘class std::tuple<at::Tensor", " has no member named", ALWAYS},
    {"error: identifier \"", "\" is undefined", IS_UNKNOWN},
    {"error: \"", "\" has already been declared in the current scope", IS_LOCAL},
    {"error: declaration is incompatible with previous \"", "\" (declared at line", IS_LOCAL},
    {"error: class \"uint3\"", " has no member", ALWAYS},
    {"error: class \"dim3\"", " has no member", ALWAYS},
    {"ptxas error", " uses too much shared data", ALWAYS},
};

/* "size" from "const int size" or "ns::size". */
static struct str last_word(struct str text)
{
    size_t start = text.len;
    while (start && is_word_byte(text.data[start - 1]))
        start--;
    return str_from(text, start);
}

static bool has_word(struct str text, struct str word)
{
    const char *end = text.data + text.len;
    for (const char *at = text.data;
         at && (at = memmem(at, (size_t)(end - at), word.data, word.len)); at++)
        if ((at == text.data || !is_word_byte(at[-1])) &&
            (at + word.len == end || !is_word_byte(at[word.len])))
            return true;
    return false;
}

static bool has_token(const struct tokens *tokens, size_t from, size_t end, const char *word)
{
    return tokens_find(tokens, from, end, word) != NO_TOKEN;
}

static bool stands_outside_functions(const struct unit *unit, size_t at, size_t end,
                                     const char *name, int depth)
{
    const struct tokens *code = &unit->lexed.code;
    while (at < end) {
        struct decl decl = unit_read_decl(unit, code, at, end);
        bool is_scope = decl.kind == DECL_SCOPE && depth < MAX_SCOPE_DEPTH;
        /* With no return type it is a macro, whose braces may hold anything. */
        bool is_function = decl.kind == DECL_FUNCTION && decl.name > decl.head;
        size_t outside = is_scope ? decl.body : is_function ? decl.parameters : decl.end;
        /* `const float a(1), b(2);` reads as a function too. */
        size_t after = is_function ? token_skip(code, decl.parameters) : decl.end;
        if (has_token(code, decl.start, outside, name) ||
            has_token(code, after, MIN(decl.body, decl.end), name) ||
            (is_scope && stands_outside_functions(unit, decl.body + 1, decl_body_end(code, &decl),
                                                  name, depth + 1)))
            return true;
        at = decl.end;
    }
    return false;
}

/* Names that start with an underscore may be built into nvcc. */
static bool is_local(const struct unit *unit, struct str name)
{
    const struct tokens *code = &unit->lexed.code;
    char *word = xasprintf("%.*s", STR_ARG(name));
    bool local = name.len && word[0] != '_' && has_token(code, 0, code->len, word) &&
                 !stands_outside_functions(unit, 0, code->len, word, 0);
    VEC_EACH (directive, &unit->lexed.directives)
        local = local && !has_token(&directive->tokens, 0, directive->tokens.len, word);
    free(word);
    return local;
}

static bool is_sure(struct str line, const struct unit *unit, struct str headers)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct str rest = str_from(line, str_find(line, kinds[i].before));
        if (!str_consume(&rest, kinds[i].before) || !str_contains(rest, kinds[i].after))
            continue;
        struct str name = last_word(str_slice(rest, 0, str_find(rest, kinds[i].after)));
        switch (kinds[i].test) {
        case ALWAYS:
            return true;
        case IS_LOCAL:
            return is_local(unit, name);
        case IS_UNKNOWN:
            return is_local(unit, name) && !has_word(headers, name);
        case NAMES_A_TENSOR_TYPE:
            return str_contains(line, "‘at::Tensor’") ||
                   str_contains(line, "‘const at::DeprecatedTypeProperties’");
        }
    }
    return false;
}

/* Macros could then show the two builds different code, or hide a declaration from the splitter. */
static bool has_tricky_macros(const struct unit *unit)
{
    VEC_EACH (directive, &unit->lexed.directives)
        if (str_starts_with(directive->name, "if") || unit_macro_declares(unit, directive) ||
            has_token(&directive->tokens, 0, directive->tokens.len, "##"))
            return true;
    return false;
}

/* Not a line of source, which both compilers quote indented. */
static bool is_error(struct str line)
{
    return !str_starts_with(line, " ") &&
           (str_contains(line, "error:") || str_starts_with(line, "ptxas error"));
}

bool diagnostics_are_sure(struct str log, const struct unit *unit, struct str headers)
{
    bool found = false;
    for (struct str line; str_next_line(&log, &line);) {
        if (is_error(line) && !is_sure(line, unit, headers))
            return false;
        found |= is_error(line);
    }
    return found && !has_tricky_macros(unit);
}

/* "run" from "...undefined symbol: _Z3runN2at6TensorE". No library has such a function. */
static struct str missing_tensor_function(struct str load_error)
{
    struct str symbol = str_from(load_error, str_find(load_error, "undefined symbol: _Z"));
    size_t len = 0;
    str_consume(&symbol, "undefined symbol: _Z");
    for (; symbol.len && isdigit((unsigned char)symbol.data[0]) && len < symbol.len;
         symbol = str_from(symbol, 1))
        len = 10 * len + (size_t)(symbol.data[0] - '0');
    return str_slice(symbol, 0, str_contains(str_from(symbol, len), "N2at6Tensor") ? len : 0);
}

/* Taking its address for Python is a use that no optimiser removes. */
static bool binds(const struct tokens *code, struct str name)
{
    for (size_t at = 0; at < code->len; at++)
        if (str_equal(token_text(code, at), name) &&
            (token_is(code, at - 2, "wrap_pybind_function") ||
             (token_is(code, at - 1, "&") && token_is(code, at - 5, "def"))))
            return true;
    return false;
}

bool missing_symbol_is_sure(struct str load_error, const struct extension *extension)
{
    struct str name = missing_tensor_function(load_error);
    bool is_bound = false,
         is_plain = name.len && !extension->link_words.len && !extension->headers.len;
    VEC_EACH (source, &extension->sources) {
        struct unit unit;
        is_plain &= unit_init(&unit, source->text, &(struct error){0}) && !has_tricky_macros(&unit);
        is_bound |= binds(&unit.lexed.code, name);
        unit_release(&unit);
    }
    return is_plain && is_bound;
}

/* "Function properties for SYMBOL", then "0 bytes stack frame, 8 bytes spill stores". */
int64_t spilled_bytes(struct str log, struct str function)
{
    char *mangled = xasprintf("%zu%.*s", function.len, STR_ARG(function));
    int64_t worst = UNKNOWN;
    while ((log = text_after(log, "Function properties for ")).data) {
        struct str symbol = str_trim(text_before(log, "\n"));
        if (str_equal(symbol, function) || str_contains(symbol, mangled))
            worst = MAX(worst, count_at(text_after(log, "stack frame,")));
    }
    free(mangled);
    return worst;
}
