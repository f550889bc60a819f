/* A folder that reruns one kernel with PyTorch alone. docs/export.md lists its files. */
#ifndef GPU_EXPORT_EXPORT_H
#define GPU_EXPORT_EXPORT_H

#include "core/base/error.h"
#include "core/base/json.h"

/*
 * Writes the job (gpu/job.h) into `folder`, which must be new or empty, and is left empty on
 * failure. Executes nothing and takes no time to speak of. A job without a reference is written
 * too.
 */
bool export_job(const json_t *job, const char *folder, struct error *error);

#endif
