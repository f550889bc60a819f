"""Finds the compilers, headers and libraries that go with this PyTorch, and sets them up."""

from __future__ import annotations

import contextlib
import glob
import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from types import ModuleType
from unittest import mock

import torch

from .channel import Message

TORCH = os.path.dirname(torch.__file__)
CUDA_MAJOR = (torch.version.cuda or "0").split(".")[0]
DRIVER = "libcuda.so.1"

# Set by discover(), for the stock build and for loading modules.
cuda_libraries: list[str] = []


def existing(paths: Iterable[str | None]) -> list[str]:
    return list(
        dict.fromkeys(os.path.abspath(path) for path in paths if path and os.path.exists(path))
    )


def find_in(folders: Iterable[str], name: str) -> str | None:
    return next(iter(existing(os.path.join(folder, name) for folder in folders)), None)


def calls_driver(extension: Message) -> bool:
    files = extension["sources"] + extension["headers"]
    return any(re.search(r"\bcu[A-Z]\w+\s*\(", file["text"]) for file in files)


def printed_by(command: list[str], pattern: str) -> str | None:
    with contextlib.suppress(OSError):
        printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        found = re.search(pattern, printed)
        return found[0] if found else None
    return None


def pip_cuda_roots() -> list[str]:
    """CUDA 13's wheels share one folder; CUDA 12's have one each."""
    roots = [
        root for folder in sys.path for root in sorted(glob.glob(f"{glob.escape(folder)}/nvidia/*"))
    ]
    return [
        root
        for root in roots
        if not re.fullmatch(rf"cu(?!{CUDA_MAJOR}$)\d+", os.path.basename(root))
    ]


def header_version(include: str) -> int:
    with (
        contextlib.suppress(OSError),
        open(f"{include}/cuda_runtime_api.h", errors="replace") as header,
    ):
        found = re.search(r"#define\s+CUDART_VERSION\s+(\d+)", header.read())
        return int(found[1]) if found else 0
    return 0


def under(root: str, name: str) -> list[str]:
    return [f"{root}/{name}", *glob.glob(f"{glob.escape(root)}/targets/*/{name}")]


