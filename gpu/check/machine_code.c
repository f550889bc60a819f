/* Has a candidate's builds and Triton kernels disassembled, under the version's own lines. */
#include <string.h>

#include "core/system/files.h"
#include "gpu/build/cached_step.h"
#include "gpu/check/evaluation.h"
#include "gpu/disassembly/source_lines.h"

enum { MOST_LISTING_BYTES = 256 << 20 };

/* A line that the version does not hold as it is, such as one of an f-string, keeps its place. */
static void move_to_version(struct code_blocks *blocks, const char *file,
                            const struct line_places *places)
{
    VEC_EACH (block, blocks) {
        struct source_place *place = &block->place;
        if (place->line < 1 || (size_t)place->line > places->len ||
            !str_is(str_of(place->file), file))
            continue;
        const struct source_place *own = &places->items[place->line - 1];
        const char *slash = file[0] == '/' ? strrchr(file, '/') : NULL;
        *place = own->line > 0
                     ? (struct source_place){own->file, own->line, place->source}
                     : (struct source_place){slash ? slash + 1 : file, place->line, place->source};
    }
}

static void place_lines(const struct evaluation *evaluation, struct machine_code *code,
                        const struct named_texts *files)
{
    VEC_EACH (file, files) {
        if (!file->name || str_starts_with(str_of(file->name), "triton/language/"))
            continue;
        struct line_places places = places_in_version(evaluation->job->candidate.source, file->text,
                                                      evaluation->result->arena);
        VEC_EACH (kernel, &code->kernels) {
            move_to_version(&kernel->sass, file->name, &places);
            move_to_version(&kernel->ptx, file->name, &places);
        }
    }
}

/* `extension` is NULL for Triton's kernels. */
static void add_listing(struct evaluation *evaluation, const struct extension *extension,
                        const struct binary *binary, struct machine_code *all)
{
    struct arena *arena = evaluation->result->arena;
    struct build_request request = {STEP_DISASSEMBLE, .extension = extension, .binary = binary};
    struct build_result made = cached_step(&evaluation->builder, request, step_in_sandbox);
    struct machine_code code;
    struct buf json = {0};
    struct error error = {"the listing is damaged; run 'warpback cache --clear'"};
    bool ok = made.ok &&
              file_read(arena_printf(arena, "%s/module.so", made.folder), MOST_LISTING_BYTES, &json,
                        &error) &&
              codec_parse(&machine_code_codec, buf_str(&json), arena, &code);
    buf_release(&json);
    if (!ok) {
        ARENA_PUSH(arena, &all->notes,
                   made.trouble ? made.trouble : arena_strdup(arena, error.message));
        return;
    }
    place_lines(evaluation, &code, extension ? &extension->sources : &binary->triton_sources);
    if (extension)
        place_lines(evaluation, &code, &extension->headers);
    all->arch = all->arch ? all->arch : code.arch;
    VEC_EACH (note, &code.notes)
        ARENA_PUSH(arena, &all->notes, *note);
    VEC_EACH (kernel, &code.kernels)
        ARENA_PUSH(arena, &all->kernels, *kernel);
}

/* A process that starts over builds again, and a fast build that does not load gets a stock one. */
static bool is_superseded(const struct evaluation *evaluation, const struct built_extension *build)
{
    const struct built_extension *end = evaluation->builds.items + evaluation->builds.len;
    for (const struct built_extension *later = build + 1; later < end; later++)
        if (strcmp(later->result.module, build->result.module) == 0 ||
            (later == build + 1 && later->extension.failed_to_load))
            return true;
    return false;
}

static void add_listings(struct evaluation *evaluation, struct machine_code *code)
{
    VEC_EACH (build, &evaluation->builds) {
        struct binary binary = {build->result.module, build->result.device_sides,
                                .log = build->result.log};
        if (!build->extension.with_cuda || is_superseded(evaluation, build))
            continue;
        progress_step(&evaluation->progress, STAGE_INSPECTING,
                      build->result.builder == BUILDER_STOCK
                          ? "machine code; nvcc takes a while for its source lines"
                          : "machine code",
                      0, 0);
        add_listing(evaluation, &build->extension, &binary, code);
    }
    if (evaluation->triton && evaluation->triton->triton_kernels.len) {
        struct binary binary = {.triton_kernels = evaluation->triton->triton_kernels,
                                .triton_sources = evaluation->triton->triton_sources};
        progress_step(&evaluation->progress, STAGE_INSPECTING, "machine code", 0, 0);
        add_listing(evaluation, NULL, &binary, code);
    }
}

/* NULL if every kernel that could be listed is at hand. */
static const char *why_some_are_missing(const struct evaluation *evaluation)
{
    struct source_traits traits = candidate_traits(&evaluation->job->candidate);
    if (!traits.uses_triton && traits.needs_gpu && !evaluation->builds.len && !evaluation->gpu)
        return "loading it builds nothing; one that builds in its first call takes a GPU and the "
               "task";
    if (evaluation->triton || !traits.uses_triton)
        return NULL;
    if (!evaluation->gpu)
        return "Triton compiles a kernel when it is launched, which takes a GPU and the task";
    return conventions[evaluation->result->convention].runs_a_script
               ? "Triton's kernels are not read from a task's own script"
               : "Triton's kernels are missing, since its call failed";
}

void find_machine_code(struct evaluation *evaluation)
{
    const struct toolchain *toolchain = worker_toolchain(evaluation->worker);
    struct replay_result *result = evaluation->result;
    struct machine_code *code = arena_alloc(result->arena, sizeof *code);
    const char *missing = why_some_are_missing(evaluation);
    if (toolchain->nvdisasm && toolchain->cuobjdump)
        add_listings(evaluation, code);
    else
        missing = "nvdisasm or cuobjdump is missing: pip install triton, which has both";
    if (missing)
        ARENA_PUSH(result->arena, &code->notes, missing);
    code->builder = result->builder ? builder_names[result->builder] : NULL;
    result->machine_code = code;
}
