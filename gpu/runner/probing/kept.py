"""The outputs that strict probes keep, and their comparison. See gpu/check/compare.h."""

from __future__ import annotations

import math
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.linalg import vector_norm

from ..channel import Message
from ..compare import CHUNK, as_real, widened
from .mailbox import Mailbox

INTEGERS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
TINY = 1e-15  # the squares of smaller values are lost in float32

equal = torch.equal  # before a candidate can replace it


def paired_chunks(left: Tensor, right: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Whole outputs can be too large to have temporaries of their size."""
    return zip(left.reshape(-1).split(CHUNK), right.reshape(-1).split(CHUNK))


def as_integers(tensor: Tensor) -> Tensor:
    if tensor.stride() != (1,):
        tensor = tensor.clone(memory_format=torch.contiguous_format)
    return tensor.view(INTEGERS[tensor.element_size()])


def same_bytes(left: Tensor, right: Tensor) -> bool:
    return (left.shape, left.dtype) == (right.shape, right.dtype) and all(
        equal(as_integers(a), as_integers(b))
        for a, b in paired_chunks(as_real(left), as_real(right))
    )


def errors_of(expected: Tensor, actual: Tensor) -> Tensor:
    """NaN matches NaN, and an infinity itself. Any other pair with one is infinitely far apart."""
    errors = (expected - actual).abs_().nan_to_num_(nan=torch.inf, posinf=torch.inf)
    return errors.masked_fill_((expected == actual) | (expected.isnan() & actual.isnan()), 0)


def distance(left: list[Tensor], right: list[Tensor]) -> float:
    gaps = [
        float(errors_of(a.float(), b.float()).max())
        for first, second in zip(left, right)
        if first.numel() and first.shape == second.shape
        for a, b in paired_chunks(first, second)
        if not same_bytes(a, b)
    ]
    reshaped = [torch.inf for a, b in zip(left, right) if a.shape != b.shape]
    return max(gaps + reshaped, default=0.0)


def sizes_of(part: Tensor) -> tuple[float, float, int]:
    """The sum of the finite values' squares, the largest of them, and the number of the others."""
    part = part.to(widened(part))
    norm, largest = torch.stack([vector_norm(part), vector_norm(part, torch.inf)]).tolist()
    if math.isfinite(norm) and largest > TINY:
        return norm * norm, largest, 0
    is_finite = part.isfinite()
    finite = part.double().where(is_finite, 0)
    others = len(part) - int(is_finite.count_nonzero())
    return float(finite.square().sum()), float(finite.abs().max()), others


def statistics(tensor: Tensor) -> Message:
    parts = tensor.view(-1).split(4 * CHUNK) if tensor.numel() else [tensor.new_zeros(1)]
    squares, largest, not_finite = zip(*map(sizes_of, parts))
    return {
        "dtype": str(tensor.dtype).removeprefix("torch."),
        "shape": list(tensor.shape),
        "rms": math.sqrt(sum(squares) / max(tensor.numel() - sum(not_finite), 1)),
        "largest": max(largest),
        "not_finite": sum(not_finite),
    }


def quick_tally(expected: Tensor, actual: Tensor, absolute: float, relative: float) -> Message:
    """The usual case, in few passes: all is finite and within the tolerance. Otherwise empty."""
    errors = (expected - actual).abs_()
    sizes = [errors.max(), vector_norm(errors)]
    sizes.append(errors.div_(expected.abs().mul_(relative).add_(absolute)).max())
    largest, norm, excess = torch.stack(sizes).tolist()
    if not (excess < 1 and math.isfinite(norm)):
        return {}
    return {"wrong": 0, "largest": largest, "squares": norm * norm, "excess": excess}


def tally(expected: Tensor, actual: Tensor, request: Message) -> Message:
    """`largest`, `squares` and `excess` are of the errors that are finite."""
    absolute, relative = float(request["absolute"]), float(request["relative"])
    if same_bytes(expected, actual):
        return {"wrong": 0, "largest": 0.0, "squares": 0.0, "excess": 0.0}
    if expected.is_floating_point():
        wide = torch.promote_types(widened(expected), widened(actual))
        if facts := quick_tally(expected.to(wide), actual.to(wide), absolute, relative):
            return facts
    expected, actual = expected.double(), actual.double()
    errors = errors_of(expected, actual)
    if request["finite_only"]:
        errors.masked_fill_(~expected.isfinite(), 0)
    allowed = expected.abs().nan_to_num_(0, posinf=0).mul_(relative).add_(absolute)
    is_infinite = errors == torch.inf
    wrong, finite = (errors > allowed) | is_infinite, errors.masked_fill(is_infinite, 0)
    facts = {
        "wrong": int(wrong.count_nonzero()),
        "infinite": int(is_infinite.count_nonzero()),
        "largest": float(finite.max()),
        "squares": float(vector_norm(finite).square()),
        "excess": float(finite.div_(allowed).nan_to_num_(0, posinf=torch.inf).max()),
    }
    if facts["wrong"]:
        at = int(errors.masked_fill_(~wrong, -1).argmax())
        facts.update(
            offset=at,
            worst=float(errors[at]),
            expected=float(expected[at]),
            actual=float(actual[at]),
        )
    return facts


class Kept:
    def __init__(self) -> None:
        self.outputs: dict[str, list[Tensor]] = {}
        self.mailbox: Mailbox | None = None

    def part(self, name: str, request: Message) -> Tensor:
        whole = self.outputs[name][request["output"]].view(-1)
        return whole[request["start"] :][: request["count"]]

    def post(self, request: Message) -> None:
        assert self.mailbox
        part = self.part(request["kept_as"], request)
        self.mailbox.slots(part.dtype, len(part)).copy_(part)

    def tally(self, request: Message) -> Message:
        expected = self.part(request["kept_as"], request)
        if request["against"]:
            actual = self.part(request["against"], request)
        else:
            assert self.mailbox
            dtype = vars(torch)[request["dtype"]]  # a name that the other process gave
            actual = self.mailbox.slots(dtype, len(expected)).to(expected.device, copy=True)
        return tally(expected, actual, request)
