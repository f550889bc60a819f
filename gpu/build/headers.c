#include "gpu/build/headers.h"

#include "core/system/machine.h"
#include "core/system/thread.h"
#include "gpu/build/cached_step.h"

enum { PLENTY_OF_CORES = 8 };

#define PLENTY_OF_MEMORY ((int64_t)32 << 30)

struct build_result headers_get(struct builder *builder, enum header_set set)
{
    double start = seconds_now();
    struct build_result result = cached_step(
        builder, (struct build_request){STEP_PRECOMPILE, .headers = set}, step_in_sandbox);
    builder->header_seconds += seconds_now() - start;
    return result;
}

static void *precompile_whole(void *context)
{
    const struct builder *first = context;
    struct arena arena = {0};
    struct progress unseen = {.watcher.cancel = first->progress->watcher.cancel};
    struct builder helper = {&arena, first->worker, .sandbox_optional = first->sandbox_optional,
                             .progress = &unseen};
    headers_get(&helper, HEADERS_WHOLE);
    builder_release(&helper);
    arena_release(&arena);
    return NULL;
}

/* The first kernel that does not compile will need the whole set, so spare cores make it now. */
static struct build_result get_slim_beside_whole(struct builder *builder)
{
    pthread_t thread;
    bool helped = allowance().cores >= PLENTY_OF_CORES && allowance().bytes >= PLENTY_OF_MEMORY &&
                  !step_is_cached(
                      builder, &(struct build_request){STEP_PRECOMPILE, .headers = HEADERS_SLIM}) &&
                  thread_try_start(&thread, precompile_whole, builder);
    struct build_result result = headers_get(builder, HEADERS_SLIM);
    double start = seconds_now();
    if (helped)
        pthread_join(thread, NULL);
    builder->header_seconds += seconds_now() - start;
    return result;
}

bool headers_supply(struct builder *builder, enum header_set set, struct build_request *request,
                    struct build_result *failure)
{
    bool is_slim = set == HEADERS_SLIM;
    *failure = is_slim ? get_slim_beside_whole(builder) : headers_get(builder, set);
    if (failure->ok)
        *(is_slim ? &request->slim_folder : &request->whole_folder) = failure->folder;
    else if (is_slim && !failure->trouble)
        request->avoid_slim = true;
    else
        return false;
    return true;
}
