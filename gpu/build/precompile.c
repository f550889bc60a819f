/*
 * The one-off build of PyTorch's headers. The slim set holds, for "types" and "binding":
 *   NAME.h.gch   the header without its inline bodies (gpu/split/slim.h)
 *   NAME.shadow  an empty file for each header inside it, so that including one again does nothing
 * and the library of those bodies. The whole set holds only whole.h.gch.
 */

#include "core/base/arena.h"
#include "core/system/files.h"
#include "core/system/machine.h"
#include "gpu/build/step.h"
#include "gpu/split/slim.h"

enum { MAX_LIBRARY_PARTS = 12 };

#define PART_MEMORY ((int64_t)3 << 30)

struct precompile {
    const json_t *toolchain;
    const char *support, *into;
    struct arena arena;
    VEC(struct capture) running;
    struct buf log;
    struct error error;
    bool failed;
};

static void check(struct precompile *job, bool ok)
{
    job->failed |= !ok;
}

static void write_new(struct precompile *job, const char *path, struct str text)
{
    check(job, folder_make_parent(path, &job->error) && file_write(path, text, &job->error));
}

static void start(struct precompile *job, const char *flags, const char *input, const char *output)
{
    struct words argv = step_compiler(job->toolchain);
    words_split(&argv, flags);
    words_add(&argv, input);
    words_addf(&argv, "-o%s", output);
    VEC_PUSH(&job->running, capture_start(&argv));
}

static void finish_all(struct precompile *job, const char *detail)
{
    for (size_t i = 0; i < job->running.len; i++) {
        if (detail)
            step_report(detail, i, job->running.len);
        if (!capture_finish(&job->running.items[i], &job->log))
            check(job, error_set(&job->error, "PyTorch's headers do not compile"));
    }
    job->running.len = 0;
}

static void shadow(struct precompile *job, const char *name, struct str header)
{
    const char *path =
        arena_printf(&job->arena, "%s/%s.shadow/%.*s", job->into, name, STR_ARG(header));
    if (!file_exists(path))
        write_new(job, path, str_of(""));
}

/* Precompiling keeps include guards but not "#pragma once", which PyTorch uses. */
static void write_shadows(struct precompile *job, const char *name, struct str preprocessed)
{
    const char *root =
        arena_printf(&job->arena, "# 1 \"%s/", json_get_string(job->toolchain, "torch_include"));
    struct str line;
    while (str_next_line(&preprocessed, &line)) {
        if (!str_consume(&line, root) || str_contains(line, ".."))
            continue;
        struct str header = str_slice(line, 0, str_find(line, "\""));
        shadow(job, name, header);
        if (str_consume(&header, "torch/csrc/api/include/"))
            shadow(job, name, header);
    }
}

/* The compiler's own macros must not be defined a second time. */
static void append_macros(struct buf *header, struct str macros)
{
    struct str line;
    while (str_next_line(&macros, &line))
        if (!str_starts_with(line, "#define __STDC") &&
            !str_starts_with(line, "#define __cplusplus"))
            buf_printf(header, "%.*s\n", STR_ARG(line));
}

static struct str read_made(struct precompile *job, const char *name, const char *suffix)
{
    struct buf text = {0};
    check(job, file_read(arena_printf(&job->arena, "%s.%s", name, suffix), SIZE_MAX, &text,
                         &job->error));
    struct str copy = arena_copy(&job->arena, buf_str(&text));
    buf_release(&text);
    return copy;
}

static void start_preprocessing(struct precompile *job, const char *name)
{
    const char *source = arena_printf(&job->arena, "%s/cxx/%s.h", job->support, name);
    start(job, "-E -xc++", source, arena_printf(&job->arena, "%s.ii", name));
    start(job, "-E -dM -xc++", source, arena_printf(&job->arena, "%s.macros", name));
}

static void start_slim_header(struct precompile *job, const char *name)
{
    struct str preprocessed = read_made(job, name, "ii");
    const char *path = arena_printf(&job->arena, "%s.h", name);
    struct buf header = {0};
    buf_puts(&header, "#pragma GCC system_header\n");
    slim_headers(preprocessed, json_get_string(job->toolchain, "torch_include"), 0, 0, &header);
    append_macros(&header, read_made(job, name, "macros"));
    write_new(job, path, buf_str(&header));
    buf_release(&header);
    /* -fpermissive stands in for the line markers that said "system header". */
    start(job, "-fpermissive -xc++-header", path,
          arena_printf(&job->arena, "%s/%s.h.gch", job->into, name));
    write_shadows(job, name, preprocessed);
}

