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

static bool is_still_at(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

int lock_try(const char *path, bool shared)
{
    for (int fd; (fd = open_lock(path)) >= 0;) {
        int failure = flock(fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0 ? 0 : errno;
        if (!failure && is_still_at(fd, path))
            return fd;
        close(fd);
        if (failure)
            return failure == EWOULDBLOCK ? LOCK_BUSY : LOCK_UNAVAILABLE;
    }
    return LOCK_UNAVAILABLE;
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

void lock_remove(const char *path)
{
    int lock = access(path, F_OK) == 0 ? lock_try(path, false) : LOCK_BUSY;
    if (lock != LOCK_BUSY)
        unlink(path);
    lock_release(lock);
}
