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
    const struct toolchain *toolchain;
    const char *support, *into;
    struct arena arena;
    VEC(struct capture) running;
    struct buf log;
    struct error error;
    bool failed;
};

static void check(struct precompile *making, bool ok)
{
    making->failed |= !ok;
}

static void write_new(struct precompile *making, const char *path, struct str text)
{
    check(making,
          folder_make_parent(path, &making->error) && file_write(path, text, &making->error));
}

static void start(struct precompile *making, const char *flags, const char *input,
                  const char *output)
{
    struct words argv = step_compiler(making->toolchain);
    words_split(&argv, flags);
    words_add(&argv, input);
    words_addf(&argv, "-o%s", output);
    VEC_PUSH(&making->running, capture_start(&argv));
}

static void finish_all(struct precompile *making, const char *detail)
{
    for (size_t i = 0; i < making->running.len; i++) {
        if (detail)
            step_report(detail, i, making->running.len);
        if (!capture_finish(&making->running.items[i], &making->log))
            check(making, error_set(&making->error, "PyTorch's headers do not compile"));
    }
    making->running.len = 0;
}

static void shadow(struct precompile *making, const char *name, struct str header)
{
    const char *path =
        arena_printf(&making->arena, "%s/%s.shadow/%.*s", making->into, name, STR_ARG(header));
    if (!file_exists(path))
        write_new(making, path, str_of(""));
}

/* Precompiling keeps include guards but not "#pragma once", which PyTorch uses. */
static void write_shadows(struct precompile *making, const char *name, struct str preprocessed)
{
    const char *root = arena_printf(&making->arena, "# 1 \"%s/", making->toolchain->torch_include);
    struct str line;
    while (str_next_line(&preprocessed, &line)) {
        if (!str_consume(&line, root) || str_contains(line, ".."))
            continue;
        struct str header = str_slice(line, 0, str_find(line, "\""));
        shadow(making, name, header);
        if (str_consume(&header, "torch/csrc/api/include/"))
            shadow(making, name, header);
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

static struct str read_made(struct precompile *making, const char *name, const char *suffix)
{
    struct buf text = {0};
    check(making, file_read(arena_printf(&making->arena, "%s.%s", name, suffix), SIZE_MAX, &text,
                            &making->error));
    struct str copy = arena_copy(&making->arena, buf_str(&text));
    buf_release(&text);
    return copy;
}

static void start_preprocessing(struct precompile *making, const char *name)
{
    const char *source = arena_printf(&making->arena, "%s/cxx/%s.h", making->support, name);
    start(making, "-E -xc++", source, arena_printf(&making->arena, "%s.ii", name));
    start(making, "-E -dM -xc++", source, arena_printf(&making->arena, "%s.macros", name));
}

static void start_slim_header(struct precompile *making, const char *name)
{
    struct str preprocessed = read_made(making, name, "ii");
    const char *path = arena_printf(&making->arena, "%s.h", name);
    struct buf header = {0};
    buf_puts(&header, "#pragma GCC system_header\n");
    slim_headers(preprocessed, making->toolchain->torch_include, 0, 0, &header);
    append_macros(&header, read_made(making, name, "macros"));
    write_new(making, path, buf_str(&header));
    buf_release(&header);
    /* -fpermissive stands in for the line markers that said "system header". */
    start(making, "-fpermissive -xc++-header", path,
          arena_printf(&making->arena, "%s/%s.h.gch", making->into, name));
    write_shadows(making, name, preprocessed);
}

static struct words start_library_parts(struct precompile *making)
{
    size_t parts = MIN(MIN(allowance().cores, (size_t)MAX_LIBRARY_PARTS),
                       (size_t)MAX(allowance().bytes / PART_MEMORY - 1, 1));
    struct str preprocessed = read_made(making, "binding", "ii");
    struct words objects = {0};
    for (size_t part = 0; part < parts; part++) {
        struct buf source = {0};
        const char *path = arena_printf(&making->arena, "part%zu.ii", part);
        slim_headers(preprocessed, making->toolchain->torch_include, part, parts, &source);
        write_new(making, path, buf_str(&source));
        buf_release(&source);
        words_addf(&objects, "part%zu.o", part);
        start(making, "-c -O1 -fpermissive", path, objects.items[part]);
    }
    return objects;
}

static void start_link(struct precompile *making, const struct words *inputs, const char *flags)
{
    struct words link = {0};
    words_add(&link, making->toolchain->cxx);
    words_split(&link, "-shared -s -Wl,-soname,libwarpback-inline.so,-Bsymbolic-functions");
    words_split(&link, flags);
    words_append(&link, inputs);
    words_addf(&link, "-o%s/libwarpback-inline.so", making->into);
    words_addf(&link, "-L%s", making->toolchain->torch_lib);
    words_split(&link, "-lc10 -ltorch_cpu -ltorch_python");
    VEC_PUSH(&making->running, capture_start(&link));
    finish_all(making, NULL);
}

/*
 * A few inline functions refer to what PyTorch does not export. No extension can use those, but
 * they would keep the library from loading: a first link names them, and a second makes them null.
 */
static void link_library(struct precompile *making, struct words *inputs)
{
    start_link(making, inputs, "-Wl,-z,defs,--warn-unresolved-symbols,--no-demangle");
    struct str rest = buf_str(&making->log), line;
    while (str_next_line(&rest, &line)) {
        line = str_from(line, str_find(line, "undefined reference to `_Z"));
        if (str_consume(&line, "undefined reference to `"))
            words_addf(inputs, "-Wl,--defsym=%.*s=0",
                       STR_ARG(str_slice(line, 0, str_find(line, "'"))));
    }
    start_link(making, inputs, "");
}

static void make_slim_set(struct precompile *making, const char *detail)
{
    static const char *const served_by_binding[] = {"torch/extension.h", "torch/torch.h",
                                                    "torch/all.h", "torch/python.h"};
    bool has_cuda = making->toolchain->cuda_include;
    step_report(detail, 0, 0);
    start_preprocessing(making, "binding");
    if (has_cuda)
        start_preprocessing(making, "types");
    finish_all(making, NULL);
    if (making->failed)
        return;
    if (has_cuda)
        start_slim_header(making, "types");
    start_slim_header(making, "binding");
    for (size_t i = 0; i < COUNT_OF(served_by_binding); i++)
        shadow(making, "binding", str_of(served_by_binding[i]));
    struct words objects = start_library_parts(making);
    finish_all(making, detail);
    link_library(making, &objects);
    words_release(&objects);
}

struct build_result step_precompile(const struct build_request *request, struct arena *arena)
{
    static const char detail[] = "precompiling PyTorch's headers, once for this toolchain";
    struct precompile making = {
        .toolchain = request->toolchain,
        .support = request->support,
        .into = request->into,
    };
    if (request->headers == HEADERS_SLIM) {
        make_slim_set(&making, detail);
    } else {
        start(&making, "-xc++-header",
              arena_printf(&making.arena, "%s/cxx/whole.h", making.support),
              arena_printf(&making.arena, "%s/whole.h.gch", making.into));
        finish_all(&making, detail);
    }
    struct build_result answer = step_result(!making.failed, &making.error, &making.log, arena);
    VEC_RELEASE(&making.running);
    buf_release(&making.log);
    arena_release(&making.arena);
    return answer;
}
