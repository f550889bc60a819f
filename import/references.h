/* References from outside a log: a file, or a checkout of the benchmark. */
#ifndef IMPORT_REFERENCES_H
#define IMPORT_REFERENCES_H

#include "core/store/store.h"
#include "import/tasks/finder.h"

/* Whether its log has a reference that replay can use. An attached one is not its own, nor is a
 * task that it shows only in part. */
bool run_has_own_reference(struct store *store, struct run *run);

/* Whether the path is a folder of many tasks, and not a task itself. */
bool reference_is_checkout(const char *path);

/*
 * Looks a run up in the finder's folder: a checkout of KernelBench, PopcornBench or robust-kbench,
 * or tasks with names. If it has none, the task stays empty and `error` says so. False if the task
 * cannot be read, or cannot be told from another.
 */
bool reference_find(struct task_finder *finder, const struct run_summary *run, struct str kernel,
                    struct task *task, struct error *error);

/* Inside a transaction: a run that knows its problem only by number takes the name of that
 * problem's file. */
void name_problem(struct store *store, const struct run_summary *run, const char *path);

/* The functions below store the reference, in a transaction of their own. */

/*
 * Attaches the task to each run that has no reference of its own, or to all with `replace`. False,
 * with the reason, if it is no reference.
 */
bool reference_attach_task(struct store *store, const int64_t *keys, size_t count,
                           const struct task *task, bool replace, size_t *attached,
                           struct error *error);

struct attach_outcome {
    size_t attached;
    size_t missing; /* runs that still have no reference; `error` says why for the first */
};

/* reference_find for each run that has none of its own, and name_problem. `folder` is absolute. */
bool reference_attach_checkout(struct store *store, const int64_t *keys, size_t count,
                               const char *folder, struct attach_outcome *outcome,
                               struct error *error);

#endif
