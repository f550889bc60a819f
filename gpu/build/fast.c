/* The fast build: host sides through the C++ compiler, device sides through NVRTC, then a link. */
#include <string.h>

#include "core/system/files.h"
#include "gpu/build/fatbin.h"
#include "gpu/build/flags.h"
#include "gpu/build/nvrtc.h"
#include "gpu/build/own_headers.h"
#include "gpu/build/prelude.h"
#include "gpu/build/step.h"

struct part {
    size_t index;
    const char *name;
    bool is_cuda;
    struct buf source;
    struct unit unit;
    const char *precompiled;
    struct capture compile;
};

struct fast_build {
    const struct build_request *request;
    const struct toolchain *toolchain;
    const struct extension *extension;
    struct build_flags flags;
    struct part *parts;
    size_t part_count;
    enum header_set needs;       /* a set of headers that is not there yet */
    const struct part *rejected; /* by a compiler, or for its brackets */
    bool uses_slim;
    struct device_sides device_sides;
    struct arena arena, *answer_arena;
    struct buf log;
    struct error why;
};

static const char *header_folder(struct fast_build *build, bool is_slim)
{
    const char *folder = is_slim ? build->request->slim_folder : build->request->whole_folder;
    if (!folder)
        build->needs = is_slim ? HEADERS_SLIM : HEADERS_WHOLE;
    return folder;
}

static bool read_part(struct fast_build *build, struct part *part, const struct named_text *source)
{
    const char *name = source->name;
    part->name = quotable_name(name);
    part->is_cuda = str_ends_with(str_of(name), ".cu");
    if (!own_headers_expand(build->extension, source, &part->source))
        return error_set(&build->why, "%s is too large with its headers", part->name);
    if (!unit_init(&part->unit, buf_str(&part->source), &build->why)) {
        build->rejected = part;
        return false;
    }
    if (!prelude_check_macros(&part->unit, &build->why))
        return false;
    if (!part->is_cuda && !str_ends_with(str_of(name), ".cpp") &&
        !str_ends_with(str_of(name), ".cc"))
        return error_set(&build->why, "'%s' is neither C++ nor CUDA", part->name);
    part->precompiled = prelude_precompiled(&part->unit, part->is_cuda);
    if (part->precompiled && build->request->avoid_slim)
        part->precompiled = "whole";
    return !part->precompiled || header_folder(build, strcmp(part->precompiled, "whole") != 0);
}

static void add_macros(const struct fast_build *build, const struct part *part, struct buf *out)
{
    buf_printf(out, "#define TORCH_EXTENSION_NAME %.*s\n", STR_ARG(str_of(build->extension->name)));
    if (part->is_cuda && !build->extension->is_program)
        buf_add(out, build->toolchain->nvcc_macros);
    buf_add(out, buf_str(part->is_cuda ? &build->flags.cuda_macros : &build->flags.cpp_macros));
}

static bool start_host_compile(struct fast_build *build, struct part *part)
{
    struct buf text = {0};
    add_macros(build, part, &text);
    if (part->is_cuda) {
        int version = (int)build->toolchain->cuda_number;
        buf_printf(&text, "#define __CUDACC_VER_MAJOR__ %d\n#define __CUDACC_VER_MINOR__ %d\n",
                   version / 1000, version % 1000 / 10);
        prelude_for_host(&part->unit, build->toolchain, build->request->support, &text);
    }
    buf_printf(&text, "#line 1 \"%s\"\n", part->name);
    if (!part->is_cuda)
        buf_add(&text, buf_str(&part->source));
    const char *path = arena_printf(&build->arena, "host%zu.cpp", part->index);
    bool ok = (!part->is_cuda || split_host(&part->unit, &text, &build->why)) &&
              file_write(path, buf_str(&text), &build->why);
    buf_release(&text);
    if (!ok)
        return false;

    struct words argv = step_compiler(build->toolchain);
    words_append(&argv, part->is_cuda ? &build->flags.cuda_host : &build->flags.cpp);
    if (part->precompiled) {
        bool is_slim = strcmp(part->precompiled, "whole") != 0;
        const char *folder = header_folder(build, is_slim);
        build->uses_slim |= is_slim;
        /* Only NAME.h.gch exists, so a header that g++ turns down is an error, not a slow build. */
        words_addf(&argv, "-include%s/%s.h", folder, part->precompiled);
        words_addf(&argv, "-I%s/%s.shadow", folder, part->precompiled);
    }
    words_split(&argv, part->is_cuda ? "-S" : "-c -pipe");
    words_add(&argv, path);
    part->compile = capture_start(&argv);
    return true;
}

static bool write_device_source(struct fast_build *build, const struct part *part,
                                const struct device_symbols *symbols, struct buf *out)
{
    struct buf expressions = {0}, side = {0};
    VEC_EACH (symbol, symbols)
        buf_printf(&expressions, "%s\n", symbol->expression);
    bool ok = split_device(&part->unit, buf_str(&expressions), &side, &build->why);
    size_t side_len = side.len;
    buf_printf(&side, "\n%s", buf_cstr(&expressions));
    struct unit device_side;
    struct error unbalanced; /* NVRTC says it better */
    unit_init(&device_side, buf_str(&side), &unbalanced);
    add_macros(build, part, out);
    prelude_for_device(&part->unit, &device_side, build->toolchain, out);
    buf_printf(out, "#line 1 \"%s\"\n%.*s\n", part->name, (int)side_len, side.data);
    unit_release(&device_side);
    buf_release(&side);
    buf_release(&expressions);
    return ok;
}