def toolkit_home() -> str | None:
    """A toolkit with nvcc, of PyTorch's major version: the user's choice, else PyTorch's own."""
    nvcc = shutil.which("nvcc")
    homes = [
        os.environ.get("CUDA_HOME"),
        os.environ.get("CUDA_PATH"),
        *pip_cuda_roots(),
        sys.prefix,
    ]
    homes += [
        nvcc and os.path.dirname(os.path.dirname(nvcc)),
        "/usr/local/cuda",
        *glob.glob("/usr/local/cuda-*"),
    ]
    for home in existing(homes):
        matches = any(
            str(header_version(include) // 1000) == CUDA_MAJOR for include in under(home, "include")
        )
        if matches and os.path.exists(f"{home}/bin/nvcc"):
            return home
    return None


def cuda_facts(home: str | None) -> Message:
    roots = [*([home] if home else []), *pip_cuda_roots()] if torch.version.cuda else []
    includes = existing(
        folder
        for root in roots
        for name in ("include", "include/cccl")
        for folder in under(root, name)
    )
    if roots and not find_in(
        includes, "crt/host_config.h"
    ):  # CUDA 12's wheels lack it; Triton has it
        includes += existing(f"{folder}/triton/backends/nvidia/include" for folder in sys.path)
    library_roots = [*pip_cuda_roots(), *roots, sys.prefix] if roots else []
    cuda_libraries[:] = existing(
        folder
        for root in library_roots
        for name in ("lib64", "lib")
        for folder in under(root, name)
    )
    runtime = find_in(includes, "cuda_runtime_api.h")
    complete = runtime and find_in(includes, "crt/host_config.h")
    nvrtc = f"libnvrtc.so.{CUDA_MAJOR}"
    return {
        "cuda_includes": includes,
        "cuda_include": os.path.dirname(runtime) if runtime and complete else None,
        "cuda_number": header_version(os.path.dirname(runtime)) if runtime else 0,
        "nvrtc": find_in(cuda_libraries, nvrtc) or nvrtc,
        "nvcc": home and f"{home}/bin/nvcc",
    }


def cuda_tools(home: str | None) -> Message:
    """An older disassembler may not read the code of PyTorch's own toolkit, so that comes first."""
    own = [f"{root}/bin" for root in [*filter(None, [home]), *pip_cuda_roots()]]
    usual = [
        os.environ["PATH"],
        *own,
        "/usr/local/cuda/bin",
        *sorted(glob.glob("/opt/nvidia/nsight-compute/*"), reverse=True),
        *(f"{folder}/triton/backends/nvidia/bin" for folder in sys.path),
    ]
    return {
        "nvdisasm": shutil.which("nvdisasm", path=":".join(own + usual)),
        "cuobjdump": shutil.which("cuobjdump", path=":".join(own + usual)),
        "ncu": shutil.which("ncu", path=":".join(usual)),
        "sanitizer": shutil.which("compute-sanitizer", path=":".join(usual)),
    }


def profiler_folders(ncu: str | None) -> list[str]:
    """A toolkit's ncu is a script, which looks for the real one in these places."""
    if not ncu:
        return []
    beside = f"{glob.escape(os.path.dirname(os.path.dirname(ncu)))}/nsight-compute*"
    return [
        os.path.dirname(os.path.realpath(ncu)),
        *glob.glob(beside),
        "/opt/nvidia/nsight-compute",
    ]


def import_cpp_extension() -> ModuleType:
    """Some versions ask for a GPU on import, which would make CUDA unusable in every fork."""
    with mock.patch.object(torch.cuda, "is_available", lambda: True):
        from torch.utils import cpp_extension
    return cpp_extension


def abi_flags(cpp_extension: ModuleType) -> list[str]:
    """What PyTorch before 2.9 adds so that an extension matches its own build."""
    flags = [
        flag
        for name in ("_get_pybind11_abi_build_flags", "_get_glibcxx_abi_build_flags")
        for flag in getattr(cpp_extension, name, list)()
    ]
    return shlex.split(" ".join(flags))


def cxx_standard(cpp_extension: ModuleType) -> str:
    """The one that PyTorch's own build asks for. It has no setting that tells."""
    found = re.search(r"-fPIC\W+std=(c\+\+\d+)", inspect.getsource(cpp_extension))
    return found[1] if found else "c++20"


def compiler_prefix(program: str | None) -> str | None:
    return program and os.path.dirname(os.path.dirname(os.path.realpath(program)))


def readable_paths(facts: Message, home: str | None) -> list[str]:
    paths = [
        sys.prefix,
        sys.base_prefix,
        *sys.path,
        os.path.dirname(TORCH),
        home,
        *facts["includes"],
        *cuda_libraries,
    ]
    paths += os.environ.get("LD_LIBRARY_PATH", "").split(":")
    paths += [
        compiler_prefix(facts["cxx"]),
        facts["nvcc"] and compiler_prefix(facts["nvcc"]),
        facts["ninja"],
        facts["nvdisasm"],
        facts["cuobjdump"],
    ]
    # ~/.local holds far more than tools.
    return [path for path in existing(paths) if os.path.basename(path) != ".local"]


def note_missing(facts: Message) -> None:
    for_cpp = for_cuda = None
    if not facts["cxx"]:
        for_cpp = "no C++ compiler: install g++"
    elif not facts["python_include"]:
        for_cpp = "Python.h is missing: install Python's development files (python3-dev)"
    if not torch.version.cuda:
        for_cuda = f"PyTorch {torch.__version__} was built without CUDA"
    elif not facts["cuda_include"]:
        for_cuda = (
            f"the headers of CUDA {CUDA_MAJOR} are missing: "
            "set CUDA_HOME, or run 'warpback doctor --fix'"
        )
    facts.update(missing_for_cpp=for_cpp, missing_for_cuda=for_cpp or for_cuda)


def discover() -> Message:
    """Also sets this process's environment, which the stock build and the candidate inherit."""
    os.environ["PATH"] = f"{os.path.dirname(sys.executable)}:{os.environ.get('PATH', os.defpath)}"
    home = toolkit_home()
    if home:
        os.environ["CUDA_HOME"] = home
    cpp_extension = import_cpp_extension()
    cxx = shutil.which(os.environ.get("CXX", "c++"))
    python_include = sysconfig.get_path("include", scheme="posix_prefix")
    macros = [flag[2:] for flag in cpp_extension.COMMON_NVCC_FLAGS if flag.startswith("-D")]
    facts: Message = {
        "python": sys.executable,
        "python_version": sys.version.split()[0],
        "python_include": python_include if os.path.exists(f"{python_include}/Python.h") else None,
        "torch": str(torch.__version__),
        "torch_include": f"{TORCH}/include",
        "torch_lib": f"{TORCH}/lib",
        "cuda": torch.version.cuda,
        "cxx": cxx,
        "cxx_version": cxx and printed_by([cxx, "--version"], r".+"),
        "cxx_standard": cxx_standard(cpp_extension),
        "cxx_flags": abi_flags(cpp_extension),
        "has_gold": bool(cxx and printed_by([cxx, "-fuse-ld=gold", "-Wl,--version"], "GNU gold")),
        "nvcc_macros": "".join(f"#define {macro} 1\n" for macro in macros),
        "ninja": shutil.which("ninja"),
        **cuda_tools(home),
        **cuda_facts(home),
    }
    torch_includes = [facts["torch_include"], f"{TORCH}/include/torch/csrc/api/include"]
    facts["includes"] = existing(
        [*torch_includes, *facts["cuda_includes"], facts["python_include"]]
    )
    facts["profiler_folders"] = existing(profiler_folders(facts["ncu"]))
    facts["readable"] = readable_paths(facts, home)
    identity = (
        "python_version",
        "torch",
        "cxx",
        "cxx_version",
        "cxx_flags",
        "includes",
        "cuda_number",
        "nvrtc",
        "nvcc",
    )
    facts["identity"] = json.dumps([facts[name] for name in identity] + [torch.version.git_version])
    note_missing(facts)
    return facts
