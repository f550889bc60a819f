"""The builders, as far as they can be seen without a GPU."""

import json
import subprocess

from replay_cases import (
    BUILD_TIMEOUT,
    FAST_BUILDS,
    KERNELS,
    MISTAKES,
    inline_candidate,
    replay,
    write_candidates,
)
from support import BINARY

FAST_ONLY = ("--compile-only", "--builder", "nvrtc")


def compile_sources(replayer, sources, *flags):
    paths = write_candidates(replayer.folder, sources)
    return dict(
        zip(sources, replayer.json("replay", *paths, *flags, status=None, timeout=BUILD_TIMEOUT))
    )


def test_the_examples_take_the_fast_path(replayer):
    for kernel, result in replay(replayer, FAST_BUILDS, "double.py", *FAST_ONLY).items():
        assert (result["verdict"], result["builder"]) == ("compiled", "nvrtc"), (
            kernel,
            result["reason"],
        )


def test_the_fast_build_passes_none_of_the_usual_mistakes(replayer):
    results = compile_sources(replayer, {"good": inline_candidate(), **MISTAKES}, *FAST_ONLY)
    assert results.pop("good")["verdict"] == "compiled"
    passed = [
        name
        for name, result in results.items()
        if "the fast build refused it" not in (result["reason"] or "")
    ]
    assert not passed
    assert "cuda.cu(5)" in results["undefined_name"]["reason"]
    assert "too much global constant data" in results["too_much_constant_memory"]["reason"]


def test_compiling_needs_no_model_in_the_reference(replayer):
    (stub,) = write_candidates(replayer.folder, {"stub": "# The task is kept elsewhere."})
    flags = ("--ref", stub)
    assert (
        compile_sources(replayer, {"good": inline_candidate()}, *flags, *FAST_ONLY)["good"][
            "verdict"
        ]
        == "compiled"
    )
    result = compile_sources(
        replayer, {"plain": "class ModelNew: pass"}, *flags, "--device", "cpu"
    )["plain"]
    assert result["verdict"] == "not_run" and "defines no Model" in result["reason"]


def test_the_stock_build_judges_a_doubtful_error(replayer):
    # Without PyTorch's headers, so that it takes seconds.
    broken = (
        "import torch.utils.cpp_extension as e\n"
        "e.load_inline('bad', 'int x;', '__global__ void k() { __o; }', no_implicit_headers=True)"
    )
    result = compile_sources(replayer, {"broken": broken}, "--compile-only", "--no-cache")["broken"]
    assert (result["verdict"], result["builder"]) == ("compile_error", "stock")
    assert '"__o" is undefined' in result["reason"]
    assert "NVRTC rejects" in result["fallback_reason"]
    assert "[1/1] " in result["output"] and "main.cpp" not in result["output"]

    swallowed = f"import torch\ntry: exec({broken!r})\nexcept RuntimeError: pass\n"
    result = compile_sources(replayer, {"swallowed": swallowed}, "--compile-only")["swallowed"]
    assert (result["verdict"], result["cached"]) == ("compile_error", True)


def test_a_cpp_extension_runs_on_the_cpu(replayer):
    cpp = """torch::Tensor run(torch::Tensor x) {
        TORCH_CHECK(x.dim() == N, "wants rank ", N);
        return x + x;
    }"""
    source, failing = (inline_candidate(None, cpp.replace("N", rank)) for rank in "23")
    flags = ("--ref", KERNELS / "tasks/double.py", "--device", "cpu")
    results = compile_sources(replayer, {"passes": source, "fails": failing}, *flags)
    assert (results["passes"]["verdict"], results["passes"]["builder"]) == ("correct", "nvrtc")
    assert results["fails"]["reason"] == "RuntimeError: wants rank 3"


def test_a_build_is_made_once_among_processes_and_cleared_on_request(replayer):
    (path,) = write_candidates(
        replayer.folder,
        {
            "kernel": inline_candidate(
                cpp=f"// {replayer.folder}\ntorch::Tensor run(torch::Tensor);"
            )
        },
    )
    command = [BINARY, "replay", path, "--json", *FAST_ONLY]
    replayer.run("cache", "--clear-builds")
    processes = [
        subprocess.Popen(command, env=replayer.env, stdout=subprocess.PIPE) for _ in range(2)
    ]
    results = [json.loads(process.communicate(timeout=BUILD_TIMEOUT)[0]) for process in processes]
    assert sorted((result["verdict"], result["cached"]) for result in results) == [
        ("compiled", False),
        ("compiled", True),
    ]

    def entries(*flags):
        return {row["kind"]: row["entries"] for row in replayer.json("cache", *flags)}

    assert entries()["builds"] == 1
    assert entries("--clear-builds")["builds"] == 0
    assert entries()["headers"] >= 1


def test_triton_has_nothing_to_compile(replayer):
    (result,) = replay(replayer, ["builds/with_triton.py"], "double.py", "--compile-only").values()
    assert (result["verdict"], result["builder"]) == ("not_run", "none")


def test_doctor_builds_a_kernel_and_names_what_is_missing(replayer):
    replayer.env["CUDA_VISIBLE_DEVICES"] = ""
    checks = {row["check"]: row for row in replayer.json("doctor", status=1, timeout=BUILD_TIMEOUT)}
    assert [name for name, row in checks.items() if row["required"] and not row["ok"]] == ["GPU"]
    assert "not launched" in checks["a real kernel"]["detail"]


def test_the_kernels_of_the_real_pages_take_the_fast_path(replayer, corpus):
    replayer.run("import", corpus / "pages")
    addresses = [
        kernel["address"]
        for run in replayer.json("ls")
        for kernel in replayer.json("kernels", run["id"])
    ]
    results = replayer.json("replay", *addresses, *FAST_ONLY, timeout=BUILD_TIMEOUT)
    assert [result["verdict"] for result in results] == ["compiled"] * 14


def test_the_first_build_in_an_empty_cache_loads(replayer):
    replayer.env["XDG_CACHE_HOME"] = str(replayer.folder / "cache")
    source = (
        "import torch.utils.cpp_extension as e\n"
        "e.load_inline('first', 'int x;', no_implicit_headers=True, is_python_module=False)\n"
        "class ModelNew: pass"
    )
    results = compile_sources(replayer, {"first": source}, "--compile-only", "--builder", "stock")
    assert results["first"]["verdict"] == "compiled", results["first"]["reason"]
