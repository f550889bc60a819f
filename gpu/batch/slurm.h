/* Hands a cluster's job files to Slurm, which does all the scheduling. */
#ifndef GPU_BATCH_SLURM_H
#define GPU_BATCH_SLURM_H

#include "gpu/batch/cluster.h"

/*
 * Submits the files as one job array, and gives Slurm's id for it. `arguments` go to sbatch and
 * are remembered; with none, those of the last submission do. The id is 0 on failure.
 */
long slurm_submit(struct cluster *cluster, const struct counts *files, const char *const *arguments,
                  size_t argument_count, struct error *error);

/* Moves the files that Slurm still has, waiting or running, from `files` to `queued`. */
bool slurm_take_queued(const struct cluster *cluster, struct counts *files, struct counts *queued,
                       struct error *error);

#endif
