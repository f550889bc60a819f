// Comes before the host side of a CUDA source, and does there what nvcc would.
// Kernels are registered with cudart as nvcc's are, so every call that takes one works unchanged.
#pragma once

#include "nvcc_overloads.h"

#include <stdexcept>

#define WARPBACK_CUDACC 1
#undef __global__
#define __global__ __attribute__((used))
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __cluster_dims__
#define __cluster_dims__(...)
#undef __maxnreg__
#define __maxnreg__(...)
#undef __grid_constant__
#define __grid_constant__

// The mangled name of this variable tells the builder which kernel, or instance of one, it is in.
#define WARPBACK_STUB static const void *volatile warpback_kernel

extern "C" {
void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **module);
void __cudaRegisterFunction(void **module, const void *stub, const char *symbol, const char *name,
                            int thread_limit, void *, void *, void *, void *, int *);
void __cudaRegisterVar(void **module, const void *variable, const char *symbol, const char *name,
                       int is_extern, size_t size, int is_constant, int is_global);
}

namespace warpback
{

struct symbol {
    const void *host;
    const char *device_name;
    const void **kernel_slot; // null for a variable
    size_t size;
};

// The builder appends this to the compiler's output: see gpu/build/symbols.c.
struct image {
    const void *code;
    size_t symbol_count;
    const symbol *symbols;
};
extern "C" const image warpback_image __attribute__((visibility("hidden")));

struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

// A stack, because a launch's arguments may launch kernels.
static thread_local configuration pending[32];
static thread_local unsigned pending_count;

static inline bool configure(dim3 grid, dim3 block = 1, size_t shared_bytes = 0,
                             cudaStream_t stream = 0)
{
    pending[pending_count++ % 32] = {grid, block, shared_bytes, stream};
    return false;
}

static inline void launch_configured(const void *kernel, void **arguments)
{
    if (!pending_count)
        throw std::runtime_error("a __global__ function call must be configured");
    const configuration &launch = pending[--pending_count % 32];
    cudaLaunchKernel(kernel, launch.grid, launch.block, arguments, launch.shared_bytes,
                     launch.stream);
}

template <class... Arguments> static void launch(const void *kernel, Arguments &...arguments)
{
    void *addresses[] = {(void *)__builtin_addressof(arguments)..., nullptr};
    launch_configured(kernel, addresses);
}

__attribute__((constructor(101))) static void register_image()
{
    static struct {
        int magic, version;
        const void *code, *unused;
    } wrapper = {0x466243b1, 1, warpback_image.code, nullptr};
    if (!warpback_image.symbol_count)
        return;
    void **module = __cudaRegisterFatBinary(&wrapper);
    for (size_t i = 0; i < warpback_image.symbol_count; i++) {
        const symbol &each = warpback_image.symbols[i];
        if (each.kernel_slot) {
            *each.kernel_slot = each.host;
            __cudaRegisterFunction(module, each.host, each.device_name, each.device_name, -1, 0, 0,
                                   0, 0, 0);
        } else {
            __cudaRegisterVar(module, each.host, each.device_name, each.device_name, 0, each.size,
                              0, 0);
        }
    }
    __cudaRegisterFatBinaryEnd(module);
}

} // namespace warpback
