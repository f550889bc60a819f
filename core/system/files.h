/* Whole files, folders, and where warpback keeps its own. */
#ifndef CORE_SYSTEM_FILES_H
#define CORE_SYSTEM_FILES_H

#include <stdint.h>

#include "core/base/buf.h"
#include "core/base/error.h"

/* Appends the file to `out`. Fails if it holds more than `limit` bytes. */
bool file_read(const char *path, size_t limit, struct buf *out, struct error *error);
/* Readers see the old file or the whole new one, also after a kill. */
bool file_write(const char *path, struct str bytes, struct error *error);
/* For a path that the user names, as a shell's > does: a link is followed, a pipe fed, and a file
 * keeps its mode. */
bool file_write_through(const char *path, struct str bytes, struct error *error);
/* Writes all of `bytes`. On failure errno says why. */
bool fd_write(int fd, struct str bytes);

bool file_exists(const char *path);
bool folder_exists(const char *path);
/* Makes the missing parents too. */
bool folder_make(const char *path, struct error *error);
bool folder_make_parent(const char *file_path, struct error *error);
/* False if a full disk, a quota or `ulimit -f` would stop a file of this size there. */
bool folder_has_room(const char *path, int64_t bytes);
/* Removes a file or a whole folder, of any depth. Follows no symbolic link. */
void tree_remove(const char *path);

/* NAME in warpback's XDG data or cache folder. The caller frees the path. */
char *data_path(const char *name);
char *cache_path(const char *name);

#endif
