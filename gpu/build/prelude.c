#include "gpu/build/prelude.h"

#include "gpu/build/step.h"

#define HALF_WORDS                                                                                 \
    "half half2 __half __half2 __half_raw __float2half __half2float __float2half_rn Half BFloat16"
#define BFLOAT_WORDS                                                                               \
    "nv_bfloat16 nv_bfloat162 __nv_bfloat16 __nv_bfloat162 __float2bfloat16 __bfloat162float "     \
    "Half BFloat16"

static bool includes_any(const struct unit *unit, const char *const *prefixes)
{
    VEC_EACH (directive, &unit->lexed.directives)
        if (str_starts_with_any(directive_include(directive), prefixes))
            return true;
    return false;
}

static bool uses_front_end(const struct unit *unit)
{
    static const char *const parts[] = {"nn",   "fft",    "special", "linalg",   "optim",
                                        "data", "nested", "sparse",  "Function", "AutogradContext",
                                        NULL};
    const struct tokens *code = &unit->lexed.code;
    for (size_t i = 0; i < code->len; i++)
        if (token_is(code, i, "::") &&
            (token_is(code, i - 1, "torch") || token_is(code, i - 1, "autograd")) &&
            str_is_any(token_text(code, i + 1), parts))
            return true;
    return false;
}

static const char *const binding_headers[] = {"torch/extension.h", "torch/torch.h", "torch/all.h",
                                              "torch/python.h", NULL};

const char *prelude_precompiled(const struct unit *unit, bool is_cuda)
{
    static const char *const pytorch[] = {"torch/", "ATen/", "c10/", NULL};
    static const char *const heavy[] = {"torch/nn", "torch/script.h", "pybind11/numpy.h",
                                        "pybind11/functional.h", NULL};
    if (includes_any(unit, binding_headers))
        return uses_front_end(unit) || includes_any(unit, heavy) ? "whole" : "binding";
    return is_cuda && includes_any(unit, pytorch) ? "types" : NULL;
}

/* PyTorch's and pybind11's templates have parameters such as N and T. */
bool prelude_check_macros(const struct unit *unit, struct error *error)
{
    struct str short_macro = {0};
    VEC_EACH (directive, &unit->lexed.directives) {
        struct str name = token_text(&directive->tokens, 2);
        if (str_is(directive->name, "define") && name.len <= 2)
            short_macro = name;
        if (str_starts_with_any(directive_include(directive), binding_headers))
            return !short_macro.data ||
                   error_set(error, "the macro %.*s comes before PyTorch's headers",
                             STR_ARG(short_macro));
    }
    return true;
}

/* PyTorch's headers bring these two under nvcc. They are slow, so only where they are used. */
static void include_float16(const struct unit *unit, struct buf *out)
{
    if (unit_mentions_any(unit, HALF_WORDS))
        buf_puts(out, "#include <cuda_fp16.h>\n");
    if (unit_mentions_any(unit, BFLOAT_WORDS))
        buf_puts(out, "#include <cuda_bf16.h>\n");
}

/*
 * Whether nvcc would know FLT_MAX and its like. A source that forgets <cfloat> gets it, or not,
 * through the Thrust header that PyTorch includes under nvcc, so the toolchain has to be asked.
 */
static bool has_float_limits(const struct unit *unit, const struct toolchain *toolchain)
{
    static enum { NOT_ASKED, BROUGHT, NOT_BROUGHT } by_thrust;
    if (!unit_mentions_any(unit, "FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON"))
        return false;
    if (unit_includes(unit, "cfloat") || unit_includes(unit, "float.h"))
        return true;
    if (by_thrust == NOT_ASKED) {
        struct words argv = step_compiler(toolchain);
        struct buf macros = {0};
        words_split(&argv, "-E -dM -xc++ -include thrust/complex.h /dev/null");
        struct capture probe = capture_start(&argv);
        by_thrust =
            capture_finish(&probe, &macros) && str_contains(buf_str(&macros), "#define FLT_MAX ")
                ? BROUGHT
                : NOT_BROUGHT;
        buf_release(&macros);
    }
    return by_thrust == BROUGHT && prelude_precompiled(unit, true);
}

/* Using-directives name these, and the host side leaves out the headers that declare them. */
static void declare_device_namespaces(const struct unit *unit, struct buf *out)
{
    static const char *const namespaces[][2] = {
        {"cooperative_groups", "cooperative_groups"},
        {"cub/", "cub"},
        {"cute/", "cute"},
        {"mma.h", "nvcuda::wmma"},
    };
    for (size_t i = 0; i < COUNT_OF(namespaces); i++)
        if (includes_any(unit, (const char *const[]){namespaces[i][0], NULL}))
            buf_printf(out, "namespace %s {}\n", namespaces[i][1]);
}

