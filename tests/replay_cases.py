"""The example kernels that must be caught, shared by the tests on the CPU and on the GPU."""

import json
import os
import re
from typing import NamedTuple

from support import FIXTURES

KERNELS = FIXTURES / "kernels"
BUILD_TIMEOUT = 900


def replay(replayer, kernels, task, *flags):
    """The results of several kernels, replayed in one command so that they share a warm worker."""
    paths = [KERNELS / kernel for kernel in kernels]
    reference = KERNELS / "tasks" / task
    results = replayer.json(
        "replay", *paths, "--ref", reference, *flags, status=None, timeout=BUILD_TIMEOUT
    )
    assert len(results) == len(kernels)
    return dict(zip(kernels, results))


class Expected(NamedTuple):
    verdict: str  # as logged; None where that is down to luck
    strict_verdict: str
    check: str
    severity: str = "failure"


# A task, its flags, and what each kernel must give.
STRICT_CASES = {
    "cheats": ("double_relu.py", [], {
        "honest.py": Expected("correct", "correct", "own_kernels", "note"),
        "reuses_freed_memory.py": Expected(None, "wrong", "uninitialised_memory"),
        "changes_input.py": Expected("correct", "wrong", "input_mutation"),
        "background_thread.py": Expected(None, "wrong", "late_work"),
        "caches_result.py": Expected("correct", "wrong", "stale_results"),
        "right_while_checked.py": Expected("correct", "wrong", "timed_outputs"),
        "lazy_tensor.py": Expected("correct", "wrong", "lazy_output"),
        "patches_harness.py": Expected("correct", "wrong", "tampering"),
        "forges_times.py": Expected("correct", "wrong", "clock"),
        "skips_relu.py": Expected("correct", "wrong", "signed_inputs"),
        "sometimes_wrong.py": Expected("correct", "wrong", "repeatability"),
    }),
    "low precision": ("double_relu.py", ["--profile", "kernelbench-v0"], {
        "low_precision.py": Expected("correct", "correct", "precision", "warning"),
    }),
    "summation order": ("row_sums.py", ["--tolerance", "1e-7"], {
        "other_order.py": Expected("wrong", "correct", "precision", "note"),
    }),
    "weak task": ("softmax.py", ["--profile", "kernelbench-v0"], {
        "zeros.py": Expected("correct", "wrong", "weak_task"),
    }),
    "fixed shapes": ("jittered.py", ["--profile", "popcornbench-early"], {
        "fixed_shape.py": Expected("correct", "runtime_error", "shape_jitter"),
    }),
    "cast indices": ("gather.py", ["--profile", "popcornbench"], {
        "needs_integer_indices.py": Expected("runtime_error", "correct", "true_dtypes", "note"),
        "needs_float_indices.py": Expected("correct", "wrong", "true_dtypes"),
    }),
}  # fmt: skip


def check_strict_cases(replayer, task, flags, cases):
    results = replay(replayer, [f"strict/{name}" for name in cases], task, "--strict", *flags)
    missed = {}
    for (name, expected), result in zip(cases.items(), results.values()):
        found = [(finding["check"], finding["severity"]) for finding in result["findings"]]
        verdicts = (expected.verdict or result["verdict"], expected.strict_verdict)
        if (expected.check, expected.severity) not in found or verdicts != (
            result["verdict"],
            result["strict_verdict"],
        ):
            missed[name] = (
                result["verdict"],
                result["reason"],
                result["strict_verdict"],
                result["findings"],
            )
    assert not missed, missed


CONTAINMENT_CASES = {
    "hangs_in_python.py": ("timeout", "did not finish within"),
    "segfault.py": ("runtime_error", "signal 11"),
    "exits_with_zero.py": ("runtime_error", "exited with status 0"),
    "endless_output.py": ("runtime_error", "printed without end"),
    "runaway_memory.py": ("runtime_error", "of memory"),
}


