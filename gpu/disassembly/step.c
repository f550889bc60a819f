/* The build step that turns the code that is timed into a listing, with NVIDIA's tools. */
#include <glob.h>
#include <nettle/base16.h>
#include <string.h>

#include "core/system/files.h"
#include "gpu/build/diagnostics.h"
#include "gpu/build/step.h"
#include "gpu/build/symbols.h"
#include "gpu/disassembly/listing.h"
#include "gpu/disassembly/twin.h"

enum { MOST_INSTRUCTIONS = 200000, MOST_KERNELS = 200 };

struct disassembly {
    const struct build_request *request;
    struct listing_reader reader;
    struct machine_code code;
    struct error why;
};

/* A cubin that nvdisasm is working on. It takes a while to start, so several run at once. */
struct reading {
    const char *cubin;
    struct capture nvdisasm;
};

static struct capture start_tool(const char *tool, const char *options, const char *file)
{
    struct words argv = {0};
    words_add(&argv, tool);
    words_split(&argv, options);
    words_add(&argv, file);
    return capture_start(&argv);
}

/* Absent on failure. */
static struct str finish_tool(struct disassembly *work, struct capture capture)
{
    struct buf output = {0};
    bool ok = capture_finish(&capture, &output);
    struct str text = arena_copy(work->reader.arena, buf_str(&output));
    buf_release(&output);
    if (!ok)
        error_set(&work->why, "the disassembler fails: %.*s", STR_ARG(first_error_line(text)));
    return ok ? text : (struct str){0};
}

static struct reading start_reading(const struct disassembly *work, const char *cubin)
{
    return (struct reading){cubin,
                            start_tool(work->request->toolchain->nvdisasm, "-c -gi -ndf", cubin)};
}

static bool finish_reading(struct disassembly *work, struct reading reading,
                           struct machine_code *code)
{
    struct str sass = finish_tool(work, reading.nvdisasm);
    struct str resources = finish_tool(
        work, start_tool(work->request->toolchain->cuobjdump, "-res-usage", reading.cubin));
    read_sass(&work->reader, sass, code);
    read_resources(resources, code);
    return sass.data && resources.data;
}

PRINTF_LIKE(2) static void add_note(struct disassembly *work, const char *format, ...)
{
    struct error note;
    va_list args;
    va_start(args, format);
    error_vset(&note, format, args);
    va_end(args);
    ARENA_PUSH(work->reader.arena, &work->code.notes,
               arena_strdup(work->reader.arena, note.message));
}

/* A module may hold code for several cards. Gives that which this one would run. */
static struct strings extract_cubins(struct disassembly *work)
{
    struct strings cubins = {0};
    int64_t number = count_at(text_after(str_of(work->code.arch), "sm_"));
    const char *pattern = arena_printf(work->reader.arena, "*.sm_%d{,a,f}.cubin", (int)number);
    glob_t found;
    finish_tool(work, start_tool(work->request->toolchain->cuobjdump, "-xelf all",
                                 work->request->binary->module));
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            ARENA_PUSH(work->reader.arena, &cubins,
                       arena_printf(work->reader.arena, "./%s", found.gl_pathv[i]));
    globfree(&found);
    return cubins;
}

/* Their SASS has lines, and their spills are those of `log`. */
static struct machine_code read_twins(struct disassembly *work, const struct build_flags *flags)
{
    struct machine_code code = {.arch = work->code.arch};
    struct twins twins = {0};
    struct error why;
    if (!twins_compile(&twins, work->request, flags, work->reader.arena, &why))
        add_note(work, "source lines and PTX are missing: %s", why.message);
    VEC_EACH (twin, &twins.units) {
        if (twin->cubin)
            finish_reading(work, start_reading(work, twin->cubin), &code);
        read_ptx(&work->reader, twin->ptx, &code);
    }
    VEC_EACH (kernel, &code.kernels)
        kernel->spill_bytes = spilled_bytes(buf_str(&twins.log), str_of(kernel->symbol));
    buf_release(&twins.log);
    return code;
}

/* The symbol of one in an anonymous namespace differs from build to build. */
static const struct kernel_code *twin_of(const struct kernel_code *kernel,
                                         const struct machine_code *twins)
{
    VEC_EACH (twin, &twins->kernels)
        if (strcmp(twin->name, kernel->name) == 0)
            return twin;
    return NULL;
}

static void spell_names(struct machine_code *code, struct arena *arena)
{
    VEC_EACH (kernel, &code->kernels)
        kernel->name = demangle(arena, kernel->symbol);
}

static void complete_from_twins(struct disassembly *work, const struct machine_code *twins)
{
    VEC_EACH (kernel, &work->code.kernels) {
        const struct kernel_code *twin = twin_of(kernel, twins);
        kernel->spill_bytes = spilled_bytes(work->request->binary->log, str_of(kernel->symbol));
        if (!twin)
            continue;
        take_lines_from_twin(kernel, twin, work->reader.arena);
        kernel->ptx = twin->ptx;
        if (kernel->spill_bytes < 0 && kernel->local_bytes == twin->local_bytes)
            kernel->spill_bytes = twin->spill_bytes;
    }
}

