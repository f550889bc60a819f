/* A user's folder of tasks: its paths and its text files. Every result lives in the arena. */
#ifndef IMPORT_TASKS_TREE_H
#define IMPORT_TASKS_TREE_H

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/lists.h"

const char *path_in(struct arena *arena, const char *folder, const char *name);
/* The folder that holds an absolute path. That of "/" is "/". */
const char *path_folder(struct arena *arena, const char *path);
/* With links resolved, but for a file's own name. A path that is not there comes back as it is. */
const char *path_absolute(struct arena *arena, const char *path);
/* The file's name, up to its last dot. */
struct str path_stem(const char *path);

/*
 * Appends the paths of the regular files down to `depth` folders below, in natural order. Hidden
 * files, caches and virtual environments are passed over. False past MAX_TASK_ENTRIES.
 */
bool tree_list(struct arena *arena, const char *folder, int depth, struct strings *paths,
               struct error *error);

/* A regular file as UTF-8, with no byte order mark. Absent, with the reason, on failure. */
struct str tree_read(struct arena *arena, const char *path, struct error *error);
/* From the file's first bytes. One that cannot be read is not. */
bool tree_is_binary(const char *path);

#endif
