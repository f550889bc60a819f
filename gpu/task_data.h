/* Finds what a task needs beside its texts, such as tensors on disk. No database holds that. */
#ifndef GPU_TASK_DATA_H
#define GPU_TASK_DATA_H

#include "gpu/job.h"

/* Where the run's task lies: `given`, which may be NULL, else where it was attached from. */
const char *task_path_of(const struct run *run, const char *given);

/*
 * A folder that the job's sandbox may read, or NULL. It comes from paths that the user gave, to
 * --ref or to import, and never from a log.
 */
const char *task_data_folder(const struct job *job, const struct run *run, struct arena *arena);

#endif