static struct words start_library_parts(struct precompile *job)
{
    size_t parts = MIN(MIN(allowance().cores, (size_t)MAX_LIBRARY_PARTS),
                       (size_t)MAX(allowance().bytes / PART_MEMORY - 1, 1));
    struct str preprocessed = read_made(job, "binding", "ii");
    struct words objects = {0};
    for (size_t part = 0; part < parts; part++) {
        struct buf source = {0};
        const char *path = arena_printf(&job->arena, "part%zu.ii", part);
        slim_headers(preprocessed, json_get_string(job->toolchain, "torch_include"), part, parts,
                     &source);
        write_new(job, path, buf_str(&source));
        buf_release(&source);
        words_addf(&objects, "part%zu.o", part);
        start(job, "-c -O1 -fpermissive", path, objects.items[part]);
    }
    return objects;
}

static void start_link(struct precompile *job, const struct words *inputs, const char *flags)
{
    struct words link = {0};
    words_add(&link, json_get_string(job->toolchain, "cxx"));
    words_split(&link, "-shared -s -Wl,-soname,libwarpback-inline.so,-Bsymbolic-functions");
    words_split(&link, flags);
    words_append(&link, inputs);
    words_addf(&link, "-o%s/libwarpback-inline.so", job->into);
    words_addf(&link, "-L%s", json_get_string(job->toolchain, "torch_lib"));
    words_split(&link, "-lc10 -ltorch_cpu -ltorch_python");
    VEC_PUSH(&job->running, capture_start(&link));
    finish_all(job, NULL);
}

/*
 * A few inline functions refer to what PyTorch does not export. No extension can use those, but
 * they would keep the library from loading: a first link names them, and a second makes them null.
 */
static void link_library(struct precompile *job, struct words *inputs)
{
    start_link(job, inputs, "-Wl,-z,defs,--warn-unresolved-symbols,--no-demangle");
    struct str rest = buf_str(&job->log), line;
    while (str_next_line(&rest, &line)) {
        line = str_from(line, str_find(line, "undefined reference to `_Z"));
        if (str_consume(&line, "undefined reference to `"))
            words_addf(inputs, "-Wl,--defsym=%.*s=0",
                       STR_ARG(str_slice(line, 0, str_find(line, "'"))));
    }
    start_link(job, inputs, "");
}

static void make_slim_set(struct precompile *job, const char *detail)
{
    static const char *const served_by_binding[] = {"torch/extension.h", "torch/torch.h",
                                                    "torch/all.h", "torch/python.h"};
    bool has_cuda = json_get_string(job->toolchain, "cuda_include");
    step_report(detail, 0, 0);
    start_preprocessing(job, "binding");
    if (has_cuda)
        start_preprocessing(job, "types");
    finish_all(job, NULL);
    if (job->failed)
        return;
    if (has_cuda)
        start_slim_header(job, "types");
    start_slim_header(job, "binding");
    for (size_t i = 0; i < COUNT_OF(served_by_binding); i++)
        shadow(job, "binding", str_of(served_by_binding[i]));
    struct words objects = start_library_parts(job);
    finish_all(job, detail);
    link_library(job, &objects);
    words_release(&objects);
}

json_t *step_precompile(const json_t *request)
{
    static const char detail[] = "precompiling PyTorch's headers, once for this toolchain";
    struct precompile job = {
        .toolchain = json_object_get(request, "toolchain"),
        .support = json_get_string(request, "support"),
        .into = json_get_string(request, "into"),
    };
    if (json_member_is(request, "headers", "slim")) {
        make_slim_set(&job, detail);
    } else {
        start(&job, "-xc++-header", arena_printf(&job.arena, "%s/cxx/whole.h", job.support),
              arena_printf(&job.arena, "%s/whole.h.gch", job.into));
        finish_all(&job, detail);
    }
    json_t *answer = job.failed ? step_failure(job.error.message, buf_str(&job.log))
                                : json_pack("{sb}", "ok", true);
    VEC_RELEASE(&job.running);
    buf_release(&job.log);
    arena_release(&job.arena);
    return answer;
}
