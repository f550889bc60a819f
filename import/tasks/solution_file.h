/* A solution that the user names by one of its files, read as import would read it. */
#ifndef IMPORT_TASKS_SOLUTION_FILE_H
#define IMPORT_TASKS_SOLUTION_FILE_H

#include "core/store/store.h"

/*
 * `path` is a solution's JSON, or a source that a solution*.json beside it lists; then the sources
 * are the files as they are now. Sets *run, to NULL if it is neither. `store` may be NULL, and
 * only lends the run's earlier traces. False if the solution cannot be used.
 */
bool solution_file_read(const char *path, struct store *store,
                        void (*report)(void *context, const char *message), struct run **run,
                        struct error *error);

#endif
