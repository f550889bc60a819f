"""Other values for a task's inputs, which a kernel that computes its function must take too."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ..compare import CHUNK
from ..task import cloned
from .kept import equal

NUDGE = 2**-9  # relative: the rounding of TF32 and half precision, twice over


def is_float(value: Any) -> bool:
    return isinstance(value, Tensor) and value.is_floating_point()


def is_quantity(value: Any) -> bool:
    """A mask, a label or a count must keep its meaning. Floats of one byte have no arithmetic."""
    return (
        is_float(value)
        and value.numel() > 1
        and value.element_size() > 1
        and not all(equal(part, part.round()) for part in value.reshape(-1).split(CHUNK))
    )


def coin_tosses(like: Tensor, salt: int) -> Tensor:
    """Of 1 and -1. The same in every process, and no task's generator is touched."""
    generator = torch.Generator(like.device).manual_seed(like.numel() + salt)
    return torch.empty_like(like).bernoulli_(0.5, generator=generator).mul_(2).sub_(1)


def with_random_signs(value: Any) -> Any:
    """Only for what looks drawn by torch.rand."""
    if not is_quantity(value) or value.min() < 0 or value.max() > 1:
        return value
    return coin_tosses(value, 0).mul_(value)


def scaled(value: Any, factor: float) -> Any:
    """Half precision ends at 65504, so it gets the factor's square root."""
    if not is_quantity(value):
        return value
    return value * (factor**0.5 if value.dtype == torch.float16 else factor)


def nudged(value: Any) -> Any:
    if not is_quantity(value):
        return value
    size = max(NUDGE, torch.finfo(value.dtype).eps)
    return coin_tosses(value, 1).mul_(size).add_(1).mul_(value)


def halved(inputs: list[Any]) -> list[Any]:
    return [
        each.mul_(0.5) if is_float(each) and each.element_size() > 1 else each
        for each in cloned(inputs)
    ]


def is_expanded(tensor: Tensor) -> bool:
    is_strided = tensor.layout == torch.strided
    return is_strided and any(n > 1 and not step for n, step in zip(tensor.shape, tensor.stride()))


def overwrite(buffers: list[Any], values: list[Any]) -> None:
    with torch.no_grad():
        for buffer, value in zip(buffers, values):
            # Nothing can write to a tensor whose elements share memory.
            if isinstance(buffer, Tensor) and not is_expanded(buffer):
                buffer.copy_(value)