static void keep_device_side(struct fast_build *build, const struct part *part, struct str source,
                             const struct device_symbols *symbols)
{
    struct arena *arena = build->answer_arena;
    struct device_side side = {part->name, arena_copy(arena, source), {0}};
    VEC_EACH (symbol, symbols)
        ARENA_PUSH(arena, &side.expressions, arena_strdup(arena, symbol->expression));
    ARENA_PUSH(arena, &build->device_sides, side);
}

static bool add_device_side(struct fast_build *build, const struct part *part)
{
    const char *assembly_path = arena_printf(&build->arena, "host%zu.s", part->index);
    const char *code_path = arena_printf(&build->arena, "device%zu.bin", part->index);
    struct buf assembly = {0}, source = {0}, code = {0}, fatbin = {0};
    struct device_symbols symbols = {0};
    struct words options = build_flags_for_nvrtc(&build->flags, build->request);
    bool ok = file_read(assembly_path, SIZE_MAX, &assembly, &build->why) &&
              symbols_find(&part->unit, buf_str(&assembly), &symbols, &build->why) &&
              write_device_source(build, part, &symbols, &source);
    if (ok && !nvrtc_compile(source.data, part->name, build->flags.architecture, &options, &symbols,
                             &code, NULL, &build->log)) {
        build->rejected = part;
        ok = error_set(&build->why, "NVRTC rejects the device side");
    }
    if (ok) {
        keep_device_side(build, part, buf_str(&source), &symbols);
        fatbin_wrap(buf_str(&code), build->flags.architecture, &fatbin);
        symbols_append_image(&symbols, code_path, &assembly);
    }
    ok = ok && file_write(code_path, buf_str(&fatbin), &build->why) &&
         file_write(assembly_path, buf_str(&assembly), &build->why);
    words_release(&options);
    symbols_release(&symbols);
    buf_release(&assembly);
    buf_release(&source);
    buf_release(&code);
    buf_release(&fatbin);
    return ok;
}

static bool finish_host_compile(struct fast_build *build, struct part *part)
{
    if (capture_finish(&part->compile, &build->log))
        return true;
    build->rejected = part;
    return error_set(&build->why, "the C++ compiler rejects the host side of %s", part->name);
}

static bool link_module(struct fast_build *build)
{
    struct words argv = {0};
    words_add(&argv, build->toolchain->cxx);
    words_split(&argv, "-s -pipe -omodule.so");
    if (!build->extension->is_program)
        words_add(&argv, "-shared");
    if (build->toolchain->has_gold) /* reads libstdc++ in half the time */
        words_add(&argv, "-fuse-ld=gold");
    for (size_t i = 0; i < build->part_count; i++)
        words_addf(&argv, "host%zu.%s", i, build->parts[i].is_cuda ? "s" : "o");
    /* PyTorch's libraries are left to the loader: reading their symbols takes longer than
     * compiling. */
    VEC_EACH (word, &build->extension->link_words)
        words_add(&argv, *word);
    struct capture link = capture_start(&argv);
    return capture_finish(&link, &build->log) || error_set(&build->why, "it does not link");
}

static bool run_build(struct fast_build *build)
{
    const struct named_texts *sources = &build->extension->sources;
    bool ok = build_flags_read(&build->flags, build->request, &build->why);
    bool has_cuda = false;
    build->parts = xcalloc(sources->len, sizeof *build->parts);
    for (; ok && build->part_count < sources->len; build->part_count++) {
        struct part *part = &build->parts[build->part_count];
        part->index = build->part_count;
        ok = read_part(build, part, &sources->items[part->index]);
        has_cuda |= part->is_cuda;
    }
    for (size_t i = 0; ok && i < build->part_count; i++)
        ok = start_host_compile(build, &build->parts[i]);
    ok = ok && (!has_cuda || nvrtc_open(build->toolchain->nvrtc, &build->why));
    /* CUDA parts first: NVRTC then runs while the compiler is still busy with the bindings. */
    for (size_t i = 0; ok && i < build->part_count; i++)
        ok = !build->parts[i].is_cuda || (finish_host_compile(build, &build->parts[i]) &&
                                          add_device_side(build, &build->parts[i]));
    for (size_t i = 0; ok && i < build->part_count; i++)
        ok = build->parts[i].is_cuda || finish_host_compile(build, &build->parts[i]);
    return ok && link_module(build);
}

struct build_result step_fast_build(const struct build_request *request, struct arena *arena)
{
    struct fast_build build = {request, request->toolchain, .extension = request->extension,
                               .answer_arena = arena};
    struct build_result answer = step_result(run_build(&build), &build.why, &build.log, arena);
    answer.slim = build.uses_slim;
    answer.device_sides = build.device_sides;
    answer.needs = build.needs;
    answer.rejected = build.rejected ? build.rejected->name : NULL;
    for (size_t i = 0; i < build.part_count; i++) {
        unit_release(&build.parts[i].unit);
        buf_release(&build.parts[i].source);
    }
    free(build.parts);
    build_flags_release(&build.flags);
    buf_release(&build.log);
    arena_release(&build.arena);
    return answer;
}
