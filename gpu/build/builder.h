/* Builds one extension for a candidate: from the cache, else the fast way, else the stock way. */
#ifndef GPU_BUILD_BUILDER_H
#define GPU_BUILD_BUILDER_H

#include "gpu/build/records.h"
#include "gpu/cache.h"
#include "gpu/progress.h"
#include "gpu/sandbox/worker.h"

struct builder {
    struct arena *arena; /* for the strings of its results */
    struct worker *worker;
    enum builder_kind choice;
    const char *arch;
    struct strings includes; /* the folders of --include */
    bool no_cache, sandbox_optional;
    struct progress *progress;
    double header_seconds;   /* spent on precompiled headers, which is no kernel's build time */
    double uncached_seconds; /* spent on the kernels' builds that were not in the cache */
    /* Called before a kernel or headers are built; slow is a minute, not a second. May be NULL. */
    void (*before_build)(void *context, bool is_slow);
    void *context;
    VEC(struct cache_entry) held; /* kept from eviction while the candidate may load them */
};

/* The result has one of `module`, `error` and `trouble`. */
struct build_result builder_build(struct builder *builder, const struct extension *extension);
/* The path of gpu/runtime/draw.cu's machine code, or NULL. */
const char *builder_generator(struct builder *builder);
void builder_release(struct builder *builder);

#endif
