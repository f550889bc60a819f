/* Hands a cluster's tasks to Slurm, which does all the scheduling. */
#ifndef GPU_BATCH_SLURM_H
#define GPU_BATCH_SLURM_H

#include "gpu/batch/cluster.h"

/*
 * Submits the tasks as one job array, and gives Slurm's id for it. `arguments` go to sbatch and
 * are remembered; with none, those of the last submission do. The id is 0 on failure.
 */
long slurm_submit(struct cluster *cluster, const struct task_numbers *tasks,
                  const char *const *arguments, size_t argument_count, struct error *error);

/* Moves the tasks that Slurm still has, waiting or running, from `tasks` to `queued`. */
bool slurm_take_queued(const struct cluster *cluster, struct task_numbers *tasks,
                       struct task_numbers *queued, struct error *error);

#endif
