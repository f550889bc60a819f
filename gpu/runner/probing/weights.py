"""Varies the weights that start as constants, such as a norm's ones and zeros.

That happens where the constructor makes them, so a kernel that folds them there sees the change.
Two models share no names, so a weight is known by its value and its number of elements.
"""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import torch
from torch import Tensor
from torch.nn.parameter import is_lazy
from torch.overrides import TorchFunctionMode

Constant = tuple[float, int]

LEAST_STEP, MOST_STEP = 0.25, 0.75
PERIOD = 4099  # of the values: a prime, so that no row repeats another
MOST_PARTS = 16  # of a merged weight; a value that is rarer than that is there by chance


def has_values(tensor: Tensor) -> bool:
    if is_lazy(tensor) or tensor.is_meta:
        return False
    return tensor.is_floating_point() and tensor.numel() > 0 and tensor.layout == torch.strided


def constant_of(tensor: Tensor) -> Constant | None:
    if not has_values(tensor):
        return None
    low, high = map(float, tensor.detach().float().aminmax())
    # The model may be cast to bfloat16 after it is made.
    rounded = float(torch.tensor(low, device="cpu").bfloat16())
    return (rounded, tensor.numel()) if low == high and math.isfinite(low) else None


def constant_parts(tensor: Tensor, wanted: list[Constant]) -> set[Constant]:
    """The wanted constants that were written into a larger tensor, and so were not varied."""
    if not has_values(tensor) or constant_of(tensor):
        return set()
    rounded = tensor.detach().bfloat16()
    counts = {value: int((rounded == value).sum()) for value in dict(wanted)}
    return {
        (value, counts[value])
        for value, count in wanted
        if counts[value] >= max(count, tensor.numel() // MOST_PARTS)
    }


def held_tensors(model: torch.nn.Module) -> list[Tensor]:
    attributes = [each for module in model.modules() for each in vars(module).values()]
    plain = [each for each in attributes if isinstance(each, Tensor)]
    return [*model.parameters(), *model.buffers(), *plain]


def constant_weights(model: Any, varied: list[Constant]) -> list[Constant]:
    """A lone number other than 0 or 1 is a setting, which a kernel may take from its arguments."""
    model = getattr(model, "func", model)
    if not isinstance(model, (torch.nn.Module, torch.jit.ScriptModule)):
        return []
    statistics = [each for name, each in model.named_buffers() if "running_" in name]
    whole = map(constant_of, (*model.parameters(), *statistics))
    found = {each for each in whole if each and (each[1] > 1 or each[0] in (0, 1))}
    if varied:
        for tensor in held_tensors(model):
            found |= constant_parts(tensor, varied)
    return sorted(found)


def varied_values(constant: Constant) -> Tensor:
    """A weight other than 0 keeps its sign: a variance must, and a kernel may count on it."""
    value, count = constant
    generator = torch.Generator().manual_seed(count + hash(value) % 2**31)
    draws = torch.rand(2, PERIOD, generator=generator, device="cpu", dtype=torch.float32)
    steps = LEAST_STEP + (MOST_STEP - LEAST_STEP) * draws[0]
    if value == 0:
        values = steps.copysign(draws[1] - 0.5)
    else:
        values = value + steps * math.copysign(max(abs(value), 1), value)
    return values.repeat(count // PERIOD + 1)[:count]


class VariedWeights(TorchFunctionMode):
    """Overwrites each result that is one of these constants."""

    def __init__(self, constants: list[Constant]) -> None:
        super().__init__()
        self.constants = constants
        self.sizes = {count for _, count in constants}
        self.varied: Counter[Constant] = Counter()

    def may_be_weight(self, result: Any) -> bool:
        return (
            isinstance(result, Tensor)
            and result.numel() in self.sizes
            and not result.is_meta
            and not (result.is_cuda and torch.cuda.is_current_stream_capturing())
        )

    def __torch_function__(
        self, function: Any, _types: Any, args: Any = (), options: Any = None
    ) -> Any:
        result = function(*args, **(options or {}))
        name = getattr(function, "__name__", "")
        # New memory is often zeros by chance, and so are its views.
        is_fill = name.endswith("_") and not name.startswith("__")
        if "empty" in name or not self.may_be_weight(result):
            return result
        is_view = result._base is not None or name in ("__get__", "detach", "to")
        constant = constant_of(result) if is_fill or not is_view else None
        if constant and constant in self.constants:
            result.detach().copy_(varied_values(constant).view(result.shape))
            self.varied[constant] += 1
        return result
