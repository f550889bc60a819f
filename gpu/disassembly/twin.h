/*
 * A build's twin: its device code compiled again, with line information. Nothing promises that this
 * leaves the code alone, so the twin is never run. It lends its lines, and gives the PTX.
 */
#ifndef GPU_DISASSEMBLY_TWIN_H
#define GPU_DISASSEMBLY_TWIN_H

#include "gpu/build/flags.h"

struct twin {
    const char *cubin; /* a path; NULL where the build has only PTX */
    struct str ptx;
};

struct twins {
    VEC(struct twin) units; /* one for each CUDA source */
    struct buf log;         /* the caller's to release */
};

/* Compiles into the current folder. On failure, the units so far are still good. */
bool twins_compile(struct twins *twins, const struct build_request *request,
                   const struct build_flags *flags, struct arena *arena, struct error *error);

#endif
