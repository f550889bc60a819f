/* jansson's objects are the hash table. */
#include "core/base/map.h"

#include <jansson.h>

int64_t map_get(const struct map *map, struct str key)
{
    const json_t *value = json_object_getn(map->entries, key.data, key.len);
    return value ? json_integer_value(value) : -1;
}

bool map_has(const struct map *map, struct str key)
{
    return map_get(map, key) >= 0;
}

static void put(struct map *map, struct str key, json_t *value)
{
    if (!map->entries)
        map->entries = json_object();
    json_object_setn_new_nocheck(map->entries, key.data, key.len, value);
}

void map_put(struct map *map, struct str key, int64_t value)
{
    put(map, key, json_integer(value));
}

bool map_add(struct map *map, struct str key)
{
    if (map_has(map, key))
        return false;
    put(map, key, json_true()); /* reads as 0, and takes no memory */
    return true;
}

void map_release(struct map *map)
{
    json_decref(map->entries);
    map->entries = NULL;
}
