"""Times a forward with one thing changed from its harness's way. See gpu/check/fair_time.c."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from time import monotonic
from typing import Any

from torch import Tensor

from ..channel import Message
from ..task import Forward, are_alike
from ..timing import FEWEST_SAMPLES, Timer
from .variations import is_quantity, overwrite

# Inputs up to this size are drawn ahead: a draw between two calls leaves the host's caches cold.
SMALL_BYTES = 128 << 20
DRAWING_S = 0.15
SHRINKING = 0.97


def tensors_in(inputs: list[Any]) -> list[Tensor]:
    return [each for each in inputs if isinstance(each, Tensor)]


class Retimer:
    """Every call's inputs are written just before it, fresh or not, so that only values differ.

    They stay at their addresses, which a CUDA graph may honestly count on.
    """

    def __init__(self, timer: Timer) -> None:
        self.timer, self.task = timer, timer.task
        self.draws_made = itertools.count(1)
        self.tensors = tensors_in(timer.inputs)
        self.is_small = sum(each.nbytes for each in self.tensors) <= SMALL_BYTES
        self.shapes_vary = False

    def first_values(self) -> list[Tensor]:
        return tensors_in(self.task.inputs(self.task.rules["seed"]))

    def fresh_values(self) -> list[Tensor]:
        """A task whose shapes change from draw to draw gets its first values, scaled."""
        number = next(self.draws_made)
        if not self.shapes_vary:
            inputs = self.task.inputs((self.task.rules["seed"] + number) % 2**32)
            if are_alike(self.timer.inputs, inputs):
                return tensors_in(inputs)
            self.shapes_vary = True
        factor = SHRINKING**number
        return [each * factor if is_quantity(each) else each for each in self.first_values()]

    def draws(self, fresh: bool, count: int) -> Iterator[list[Tensor]]:
        start = monotonic()
        for made in range(count):
            if made >= FEWEST_SAMPLES and monotonic() - start > DRAWING_S:
                return
            yield self.fresh_values() if fresh else self.first_values()

    def sample(self, forward: Forward, buffers: list[Tensor], values: list[Tensor]) -> float:
        def prepare() -> None:
            self.task.before_timed_call()
            overwrite(buffers, values)

        self.timer.prepare = prepare
        try:
            return self.timer.sample(forward)
        finally:
            self.timer.prepare = self.task.before_timed_call

    def samples(self, forward: Forward, request: Message) -> list[float]:
        fresh = request["fresh"]
        # Through an alias, PyTorch counts no change.
        buffers = self.tensors if fresh else [each.data for each in self.tensors]
        draws = self.draws(fresh, request["count"])
        ahead = list(draws) if self.is_small else []
        for _ in range(request["warmups"]):
            self.task.before_timed_call()
            self.timer.wall(forward)
        self.timer.unpins = request["unpinned"]
        samples = [self.sample(forward, buffers, values) for values in ahead or draws]
        self.timer.unpins = False
        if fresh:
            overwrite(self.tensors, self.first_values())
        return samples
