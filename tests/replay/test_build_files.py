"""A build's own headers, libraries, files that are missing, programs, and old kernels."""

import json

import pytest
from replay_cases import (
    BUILD_TIMEOUT,
    KERNELS,
    MISTAKES,
    PROGRAM,
    THREE_FILES,
    program_candidate,
    write_candidates,
)

ON_CPU = ("--ref", KERNELS / "tasks/double.py", "--device", "cpu")

# Without PyTorch's headers, so that a stock build takes seconds.
LOADS = """import ctypes, os, pathlib, torch
from torch.utils.cpp_extension import load
for name, text in {files!r}.items():
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(name).write_text(text)
factor = ctypes.CDLL(load("own", {arguments}, is_python_module=False)).factor()
class ModelNew(torch.nn.Module):
    def forward(self, x): return x * factor
"""


def factor_from(include, value="VALUE"):
    return f'{include}\nextern "C" int factor() {{ return {value}; }}\n'


def replay_source(replayer, source, *flags):
    (path,) = write_candidates(replayer.folder, {"kernel": source})
    return replayer.json("replay", path, *flags, status=None, timeout=BUILD_TIMEOUT)[0]


def replay_files(replayer, files, arguments, *flags):
    return replay_source(replayer, LOADS.format(files=files, arguments=arguments), *ON_CPU, *flags)


@pytest.mark.parametrize("builder", ["nvrtc", "stock"])
def test_headers_are_found_as_the_compiler_finds_them(replayer, builder):
    files = {
        "src/a.cpp": factor_from(
            '#include "inc/math.h"\n#include <math.h>\n#include <deep/c.h>\n#include "d.h"',
            '0\n#include "step.inl"\n#include "step.inl"\n+ (int)floor(A + B + C + D)',
        ),
        "src/step.inl": "+ 1",
        "src/inc/math.h": '\ufeff#pragma once\r\n#include "common.h"\r\n#include "../common.h"\r\n',
        "src/inc/common.h": '#pragma once\n#include "math.h"\nconst int A = 5;',
        "src/common.h": "#ifndef G\n#define G\nconst int B = -5;\n#endif",
        "by path/deep/c.h": '#include "../../src/common.h"\nconst int C = 7;',
        "by_flag/d.h": "const int D = -7;",
    }
    arguments = (
        "['src/a.cpp'], extra_include_paths=['by path'], "
        "extra_cflags=['-I', os.path.abspath('by_flag')]"
    )
    result = replay_files(replayer, files, arguments, "--builder", builder)
    assert (result["verdict"], result["builder"]) == ("correct", builder), result
    assert replay_files(replayer, files, arguments, "--builder", builder)["cached"]
    files["by_flag/d.h"] = "const int D = -6;"
    assert replay_files(replayer, files, arguments, "--builder", builder)["verdict"] == "wrong"


def test_a_macro_may_name_the_header(replayer):
    files = {"a.cpp": factor_from('#define H "v.h"\n#include H'), "v.h": "#define VALUE 2"}
    assert replay_files(replayer, files, "['a.cpp']")["verdict"] == "correct"


def test_an_error_keeps_its_file_and_line(replayer):
    files = {"a.cpp": factor_from('#include "v.h"'), "v.h": "\n\n\nint other;\n"}
    assert "a.cpp:2:" in replay_files(replayer, files, "['a.cpp']", "--builder", "nvrtc")["reason"]
    files["v.h"] += "wrong;"
    for builder in ("nvrtc", "stock"):
        result = replay_files(replayer, files, "['a.cpp']", "--builder", builder)
        assert " v.h:5:" in f" {result['reason']}"


def test_device_code_in_a_header_takes_the_fast_build(replayer):
    result = replay_source(replayer, THREE_FILES, "--compile-only")
    assert (result["verdict"], result["builder"]) == ("compiled", "nvrtc"), result


def test_a_path_of_another_machine_is_looked_for_under_the_working_folder(replayer):
    files = {
        "src/a.cpp": factor_from("#include <v.h>"),
        "a.cpp": "a shorter match",
        "inc/v.h": "#define VALUE 2",
    }
    arguments = "['/home/agent/job/src/a.cpp'], extra_include_paths=['/home/agent/job/inc']"
    assert replay_files(replayer, files, arguments)["verdict"] == "correct"


