/* Threads that read files ahead of the one that saves, within a budget of memory. */
#ifndef IMPORT_FILES_READERS_H
#define IMPORT_FILES_READERS_H

#include "core/base/buf.h"
#include "import/files/walk.h"
#include "import/import.h"

/* What came out of a file: all of it, or the next part of a large one. */
struct batch {
    VEC(struct run *) runs;
    VEC(char *) messages;
    bool is_last;
    /* Only in the last. */
    size_t refused, skipped;
    struct buf companions; /* see struct companions */
};

void batch_release(struct batch *batch);

/* The files and the options must outlast the readers. */
struct readers *readers_start(const struct file *const *files, size_t count,
                              const struct import_options *options);
/* The next batch, in the order of the files. False if none came within a tenth of a second. */
bool readers_take(struct readers *readers, struct batch *batch);
size_t readers_bytes_read(const struct readers *readers);
/* Ends the threads, and drops what was not taken. */
void readers_stop(struct readers *readers);

#endif
