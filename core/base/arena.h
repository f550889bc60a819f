/* Many allocations with one lifetime. An arena is empty when zeroed. */
#ifndef CORE_BASE_ARENA_H
#define CORE_BASE_ARENA_H

#include "core/base/memory.h"
#include "core/base/str.h"

struct arena {
    struct arena_chunk *chunks;
};

/* Zeroed and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* Terminated copies. Absent stays absent. */
struct str arena_copy(struct arena *arena, struct str bytes);
const char *arena_strdup(struct arena *arena, const char *text);
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_release(struct arena *arena);

/* VEC_PUSH for an array that lives in the arena and is never released by itself. */
#define ARENA_PUSH(arena, vec, ...)                                                                \
    ((vec)->items =                                                                                \
         arena_reserve((arena), (vec)->items, (vec)->len, &(vec)->capacity, sizeof *(vec)->items), \
     (void)((vec)->items[(vec)->len] = (__VA_ARGS__)), (void)(vec)->len++)

void *arena_reserve(struct arena *arena, void *items, size_t len, size_t *capacity,
                    size_t item_size) __attribute__((returns_nonnull));

#endif
