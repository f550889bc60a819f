/* Stored replay results. They belong to a run and a source text, so they outlive an update. */
#ifndef CORE_STORE_REPLAYS_H
#define CORE_STORE_REPLAYS_H

#include "core/base/json.h"
#include "core/store/store.h"

/* Saves `result` in a transaction of its own. */
bool store_save_replay(struct store *store, int64_t run_key, struct str kernel_source,
                       const json_t *result, struct error *error);

enum merge_outcome { MERGE_ADDED, MERGE_KNOWN, MERGE_NO_VERSION, MERGE_OUTCOME_COUNT };

/* Inside a transaction: saves it for the run's version with that hash, unless it is there. */
enum merge_outcome store_merge_replay(struct store *store, const char *run_id, const char *sha256,
                                      const json_t *result);

/* A new array of the version's results, newest first. */
json_t *store_replays(struct store *store, const struct run *run, const struct kernel *kernel);

/* The newest result that judged the version, else the newest of any kind, else NULL. */
json_t *store_latest_replay(struct store *store, const struct run *run,
                            const struct kernel *kernel);

/* The newest result of that work in the run, or in any for UNKNOWN. NULL if there is none. */
json_t *store_replay_of_job(struct store *store, const char *job_key, int64_t run_key);

#endif
