#include "gpu/build/own_headers.h"

#include <string.h>

#include "core/base/map.h"
#include "gpu/build/diagnostics.h"

enum { INCLUDE_DEPTH = 32, MOST_EXPANDED = 2 << 20 };

const struct named_text *own_header(const struct extension *extension,
                                    const struct directive *directive)
{
    struct str name = directive_include(directive);
    return str_consume(&name, "own/") ? text_named(&extension->headers, name) : NULL;
}

static bool is_included_once(const struct lexed *lexed)
{
    const struct directive *first = lexed->directives.items;
    VEC_EACH (directive, &lexed->directives)
        if (str_is(directive->name, "pragma") && token_is(&directive->tokens, 2, "once"))
            return true;
    return lexed->directives.len > 2 && str_is(first->name, "ifndef") &&
           str_is(first[1].name, "define") && !first[1].body.len &&
           str_equal(token_text(&first->tokens, 2), token_text(&first[1].tokens, 2));
}

const char *quotable_name(const char *name)
{
    return name && !strpbrk(name, "\"\\\n") ? name : "source";
}

struct expansion {
    const struct extension *extension;
    struct map done; /* a set: the headers that a second #include leaves out */
    size_t bytes;
};

static void expand(struct expansion *expansion, const struct named_text *file, int depth,
                   struct buf *out)
{
    expansion->bytes += depth > INCLUDE_DEPTH ? MOST_EXPANDED : file->text.len + 1;
    if (expansion->bytes > MOST_EXPANDED)
        return;
    struct lexed lexed;
    struct edits edits = {0};
    lexed_init(&lexed, file->text);
    if (depth && is_included_once(&lexed))
        map_add(&expansion->done, str_of(file->name));
    const char *counted = file->text.data;
    size_t line = 1;
    VEC_EACH (directive, &lexed.directives) {
        const struct named_text *header = own_header(expansion->extension, directive);
        if (!header)
            continue;
        for (; counted < directive->tokens.items[0].text.data; counted++)
            line += *counted == '\n';
        if (!map_has(&expansion->done, str_of(header->name))) {
            struct buf text = {0};
            buf_printf(&text, "#line 1 \"%s\"\n", quotable_name(header->name));
            expand(expansion, header, depth + 1, &text);
            buf_printf(&text, "\n#line %zu \"%s\"\n", line, quotable_name(file->name));
            edit_insert(&edits, counted, buf_cstr(&text));
            buf_release(&text);
        }
        edit_drop(&edits, &directive->tokens, 0, directive->tokens.len);
    }
    edits_apply(&edits, file->text, out);
    edits_release(&edits);
    lexed_release(&lexed);
}

bool own_headers_expand(const struct extension *extension, const struct named_text *source,
                        struct buf *out)
{
    struct expansion expansion = {.extension = extension};
    expand(&expansion, source, 0, out);
    map_release(&expansion.done);
    return expansion.bytes <= MOST_EXPANDED;
}

/* From "k.cu:3:10: fatal error: x.h: No such file or directory". Absent for any other error. */
static struct str unfound_header(struct str log)
{
    struct str line = first_error_line(log);
    line = str_from(line, str_find(line, "fatal error: "));
    size_t end = str_find(line, ": No such file");
    return end == STR_NOT_FOUND ? (struct str){0} : str_slice(line, strlen("fatal error: "), end);
}

static const char *library_of(struct str header)
{
    /* How its headers' names start. */
    static const char *const libraries[][2] = {
        {"cutlass/", "CUTLASS"},
        {"cute/", "CUTLASS"},
        {"kittens", "ThunderKittens"},
        {"pyutils/", "ThunderKittens"},
        {"prototype.cuh", "ThunderKittens"},
        {"flashinfer/", "FlashInfer"},
        {"tvm/", "TVM FFI"},
        {"cudnn", "cuDNN"},
        {"cublasdx", "MathDx"},
        {"cufftdx", "MathDx"},
        {"cutensor", "cuTENSOR"},
        {"cusparseLt", "cuSPARSELt"},
        {"nccl", "NCCL"},
        {"nvshmem", "NVSHMEM"},
        {"nvToolsExt", "NVTX"},
        {"cuda_profiler_api.h", "the CUDA toolkit"},
        {"nvml.h", "the CUDA toolkit"},
        {"helper_cuda.h", "CUDA's samples"},
        {"Eigen/", "Eigen"},
        {"boost/", "Boost"},
        {"mpi.h", "MPI"},
    };
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (str_starts_with(header, libraries[i][0]))
            return libraries[i][1];
    return NULL;
}

static bool quotes(const struct named_texts *files, struct str header)
{
    char *quoted = xasprintf("\"%.*s\"", STR_ARG(header));
    bool found = false;
    VEC_EACH (file, files)
        found |= str_contains(file->text, quoted);
    free(quoted);
    return found;
}

static const char *refused_path(const struct extension *extension, struct str header)
{
    char *end = xasprintf("/%.*s", STR_ARG(header));
    const char *found = NULL;
    VEC_EACH (path, &extension->refused)
        if (str_ends_with(str_of(*path), end))
            found = *path;
    free(end);
    return found;
}

bool lacks_header(const struct extension *extension, struct str log, enum origin origin,
                  struct failure *failure)
{
    struct str header = unfound_header(log);
    const char *library = library_of(header), *refused = refused_path(extension, header);
    bool was_there = header.len && origin != ORIGIN_BARE &&
                     (origin == ORIGIN_FURNISHED || extension->lacks_folder ||
                      quotes(&extension->sources, header) || quotes(&extension->headers, header));
    if (refused)
        failure_set(failure, CAUSE_SANDBOX_REFUSAL,
                    "the sandbox may not read %s: pass --include DIR with its folder", refused);
    else if (library)
        failure_set(failure, CAUSE_MISSING_HEADER,
                    "it needs %s, for %.*s: pass --include DIR with a copy", library,
                    STR_ARG(header));
    else if (was_there)
        failure_set(failure, CAUSE_MISSING_HEADER,
                    "the header %.*s is missing: pass --include DIR with its folder",
                    STR_ARG(header));
    return refused || library || was_there;
}
