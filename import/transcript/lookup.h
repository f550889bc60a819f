/* A map from names to indices, kept in a JSON object. It is empty when NULL. */
#ifndef IMPORT_TRANSCRIPT_LOOKUP_H
#define IMPORT_TRANSCRIPT_LOOKUP_H

#include "core/base/json.h"
#include "core/model/model.h"

/* UNKNOWN if the name is NULL or is not there. */
static inline int64_t lookup_get(const json_t *map, const char *name)
{
    return name ? json_get_count(map, name) : UNKNOWN;
}

static inline void lookup_put(json_t **map, const char *name, size_t index)
{
    if (!*map)
        *map = json_object();
    if (name)
        json_object_set_new_nocheck(*map, name, json_integer((json_int_t)index));
}

#endif
