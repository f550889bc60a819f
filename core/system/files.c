#include "core/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024, OPEN_FOLDERS = 16 };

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

bool file_write(const char *path, struct str bytes, struct error *error)
{
    char *draft = xasprintf("%s.%d.tmp", path, (int)gettid());
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && fd_write(fd, bytes);
    if (fd >= 0 && close(fd) != 0)
        ok = false;
    if (!ok || rename(draft, path) != 0) {
        ok = error_set(error, "cannot write '%s': %s", path, strerror(errno));
        unlink(draft);
    }
    free(draft);
    return ok;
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

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)walk;
    /* A folder that was made unreadable still has to go. */
    if (kind == FTW_DNR && chmod(path, 0700) == 0 && access(path, R_OK) == 0)
        tree_remove(path);
    else
        remove(path);
    return 0;
}

void tree_remove(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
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
