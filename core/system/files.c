#include "core/system/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024, OPEN_FOLDERS = 16, LARGEST_PROBE = 8 << 20 };

bool file_read(const char *path, size_t limit, struct buf *out, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, "cannot read '%s': %s", path, strerror(errno));
    size_t start = out->len;
    ssize_t got;
    do {
        buf_reserve(out, READ_SIZE);
        got = read(fd, out->data + out->len, READ_SIZE);
        if (got > 0)
            buf_set_len(out, out->len + (size_t)got);
    } while ((got > 0 && out->len - start <= limit) || (got < 0 && errno == EINTR));
    if (got < 0)
        error_set(error, "cannot read '%s': %s", path, strerror(errno));
    else if (got > 0)
        error_set(error, "cannot read '%s': it is larger than %zu bytes", path, limit);
    close(fd);
    return got == 0;
}

bool fd_write(int fd, struct str bytes)
{
    while (bytes.len) {
        ssize_t written = write(fd, bytes.data, bytes.len);
        if (written < 0 && errno != EINTR)
            return false;
        bytes = str_from(bytes, (size_t)MAX(written, 0));
    }
    return true;
}

static bool write_and_close(int fd, struct str bytes)
{
    bool ok = fd >= 0 && fd_write(fd, bytes);
    return (fd < 0 || close(fd) == 0) && ok;
}

bool file_write(const char *path, struct str bytes, struct error *error)
{
    char *draft = xasprintf("%s.%d.tmp", path, (int)gettid());
    bool ok = write_and_close(
        open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666), bytes);
    if (!ok || rename(draft, path) != 0) {
        ok = error_set(error, "cannot write '%s': %s", path, strerror(errno));
        unlink(draft);
    }
    free(draft);
    return ok;
}

bool file_write_through(const char *path, struct str bytes, struct error *error)
{
    return write_and_close(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666),
                           bytes) ||
           error_set(error, "cannot write '%s': %s", path, strerror(errno));
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_make_parent(const char *file_path, struct error *error)
{
    const char *slash = strrchr(file_path, '/');
    if (!slash || slash == file_path)
        return true;
    char *parent = xasprintf("%.*s", (int)(slash - file_path), file_path);
    bool ok = folder_make(parent, error);
    free(parent);
    return ok;
}

bool folder_make(const char *path, struct error *error)
{
    if (folder_exists(path))
        return true;
    if (!folder_make_parent(path, error))
        return false;
    if (mkdir(path, 0777) == 0 || (errno == EEXIST && folder_exists(path)))
        return true;
    return error_set(error, "cannot make the folder '%s': %s", path, strerror(errno));
}

bool folder_has_room(const char *path, int64_t bytes)
{
    struct statvfs disk;
    struct rlimit size;
    if ((statvfs(path, &disk) == 0 && disk.f_blocks &&
         disk.f_bavail * disk.f_frsize < (uint64_t)bytes) ||
        (getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur < (rlim_t)bytes))
        return false;
    /* A quota shows only to one who writes. */
    char *probe = xasprintf("%s/.room-XXXXXX", path);
    int fd = mkostemp(probe, O_CLOEXEC);
    int failure = fd < 0 ? errno : posix_fallocate(fd, 0, MIN(bytes, LARGEST_PROBE));
    if (fd >= 0) {
        close(fd);
        unlink(probe);
    }
    free(probe);
    return failure != ENOSPC && failure != EDQUOT;
}

/*
 * A tree may be deeper than any path, or than we have descriptors. So what lies too deep is moved
 * up into the folder `top`, and the result says that another pass is needed.
 */
static bool remove_at(int parent, const char *name, int top, int depth)
{
    struct stat status;
    if (unlinkat(parent, name, 0) == 0 ||
        fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode))
        return false;
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    if (depth == OPEN_FOLDERS) {
        char unused[32];
        snprintf(unused, sizeof unused, ".deep-%llx", (unsigned long long)status.st_ino);
        return renameat(parent, name, top, unused) == 0;
    }
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    bool has_moved = false;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            has_moved |= remove_at(fd, entry->d_name, depth ? top : fd, depth + 1);
    if (folder)
        closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
    return has_moved;
}

void tree_remove(const char *path)
{
    while (remove_at(AT_FDCWD, path, -1, 0))
        continue;
}

static char *xdg_path(const char *variable, const char *under_home, const char *name)
{
    const char *base = getenv(variable);
    const char *slash = *name ? "/" : "";
    if (base && base[0] == '/')
        return xasprintf("%s/warpback%s%s", base, slash, name);
    const char *home = getenv("HOME");
    if (!home || !*home) {
        const struct passwd *user = getpwuid(getuid());
        home = user ? user->pw_dir : ".";
    }
    return xasprintf("%s/%s/warpback%s%s", home, under_home, slash, name);
}

char *data_path(const char *name)
{
    return xdg_path("XDG_DATA_HOME", ".local/share", name);
}

char *cache_path(const char *name)
{
    return xdg_path("XDG_CACHE_HOME", ".cache", name);
}