@pytest.mark.parametrize(
    "source",
    [
        LOADS.format(files={}, arguments="['/home/agent/lost.cu']"),
        "import torch.utils.cpp_extension as e\ntry: e.load('x', ['lost.cu'])\nexcept: pass",
        "open('lost.cu').read()",
    ],
)
def test_a_source_that_was_not_saved_is_no_verdict(replayer, source):
    result = replay_source(replayer, source, *ON_CPU)
    assert (result["verdict"], result["cause"]) == ("not_run", "missing_source")
    assert "lost.cu" in result["reason"]


@pytest.mark.parametrize(
    ("header", "arguments", "cause", "words"),
    [
        ("<cutlass/cutlass.h>", "", "missing_header", "needs CUTLASS"),
        ('"kittens.cuh"', "", "missing_header", "needs ThunderKittens"),
        ('"beside.h"', "", "missing_header", "beside.h is missing: pass --include"),
        ("<theirs.h>", ", extra_include_paths=['/home/agent/lib']", "missing_header", "theirs.h"),
        ("<invented.h>", "", "build_error", "invented.h"),
    ],
)
def test_a_missing_header_is_the_kernels_only_if_nobody_had_it(
    replayer, header, arguments, cause, words
):
    files = {"a.cpp": factor_from(f"#include {header}")}
    result = replay_files(replayer, files, f"['a.cpp']{arguments}")
    assert (result["cause"], words in result["reason"]) == (cause, True), result


@pytest.mark.parametrize("padding", [0, 300_000])
def test_include_serves_a_library_and_an_edit_to_it_rebuilds(replayer, padding):
    library = replayer.folder / "library"
    headers = {
        "include/cutlass/cutlass.h": "#include <cutlass/util/value.h>\n" + "\n" * padding,
        "tools/util/include/cutlass/util/value.h": '#include "top.h"',
        "top.h": "#define VALUE 2",
    }
    for name, text in headers.items():
        (library / name).parent.mkdir(parents=True, exist_ok=True)
        (library / name).write_text(text)
    files = {"a.cpp": factor_from("#include <cutlass/cutlass.h>")}
    arguments = "['a.cpp'], extra_include_paths=['/home/agent/cutlass/include']"
    flags = ("--include", f"{library}/")
    for builder in ("nvrtc", "stock"):
        result = replay_files(replayer, files, arguments, *flags, "--builder", builder)
        assert result["verdict"] == "correct", result
    (library / "top.h").write_text("#define VALUE 3")
    assert replay_files(replayer, files, arguments, *flags)["verdict"] == "wrong"


def replay_logged(replayer, source, compiled):
    run = replayer.folder / f"run_{compiled}"
    run.mkdir()
    (run / "level_1_problem_1_sample_0_kernel.py").write_text(source)
    entry = {"sample_id": 0, "compiled": compiled, "correctness": compiled, "metadata": {}}
    (run / "eval_results.json").write_text(json.dumps({"1": [entry]}))
    known = {each["id"] for each in replayer.json("ls", status=None)}
    replayer.run("import", run)
    (new,) = {each["id"] for each in replayer.json("ls")} - known
    flags = ("--compile-only",)
    return replayer.json("replay", f"{new}:k1", *flags, status=None, timeout=BUILD_TIMEOUT)[0]


def test_the_log_says_whether_a_header_was_there(replayer):
    source = LOADS.format(files={"a.cpp": '#include "beside.h"'}, arguments="['a.cpp']")
    assert replay_logged(replayer, source, compiled=False)["cause"] == "build_error"
    source = source.replace('"beside.h"', "<theirs.h>")
    assert replay_logged(replayer, source, compiled=True)["cause"] == "missing_header"


def test_an_old_dispatch_is_rebuilt_only_if_it_built_in_its_day(replayer):
    source = MISTAKES["old_dispatch"]
    assert replay_logged(replayer, source, compiled=False)["verdict"] == "compile_error"
    result = replay_logged(replayer, source, compiled=True)
    assert (result["verdict"], result["builder"]) == ("compiled", "nvrtc")
    assert "scalar_type()" in result["source_notes"][0]


@pytest.mark.parametrize("builder", ["nvrtc", "stock"])
def test_a_program_is_built_as_nvcc_builds_it(replayer, builder):
    source = program_candidate(PROGRAM, arguments=[], status=7)
    result = replay_source(replayer, source, *ON_CPU, "--builder", builder)
    assert (result["verdict"], result["builder"]) == ("correct", builder), result
    assert "cuBLAS 1" in result["output"]


def test_a_program_that_does_not_link_is_a_compile_error(replayer):
    source = program_candidate({"main.cu": "int lost(); int main() { return lost(); }"}, [], 0)
    result = replay_source(replayer, source, *ON_CPU)
    assert (result["cause"], "lost()" in result["reason"]) == ("build_error", True), result
