"""Builds a CUDA program with `main`, as plain nvcc would."""

from __future__ import annotations

import ctypes
import glob
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from . import toolchain
from .channel import Message

if TYPE_CHECKING:
    from .extensions import Extensions

# How a header's name starts, and the libraries that its user links.
LIBRARIES = {
    "cublas": ("cublas", "cublasLt"),
    "cudnn": ("cudnn",),
    "cufft": ("cufft",),
    "curand.h": ("curand",),
    "cusolver": ("cusolver",),
    "cusparse": ("cusparse",),
    "nccl": ("nccl",),
    "nvrtc": ("nvrtc",),
}


def library_words(name: str) -> list[str]:
    """By its whole path: NVIDIA's wheels lack the names that -l looks for."""
    for folder in toolchain.cuda_libraries:
        for path in sorted(glob.glob(f"{glob.escape(folder)}/lib{name}.so.*")):
            return [path, f"-Wl,-rpath,{folder}"]
    return []


def driver_words() -> list[str]:
    try:
        ctypes.CDLL(toolchain.DRIVER)
    except OSError:  # it still has to compile on a machine with no GPU
        return ["-Wl,--unresolved-symbols=ignore-all"]
    with open("/proc/self/maps") as maps:
        return re.findall(r"/\S*/libcuda\.so\S*", maps.read())[:1]


def link_words(text: str) -> list[str]:
    names = ["cudart"]
    for header, libraries in LIBRARIES.items():
        if re.search(rf'include\s*[<"]{re.escape(header)}', text):
            names += libraries
    words = [word for name in names for word in library_words(name)]
    return [*words, "-lpthread", "-ldl", "-lrt"]


def as_program(extension: Message) -> Message:
    """With the flags and the libraries that its files show it to need."""
    text = "\n".join(file["text"] for file in extension["sources"] + extension["headers"])
    driver = driver_words() if toolchain.calls_driver(extension) else []
    threads = ["-Xcompiler=-fopenmp"] if "<omp.h>" in text else []
    return {
        **extension,
        "is_program": True,
        "link_words": link_words(text) + driver,
        "nvcc_words": extension["nvcc_words"] + threads,
    }


def build_program(extensions: Extensions, sources: Sequence[Path], include: Sequence[Path]) -> Path:
    """The executable. A failed build raises, and sets `extensions.error`, as load_inline's does."""
    extension = extensions.describe(
        {"name": "program", "sources": sources, "extra_include_paths": include, "with_cuda": True}
    )
    built = extensions.request(as_program(extension))
    # The cache's copy may not be executed, and the sandbox ignores chmod.
    path = Path(tempfile.mkdtemp(prefix=".program-"), "program")
    with (
        open(built["module"], "rb") as cached,
        open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o700), "wb") as copy,
    ):
        shutil.copyfileobj(cached, copy)
    return path
