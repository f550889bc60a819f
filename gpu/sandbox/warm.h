/*
 * Keeps the worker between commands. A kept worker listens on no socket, which a candidate under
 * the sanitizer could reach. It reads a FIFO, its bell, in a folder that only its user can enter
 * and that no sandbox may write. Whoever rings names a socket, and the worker connects to that.
 */
#ifndef GPU_SANDBOX_WARM_H
#define GPU_SANDBOX_WARM_H

#include "core/base/codec.h"

/* Where the worker for one toolchain and one environment is to be found. */
struct warm_place {
    char *toolchain_prefix; /* of its bell's path; NULL if no worker may be kept */
    char *prefix;           /* that, with the environment too */
    int job_leader;         /* the process that a scheduler's job ends with, or 0 */
};

/* `python` is what python_find said of it. `support` names the runner's code. */
struct warm_place warm_place_of(struct str python, const char *support);
void warm_place_release(struct warm_place *place);

/* A control socket to the worker there, or -1. Retires the toolchain's outdated workers. */
int warm_connect(const struct warm_place *place);
/* Appends the request that tells a worker to stay there. False if it may not. */
bool warm_write_stay_request(const struct warm_place *place, struct buf *out);

/* $WARPBACK_WARM_MINUTES, else 10. Zero keeps none. */
double warm_minutes(void);

struct warm_worker {
    int64_t pid;
    const char *python, *torch;
    int64_t commands; /* that are using it */
    double idle_left_s;
};

struct warm_workers {
    struct warm_worker *items;
    size_t len, capacity;
};

extern const struct codec warm_worker_codec;

/* This user's kept workers on this machine. With `stop`, each ends once no command uses it. */
struct warm_workers warm_list(bool stop, struct arena *arena);

#endif
