/* What earlier imports read, so that a file that has not changed need not be read again. */
#ifndef CORE_STORE_SEEN_H
#define CORE_STORE_SEEN_H

#include "core/base/buf.h"
#include "core/store/store.h"

struct seen_file {
    struct hash stamp;     /* changes when the file or one of its companions does */
    struct buf companions; /* the paths of the files read with it, each ending in NUL */
    size_t skipped;        /* files in it that are no logs */
    VEC(int64_t) run_keys;
};

/* False if the file was never read, or one of its runs has been removed since. */
bool store_load_seen(struct store *store, const char *path, struct seen_file *seen);
/* Inside the transaction that saves the last of its runs. */
void store_save_seen(struct store *store, const char *path, const struct seen_file *seen);
void seen_file_release(struct seen_file *seen);

#endif
