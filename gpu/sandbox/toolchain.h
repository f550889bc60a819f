/* What the worker found: versions, paths and tools. gpu/runner/toolchain.py looks for them. */
#ifndef GPU_SANDBOX_TOOLCHAIN_H
#define GPU_SANDBOX_TOOLCHAIN_H

#include "core/base/codec.h"

/* What is missing is NULL. */
struct toolchain {
    const char *python, *python_version, *python_include;
    const char *torch, *torch_include, *torch_lib;
    const char *cxx, *cxx_version, *cxx_standard;
    struct strings cxx_flags, includes;
    bool has_gold;
    const char *cuda;    /* the version that PyTorch was built for */
    int64_t cuda_number; /* of the headers, as in 13000 */
    const char *cuda_include;
    struct strings cuda_includes;
    const char *nvcc, *nvrtc, *ninja, *sanitizer;
    const char *nvdisasm, *cuobjdump, *ncu;
    struct str nvcc_macros;                         /* PyTorch's, as directives */
    const char *missing_for_cpp, *missing_for_cuda; /* why it cannot build, for the user */
    struct strings readable;                        /* the paths that a sandbox needs */
    struct strings profiler_folders;                /* and one in which ncu runs */
    const char *identity;                           /* differs if builds would */
    int64_t landlock_abi;
};

extern const struct codec toolchain_codec;

#endif