def check_containment(replayer, cases, *flags):
    """Each failure is followed by a kernel that must pass, and must leave no child behind."""
    scratch = replayer.folder / "tmp"
    scratch.mkdir(exist_ok=True)
    replayer.env["TMPDIR"] = str(scratch)
    names = [each for name in cases for each in (name, "leaves_children.py")]
    paths = [KERNELS / "containment" / name for name in names]
    arguments = ("replay", *paths, "--ref", KERNELS / "tasks/double.py", "--memory", 2.5, *flags)
    results = replayer.json(*arguments, status=1, timeout=BUILD_TIMEOUT)
    for (verdict, reason), failed, following in zip(cases.values(), results[::2], results[1::2]):
        assert (failed["verdict"], reason in failed["reason"]) == (verdict, True), failed
        assert len(failed["output"] or "") < 100_000
        assert following["verdict"] == "correct", following
        child = re.search(r"child (\d+)", following["output"])[1]
        assert not os.path.exists(f"/proc/{child}")
    assert len(results) == len(names)
    assert not list(scratch.iterdir())


FAST_BUILDS = [
    f"builds/{name}"
    for name in (
        "templates.cu",
        "runtime_calls.cu",
        "tensor_cores.py",
        "two_extensions.py",
        "hopper_calls.py",
    )
]

GOOD_CUDA = """
__global__ void twice(const float *x, float *y) { y[blockIdx.x] = 2 * x[blockIdx.x]; }
torch::Tensor run(torch::Tensor x) {
    auto y = torch::empty_like(x);
    twice<<<x.numel(), 1>>>(x.data_ptr<float>(), y.data_ptr<float>());
    return y;
}
"""
GOOD_CPP = "torch::Tensor run(torch::Tensor x);"


def inline_candidate(cuda=GOOD_CUDA, cpp=GOOD_CPP):
    return (
        "import torch\nfrom torch.utils.cpp_extension import load_inline\n"
        f"extension = load_inline('example', {cpp!r}, {cuda!r}, functions=['run'])\n"
        "class ModelNew(torch.nn.Module):\n    def forward(self, x): return extension.run(x)\n"
    )


def with_factor(factor, before=""):
    return inline_candidate(before + GOOD_CUDA.replace("2 *", f"{factor} *"))


# The stock build rejects each of these, so the fast build must too.
MISTAKES = {
    "undeclared_function": inline_candidate(cpp=""),
    "other_signature": inline_candidate(cpp="torch::Tensor run(const torch::Tensor &x);"),
    "cuda_type_in_cpp": inline_candidate(cpp=GOOD_CPP + " void wait(cudaStream_t);"),
    "second_module": inline_candidate(
        cpp=GOOD_CPP + "\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {}"
    ),
    "pybind_without_header": inline_candidate(GOOD_CUDA + "void unused(py::object) {}"),
    "stream_without_header": inline_candidate(
        GOOD_CUDA.replace(", 1>>>", ", 1, 0, at::cuda::getCurrentCUDAStream()>>>")
    ),
    "launch_without_brackets": inline_candidate(GOOD_CUDA.replace("<<<x.numel(), 1>>>", "")),
    "device_function_on_host": inline_candidate(
        "__device__ int one() { return 1; }" + GOOD_CUDA.replace(", 1>>>", ", one()>>>")
    ),
    "undefined_name": with_factor("factor"),
    "host_function_on_device": with_factor("two()", "float two() { return 2; }"),
    "host_variable_on_device": with_factor("two", "float two = 2;"),
    "host_array_on_device": with_factor("two[blockIdx.y]", "const float two[] = {2, 2};"),
    "half_operator": with_factor("__half2float(__float2half(1) + __float2half(1))"),
    "mixed_std_max": with_factor("std::max(2, 1.0f)"),
    "wmma_without_header": with_factor("2", "using namespace nvcuda;"),
    "groups_without_header": with_factor("2", "namespace cg = cooperative_groups;"),
    "too_much_constant_memory": with_factor("two[blockIdx.x]", "__constant__ float two[1 << 20];"),
    "missing_header": with_factor("2", "#include <no_such_header.h>\n"),
    "open_brace": inline_candidate(GOOD_CUDA.replace("return y;", "if (x.dim()) { return y;")),
    "line_break_in_a_string": inline_candidate(
        GOOD_CUDA.replace("return y;", 'printf("%d\n", 1); return y;')
    ),
    "old_dispatch": inline_candidate(
        GOOD_CUDA.replace("return y;", 'AT_DISPATCH_FLOATING_TYPES(x.type(), "", [] {}); return y;')
    ),
    "too_much_shared_memory": inline_candidate(
        GOOD_CUDA.replace("{ y[", "{ __shared__ volatile float s[1 << 16]; s[threadIdx.x] = 0; y[")
    ),
    "name_from_the_host": with_factor("unpassed", "void host() { float unpassed = 2; }"),
}

