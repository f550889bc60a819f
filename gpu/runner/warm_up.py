"""What a runner can do on the GPU before its turn: make its context, and load PyTorch's code."""

from __future__ import annotations

import contextlib
import re

import torch
from torch.nn import functional

from .compare import compare
from .probing.kept import same_bytes, statistics


def convolve(x: torch.Tensor) -> None:
    functional.conv2d(x.view(1, 16, 16, 16), x[:9].view(16, 16, 3, 3))


def multiply(x: torch.Tensor) -> None:
    functional.linear(x @ x.T, x[:, :16], x[0, :16])


# Words in a reference, and a call that loads the library which they will need.
LIBRARIES = {
    r"[cC]onv(Transpose|_transpose)?\dd": convolve,
    r"Linear|matmul|mm\(|einsum|@": multiply,
}


def warm_up(reference: str, for_probes: bool) -> None:
    """On zeros, so that it leaves nothing in freed memory for a kernel to find."""
    x = torch.zeros(16, 256, device="cuda", dtype=torch.float32)
    with contextlib.suppress(RuntimeError):  # the reference will say so, if it needs that library
        for words, call in LIBRARIES.items():
            if re.search(words, reference):
                call(x)
    if for_probes:
        same_bytes(x, x.clone().mul_(0.5))
        statistics(x + 1)
    else:
        compare(x, x, {"same_dtype": True, "atol": 0, "rtol": 1})
    torch.cuda.synchronize()
