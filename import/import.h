/* Bytes in, runs out: reads logs of any known format into the store. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include <stdatomic.h>

#include "core/store/flags.h"

/* Of the files that have to be read; unchanged ones are not among them. */
struct import_progress {
    size_t files_done, files;
    size_t bytes_done, bytes; /* a pipe adds to bytes_done only */
};

/* All but `report` may be left out. The callbacks are made on the caller's thread. */
struct import_options {
    /* A warning or a refusal: one line that names the file, the place and the cause. Untrusted
     * text. */
    void (*report)(void *context, const char *message);
    /* About ten times a second, during an import that lasts longer than that. */
    void (*progress)(void *context, const struct import_progress *progress);
    void *context;
    const atomic_bool *cancel; /* ends the import soon; the whole runs saved so far stay */
    bool all_files;            /* version every file that an agent edits, not only kernel files */
    bool has_reference;        /* the caller will attach one, so a folder's bare kernels count */
    const char *python;        /* to read Parquet with */
    struct import_flags flags; /* already checked; the database remembers them */
};

struct import_summary {
    size_t added, updated, unchanged; /* runs */
    size_t refused;                   /* files that could not be imported */
    size_t skipped;                   /* files in a folder that are no logs */
    bool failed;                      /* the database could not be written, which was reported */
    VEC(int64_t) run_keys;            /* of every run found, once each */
    size_t notes, new_notes;          /* that were read; those that added something */
    struct counts noted_keys;         /* of their runs, once each */
};

void import_summary_release(struct import_summary *summary);

/*
 * Imports files and folders; "-" is standard input. A bad file is reported, and the rest go on.
 * Files are read on all cores and saved in order. One that has not changed since it was last
 * imported is neither read nor warned about again.
 */
void import_paths(struct store *store, const char *const *paths, size_t count,
                  const struct import_options *options, struct import_summary *summary);

#endif
