/* For a browser that starts at once and stays open while other connections write. */
#ifndef CORE_STORE_WATCH_H
#define CORE_STORE_WATCH_H

#include "core/store/store.h"

/* Appends the first runs, in order of import. True if there are more than `limit`. */
bool store_list_first_runs(struct store *store, struct run_list *list, size_t limit);

/* A number that changes when another connection commits. */
int64_t store_version(struct store *store);
/* Compares with *version and updates it. */
bool store_has_changed(struct store *store, int64_t *version);

/* A number that changes when the run's log is imported with other contents; UNKNOWN if it is gone.
 */
int64_t store_run_version(struct store *store, int64_t key);

#endif
