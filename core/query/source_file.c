#include "core/query/source_file.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "core/lex/neighbours.h"
#include "core/lex/sidecars.h"
#include "core/system/files.h"

enum { MOST_BYTES = NEIGHBOURS_MOST_MEGABYTES << 20 };

struct folder {
    struct arena *arena;
    const char *path; /* with no link in it, and with its last slash */
    struct strings *sought;
    struct error *error;
    bool failed;
};

static const char *seek(struct folder *folder, const char *name)
{
    if (folder->sought)
        ARENA_PUSH(folder->arena, folder->sought, name);
    return arena_printf(folder->arena, "%s%s", folder->path, name);
}

static bool belongs_to_task(struct folder *folder, const char *name)
{
    for (const char *const *sign = task_signs; *sign; sign++)
        if (is_task_file(name, *sign) && file_exists(seek(folder, *sign)))
            return true;
    return false;
}

static struct str read_neighbour(void *context, const char *name)
{
    struct folder *folder = context;
    char real[PATH_MAX];
    struct stat status;
    if (folder->failed || belongs_to_task(folder, name) || !realpath(seek(folder, name), real) ||
        !str_starts_with(str_of(real), folder->path) || stat(real, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return (struct str){0};
    struct buf file = {0};
    folder->failed = !file_read(real, MOST_BYTES, &file, folder->error);
    struct str text = folder->failed ? (struct str){0} : arena_copy(folder->arena, buf_str(&file));
    buf_release(&file);
    return text;
}

bool source_file_bundle(struct arena *arena, const char *path, struct str *text,
                        struct strings *sought, struct error *error)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char real[PATH_MAX];
    struct bundle saved =
        is_bundle(*text) ? bundle_unpack(arena, *text, name) : sidecars_split(arena, *text);
    if (saved.len) {
        *text = bundle_pack(arena, &saved);
        return true;
    }
    if (!realpath(arena_printf(arena, "%.*s.", (int)(name - path), path), real))
        return true;
    struct folder folder = {arena, arena_printf(arena, "%s%s", real, real[1] ? "/" : ""), sought,
                            error, false};
    struct neighbourhood around = {read_neighbour, &folder,
                                   arena_printf(arena, "%s%s", folder.path, name)};
    struct bundle bundle = {0};
    if (!neighbours_gather(arena, &around, *text, &bundle))
        return error_set(
            error,
            "'%s' names or uses more than %d files or %d MB in its folder; move a library out "
            "of it, and replay with --include",
            path, BUNDLE_MOST_FILES, NEIGHBOURS_MOST_MEGABYTES);
    if (bundle.len > 1)
        *text = bundle_pack(arena, &bundle);
    return !folder.failed;
}
