/* For a browser that stays open while other connections write. */
#ifndef CORE_STORE_WATCH_H
#define CORE_STORE_WATCH_H

#include "core/store/store.h"

/* A number that changes when another connection commits. */
int64_t store_version(struct store *store);
/* Compares with *version and updates it. */
bool store_has_changed(struct store *store, int64_t *version);

/* A number that changes when the run's log is imported with other contents; UNKNOWN if it is gone.
 */
int64_t store_run_version(struct store *store, int64_t key);

#endif