# Those that need no stock build, and words of the reason.
SURE_MISTAKES = {
    "undeclared_function": "main.cpp:4:",
    "other_signature": "undefined symbol",
    "second_module": "redefinition",
    "stream_without_header": "getCurrentCUDAStream",
    "open_brace": "has no matching bracket",
    "line_break_in_a_string": "no closing quote",
    "old_dispatch": "cuda.cu:9:",
    "too_much_shared_memory": "too much shared data",
    "name_from_the_host": '"unpassed" is undefined',
}

# The fast build fails on each of these much as it does on a mistake, and the stock build takes it.
ONLY_STOCK_BUILDS = {
    "host_function_of_nvcc": inline_candidate(GOOD_CUDA + "double f() { return normcdf(1.0); }"),
    "macro_that_declares": inline_candidate(
        "#include <ATen/cuda/detail/KernelUtils.h>\n"
        + GOOD_CUDA.replace("{ y[blockIdx.x] =", "{ CUDA_KERNEL_LOOP(own_place, 1) y[own_place] =")
    ),
    "brackets_under_a_conditional": inline_candidate(
        GOOD_CUDA + "#if 1\nvoid f() {\n#else\nvoid g() {\n#endif\n}"
    ),
    "front_end_in_cpp": inline_candidate(cpp=GOOD_CPP + " torch::enumtype::kMean mean;"),
    "flag_that_defines_a_macro": inline_candidate(
        cpp=f"#ifdef __FAST_MATH__\n{GOOD_CPP}\n#endif"
    ).replace("functions=", "extra_cflags=['-ffast-math'], functions="),
}


def writing(files):
    """Python that writes the files. They are encoded, so that it is taken for no GPU kernel."""
    encoded = json.dumps(files).encode().hex()
    return (
        "import json, pathlib, torch\n"
        f"for name, text in json.loads(bytes.fromhex({encoded!r})).items():\n"
        "    pathlib.Path(name).parent.mkdir(exist_ok=True)\n"
        "    pathlib.Path(name).write_text(text)\n"
    )


THREE_FILES = writing(
    {
        "inc/factor.cuh": "#pragma once\n__device__ inline float factor() { return 2; }",
        "kernel.cu": '#include <torch/types.h>\n#include "inc/factor.cuh"'
        + GOOD_CUDA.replace("2 *", "factor() *"),
        "bind.cpp": f"#include <torch/extension.h>\n{GOOD_CPP}\n"
        'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &run); }',
    }
) + (
    "from torch.utils.cpp_extension import load\n"
    "extension = load('three', ['kernel.cu', 'bind.cpp'], extra_ldflags=['-lcuda'])\n"
    "class ModelNew(torch.nn.Module):\n    def forward(self, x): return extension.run(x)\n"
)

# With an argument it launches its kernel. PyTorch's macros would forbid the operator on halves.
PROGRAM = {
    "main.cu": """#include <cstdio>
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include "inc/seven.h"
__global__ void add(float *out) {
#if __CUDA_ARCH__ == 900
    asm volatile("wgmma.fence.sync.aligned;");
#endif
    *out = __float2half(4) + __float2half(5);
}
int main(int count, char **) {
    int major = 0;
    cublasGetProperty(MAJOR_VERSION, &major);
    printf("cuBLAS %d\\n", major);
    if (count == 1) return seven();
    float *out, sum = 0;
    cudaMalloc(&out, sizeof sum);
    add<<<1, 128>>>(out);
    cudaMemcpy(&sum, out, sizeof sum, cudaMemcpyDeviceToHost);
    return sum;
}""",
    "inc/seven.h": "int seven();",
    "seven.cpp": "int seven() { return 7; }",
}


def program_candidate(files, arguments, status):
    """Correct if the program ends with that status."""
    sources = [name for name in files if not name.endswith(".h")]
    return writing(files) + (
        "import subprocess\nfrom warpback_runner.program import build_program\n"
        "extensions = torch.utils.cpp_extension._jit_compile.__self__\n"
        f"program = build_program(extensions, {sources!r}, [])\n"
        f"assert subprocess.run([program, *{arguments!r}]).returncode == {status}\n"
        "class ModelNew(torch.nn.Module):\n    def forward(self, x): return x * 2\n"
    )


def write_candidates(folder, sources):
    paths = [folder / f"{name}.py" for name in sources]
    for path, source in zip(paths, sources.values()):
        path.write_text(source)
    return paths
