/* The supervisor: a job in, a result out. docs/replay.md lists the result's fields. */
#ifndef GPU_REPLAY_H
#define GPU_REPLAY_H

#include <stdatomic.h>

#include "gpu/job.h"

enum replay_stage {
    STAGE_STARTING, /* finding the toolchain, importing PyTorch, waiting for the GPU */
    STAGE_BUILDING,
    STAGE_CHECKING,
    STAGE_TIMING,
    STAGE_INSPECTING, /* machine code and counters */
    STAGE_STRICT,
    STAGE_COUNT
};

extern const char *const replay_stage_names[STAGE_COUNT];

struct replay_progress {
    enum replay_stage stage;
    int done, total;       /* within the stage; total is 0 if it has no count */
    char detail[160];      /* what is going on, such as "precompiling headers (once)"; untrusted */
    char provisional[400]; /* the fast build's error while the stock build confirms it; untrusted */
};

struct replay_watcher {
    /* Called on the replay's own thread. May be NULL. */
    void (*on_progress)(void *context, const struct replay_progress *progress);
    void *context;
    const atomic_bool *cancel; /* may be NULL */
};

/* Shares one warm Python among its jobs. Making one starts nothing. `python` is NULL to search. */
struct replayer *replayer_new(const char *python);
/* No job may still be running. */
void replayer_free(struct replayer *replayer);

/*
 * Blocks, and always gives a new result: trouble is the verdict "not_run" with its cause. Several
 * threads may call it at once: their builds overlap, and each GPU runs one job at a time, across
 * processes too.
 */
struct replay_result *replayer_run(struct replayer *replayer, const struct job *job,
                                   const struct replay_watcher *watcher);

/* Makes a result that of another version with the same job key. It borrows from the claim. */
void replay_relabel(struct replay_result *result, const struct claim *claim);

/* The warm Python, started if need be, or NULL. It stays the replayer's. */
struct worker *replayer_worker(struct replayer *replayer, const atomic_bool *cancel,
                               struct error *error);

#endif
