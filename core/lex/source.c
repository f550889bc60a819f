#include "core/lex/source.h"

#include <string.h>
#include <strings.h>

#include "core/lex/bundle.h"

enum trait {
    DEFINES_KERNEL = 1,
    NEEDS_GPU = 2,
    BUILDS = 4,
    TRITON = 8,
    GPU_KERNEL = DEFINES_KERNEL | NEEDS_GPU
};

static const struct {
    const char *text;
    unsigned traits;
} marks[] = {
    {"__global__", GPU_KERNEL},
    {"class ModelNew", DEFINES_KERNEL},
    {"@triton.jit", GPU_KERNEL},
    {"@cute.kernel", GPU_KERNEL},
    {"@cute.jit", GPU_KERNEL},
    {"@T.prim_func", GPU_KERNEL},
    {"@cuda.jit", GPU_KERNEL},
    {"@helion.kernel", GPU_KERNEL},
    {"@gluon.jit", GPU_KERNEL | TRITON},
    {"triton.jit", NEEDS_GPU | TRITON},
    {"from triton", TRITON},
    {"cuda_sources", NEEDS_GPU},
    {"tilelang", NEEDS_GPU},
    {"cpp_extension", BUILDS},
    {"def custom_kernel", DEFINES_KERNEL},
};

static bool is_in_code(const char *mark, struct str text, const uint8_t *syntax)
{
    for (size_t at = 0, found; (found = str_find(str_from(text, at), mark)) != STR_NOT_FOUND;
         at += found + 1)
        if (syntax[at + found] != SYNTAX_COMMENT && syntax[at + found] != SYNTAX_FILE)
            return true;
    return false;
}

/* A model's garbled answer often mixes both, and its harness then ran it as Python. */
static bool file_is_cuda(struct str path, struct str text)
{
    static const char *const python[] = {"\nimport ", "\nfrom ", "\nclass ModelNew"};
    if (language_of_file(path, text) != LANGUAGE_CPP)
        return false;
    if (language_of_file(path, str_of("")) == LANGUAGE_CPP)
        return true;
    uint8_t *syntax = highlight(text, LANGUAGE_CPP);
    bool is_cuda = is_in_code("#include", text, syntax);
    for (size_t i = 0; i < COUNT_OF(python); i++)
        is_cuda &= !is_in_code(python[i], text, syntax);
    free(syntax);
    return is_cuda;
}

bool source_is_cuda(const char *path, struct str text)
{
    struct str name = str_of(path), entry = text;
    if (is_bundle(text))
        bundle_next_file(&text, &name, &entry);
    return file_is_cuda(name, entry);
}

struct source_traits source_traits(struct str text, bool is_cuda)
{
    uint8_t *syntax = highlight(text, is_bundle(text) ? LANGUAGE_BUNDLE
                                      : is_cuda       ? LANGUAGE_CPP
                                                      : LANGUAGE_PYTHON);
    unsigned traits = is_cuda ? BUILDS : 0;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if ((marks[i].traits & ~traits) && is_in_code(marks[i].text, text, syntax))
            traits |= marks[i].traits;
    free(syntax);
    return (struct source_traits){traits & NEEDS_GPU, traits & BUILDS, traits & TRITON};
}

/* Drops blanks and then the word, in any case, as Fortran allows. */
static bool consume_word(struct str *text, const char *word)
{
    struct str rest = *text;
    size_t len = strlen(word);
    while (str_consume(&rest, " ") || str_consume(&rest, "\t"))
        continue;
    if (rest.len < len || strncasecmp(rest.data, word, len) != 0)
        return false;
    *text = str_from(rest, len);
    return true;
}

/* Whether only blanks, and one `sign` if it is not NUL, stand before `at` in its line. */
static bool opens_line(struct str text, size_t at, char sign)
{
    for (; at && text.data[at - 1] != '\n'; at--) {
        if (sign && text.data[at - 1] == sign)
            sign = '\0';
        else if (text.data[at - 1] != ' ' && text.data[at - 1] != '\t')
            return false;
    }
    return !sign;
}

/* "omp parallel" runs on the host, and a directive within a line is only being talked about. */
static bool has_offload_after(struct str text, const char *opening, char sign)
{
    for (size_t at = 0, found; (found = str_find(str_from(text, at), opening)) != STR_NOT_FOUND;
         at += found + 1) {
        struct str rest = str_from(text, at + found + strlen(opening));
        if (opens_line(text, at + found, sign) &&
            (consume_word(&rest, "acc ") ||
             (consume_word(&rest, "omp") && consume_word(&rest, "target"))))
            return true;
    }
    return false;
}

static bool has_offload(struct str text)
{
    return has_offload_after(text, "pragma", '#') || has_offload_after(text, "!$", '\0');
}

bool needs_offload_compiler(struct str text)
{
    return has_offload(text) && !str_contains(text, "__global__") &&
           !str_contains(text, "import torch");
}

bool is_kernel_code(struct str text)
{
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if ((marks[i].traits & DEFINES_KERNEL) && str_contains(text, marks[i].text))
            return true;
    return has_offload(text);
}
