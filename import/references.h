/* References from outside a log: a file, or a checkout of the benchmark. */
#ifndef IMPORT_REFERENCES_H
#define IMPORT_REFERENCES_H

#include "core/store/store.h"

/* Both functions store the reference, in a transaction of their own. */

/*
 * Attaches the file to each run whose log lacks a reference, or to all with `replace`. False, with
 * the reason, if `path` cannot be read or is no reference.
 */
bool reference_attach_file(struct store *store, const int64_t *keys, size_t count, const char *path,
                           bool replace, size_t *attached, struct error *error);

struct attach_outcome {
    size_t attached;
    size_t missing; /* runs that still have no reference; `error` says why for the first */
};

/*
 * Looks each run up in a KernelBench, PopcornBench or robust-kbench checkout. A run whose log has
 * a reference that replay can use keeps it. False, with the reason, if `folder` is none.
 */
bool reference_attach_checkout(struct store *store, const int64_t *keys, size_t count,
                               const char *folder, struct attach_outcome *outcome,
                               struct error *error);

#endif