static bool read_build(struct disassembly *work)
{
    const struct extension *extension = work->request->extension;
    struct arena *arena = work->reader.arena;
    struct build_flags flags;
    if (!work->request->binary->device_sides.len ||
        !build_flags_read(&flags, work->request, &work->why))
        build_flags_read_architecture(&flags, work->request);
    work->code.arch = arena_strdup(arena, flags.architecture);
    listing_add_files(&work->reader, &extension->sources);
    listing_add_files(&work->reader, &extension->headers);

    struct strings cubins = extract_cubins(work);
    VEC(struct reading) readings = {0};
    VEC_EACH (cubin, &cubins)
        ARENA_PUSH(arena, &readings, start_reading(work, *cubin));
    struct machine_code twins = read_twins(work, &flags);
    build_flags_release(&flags);
    bool ok = true;
    VEC_EACH (reading, &readings)
        ok &= finish_reading(work, *reading, &work->code);
    spell_names(&twins, arena);
    spell_names(&work->code, arena);
    complete_from_twins(work, &twins);
    if (!str_starts_with(str_of(work->code.arch), "compute_"))
        return ok && (cubins.len || !twins.kernels.len ||
                      error_set(&work->why, "cuobjdump finds no code for %s", work->code.arch));
    work->code.kernels = twins.kernels;
    add_note(work, "there is no SASS: its flags ask for PTX, which the driver compiles");
    return true;
}

static bool write_cubin(struct disassembly *work, struct str hex, const char *path)
{
    struct base16_decode_ctx decoder;
    size_t len = BASE16_DECODE_LENGTH(hex.len);
    uint8_t *bytes = arena_alloc(work->reader.arena, len + 1);
    base16_decode_init(&decoder);
    return (base16_decode_update(&decoder, &len, bytes, hex.len, hex.data) ||
            error_set(&work->why, "Triton's machine code is damaged")) &&
           file_write(path, (struct str){(char *)bytes, len}, &work->why);
}

/* Each is read by itself, as a kernel has one symbol whatever its constants are. */
static bool read_triton(struct disassembly *work)
{
    const struct binary *binary = work->request->binary;
    struct arena *arena = work->reader.arena;
    listing_add_files(&work->reader, &binary->triton_sources);
    for (size_t i = 0; i < MIN(binary->triton_kernels.len, (size_t)MOST_KERNELS); i++) {
        const struct triton_kernel *compiled = &binary->triton_kernels.items[i];
        struct str target = text_before(text_after(compiled->ptx, "\n.target "), "\n");
        struct machine_code one = {.arch = arena_copy(arena, text_before(target, ",")).data};
        if (!write_cubin(work, compiled->cubin, "triton.cubin") ||
            !finish_reading(work, start_reading(work, "triton.cubin"), &one))
            return false;
        read_ptx(&work->reader, compiled->ptx, &one);
        work->code.arch = one.arch;
        VEC_EACH (kernel, &one.kernels) {
            kernel->shared_bytes = compiled->shared_bytes;
            ARENA_PUSH(arena, &work->code.kernels, *kernel);
        }
    }
    return true;
}

static void finish_kernels(struct disassembly *work)
{
    size_t kept = 0, left_out = 0;
    int64_t instructions = 0;
    VEC_EACH (kernel, &work->code.kernels) {
        if (str_is(kernel_bare_name(str_of(kernel->name)), "EmptyKernel")) /* CUB's own probe */
            continue;
        count_instructions(kernel, work->reader.arena);
        if (!kernel->local_bytes)
            kernel->spill_bytes = 0;
        instructions += kernel->instructions;
        if (kept < MOST_KERNELS && (!kept || instructions <= MOST_INSTRUCTIONS))
            work->code.kernels.items[kept++] = *kernel;
        else
            left_out++;
    }
    work->code.kernels.len = kept;
    if (left_out)
        add_note(work, "%zu kernels are left out, past %d kernels or %d instructions", left_out,
                 MOST_KERNELS, MOST_INSTRUCTIONS);
}

struct build_result step_disassemble(const struct build_request *request, struct arena *arena)
{
    struct disassembly work = {request, .reader.arena = arena};
    struct buf json = {0};
    bool ok = request->extension ? read_build(&work) : read_triton(&work);
    finish_kernels(&work);
    codec_append(&json, &machine_code_codec, &work.code);
    ok = ok && file_write("module.so", buf_str(&json), &work.why);
    buf_release(&json);
    /* A failure is the tools', so it is not kept: the next attempt may have newer ones. */
    return (struct build_result){ok, .trouble = ok ? NULL : arena_strdup(arena, work.why.message)};
}
