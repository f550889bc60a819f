/*
 * Keeps the worker between commands. A kept worker listens on no socket, which a candidate under
 * the sanitizer could reach. It reads a FIFO, its bell, in a folder that only its user can enter
 * and that no sandbox may write. Whoever rings names a socket, and the worker connects to that.
 */
#ifndef GPU_SANDBOX_WARM_H
#define GPU_SANDBOX_WARM_H

#include "core/base/json.h"

/* Where the worker for one toolchain and one environment is to be found. */
struct warm_place {
    char *toolchain_prefix; /* of its bell's path; NULL if no worker may be kept */
    char *prefix;           /* that, with the environment too */
    int job_leader;         /* the process that a scheduler's job ends with, or 0 */
};

/* `python` is what python_find said of it. `support` names the runner's code. */
struct warm_place warm_place_of(struct str python, const char *support);
void warm_place_release(struct warm_place *place);

/* A control socket to the worker there, or -1. Retires those of the toolchain's that are outdated.
 */
int warm_connect(const struct warm_place *place);
/* A new request that tells a worker to stay there; NULL if it may not. */
json_t *warm_stay_request(const struct warm_place *place);

/* $WARPBACK_WARM_MINUTES, else 10. Zero keeps none. */
double warm_minutes(void);

/*
 * A new array of this user's kept workers on this machine: pid, python, torch, commands (that are
 * using it) and idle_left_s. With `stop`, each ends as soon as no command uses it.
 */
json_t *warm_list(bool stop);

#endif
