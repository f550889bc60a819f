/*
 * A batch as a folder of files, for nodes that never open the database. Tasks count from 1.
 *
 *   batch.json       how many tasks there are, and how they were submitted
 *   task.sh          runs the task that its argument or Slurm names
 *   jobs/N.jsonl     task N's jobs, with their claims
 *   results/N.jsonl  their results, each added as it comes
 *   logs/N.txt       what task N printed under Slurm
 */
#ifndef GPU_BATCH_CLUSTER_H
#define GPU_BATCH_CLUSTER_H

#include "gpu/batch/plan.h"

#define CLUSTER_FOLDER "warpback-jobs"

struct cluster {
    char *folder; /* absolute */
    json_t *manifest;
    size_t tasks;
};

struct task_numbers {
    size_t *items;
    size_t len, capacity;
};

/*
 * Writes the plan's jobs to a new folder, `per_task` to a file, or a fitting number for 0.
 * With nothing to do, or on failure, it leaves no folder. Release the cluster in any case.
 */
bool cluster_create(struct cluster *cluster, const char *folder, struct batch_plan *plan,
                    size_t per_task, const char *python, struct error *error);
bool cluster_open(struct cluster *cluster, const char *folder, struct error *error);
bool cluster_save_manifest(const struct cluster *cluster, struct error *error);
void cluster_release(struct cluster *cluster);

/* Runs the jobs of these tasks that have no settled result. `tally` hears of each, as added. */
bool cluster_run(const struct cluster *cluster, const struct task_numbers *tasks,
                 const struct batch *batch, struct tally *tally, struct error *error);

/* Stores the task's results, and says how many of its jobs have none. */
bool cluster_collect(const struct cluster *cluster, size_t task, struct store *store,
                     struct tally *tally, size_t *missing, struct error *error);

/* Appends rising numbers as Slurm writes them: "2,5-7". */
void task_numbers_write(struct buf *out, const struct task_numbers *tasks);

#endif
