"""The outputs that strict probes keep, and their comparison. See gpu/check/compare.h."""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor

from .channel import Message
from .compare import CHUNK, as_real
from .mailbox import Mailbox

INTEGERS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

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


def distance(left: list[Tensor], right: list[Tensor]) -> float:
    gaps = [
        float((a.float() - b.float()).abs().nan_to_num(nan=torch.inf).max())
        for first, second in zip(left, right)
        if first.numel() and first.shape == second.shape
        for a, b in paired_chunks(first, second)
        if not same_bytes(a, b)
    ]
    reshaped = [torch.inf for a, b in zip(left, right) if a.shape != b.shape]
    return max(gaps + reshaped, default=0.0)


def statistics(tensor: Tensor) -> Message:
    squares, largest = [], []
    for part in tensor.view(-1).split(CHUNK) if tensor.numel() else [tensor.new_zeros(1)]:
        wide = part.double()
        squares.append(wide.square().sum())
        largest.append(wide.abs().max())
    return {
        "dtype": str(tensor.dtype).removeprefix("torch."),
        "shape": list(tensor.shape),
        "rms": (float(torch.stack(squares).sum()) / max(tensor.numel(), 1)) ** 0.5,
        "largest": float(torch.stack(largest).max()),
    }


def tally(expected: Tensor, actual: Tensor, absolute: float, relative: float) -> Message:
    """NaN matches NaN, and an infinity itself. Any other pair with one is wrong."""
    if expected.dtype in (torch.float32, torch.float64) and actual.dtype == torch.float32:
        largest = float((expected - actual).abs_().max())
        if largest < absolute / 2:  # the usual case, in few passes; not so with a NaN
            return {"wrong": 0, "largest": largest}
    if same_bytes(expected, actual):
        return {"wrong": 0, "largest": 0.0}
    expected, actual = expected.double(), actual.double()
    errors = (expected - actual).abs_().nan_to_num_(nan=torch.inf, posinf=torch.inf)
    errors.masked_fill_((expected == actual) | (expected.isnan() & actual.isnan()), 0)
    wrong = (errors > expected.abs().mul_(relative).add_(absolute)) | (errors == torch.inf)
    facts: Message = {"wrong": int(wrong.count_nonzero()), "largest": float(errors.max())}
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
        return tally(expected, actual, float(request["absolute"]), float(request["relative"]))
