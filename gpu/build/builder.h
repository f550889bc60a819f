/* Builds one extension for a candidate: from the cache, else the fast way, else the stock way. */
#ifndef GPU_BUILD_BUILDER_H
#define GPU_BUILD_BUILDER_H

#include "gpu/build/cache.h"
#include "gpu/progress.h"
#include "gpu/sandbox/worker.h"

struct builder {
    struct worker *worker;
    const char *choice; /* "auto", "nvrtc" or "stock" */
    const char *arch;
    bool no_cache, sandbox_optional;
    struct progress *progress;
    double header_seconds;   /* spent on precompiled headers, which is no kernel's build time */
    double uncached_seconds; /* spent on the kernels' builds that were not in the cache */
    /* Called before a kernel or headers are built; slow is a minute, not a second. May be NULL. */
    void (*before_build)(void *context, bool is_slow);
    void *context;
    VEC(struct cache_entry) held; /* kept from eviction while the candidate may load them */
};

/*
 * `extension` is the runner's request. Gives a new object with `builder`, `cached`, `seconds` and
 * one of: `module`, its path, with `inline_library` if it needs that; `error`, the compiler's
 * refusal; `trouble`, why it could not be judged. `fallback` says why the stock builder ran.
 */
json_t *builder_build(struct builder *builder, const json_t *extension);
/* The path of gpu/runtime/draw.cu's machine code, or NULL. The caller frees it. */
char *builder_generator(struct builder *builder);
void builder_release(struct builder *builder);

#endif
