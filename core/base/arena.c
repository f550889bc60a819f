#include "core/base/arena.h"

#include <stdalign.h>
#include <string.h>

#include "core/base/buf.h"

enum { FIRST_CHUNK = 4096, LARGEST_CHUNK = 256 * 1024 };

struct arena_chunk {
    struct arena_chunk *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

static char *take(struct arena *arena, size_t size)
{
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct arena_chunk *head = arena->chunks;
    if (head && head->size - head->used >= size) {
        head->used += size;
        return head->bytes + head->used - size;
    }
    size_t usual = head ? MIN(2 * head->size, (size_t)LARGEST_CHUNK) : FIRST_CHUNK;
    bool alone = size > usual / 4;
    struct arena_chunk *chunk = xmalloc(sizeof *chunk + (alone ? size : usual));
    chunk->used = size;
    chunk->size = alone ? size : usual;
    /* A large block is linked second, so that the first chunk's free room stays in use. */
    struct arena_chunk **link = alone && head ? &head->next : &arena->chunks;
    chunk->next = *link;
    *link = chunk;
    return chunk->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

struct str arena_copy(struct arena *arena, struct str bytes)
{
    if (!bytes.data)
        return bytes;
    char *copy = memcpy(take(arena, bytes.len + 1), bytes.data, bytes.len);
    copy[bytes.len] = '\0';
    return (struct str){copy, bytes.len};
}

const char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, str_of(text)).data;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    const char *copy = arena_copy(arena, buf_str(&text)).data;
    buf_release(&text);
    return copy;
}

void arena_release(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
}

void *arena_reserve(struct arena *arena, void *items, size_t len, size_t *capacity,
                    size_t item_size)
{
    if (items && len < *capacity)
        return items;
    *capacity = len ? 2 * len : 2;
    void *grown = take(arena, *capacity * item_size);
    return items ? memcpy(grown, items, len * item_size) : grown;
}
