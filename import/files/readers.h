/* Threads that read files ahead of the one that saves, within a budget of memory. */
#ifndef IMPORT_FILES_READERS_H
#define IMPORT_FILES_READERS_H

#include "core/base/json.h"
#include "import/files/walk.h"
#include "import/import.h"

struct note_record {
    json_t *record;
    size_t line;
};

/* What came out of a file: all of it, or the next part of a large one. */
struct file_result {
    VEC(struct run *) runs;
    VEC(struct parts *) parts;
    VEC(struct note_record) notes;
    VEC(char *) messages;
    bool is_last;
    /* These are set only in a file's last result. */
    size_t refused, skipped;
    struct buf companions; /* see struct companions */
};

void file_result_release(struct file_result *result);

/* The files and the options must outlast the readers. */
struct readers *readers_start(const struct input_file *const *files, size_t count,
                              const struct import_options *options);
/* The next result, in the order of the files. False if none came within a tenth of a second. */
bool readers_take(struct readers *readers, struct file_result *result);
size_t readers_bytes_read(const struct readers *readers);
/* Ends the threads, and drops what was not taken. */
void readers_stop(struct readers *readers);

#endif
