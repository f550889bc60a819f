#include "gpu/sandbox/toolchain.h"

#define RECORD toolchain
const struct codec toolchain_codec = RECORD_CODEC(
    FIELD(python), FIELD(python_version), FIELD(python_include), FIELD(torch), FIELD(torch_include),
    FIELD(torch_lib), FIELD(cxx), FIELD(cxx_version), FIELD(cxx_standard), FIELD(cxx_flags),
    FIELD(includes), FIELD(has_gold), FIELD(cuda), FIELD(cuda_number), FIELD(cuda_include),
    FIELD(cuda_includes), FIELD(nvcc), FIELD(nvrtc), FIELD(ninja), FIELD(sanitizer),
    FIELD(nvdisasm), FIELD(cuobjdump), FIELD(ncu), FIELD(nvcc_macros), FIELD(missing_for_cpp),
    FIELD(missing_for_cuda), FIELD(readable), FIELD(profiler_folders), FIELD(identity),
    FIELD(landlock_abi));
