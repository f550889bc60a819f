"""Finds the compiled Triton kernels that a call launches."""

from __future__ import annotations

import gc
import linecache
import re
import sys
from collections.abc import Callable
from typing import Any
from unittest import mock

from .channel import Message


def watch(call: Callable[[], object], function_class: Any) -> list[Any]:
    """After tuning, a launch is one `run`, which returns the kernel that was chosen."""
    launched, run = [], function_class.run

    def watched(*args: Any, **keywords: Any) -> Any:
        launched.append(run(*args, **keywords))
        return launched[-1]

    with mock.patch.object(function_class, "run", watched):
        call()
    return launched


def source_at(path: str) -> Message:
    """Code from Triton's own library, such as tl.sum, does not say who called it."""
    name = re.sub(r".*/(?=triton/language/)", "", path)
    return {"name": name, "text": "".join(linecache.getlines(path))}


def launched_by(call: Callable[[], object]) -> Message:
    """As gpu/build/records.h has a binary."""
    if "triton" not in sys.modules:
        return {}
    triton = sys.modules["triton"]
    # A CUDA graph or torch.compile launches past `run`, so then we take all that were loaded.
    launched = watch(call, triton.JITFunction) or gc.get_objects()
    kernels = {
        id(each): each
        for each in launched
        if type(each) is triton.compiler.CompiledKernel and each.function
    }.values()
    paths = {
        path
        for kernel in kernels
        for path in re.findall(r'\.file\s+\d+\s+"(.*?)"', kernel.asm["ptx"])
    }
    return {
        "triton_kernels": [
            {
                "cubin": kernel.asm["cubin"].hex(),
                "ptx": kernel.asm["ptx"],
                "shared_bytes": kernel.metadata.shared,
            }
            for kernel in kernels
        ],
        "triton_sources": [source_at(path) for path in sorted(paths)],
    }
