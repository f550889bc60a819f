/*
 * A batch as a folder of numbered job files, for nodes that never open the database. They count
 * from 1. To its users one job file is a "task", as it is in a Slurm array.
 *
 *   batch.json       how many job files there are, and how they were submitted
 *   task.sh          runs the one that its argument or Slurm names
 *   jobs/N.jsonl     jobs, with their claims
 *   results/N.jsonl  their results, each added as it comes
 *   logs/N.txt       what they printed under Slurm
 */
#ifndef GPU_BATCH_CLUSTER_H
#define GPU_BATCH_CLUSTER_H

#include "gpu/batch/plan.h"

#define CLUSTER_FOLDER "warpback-jobs"

struct cluster {
    char *folder; /* absolute */
    struct arena arena;

    /* As in batch.json. */
    int64_t format, files;
    const char *device;
    bool compile_only;
    struct strings sbatch_arguments;
    struct counts slurm_jobs;
    struct strings slurm_clusters; /* of each job, as `sbatch -M` chose it; "" is the local one */
};

/*
 * Writes the plan's jobs to a new folder, `per_file` to a file, or a fitting number for 0.
 * With nothing to do, or on failure, it leaves no folder. Release the cluster in any case.
 */
bool cluster_create(struct cluster *cluster, const char *folder, struct batch_plan *plan,
                    size_t per_file, const char *python, struct error *error);
bool cluster_open(struct cluster *cluster, const char *folder, struct error *error);
bool cluster_save_manifest(const struct cluster *cluster, struct error *error);
void cluster_release(struct cluster *cluster);

/* Runs the jobs of these files that have no settled result. `tally` hears of each, as added. */
bool cluster_run(const struct cluster *cluster, const struct counts *files,
                 const struct batch *batch, struct tally *tally, struct error *error);

/* Stores the file's results, and says how many of its jobs have none. */
bool cluster_collect(const struct cluster *cluster, size_t number, struct store *store,
                     struct tally *tally, size_t *missing, struct error *error);

#endif
