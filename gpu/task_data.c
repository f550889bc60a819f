#include "gpu/task_data.h"

#include <libgen.h>
#include <string.h>

#include "core/system/files.h"

/* FlashInfer's solutions lie this deep below the root that has its blobs, with some to spare. */
enum { MOST_LEVELS_UP = 6 };

static const char *blobs_above(const char *path, struct arena *arena)
{
    char *copy = path && path[0] == '/' ? xstrdup(path) : NULL, *folder = copy;
    const char *found = NULL;
    for (int level = 0; folder && level <= MOST_LEVELS_UP && !found; level++) {
        const char *blobs = arena_printf(arena, "%s/blob", folder);
        found = folder_exists(arena_printf(arena, "%s/workloads", blobs)) ? blobs : NULL;
        folder = dirname(folder);
    }
    free(copy);
    return found;
}

const char *task_path_of(const struct run *run, const char *given)
{
    struct str origin = str_of(run->reference.note);
    return !given && str_consume(&origin, "attached from ") ? origin.data : given;
}

const char *task_data_folder(const struct job *job, const struct run *run, struct arena *arena)
{
    const char *task_path = job->task_path;
    const char *given = task_path && folder_exists(task_path) ? task_path : NULL;
    if (job->check)
        return arena_strdup(arena, given);
    if (!str_contains(job->reference, "safetensors"))
        return NULL;
    const char *blobs = blobs_above(task_path ? task_path : run->summary.source, arena);
    return blobs ? blobs : arena_strdup(arena, given);
}
