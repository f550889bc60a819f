#include "gpu/disassembly/twin.h"

#include "core/base/scan.h"
#include "core/system/files.h"
#include "gpu/build/diagnostics.h"
#include "gpu/build/nvrtc.h"
#include "gpu/build/own_headers.h"

struct twin_maker {
    struct twins *twins;
    const struct build_request *request;
    const struct build_flags *flags;
    struct arena *arena;
    struct error *error;
};

static const char *path_of(const struct twin_maker *maker, const char *ending)
{
    return arena_printf(maker->arena, "twin%zu.%s", maker->twins->units.len, ending);
}

static bool has_sass(const struct twin_maker *maker)
{
    return str_starts_with(str_of(maker->flags->architecture), "sm_");
}

static bool add_twin(struct twin_maker *maker, bool compiled, struct buf *ptx)
{
    struct twin twin = {has_sass(maker) ? path_of(maker, "cubin") : NULL,
                        arena_copy(maker->arena, buf_str(ptx))};
    if (compiled)
        ARENA_PUSH(maker->arena, &maker->twins->units, twin);
    buf_release(ptx);
    return compiled ||
           error_set(maker->error, "%.*s", STR_ARG(first_error_line(buf_str(&maker->twins->log))));
}

static bool compile_with_nvrtc(struct twin_maker *maker, const struct device_side *side)
{
    struct words options = build_flags_for_nvrtc(maker->flags, maker->request);
    struct device_symbols symbols = {0};
    struct buf code = {0}, ptx = {0};
    if (!words_contain(&options, "-lineinfo") && !words_contain(&options, "--generate-line-info"))
        words_add(&options, "-lineinfo");
    VEC_EACH (expression, &side->expressions)
        VEC_PUSH(&symbols, (struct device_symbol){.expression = *expression});
    bool ok = nvrtc_compile(side->source.data, side->name, maker->flags->architecture, &options,
                            &symbols, &code, &ptx, &maker->twins->log) &&
              file_write(path_of(maker, "cubin"), buf_str(&code), maker->error);
    buf_release(&code);
    symbols_release(&symbols);
    words_release(&options);
    return add_twin(maker, ok, &ptx);
}

static bool write_source(struct twin_maker *maker, const struct named_text *source)
{
    const struct extension *extension = maker->request->extension;
    struct buf text = {0};
    if (!extension->is_program)
        buf_printf(&text, "#define TORCH_EXTENSION_NAME %.*s\n", STR_ARG(str_of(extension->name)));
    buf_printf(&text, "#line 1 \"%s\"\n", quotable_name(source->name));
    bool ok = (own_headers_expand(extension, source, &text) ||
               error_set(maker->error, "%s is too large with its headers", source->name)) &&
              file_write(path_of(maker, "cu"), buf_str(&text), maker->error);
    buf_release(&text);
    return ok;
}

/* What PyTorch's own build gives nvcc. */
static void add_pytorch_flags(const struct twin_maker *maker, struct words *argv)
{
    const struct toolchain *toolchain = maker->request->toolchain;
    bool has_standard = false;
    VEC_EACH (word, &maker->flags->nvcc)
        has_standard |=
            str_starts_with(str_of(*word), "-std") || str_starts_with(str_of(*word), "--std");
    if (!has_standard)
        words_addf(argv, "-std=%s", toolchain->cxx_standard);
    words_split(argv, "--expt-relaxed-constexpr -DTORCH_API_INCLUDE_EXTENSION_H");
    for (struct str rest = toolchain->nvcc_macros; (rest = text_after(rest, "#define ")).data;)
        words_addf(argv, "-D%.*s", STR_ARG(text_before(rest, " ")));
}

static bool compile_with_nvcc(struct twin_maker *maker, const struct named_text *source)
{
    const struct toolchain *toolchain = maker->request->toolchain;
    if (!write_source(maker, source))
        return false;
    struct words argv = {0};
    struct buf ptx = {0};
    words_add(&argv, toolchain->nvcc);
    words_split(&argv, has_sass(maker) ? "-cubin --keep -Xptxas -v" : "-ptx");
    words_addf(&argv, "-arch=%s", maker->flags->architecture);
    words_add(&argv, "-lineinfo");
    if (!maker->request->extension->is_program)
        add_pytorch_flags(maker, &argv);
    VEC_EACH (folder, &toolchain->includes)
        words_addf(&argv, "-isystem=%s", *folder);
    words_append(&argv, &maker->flags->nvcc);
    words_add(&argv, path_of(maker, "cu"));
    struct capture compile = capture_start(&argv);
    bool ok = capture_finish(&compile, &maker->twins->log) &&
              file_read(path_of(maker, "ptx"), SIZE_MAX, &ptx, maker->error);
    return add_twin(maker, ok, &ptx);
}

bool twins_compile(struct twins *twins, const struct build_request *request,
                   const struct build_flags *flags, struct arena *arena, struct error *error)
{
    struct twin_maker maker = {twins, request, flags, arena, error};
    const struct device_sides *sides = &request->binary->device_sides;
    bool ok = sides->len ? nvrtc_open(request->toolchain->nvrtc, error)
                         : request->toolchain->nvcc || error_set(error, "nvcc was not found");
    VEC_EACH (side, sides)
        ok = ok && compile_with_nvrtc(&maker, side);
    VEC_EACH (source, &request->extension->sources)
        if (!sides->len && str_ends_with(str_of(source->name), ".cu"))
            ok = ok && compile_with_nvcc(&maker, source);
    return ok;
}
