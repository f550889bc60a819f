/* Stored replay results. They belong to a run and a source text, so they outlive an update. */
#ifndef CORE_STORE_REPLAYS_H
#define CORE_STORE_REPLAYS_H

#include "core/model/result.h"
#include "core/store/store.h"

/* Saves `result`, and its machine code if it has any, in a transaction of its own. */
bool store_save_replay(struct store *store, int64_t run_key, struct str kernel_source,
                       const struct replay_result *result, struct error *error);

/* The same inside a transaction, for the text with that id. */
void store_add_replay(struct store *store, int64_t run_key, int64_t text,
                      const struct replay_result *result);

/* Saves machine code alone. It takes the place of the version's earlier code. */
bool store_save_machine_code(struct store *store, int64_t run_key, struct str kernel_source,
                             const struct machine_code *code, struct error *error);
/* In the arena, or NULL. */
const struct machine_code *store_machine_code(struct store *store, const struct run *run,
                                              const struct kernel *kernel, struct arena *arena);

enum merge_outcome { MERGE_ADDED, MERGE_KNOWN, MERGE_NO_VERSION, MERGE_OUTCOME_COUNT };

/* Inside a transaction: saves it for the run's version with that hash, unless it is there. */
enum merge_outcome store_merge_replay(struct store *store, const char *run_id, const char *sha256,
                                      const struct replay_result *result);

struct result_list {
    struct replay_result **items;
    size_t len, capacity;
};

void result_list_release(struct result_list *list);

/* The version's results, newest first. */
struct result_list store_replays(struct store *store, const struct run *run,
                                 const struct kernel *kernel);

struct race_entrant {
    int64_t run_key; /* 0 for a file that is not kept */
    struct str source;
};

/* For the kernel and its rival, in a transaction of its own. A race is never the result that
 * counts. */
bool store_save_race(struct store *store, const struct race_entrant entrants[2],
                     const struct replay_result *result, struct error *error);
/* Those that the version was in, on either side, newest first. */
struct result_list store_races(struct store *store, const struct run *run,
                               const struct kernel *kernel);

/*
 * SQL for the id of the result that counts for the row `kernels`. In order of precedence: one that
 * judged the kernel; one from a GPU; a strict failure that no later strict replay has cleared; the
 * newest.
 */
#define COUNTED_REPLAY                                                                             \
    "(SELECT id FROM replays AS own WHERE run = kernels.run AND kernel_text = kernels.text"        \
    " ORDER BY CASE WHEN verdict IN ('not_run', 'compiled') THEN 2 ELSE gpu IS NULL END,"          \
    " CASE WHEN verdict = 'correct' AND strict_verdict NOT IN ('correct', 'not_run') THEN"         \
    "  EXISTS (SELECT 1 FROM replays WHERE run = own.run AND kernel_text = own.kernel_text"        \
    "  AND id > own.id AND strict_verdict = 'correct' AND (gpu IS NOT NULL OR own.gpu IS NULL))"   \
    " ELSE 1 END, id DESC LIMIT 1)"

/* That result, or NULL if there is none. The caller frees this one and those below. */
struct replay_result *store_counted_replay(struct store *store, const struct run *run,
                                           const struct kernel *kernel);

/* The newest with counters, else with launches, else with a time. NULL if there is none. */
struct replay_result *store_most_detailed_replay(struct store *store, const struct run *run,
                                                 const struct kernel *kernel);

/* The newest result of that work in the run, or in any for UNKNOWN. NULL if there is none. */
struct replay_result *store_replay_of_job(struct store *store, const char *job_key,
                                          int64_t run_key);

#endif
