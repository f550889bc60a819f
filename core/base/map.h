/* A map from strings of any bytes to numbers that are not negative, such as indexes. */
#ifndef CORE_BASE_MAP_H
#define CORE_BASE_MAP_H

#include <stdint.h>

#include "core/base/str.h"

/* Empty when zeroed. It copies its keys. */
struct map {
    void *entries;
};

/* -1 if the key is not there. An absent key never is. */
int64_t map_get(const struct map *map, struct str key);
bool map_has(const struct map *map, struct str key);
void map_put(struct map *map, struct str key, int64_t value);
/* For use as a set. False if the key was there already. */
bool map_add(struct map *map, struct str key);
void map_release(struct map *map);

#endif
