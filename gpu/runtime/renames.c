/*
 * Before Linux 5.19, Landlock refuses every rename from one folder to another, and that is how
 * Triton fills its cache. So this library is preloaded, and moves such a file by a copy. The copy
 * is made beside the target and renamed there, so a reader still sees all of it or nothing.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/sandbox/confine.h"

static int plain_rename(int from_folder, const char *from, int to_folder, const char *to)
{
    int (*move)(int, const char *, int, const char *) = dlsym(RTLD_NEXT, "renameat");
    return move(from_folder, from, to_folder, to);
}

/* Gives 0 or an errno. */
static int copy(int from_folder, const char *from, int to_folder, const char *to, mode_t mode)
{
    int in = openat(from_folder, from, O_RDONLY | O_CLOEXEC);
    int out = in < 0 ? -1 : openat(to_folder, to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    ssize_t sent = -1;
    while (out >= 0 && ((sent = sendfile(out, in, NULL, INT_MAX)) > 0 || (sent && errno == EINTR)))
        continue;
    int failure = sent ? errno : 0;
    close(in);
    return close(out) != 0 && !failure ? errno : failure;
}

static int move_by_copy(int from_folder, const char *from, int to_folder, const char *to)
{
    struct stat status;
    char draft[PATH_MAX];
    const char *slash = strrchr(to, '/');
    if (confine_landlock_abi() != 1 ||
        fstatat(from_folder, from, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode) ||
        snprintf(draft, sizeof draft, "%.*s.moving-%d", slash ? (int)(slash + 1 - to) : 0, to,
                 (int)gettid()) >= (int)sizeof draft)
        return EXDEV;
    int failure = copy(from_folder, from, to_folder, draft, status.st_mode & ACCESSPERMS);
    if (!failure &&
        (plain_rename(to_folder, draft, to_folder, to) != 0 || unlinkat(from_folder, from, 0) != 0))
        failure = errno;
    unlinkat(to_folder, draft, 0);
    return failure;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    int result = plain_rename(from_folder, from, to_folder, to);
    if (result == 0 || errno != EXDEV)
        return result;
    errno = move_by_copy(from_folder, from, to_folder, to);
    return errno ? -1 : 0;
}

int rename(const char *from, const char *to)
{
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
