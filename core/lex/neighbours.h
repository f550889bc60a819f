/*
 * The files that an entry file uses, directly or through others: what it includes, the modules
 * that it imports, and the source files that it names in quotes. Nothing is run to find them.
 */
#ifndef CORE_LEX_NEIGHBOURS_H
#define CORE_LEX_NEIGHBOURS_H

#include "core/lex/bundle.h"

enum { NEIGHBOURS_MOST_MEGABYTES = 16 };

/* The entry's folder and all below it, on a disk or in a log. */
struct neighbourhood {
    /* A safe, unhidden path's text, or an absent one. It must outlast the bundle. */
    struct str (*read)(void *context, const char *path);
    void *context;
    const char *entry_path;
};

/*
 * Fills the empty `bundle` with the entry, under its entry_name, and its neighbours.
 * False if they are more than BUNDLE_MOST_FILES or NEIGHBOURS_MOST_MEGABYTES, or name too many.
 */
bool neighbours_gather(struct arena *arena, const struct neighbourhood *around, struct str entry,
                       struct bundle *bundle);

/* The last name of the path, made safe, and with the ending of the text's language. */
const char *entry_name(struct arena *arena, const char *path, struct str text);

/* Whether a harness owns the file at this path in a task's folder, which holds the file `sign`. */
bool is_task_file(const char *path, const char *sign);
/* Those signs. It ends with NULL. */
extern const char *const task_signs[];

#endif
