/* The sets of precompiled headers, "slim" and "whole", made when they are first needed. */
#ifndef GPU_BUILD_HEADERS_H
#define GPU_BUILD_HEADERS_H

#include "gpu/build/builder.h"

json_t *headers_record(struct builder *builder, const char *set);
/* Adds the set's folder to the request. Gives the failure, or NULL. */
json_t *headers_supply(struct builder *builder, const char *set, json_t *request);

#endif
