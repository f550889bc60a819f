/* The sets of precompiled headers, "slim" and "whole", made when they are first needed. */
#ifndef GPU_BUILD_HEADERS_H
#define GPU_BUILD_HEADERS_H

#include "gpu/build/builder.h"

struct build_result headers_get(struct builder *builder, enum header_set set);
/* Adds the set's folder to the request. False, with the failure, if the build cannot go on. */
bool headers_supply(struct builder *builder, enum header_set set, struct build_request *request,
                    struct build_result *failure);

#endif
