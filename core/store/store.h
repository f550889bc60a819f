/*
 * The database. A store belongs to one thread; open another for each other thread.
 *
 * The first failure sticks: later calls do nothing until store_check takes it. So a run of
 * steps needs one check, and a function that returns false or NULL has left its reason there.
 */
#ifndef CORE_STORE_STORE_H
#define CORE_STORE_STORE_H

#include "core/base/error.h"
#include "core/model/model.h"

struct store;

/* `path`, else $WARPBACK_DB, else the XDG data folder's. Creates or migrates it. NULL on failure.
 */
struct store *store_open(const char *path, struct error *error);
void store_close(struct store *store);
const char *store_path(const struct store *store);

/* False, with the reason, if a step has failed since the last check. Clears the failure. */
bool store_check(struct store *store, struct error *error);

/* Whether the path is the database or its journal, under any name. */
bool store_owns_file(const struct store *store, const char *path);
/* False if a file that we may only read, and so could not lock, has been written meanwhile. */
bool store_was_read_whole(const struct store *store);

/*
 * Between these, and outside transactions, pages are written once where WAL writes them twice. That
 * lasts only while nobody else opens the file, who then waits for one transaction.
 */
void store_start_bulk(struct store *store);
void store_end_bulk(struct store *store);

/* A write transaction; waits for other writers. store_commit rolls back after a failed step. */
void store_begin(struct store *store);
bool store_commit(struct store *store, struct error *error);
void store_rollback(struct store *store);

enum save_outcome {
    SAVE_ADDED,
    SAVE_UPDATED,
    SAVE_UNCHANGED,
    SAVE_OLDER, /* the stored run has more turns than this copy, and stays */
};

/* Saves a finished run inside a transaction. An update keeps the run's replays. */
enum save_outcome store_save_run(struct store *store, struct run *run);
/* Inside a transaction. Its replays and notes go too, and the texts that only it used. */
void store_remove_run(struct store *store, int64_t key);

struct run_list {
    struct arena arena;
    struct run_summary *items;
    size_t len, capacity;
};

/* Fills an empty list with every run, in order of import. */
bool store_list_runs(struct store *store, struct run_list *list);
/* The same, but no more than `limit`. True if there are more. */
bool store_list_first_runs(struct store *store, struct run_list *list, size_t limit);
void run_list_release(struct run_list *list);

/* Everything but the bodies of texts. An attached reference takes the place of the log's. */
struct run *store_load_run(struct store *store, int64_t key);

/* The body, read into the run's arena on first use. Absent if there is none. */
struct str store_text(struct store *store, struct run *run, struct text *text);

/* Remembers a reference for the run, inside a transaction. `origin` says where it came from. */
void store_attach_reference(struct store *store, int64_t key, struct str reference,
                            const char *origin);

#endif
