/* Runs a build step in a sandbox, unless the cache has its result. */
#ifndef GPU_BUILD_CACHED_STEP_H
#define GPU_BUILD_CACHED_STEP_H

#include "gpu/build/builder.h"

/* Leaves what it builds in the folder `draft`. */
typedef struct build_result step_maker(struct builder *builder, struct build_request request,
                                       const char *draft);

/* The cached result, which `make` makes first if it is missing. */
struct build_result cached_step(struct builder *builder, struct build_request request,
                                step_maker *make);
bool step_is_cached(const struct builder *builder, const struct build_request *request);

/* The plain maker: one run of the step. */
step_maker step_in_sandbox;

#endif
