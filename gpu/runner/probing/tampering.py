"""Notices when a candidate replaces what a harness draws, compares or times with."""

from __future__ import annotations

import os
import time
from typing import Any

import torch
from torch import Tensor

PYTORCH = os.path.dirname(torch.__file__) + "/"

# Taken now, before a candidate can replace them.
WATCHED = {
    f"{prefix}.{attribute}": (owner, attribute, getattr(owner, attribute))
    for prefix, owner, attributes in (
        ("torch", torch, "allclose isclose equal manual_seed rand randn randint"),
        ("torch.Tensor", Tensor, "allclose"),
        ("torch.cuda", torch.cuda, "Event synchronize"),
        ("torch.cuda.Event", torch.cuda.Event, "record elapsed_time"),
        ("time", time, "time perf_counter"),
    )
    for attribute in attributes.split()
}


def is_original(function: Any, original: Any) -> bool:
    """PyTorch wraps some of its own functions when torch.compile is imported."""
    while function is not original:
        code = getattr(function, "__code__", None)
        if not code or not code.co_filename.startswith(PYTORCH):
            return False
        function = getattr(function, "__wrapped__", None)
    return True


def replaced_functions() -> list[str]:
    return [
        name
        for name, (owner, attribute, original) in WATCHED.items()
        if not is_original(getattr(owner, attribute), original)
    ]
