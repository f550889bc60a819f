#include "gpu/build/builder.h"

#include "core/system/thread.h"
#include "gpu/build/cached_step.h"
#include "gpu/build/diagnostics.h"
#include "gpu/build/headers.h"

/* Runs a step, and again with the whole set of headers if it asks for that. */
static struct build_result make_with_headers(struct builder *builder, struct build_request request,
                                             const char *draft)
{
    if (request.extension->is_program)
        return step_in_sandbox(builder, request, draft);
    struct build_result result = {.needs = HEADERS_SLIM};
    /* The proof of an error takes seconds, in which the user can read it. */
    const char *doing = request.step == STEP_BLAME
                            ? arena_printf(builder->arena, "confirming %.*s",
                                           STR_ARG(first_error_line(request.log)))
                            : "nvrtc";
    for (int attempt = 0; result.needs && attempt < 2; attempt++) {
        if (!headers_supply(builder, result.needs, &request, &result))
            return result;
        progress_step(builder->progress, STAGE_BUILDING, doing, 0, 0);
        result = step_in_sandbox(builder, request, draft);
    }
    return result.needs ? (struct build_result){.trouble = "the fast build lacks its headers"}
                        : result;
}

static struct build_result make_stock(struct builder *builder, struct build_request request,
                                      const char *draft)
{
    progress_step(builder->progress, STAGE_BUILDING, "stock build with nvcc; this takes a minute",
                  0, 0);
    return step_in_sandbox(builder, request, draft);
}

/* `refused` is the failed fast build that led to this step, or NULL. */
static struct build_result run_step(struct builder *builder, enum build_step step,
                                    struct extension extension, const struct build_result *refused)
{
    extension.failed_to_load = NULL; /* it is the same build either way */
    struct build_request request = {step, .extension = &extension};
    if (refused) {
        request.rejected = refused->rejected;
        request.log = refused->log;
    }
    struct build_result result =
        cached_step(builder, request, step == STEP_STOCK ? make_stock : make_with_headers);
    result.builder = step == STEP_STOCK ? BUILDER_STOCK : BUILDER_NVRTC;
    return result;
}

static struct build_result build_fast(struct builder *builder, const struct extension *extension)
{
    struct str load_error = str_of(extension->failed_to_load);
    /* Where the error is sure, the runner gets the same module again, and lets the error stand. */
    if (load_error.data &&
        (builder->choice == BUILDER_NVRTC || !missing_symbol_is_sure(load_error, extension)))
        return (struct build_result){.why = "the fast build does not load",
                                     .log = load_error,
                                     .builder = BUILDER_NVRTC,
                                     .cached = true};
    struct build_result result = run_step(builder, STEP_FAST, *extension, NULL);
    if (result.ok && result.slim)
        result.inline_library = arena_printf(builder->arena, "%s/libwarpback-inline.so",
                                             headers_get(builder, HEADERS_SLIM).folder);
    return result;
}

/* True, with the compile error, if the source that was refused is surely to blame. */
static bool find_sure_error(struct builder *builder, const struct extension *extension,
                            const struct build_result *refused, struct build_result *result)
{
    if (!refused->rejected || extension->is_program) /* nvcc judges a program in seconds */
        return false;
    *result = run_step(builder, STEP_BLAME, *extension, refused);
    if (!result->sure || result->trouble)
        return false;
    char *error = placed_error(result->log, refused->rejected);
    result->error = arena_strdup(builder->arena, error);
    free(error);
    return true;
}

static struct build_result build_stock(struct builder *builder, const struct extension *extension,
                                       const struct build_result *refused, const char *refusal)
{
    progress_provisional(builder->progress, refusal ? refusal : "");
    struct build_result result = run_step(builder, STEP_STOCK, *extension, refused);
    progress_provisional(builder->progress, "");
    if (!result.ok && !result.trouble)
        result.error = arena_copy(builder->arena, first_error_line(result.log)).data;
    result.fallback = refusal;
    return result;
}

static const char *refusal_of(struct builder *builder, const struct build_result *fast)
{
    struct str diagnostic = first_error_line(fast->log);
    return arena_printf(builder->arena, "%.*s%s%.*s",
                        STR_ARG(str_of(fast->trouble ? fast->trouble : fast->why)),
                        diagnostic.len ? ": " : "", STR_ARG(diagnostic));
}

static struct build_result choose_and_build(struct builder *builder,
                                            const struct extension *extension)
{
    if (builder->choice == BUILDER_STOCK)
        return build_stock(builder, extension, NULL, NULL);
    struct build_result fast = build_fast(builder, extension), blamed;
    if (fast.ok)
        return fast;
    const char *refusal = refusal_of(builder, &fast);
    if (builder->choice == BUILDER_NVRTC || progress_cancelled(builder->progress)) {
        if (!fast.trouble) {
            fast.trouble_cause = CAUSE_FAST_BUILD_REFUSED;
            fast.trouble = arena_printf(builder->arena, "the fast build refused it: %s", refusal);
        }
        return fast;
    }
    return find_sure_error(builder, extension, &fast, &blamed)
               ? blamed
               : build_stock(builder, extension, &fast, refusal);
}

static const char *module_of(struct builder *builder, const struct build_result *result)
{
    return result->ok ? arena_printf(builder->arena, "%s/module.so", result->folder) : NULL;
}

struct build_result builder_build(struct builder *builder, const struct extension *extension)
{
    const struct toolchain *toolchain = worker_toolchain(builder->worker);
    const char *missing =
        extension->with_cuda ? toolchain->missing_for_cuda : toolchain->missing_for_cpp;
    double start = seconds_now() - builder->header_seconds;
    struct build_result result =
        missing ? (struct build_result){.trouble = missing} : choose_and_build(builder, extension);
    result.module = module_of(builder, &result);
    result.seconds = seconds_now() - builder->header_seconds - start;
    builder->uncached_seconds += result.cached ? 0 : result.seconds;
    return result;
}

const char *builder_generator(struct builder *builder)
{
    struct build_result result =
        cached_step(builder, (struct build_request){.step = STEP_GENERATOR}, step_in_sandbox);
    return module_of(builder, &result);
}

void builder_release(struct builder *builder)
{
    VEC_EACH (entry, &builder->held)
        cache_close(entry);
    VEC_RELEASE(&builder->held);
}
