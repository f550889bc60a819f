/* A folder that reruns one kernel with PyTorch alone. docs/export.md lists its files. */
#ifndef GPU_EXPORT_EXPORT_H
#define GPU_EXPORT_EXPORT_H

#include "gpu/job.h"

/*
 * Writes the job into `folder`, which must be new or empty, and is left empty on failure. Executes
 * nothing, and is quick. A job without a reference is written too.
 */
bool export_job(const struct job *job, const char *folder, struct error *error);

#endif
