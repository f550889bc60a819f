#include "core/system/spill.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    KEPT_BYTES = 8 << 20,
    MAP_BYTES = 64 << 20,
    SMALLEST_TEXT = 64, /* a smaller one is not worth a system call */
    STEPS_BETWEEN_EVICTIONS = 32,
};

static bool add_map(struct spill *spill, size_t least)
{
    const char *folder = getenv("TMPDIR"); /* the default avoids /tmp, often in memory */
    if (!spill->maps.len)
        spill->fd = open(folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (spill->fd < 0)
        return false;
    size_t len = (least / MAP_BYTES + 1) * MAP_BYTES;
    char *map = mmap(NULL, len, PROT_READ, MAP_SHARED, spill->fd, (off_t)spill->size);
    if (map == MAP_FAILED) {
        if (!spill->maps.len)
            close(spill->fd);
        return false;
    }
    VEC_PUSH(&spill->maps, (struct str){map, len});
    spill->used = spill->size;
    spill->size += len;
    return true;
}

struct str spill_copy(struct spill *spill, struct str bytes)
{
    spill->offered += bytes.len;
    if (spill->offered < KEPT_BYTES || bytes.len < SMALLEST_TEXT ||
        (spill->size - spill->used <= bytes.len && !add_map(spill, bytes.len)))
        return (struct str){0};
    const struct iovec parts[] = {{(void *)bytes.data, bytes.len}, {(void *)"", 1}};
    if (pwritev(spill->fd, parts, COUNT_OF(parts), (off_t)spill->used) != (ssize_t)bytes.len + 1)
        return (struct str){0};
    struct str map = spill->maps.items[spill->maps.len - 1];
    const char *copy = map.data + map.len - (spill->size - spill->used);
    size_t before = spill->used;
    spill->used += bytes.len + 1;
    if (before / KEPT_BYTES != spill->used / KEPT_BYTES)
        spill_evict(spill, 0);
    return (struct str){copy, bytes.len};
}

void spill_evict(const struct spill *spill, size_t step)
{
    if (step % STEPS_BETWEEN_EVICTIONS == 0)
        VEC_EACH (map, &spill->maps)
            madvise((void *)map->data, map->len, MADV_DONTNEED);
}

void spill_release(struct spill *spill)
{
    VEC_EACH (map, &spill->maps)
        munmap((void *)map->data, map->len);
    if (spill->maps.len)
        close(spill->fd);
    VEC_RELEASE(&spill->maps);
}
