/* The work that a batch has left: each distinct job once, less what the store has settled. */
#ifndef GPU_BATCH_PLAN_H
#define GPU_BATCH_PLAN_H

#include "core/base/map.h"
#include "core/store/replays.h"
#include "gpu/batch/batch.h"

/* What became of the versions. */
struct tally {
    size_t merges[MERGE_OUTCOME_COUNT];
    size_t verdicts[VERDICT_COUNT]; /* a failed strict verdict counts in place of "correct" */
    /* Called for each result that is new in the store. May be NULL. */
    void (*on_added)(void *context, const struct replay_result *result);
    void *context;
};

void tally_count(struct tally *tally, const struct replay_result *result,
                 enum merge_outcome outcome);
/* Stores the result once for each claim of the job, all or none. */
bool tally_store(struct tally *tally, struct store *store, const struct job *job,
                 const struct replay_result *result, struct error *error);

struct planned_job {
    int64_t run_key, kernel; /* of the first claim; the job is made again when its turn comes */
    struct hash_hex key;
    struct placed_claims claims; /* the versions that it stands for */
};

struct batch_plan {
    struct store *store;
    const struct replay_options *options;
    bool every_version;
    bool again;           /* stored results settle nothing */
    size_t shard, shards; /* only share `shard`, from 0, of the work; 0 shards for all */
    struct tally tally;
    VEC(struct planned_job) jobs;
    struct arena arena;
    struct map places; /* a job's key to its index */
    int locks;         /* the descriptor through which other processes learn which jobs are taken */
};

bool batch_plan_add_run(struct batch_plan *plan, struct run *run, struct error *error);
/* Makes job `index`, which borrows its claims. TAKE_NOTHING if a stored result serves them. */
enum take_outcome batch_plan_make_job(struct batch_plan *plan, size_t index, struct job **job,
                                      struct error *error);
/* Runs the jobs here, and stores each result as it comes. */
bool batch_plan_run(struct batch_plan *plan, const struct batch *batch, struct error *error);
void batch_plan_release(struct batch_plan *plan);

#endif
