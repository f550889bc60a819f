"""Builds what tests/drawing/checks.py needs, and runs it in the Python that has PyTorch."""

import json
import subprocess

from support import ROOT

RUNTIME = ROOT / "gpu/runtime"


def build_support(folder):
    (folder / "runner").symlink_to(ROOT / "gpu/runner")
    sources = [*RUNTIME.glob("*.c"), ROOT / "gpu/sandbox/confine.c"]
    flags = ["-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", f"-I{ROOT}"]
    subprocess.run(["cc", *flags, *sources, "-ldl", "-o", folder / "runtime.so"], check=True)


def build_for_cpu(folder):
    flags = ["-O2", "-ffp-contract=off", "-shared", "-fPIC"]
    source, library = ROOT / "tests/drawing/threads.cpp", folder / "threads.so"
    subprocess.run(["c++", *flags, source, "-o", library], check=True)
    return library


def build_for_gpu(folder):
    flags = ["-cubin", "-arch=native", "--fmad=false"]
    subprocess.run(["nvcc", *flags, RUNTIME / "draw.cu", "-o", folder / "draw.cubin"], check=True)
    return folder / "draw.cubin"


def check_draws(python, folder, build_kernel):
    build_support(folder)
    command = [python, "-B", ROOT / "tests/drawing/checks.py", folder, build_kernel(folder)]
    outcomes = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert outcomes
    assert not [f"{name}\n{failure}" for name, failure in outcomes.items() if failure]
