/* Whether the stock build would surely reject a source that the fast build has rejected. */
#include <string.h>

#include "core/system/files.h"
#include "gpu/build/diagnostics.h"
#include "gpu/build/flags.h"
#include "gpu/build/own_headers.h"
#include "gpu/build/step.h"

#define SOURCE_MARK "<source>"

struct suspect {
    const struct build_request *request;
    const struct toolchain *toolchain;
    const struct extension *extension;
    const char *name;
    struct unit unit;
    struct build_flags flags;
    struct buf log; /* the proof */
    enum header_set needs;
};

static bool write_source(const struct suspect *suspect, const char *path, const char *shown_as,
                         struct str macros)
{
    struct buf text = {0};
    buf_printf(&text, "#define TORCH_EXTENSION_NAME %.*s\n%.*s#line 1 \"%s\"\n",
               STR_ARG(str_of(suspect->extension->name)), STR_ARG(macros), shown_as);
    buf_add(&text, suspect->unit.lexed.source);
    bool ok = file_write(path, buf_str(&text), &(struct error){0});
    buf_release(&text);
    return ok;
}

/* Flags that leave the language alone, and define no macro that the source asks about. */
static bool has_only_neutral_flags(const struct suspect *suspect)
{
    static const char *const neutral[] = {
        "-O0", "-O1", "-O2",   "-O3",   "-Ofast",  "-ffast-math", "-funroll-loops",
        "-g",  "-w",  "-fPIC", "-Wall", "-Wextra", NULL};
    VEC_EACH (word, &suspect->extension->cpp_words)
        if (!str_is_any(str_of(*word), neutral) && !str_starts_with(str_of(*word), "-std="))
            return false; /* a standard other than PyTorch's does not get this far */
    struct str source = suspect->unit.lexed.source;
    return !str_contains(source, "__OPTIMIZE__") && !str_contains(source, "_MATH_");
}

static bool starts_with_extension_header(const struct lexed *lexed)
{
    const struct directive *first = lexed->directives.items;
    return first && str_is(directive_include(first), "torch/extension.h") &&
           (!lexed->code.len || first->tokens.items[0].text.data < lexed->code.items[0].text.data);
}

/* With the whole of torch/extension.h, this is the stock build's own compiler on the same text. */
static bool cpp_is_rejected(struct suspect *suspect)
{
    const struct lexed *lexed = &suspect->unit.lexed;
    const char *whole = suspect->request->whole_folder;
    if (!has_only_neutral_flags(suspect) || !starts_with_extension_header(lexed))
        return false;
    if (!whole) {
        suspect->needs = HEADERS_WHOLE;
        return false;
    }
    if (!write_source(suspect, "suspect.cpp", suspect->name, str_of("")))
        return false;
    struct words argv = step_compiler(suspect->toolchain);
    words_addf(&argv, "-include%s/whole.h", whole);
    words_split(&argv, "-fsyntax-only -Wfatal-errors suspect.cpp");
    struct capture compile = capture_start(&argv);
    /* "fatal error" is a missing file, which the stock build may have. */
    return !capture_finish(&compile, &suspect->log) &&
           str_contains(buf_str(&suspect->log), ": error: ") &&
           str_contains(buf_str(&suspect->log), "terminated due to -Wfatal-errors") &&
           !str_contains(buf_str(&suspect->log), "fatal error: ");
}

/* nvcc's own preprocessor, with the stock build's macros and folders. */
static bool preprocess(const struct suspect *suspect, struct buf *out)
{
    const char *nvcc = suspect->toolchain->nvcc;
    struct buf macros = {0}, said = {0};
    buf_add(&macros, suspect->toolchain->nvcc_macros);
    buf_add(&macros, buf_str(&suspect->flags.cuda_macros));
    bool ok = nvcc && write_source(suspect, "suspect.cu", SOURCE_MARK, buf_str(&macros));
    if (ok) {
        struct words argv = {0};

        words_add(&argv, nvcc);
        words_split(&argv, "-E -Xcompiler -dD --expt-relaxed-constexpr -o suspect.ii suspect.cu "
                           "-DTORCH_API_INCLUDE_EXTENSION_H");
        words_addf(&argv, "-std=%s", suspect->toolchain->cxx_standard);
        words_addf(&argv, "-arch=%s", suspect->flags.architecture);
        words_append(&argv, &suspect->flags.cuda_host);
        VEC_EACH (folder, &suspect->toolchain->includes)
            words_addf(&argv, "-isystem=%s", *folder);
        struct capture run = capture_start(&argv);
        ok = capture_finish(&run, &said) &&
             file_read("suspect.ii", SIZE_MAX, out, &(struct error){0});
    }
    buf_release(&macros);
    buf_release(&said);
    return ok;
}

