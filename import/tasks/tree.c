#include "import/tasks/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/system/files.h"
#include "import/decode/encoding.h"
#include "import/limits.h"
#include "import/text/text.h"

enum { BINARY_TEST_BYTES = 8192 };

const char *path_in(struct arena *arena, const char *folder, const char *name)
{
    return arena_printf(arena, "%s%s%s", folder, str_ends_with(str_of(folder), "/") ? "" : "/",
                        name);
}

const char *path_folder(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? arena_printf(arena, "%.*s", (int)MAX(slash - path, 1), path) : ".";
}

const char *path_absolute(struct arena *arena, const char *path)
{
    bool is_folder = folder_exists(path);
    char *folder = realpath(is_folder ? path : path_folder(arena, path), NULL);
    const char *absolute = !folder     ? arena_strdup(arena, path)
                           : is_folder ? arena_strdup(arena, folder)
                                       : path_in(arena, folder, path_part(path, 0).data);
    free(folder);
    return absolute;
}

struct str path_stem(const char *path)
{
    struct str name = path_part(path, 0);
    const char *dot = strrchr(name.data, '.');
    return dot ? str_slice(name, 0, (size_t)(dot - name.data)) : name;
}

struct listing {
    struct arena *arena;
    struct strings *paths;
    size_t entries;
};

static int is_listed(const struct dirent *entry)
{
    static const char *const caches[] = {"__pycache__", "node_modules", "site-packages", NULL};
    return entry->d_name[0] != '.' && !str_is_any(str_of(entry->d_name), caches);
}

/* Links are followed, so the depth and the count of entries are what ends a loop. */
static void list_folder(struct listing *listing, const char *folder, int depth)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_listed, versionsort);
    for (int i = 0; i < count; free(entries[i++])) {
        if (++listing->entries > MAX_TASK_ENTRIES)
            continue;
        const char *path = path_in(listing->arena, folder, entries[i]->d_name);
        struct stat status;
        if (stat(path, &status) != 0)
            continue;
        if (S_ISREG(status.st_mode))
            ARENA_PUSH(listing->arena, listing->paths, path);
        else if (S_ISDIR(status.st_mode) && depth > 0 &&
                 !file_exists(path_in(listing->arena, path, "pyvenv.cfg")))
            list_folder(listing, path, depth - 1);
    }
    free(entries);
}

bool tree_list(struct arena *arena, const char *folder, int depth, struct strings *paths,
               struct error *error)
{
    struct listing listing = {arena, paths, 0};
    list_folder(&listing, folder, depth);
    return listing.entries <= MAX_TASK_ENTRIES ||
           error_set(error, "'%s' holds more than the limit of %d files; name a folder in it",
                     folder, MAX_TASK_ENTRIES);
}

static struct str as_utf8(struct arena *arena, struct str bytes)
{
    struct input raw = input_of_bytes(&bytes), converted;
    struct str text = arena_copy(arena, input_peek_all(input_as_utf8(&raw, &converted)));
    input_release(&converted);
    input_release(&raw);
    return text;
}

struct str tree_read(struct arena *arena, const char *path, struct error *error)
{
    struct buf bytes = {0};
    struct str text = {0};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        error_set(error, "cannot read '%s': it is not a regular file", path);
    else if (file_read(path, MAX_TASK_BYTES, &bytes, error))
        text = as_utf8(arena, buf_str(&bytes));
    buf_release(&bytes);
    return text;
}

bool tree_is_binary(const char *path)
{
    char head[BINARY_TEST_BYTES];
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, head, sizeof head);
    if (fd >= 0)
        close(fd);
    struct str bytes = {head, (size_t)MAX(got, 0)};
    return memchr(head, '\0', bytes.len) && !str_starts_with(bytes, "\xff\xfe") &&
           !str_starts_with(bytes, "\xfe\xff");
}
