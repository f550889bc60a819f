/*
 * The user's own kernels. Each state of a file, or of an edited copy, is a turn of one run, whose
 * log warpback writes itself. So all that reads runs reads these too.
 */
#ifndef CORE_STORE_KEPT_H
#define CORE_STORE_KEPT_H

#include "core/model/result.h"
#include "core/store/store.h"

struct kept_state {
    /* A file's run of one version, whose `source` is its absolute path; or the stored run that was
     * copied from. */
    const struct run *origin;
    const char *path; /* of the version */
    struct str source;
    struct str edited_from; /* for a copy */
    struct str reference;
    const char *task_path;              /* where that lies, or NULL */
    const struct replay_result *result; /* NULL if it was not replayed */
    int64_t only_case;                  /* from 1, if the result is of that case alone */
};

struct kept_place {
    int64_t key, kernel;
    char id[RUN_ID_LEN + 1];
    /* The fastest pass before it, under the same conditions; UNKNOWN and NAN if there is none. */
    int64_t best_kernel;
    double best_us;
    double time_us; /* its own, if it passed; else NAN */
};

/* In a transaction of its own. */
bool store_keep(struct store *store, const struct kept_state *state, struct kept_place *place,
                struct error *error);

/* The key of the file's kept run, or of the last one used if it has had several tasks; or UNKNOWN.
 */
int64_t store_kept_run_of(struct store *store, const char *path);

#endif