void prelude_for_host(const struct unit *unit, const struct toolchain *toolchain,
                      const char *support, struct buf *out)
{
    if (has_float_limits(unit, toolchain))
        buf_puts(out, "#include <cfloat>\n");
    buf_printf(out, "#include \"%s/cxx/host.h\"\n", support);
    declare_device_namespaces(unit, out);
    include_float16(unit, out);
}

/* CUDA's own headers that NVRTC can read. Models include many that they never use. */
static const struct {
    const char *prefix;
    const char *if_mentioned; /* NULL: always */
} device_headers[] = {
    {"mma.h", "nvcuda wmma"},
    {"cooperative_groups", "cooperative_groups"},
    {"cub/", "cub"},
    {"cuda/", "cuda"},
    {"cuda_pipeline", NULL},
    {"cuda_awbarrier", NULL},
    {"cuda_fp8.h", NULL},
    {"cuComplex.h", NULL},
    {"curand_kernel.h", "curandState curandState_t curandStatePhilox4_32_10_t curand_init"},
    {"math_constants.h", NULL},
    {"cute/", "cute"},
    {"cutlass/", "cutlass"},
};

static void include_cuda_header(struct str header, const struct unit *device_side, struct buf *out)
{
    /* The whole of CUB needs a host compiler; these are its parts that kernels use. */
    static const char *const cub_parts[][2] = {
        {"BlockReduce", "block/block_reduce"},
        {"BlockScan", "block/block_scan"},
        {"BlockLoad", "block/block_load"},
        {"BlockStore", "block/block_store"},
        {"BlockRadixSort", "block/block_radix_sort"},
        {"WarpReduce", "warp/warp_reduce"},
        {"WarpScan", "warp/warp_scan"},
    };
    if (!str_is(header, "cub/cub.cuh"))
        buf_printf(out, "#include <%.*s>\n", STR_ARG(header));
    else
        for (size_t i = 0; i < COUNT_OF(cub_parts); i++)
            if (unit_mentions(device_side, cub_parts[i][0]))
                buf_printf(out, "#include <cub/%s.cuh>\n", cub_parts[i][1]);
}

static void include_cuda_headers(const struct unit *unit, const struct unit *device_side,
                                 struct buf *out)
{
    include_float16(device_side, out);
    VEC_EACH (directive, &unit->lexed.directives) {
        struct str header = directive_include(directive);
        for (size_t i = 0; i < COUNT_OF(device_headers); i++) {
            const char *words = device_headers[i].if_mentioned;
            if (str_starts_with(header, device_headers[i].prefix) &&
                (!words || unit_mentions_any(device_side, words)))
                include_cuda_header(header, device_side, out);
        }
    }
}

static void include_ours(bool needed, const char *name, struct buf *out)
{
    if (needed)
        buf_printf(out, "#include \"cxx/device/%s.h\"\n", name);
}

void prelude_for_device(const struct unit *unit, const struct unit *device_side,
                        const struct toolchain *toolchain, struct buf *out)
{
    bool traits = unit_mentions_any(
        device_side,
        "is_same is_same_v conditional conditional_t enable_if enable_if_t is_floating_point "
        "is_floating_point_v is_integral is_integral_v is_signed is_signed_v decay decay_t "
        "remove_cv_t integral_constant true_type false_type");
    if (traits)
        buf_puts(out, "#include <cuda/std/type_traits>\n");
    include_cuda_headers(unit, device_side, out);
    int version = (int)toolchain->cuda_number;
    buf_printf(out,
               "#undef CUDA_VERSION\n#undef CUDART_VERSION\n#define CUDA_VERSION %d\n#define "
               "CUDART_VERSION %d\n",
               version, version);
    include_ours(true, "base", out);
    include_ours(traits, "traits", out);
    include_ours(has_float_limits(unit, toolchain), "float_limits", out);
    include_ours(unit_mentions_any(device_side, "Half BFloat16"), "half", out);
    include_ours(
        unit_mentions_any(device_side,
                          "PackedTensorAccessor PackedTensorAccessor32 PackedTensorAccessor64 "
                          "GenericPackedTensorAccessor TensorAccessor"),
        "accessors", out);
    include_ours(unit_includes(unit, "ATen/AccumulateType.h"), "accumulate", out);
    include_ours(unit_mentions_any(device_side, "cudaGridDependencySynchronize "
                                                "cudaTriggerProgrammaticLaunchCompletion"),
                 "dependent_launch", out);
    include_ours(unit_mentions(device_side, "CUtensorMap"), "tensor_map", out);
}
