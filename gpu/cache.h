/*
 * The build cache: folders named by a hash of all that went into them. An entry is filled as a
 * draft and renamed into place, so a kill never leaves half of one.
 */
#ifndef GPU_CACHE_H
#define GPU_CACHE_H

#include <stdatomic.h>

#include "core/base/error.h"
#include "core/base/hash.h"

enum cache_kind {
    CACHE_SUPPORT, /* the runner, headers and library that the binary carries */
    CACHE_HEADERS, /* precompiled headers */
    CACHE_BUILDS,  /* kernels, and their failures */
    CACHE_KIND_COUNT
};

extern const char *const cache_kind_names[CACHE_KIND_COUNT];

struct cache_entry {
    char *path;
    char *draft;       /* set if the entry is missing: fill this folder, then call cache_publish */
    int making, using; /* locks */
};

/*
 * Finds an entry, after waiting for anyone who is making it. With `remake` it counts as missing.
 * An open entry is never evicted. Close it also after a failure.
 */
bool cache_open(struct cache_entry *entry, enum cache_kind kind, struct hash key, bool remake,
                const atomic_bool *cancel, struct error *error);
/* Whether cache_open would find it without waiting or making it. */
bool cache_has(enum cache_kind kind, struct hash key);
bool cache_publish(struct cache_entry *entry, struct error *error);
void cache_close(struct cache_entry *entry);

struct cache_usage {
    int64_t entries, bytes;
};

struct cache_usage cache_usage(enum cache_kind kind);
/* $WARPBACK_CACHE_GB, else 8 GB. */
int64_t cache_limit(void);
/* Evicts the entries used longest ago, until the rest fit in `limit` bytes. Walks the cache. */
void cache_trim(int64_t limit, bool builds_only);

/* A private folder under $TMPDIR. Those of killed processes are removed on the way. */
struct scratch {
    char *path;
    int lock;
};

bool scratch_make(struct scratch *scratch, struct error *error);
void scratch_remove(struct scratch *scratch);

#endif
