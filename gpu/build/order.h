/* Gets a record from the build cache, running a sandboxed step for one that is missing. */
#ifndef GPU_BUILD_ORDER_H
#define GPU_BUILD_ORDER_H

#include "gpu/build/builder.h"

/* Takes over `request`. */
typedef json_t *maker(struct builder *builder, json_t *request, const struct cache_entry *entry);

/* What to find in the cache, and how to make it if it is missing. */
struct order {
    enum cache_shelf shelf;
    const char *kind;
    const json_t *input; /* the rest of its key, or NULL */
    bool is_slow;
    maker *make;
    json_t *request; /* is taken over */
};

/* The entry's record, with its folder as `path`; made first if it is missing. */
json_t *order_fill(struct builder *builder, struct order order);
struct hash order_key(const struct builder *builder, const char *kind, const json_t *extension);

/* Runs `request` in a sandbox and takes it over. What it builds ends up in the entry's draft. */
json_t *order_run_step(struct builder *builder, json_t *request, const struct cache_entry *entry);
/* A record that says why nothing could be judged. */
json_t *order_trouble(const char *why);

#endif
