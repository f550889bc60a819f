/* An extension's nvcc, compiler and linker flags, translated for the fast build. */
#ifndef GPU_BUILD_FLAGS_H
#define GPU_BUILD_FLAGS_H

#include "core/base/json.h"
#include "core/system/process.h"

struct build_flags {
    struct buf cpp_macros, cuda_macros; /* -D and -U, as directives */
    struct words cpp, cuda_host;        /* for the C++ compiler, by kind of source */
    struct words nvrtc;
    struct words link;
    char architecture[24]; /* "sm_90a", or "compute_80" for PTX that the driver finishes */
};

/*
 * `request` and `toolchain` are the runner's; `gpu` is as in "sm_90".
 * Fails, with the reason, on a flag that only the stock build can honour. Release it either way.
 */
bool build_flags_read(struct build_flags *flags, const json_t *request, const char *gpu,
                      const json_t *toolchain, struct error *error);
void build_flags_release(struct build_flags *flags);

#endif
