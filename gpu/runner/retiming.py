"""Times a forward with one thing changed from its harness's way. See gpu/check/fair_time.c."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from time import monotonic
from typing import Any

from torch import Tensor

from .task import Forward, are_alike, cloned
from .timing import FEWEST_SAMPLES, Timer
from .variations import is_quantity, overwrite

# Up to this size a call's time can depend on what the host and the caches did just before it.
SMALL_BYTES = 64 << 20
DRAWING_S = 0.5
SHRINKING = 0.97


class Retimer:
    def __init__(self, timer: Timer) -> None:
        self.timer, self.task = timer, timer.task
        self.seeds = itertools.count(self.task.rules["seed"] + 1)
        self.tensors = [each for each in timer.inputs if isinstance(each, Tensor)]
        self.is_small = sum(each.nbytes for each in self.tensors) <= SMALL_BYTES
        self.originals = cloned(self.tensors) if self.is_small else None
        self.factor = 1.0

    def draw(self) -> list[Tensor]:
        """A task whose shapes change from draw to draw gets its first values, scaled."""
        inputs = self.task.inputs(next(self.seeds) % 2**32)
        if are_alike(self.timer.inputs, inputs):
            return [each for each in inputs if isinstance(each, Tensor)]
        self.factor *= SHRINKING
        first = self.originals or self.first_values()
        return [each * self.factor if is_quantity(each) else each for each in first]

    def first_values(self) -> list[Tensor]:
        drawn = self.task.inputs(self.task.rules["seed"])
        return [each for each in drawn if isinstance(each, Tensor)]

    def draws(self, count: int) -> Iterator[list[Tensor]]:
        start = monotonic()
        for made in range(count):
            if made >= FEWEST_SAMPLES and monotonic() - start > DRAWING_S:
                return
            yield self.draw()

    def sample(self, forward: Forward, buffers: list[Tensor], values: list[Tensor]) -> float:
        def prepare() -> None:
            self.task.before_timed_call()
            writable = [pair for pair in zip(buffers, values) if all(pair[0].stride())]
            overwrite([buffer for buffer, _ in writable], [value for _, value in writable])

        self.timer.prepare = prepare
        try:
            return self.timer.sample(forward)
        finally:
            self.timer.prepare = self.task.before_timed_call

    def on_fresh_values(self, forward: Forward, count: int) -> list[float]:
        """They arrive at the same addresses, which a CUDA graph may honestly count on."""
        draws = list(self.draws(count)) if self.is_small else self.draws(count)
        samples = [self.sample(forward, self.tensors, values) for values in draws]
        self.sample(forward, self.tensors, self.originals or self.first_values())
        return samples

    def on_the_same_values(self, forward: Forward, count: int) -> list[float]:
        """These are written too, for the same traffic, but so that PyTorch counts no change."""
        aliases = [each.data for each in self.tensors]
        return [self.sample(forward, aliases, self.originals or []) for _ in range(count)]

    def samples(self, forward: Forward, request: dict[str, Any]) -> list[float]:
        for _ in range(request["warmups"]):
            self.task.before_timed_call()
            self.timer.wall(forward)
        self.timer.unpins = request["unpinned"]
        try:
            take = self.on_fresh_values if request["fresh"] else self.on_the_same_values
            return take(forward, request["count"])
        finally:
            self.timer.unpins = False
