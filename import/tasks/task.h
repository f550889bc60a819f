/* A task, read from the user's files into the text that is stored as a run's reference. */
#ifndef IMPORT_TASKS_TASK_H
#define IMPORT_TASKS_TASK_H

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/lists.h"

enum task_layout {
    TASK_NONE,
    TASK_FILE,       /* a reference by itself, as KernelBench has */
    TASK_ROBUST,     /* robust-kbench's func_forward.py, with its configuration */
    TASK_DEFINITION, /* SOL-ExecBench or FlashInfer */
    TASK_GPUMODE,
    TASK_HARD,   /* KernelBench-Hard */
    TASK_FOLDER, /* any other folder, for --check */
};

/* Empty when zeroed. */
struct task {
    struct arena arena;
    enum task_layout layout;
    struct str text;         /* a bundle, but for TASK_FILE */
    const char *path;        /* absolute: where it was read, and where its data files lie */
    struct strings left_out; /* files whose names a bundle cannot hold */
};

/* Of a file or a folder, from names alone. TASK_NONE if it is not there. */
enum task_layout task_layout_of(const char *path);

/*
 * Reads a task's folder, or the task of one of its files, such as task.yml. For a command of the
 * user's, `whole_folder` adds the folder's other text files. Release the task either way.
 */
bool task_read(struct task *task, const char *path, bool whole_folder, struct error *error);
/* The same for the task in whose folder a kernel's file lies. If there is none, it stays empty. */
bool task_read_beside(struct task *task, const char *kernel_path, struct error *error);
void task_release(struct task *task);

#endif
