/* RUN, RUN:t4, RUN:k3, RUN:g2, RUN:final, RUN:best, RUN:ref, or the path of a source file. */
#ifndef CORE_QUERY_ADDRESS_H
#define CORE_QUERY_ADDRESS_H

#include "core/base/buf.h"
#include "core/lex/bundle.h"
#include "core/store/store.h"

enum target_kind { TARGET_RUN, TARGET_TURN, TARGET_KERNEL, TARGET_GAP, TARGET_REFERENCE };

struct target {
    enum target_kind kind;
    struct run *run;       /* owned; for a file, a run of one version that is not in the store */
    struct turn *turn;     /* for TARGET_TURN */
    struct kernel *kernel; /* for TARGET_KERNEL */
    struct source *source; /* for TARGET_KERNEL and TARGET_REFERENCE */
    int64_t gap;           /* for TARGET_GAP */
    const char *caveat;    /* why RUN:final may not be the file's last state; or NULL */
    const char *name;      /* the address in full, such as "3fa2c1d09b7e:k5", or the file's path */
    bool is_file;
};

#define NO_RUNS_ADVICE                                                                             \
    "there are no runs yet: 'warpback import PATH' adds logs, and 'warpback import --examples' "   \
    "some to try"

/* RUN is a unique id prefix, the path of a kept file, or a unique part of a problem's name. */
bool address_resolve(struct store *store, const char *address, struct target *target,
                     struct error *error);

/*
 * The same where source code is wanted: the target is a kernel or a reference, with its text read.
 * A run stands for its final version; a turn, for the last version that it used.
 */
bool address_resolve_source(struct store *store, const char *address, struct target *target,
                            struct error *error);

/* The note at the address, or an empty one for that place, in the arena. */
bool address_resolve_note(struct store *store, const char *address, struct arena *arena,
                          struct note *note, struct error *error);

/* The files of `text`, in the run's arena. `kernel` is NULL for the run's reference. */
struct bundle source_files(struct run *run, const struct kernel *kernel, struct str text);

void target_release(struct target *target);

/*
 * The submitted version, else the last known state of the main file, else the last version.
 * NULL if the run has none, or if its main file has only gaps.
 */
struct kernel *run_final_kernel(const struct run *run);
/* How many gaps the final version's file has after it. */
size_t run_gaps_after_final(const struct run *run);
/* Appends why there is no final version. */
void describe_missing_final(struct buf *out, const struct run *run);

#endif
