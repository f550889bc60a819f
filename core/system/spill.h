/*
 * Keeps the texts of a very large run out of memory: in a nameless temporary file, which is mapped
 * so that they are read like any others. Empty when zeroed.
 */
#ifndef CORE_SYSTEM_SPILL_H
#define CORE_SYSTEM_SPILL_H

#include "core/base/memory.h"
#include "core/base/str.h"

struct spill {
    size_t offered;       /* bytes so far; the first ones are better kept in memory */
    size_t size, used;    /* of the file */
    int fd;               /* valid once there is a map */
    VEC(struct str) maps; /* the last is being filled */
};

/* A terminated, read-only copy. Absent if the caller should keep it: early on, or with no disk. */
struct str spill_copy(struct spill *spill, struct str bytes);
/* Gives back the memory that reading took, once in many `step`s of a loop. Copies stay valid. */
void spill_evict(const struct spill *spill, size_t step);
void spill_release(struct spill *spill);

#endif
