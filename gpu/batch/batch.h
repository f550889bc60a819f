/* Many jobs on all cores and all devices: each thread builds its job, then waits for its device. */
#ifndef GPU_BATCH_BATCH_H
#define GPU_BATCH_BATCH_H

#include "core/base/words.h"
#include "gpu/replay.h"

enum take_outcome {
    TAKE_JOB,
    TAKE_NOTHING, /* it turned out to need no run */
    TAKE_LATER,   /* another process is at it; ask again after the others */
    TAKE_FAILED,  /* stops the batch */
};

/* Where the jobs come from and the results go. No two of these calls overlap. */
struct batch_source {
    size_t count;
    void *context;
    /* The batch frees the job. */
    enum take_outcome (*take)(void *context, size_t index, struct job **job, struct error *error);
    /* Not called for a job that was cancelled. False stops the batch. */
    bool (*finish)(void *context, size_t index, const struct job *job, struct replay_result *result,
                   struct error *error);
};

struct batch_progress {
    size_t done, total;
    size_t building, running; /* the other jobs under way wait for a device */
    double elapsed_s, left_s; /* left_s is NAN until it can be guessed */
};

struct batch {
    struct words devices;
    bool needs_devices; /* false if the jobs only build */
    size_t threads;     /* 0 for one a core, and at least two a device */
    const char *python; /* NULL to search */
    atomic_bool *cancel;
    /* Called a few times a second, never during a call of the source. May be NULL. */
    void (*on_progress)(const struct batch_progress *progress);
};

/*
 * Reads "0,1", "cpu" or "cpu:0,cpu:1"; NULL means every visible GPU. Unless `needs_devices`,
 * the GPUs need not be there.
 */
bool batch_read_devices(struct batch *batch, const char *list, bool needs_devices,
                        struct error *error);

/* False if it could not start or the source failed. Being cancelled is no failure. */
bool batch_run(const struct batch *batch, const struct batch_source *source, struct error *error);

/* False if running `job` again may end otherwise: what stopped it can be mended, or has been. */
bool batch_result_settles(const struct replay_result *result, const struct job *job);

#endif
