/* Finds a run's task by name among the task folders and definitions under one folder. */
#ifndef IMPORT_TASKS_FINDER_H
#define IMPORT_TASKS_FINDER_H

#include "core/model/model.h"
#include "import/tasks/task.h"

enum task_name_kind {
    NAMED_AS_BOARD,
    NAMED_AS_DEFINITION,
    NAMED_AS_FOLDER,
    NAMED_WITHIN,     /* a longer name, as KernelBench-Hard's published files have */
    NAMED_BY_ITS_LOG, /* robust-kbench: a name alone does not tell forward from backward */
};

struct task_name {
    enum task_name_kind kind;
    struct str name;
    const char *path;
};

/* Zero all but `folder`, which is absolute. It is searched on first use. */
struct task_finder {
    const char *folder;
    struct arena arena;
    bool is_indexed;
    struct error fault;
    VEC(struct task_name) names;
};

/* Whether the folder holds any task that has a name. */
bool task_finder_has_any(struct task_finder *finder);
/*
 * Reads the task that the run's problem, its file's name or its kernel's "#!POPCORN leaderboard"
 * line names. If there is none, the task stays empty. False if the name fits tasks that differ.
 */
bool task_finder_read(struct task_finder *finder, const struct run_summary *run, struct str kernel,
                      struct task *task, struct error *error);
void task_finder_release(struct task_finder *finder);

#endif
