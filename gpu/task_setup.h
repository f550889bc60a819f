/* A job's task and kernels as the Python side takes them, in a runner and in an exported folder. */
#ifndef GPU_TASK_SETUP_H
#define GPU_TASK_SETUP_H

#include "core/lex/bundle.h"
#include "gpu/job.h"

/* Each has at least one file, the entry file first, and only safe paths. */
struct bundle task_files(const struct job *job, struct arena *arena);
struct bundle candidate_files(const struct candidate *candidate, struct arena *arena);

/* New references. gpu/runner/task.py reads both. */
json_t *task_setup(const struct job *job, bool compile_only);
json_t *candidate_setup(const struct candidate *candidate);

/* False, with the place and the cause, if a file that the setup is read from is malformed. */
bool task_is_readable(const struct job *job, struct error *error);

#endif
