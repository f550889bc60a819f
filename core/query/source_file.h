/* A kernel's file on disk, with the neighbours that it uses. */
#ifndef CORE_QUERY_SOURCE_FILE_H
#define CORE_QUERY_SOURCE_FILE_H

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/lists.h"

/*
 * Turns *text, which is that of the file at `path`, into a bundle if the file uses others in its
 * folder or below. A task's own files are left out, and so is what a link leads out to. `sought`,
 * which may be NULL, gets each relative path that was looked for. All is in the arena.
 */
bool source_file_bundle(struct arena *arena, const char *path, struct str *text,
                        struct strings *sought, struct error *error);

#endif
