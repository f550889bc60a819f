/* An extension's nvcc, compiler and linker flags, translated for the fast build. */
#ifndef GPU_BUILD_FLAGS_H
#define GPU_BUILD_FLAGS_H

#include "core/base/words.h"
#include "gpu/build/records.h"

struct build_flags {
    struct buf cpp_macros, cuda_macros; /* -D and -U, as directives */
    struct words cpp, cuda_host;        /* for the C++ compiler, by kind of source */
    struct words nvrtc;
    struct words nvcc;   /* as given, but for those that name targets */
    bool asks_for_cxx20; /* NVRTC obeys, but the precompiled headers are C++17 */

    char architecture[24]; /* "sm_90a", or "compute_80" for PTX that the driver finishes */
    bool suits_gpu;        /* false if the flags ask only for other cards' code */
};

/* Fails, with the reason, on a flag that only the stock build can honour. Release it either way. */
bool build_flags_read(struct build_flags *flags, const struct build_request *request,
                      struct error *error);
/* The same for either builder, as it passes over other flags: only the target and `nvcc` are of
 * use. */
bool build_flags_read_architecture(struct build_flags *flags, const struct build_request *request);
/* All of NVRTC's options but the target. */
struct words build_flags_for_nvrtc(const struct build_flags *flags,
                                   const struct build_request *request);
void build_flags_release(struct build_flags *flags);

#endif
