#include "core/system/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RETRY_US = 5000 };

static int open_lock(const char *path)
{
    const int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    /* NFS locks need write access. Without O_CREAT first: /tmp refuses it on others' files. */
    int fd = open(path, O_RDWR | flags);
    if (fd < 0 && errno != ENOENT)
        return open(path, O_RDONLY | flags);
    if (fd < 0 && (fd = open(path, O_RDWR | O_CREAT | flags, 0644)) >= 0)
        fchmod(fd, 0644);
    return fd;
}

int lock_try(const char *path, bool shared)
{
    int fd = open_lock(path);
    if (fd < 0)
        return LOCK_UNAVAILABLE;
    if (flock(fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0)
        return fd;
    int cause = errno;
    close(fd);
    return cause == EWOULDBLOCK ? LOCK_BUSY : LOCK_UNAVAILABLE;
}

int lock_wait(const char *path, bool shared, const atomic_bool *cancel)
{
    int lock;
    while ((lock = lock_try(path, shared)) == LOCK_BUSY && !(cancel && atomic_load(cancel)))
        usleep(RETRY_US);
    return lock;
}

void lock_release(int lock)
{
    if (lock >= 0)
        close(lock);
}
