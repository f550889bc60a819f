/*
 * What the user gives a run in place of what its log says or lacks. It is written into the run's
 * row, so that every query sees it, and written again after each new import.
 */
#ifndef CORE_STORE_OVERRIDES_H
#define CORE_STORE_OVERRIDES_H

#include "core/store/store.h"

/* These work inside a transaction. */

/* `field` is "problem", "model" or "sweep". NULL brings the log's own name back. */
void store_set_name(struct store *store, int64_t key, const char *field, const char *name);
/* The reference's time, for a run whose log has none, and so its speedup. NAN takes it away. */
void store_set_baseline(struct store *store, int64_t key, double ref_time_us, const char *origin);
/* For a row that holds just what the log says. */
void store_apply_overrides(struct store *store, int64_t key);

/* Sets `logged_problem` and `baseline` of runs that are in order of their keys. */
void store_read_overrides(struct store *store, struct arena *arena, struct run_summary *runs,
                          size_t count);

#endif