/* By the line markers, as in `# 12 "file.h"`. */
static void separate(struct str preprocessed, struct buf *own, struct buf *headers)
{
    struct buf *into = headers;
    for (struct str line; str_next_line(&preprocessed, &line);) {
        if (str_starts_with(line, "# ") && str_contains(line, " \"")) {
            into = str_contains(line, " \"" SOURCE_MARK "\"") ? own : headers;
        } else {
            buf_add(into, line);
            buf_putc(into, '\n');
        }
    }
}

static bool is_unpaired(const struct token *token, const char *brackets)
{
    return token->kind == CPP_PUNCT && token->partner == NO_TOKEN &&
           strchr(brackets, token->text.data[0]);
}

static bool is_open_string(const struct token *token)
{
    return token->kind == CPP_STRING && token->text.data[0] == '"' &&
           !str_ends_with(str_from(token->text, 1), "\"");
}

/*
 * Names the first bracket that closes nothing, or else the last that is left open. A string that
 * its line cuts off goes before both: Python turns a "\n" in the source into a line break.
 */
static void describe_brackets(struct suspect *suspect)
{
    const struct lexed *lexed = &suspect->unit.lexed;
    struct str culprit = {lexed->source.data, 0};
    bool is_string = false;
    VEC_EACH (token, &lexed->code) {
        is_string = is_open_string(token);
        if (is_string || is_unpaired(token, "([{)]}"))
            culprit = token->text;
        if (is_string || is_unpaired(token, ")]}"))
            break;
    }
    size_t line = 1;
    for (const char *at = lexed->source.data; at < culprit.data; at++)
        line += *at == '\n';
    buf_printf(&suspect->log, "%s:%zu: error: ", suspect->name, line);
    if (is_string)
        buf_puts(&suspect->log, "this string has no closing quote on its line\n");
    else
        buf_printf(&suspect->log, "this '%.*s' has no matching bracket\n", STR_ARG(culprit));
}

/* A conditional or a macro may pair them up. */
static bool brackets_stay_unpaired(struct str own)
{
    struct lexed expanded;
    lexed_init(&expanded, own);
    bool unpaired = !expanded.code.balanced && !str_contains(own, "<%") && !str_contains(own, "%>");
    lexed_release(&expanded);
    return unpaired;
}

static bool cuda_is_rejected(struct suspect *suspect)
{
    const struct unit *unit = &suspect->unit;
    struct str log = suspect->request->log;
    if (!unit->lexed.code.balanced) {
        describe_brackets(suspect);
    } else {
        buf_add(&suspect->log, log);
        /* Preprocessing takes seconds. First assume that headers declare no name, then all. */
        if (!diagnostics_are_sure(log, unit, str_of("")))
            return false;
        if (diagnostics_are_sure(log, unit, unit->lexed.source))
            return true;
    }
    struct buf preprocessed = {0}, own = {0}, headers = {0};
    bool sure = preprocess(suspect, &preprocessed);
    separate(buf_str(&preprocessed), &own, &headers);
    sure = sure && (unit->lexed.code.balanced ? diagnostics_are_sure(log, unit, buf_str(&headers))
                                              : brackets_stay_unpaired(buf_str(&own)));
    buf_release(&preprocessed);
    buf_release(&own);
    buf_release(&headers);
    return sure;
}

/* Its own headers are not laid out here as they are for the stock build. */
static bool includes_own_header(const struct suspect *suspect)
{
    VEC_EACH (directive, &suspect->unit.lexed.directives)
        if (own_header(suspect->extension, directive))
            return true;
    return false;
}

struct build_result step_blame(const struct build_request *request, struct arena *arena)
{
    struct suspect suspect = {request, request->toolchain, request->extension,
                              .name = request->rejected};
    struct str text = str_of("");
    size_t namesakes = 0;
    VEC_EACH (source, &request->extension->sources) {
        if (source->name && strcmp(source->name, suspect.name) == 0) {
            text = source->text;
            namesakes++;
        }
    }
    struct error ignored;
    unit_init(&suspect.unit, text, &ignored);
    bool sure = build_flags_read(&suspect.flags, request, &ignored) &&
                !suspect.flags.asks_for_cxx20 && namesakes == 1 && !includes_own_header(&suspect) &&
                (str_ends_with(str_of(suspect.name), ".cu") ? cuda_is_rejected(&suspect)
                                                            : cpp_is_rejected(&suspect));
    struct build_result answer = {.log =
                                      arena_copy(arena, sure ? buf_str(&suspect.log) : str_of("")),
                                  .needs = suspect.needs,
                                  .sure = sure};
    unit_release(&suspect.unit);
    build_flags_release(&suspect.flags);
    buf_release(&suspect.log);
    return answer;
}
