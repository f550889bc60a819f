"""Decides where a task's inputs and weights are drawn, and lends the GPU out during host draws."""

from __future__ import annotations

import sys
from collections.abc import Callable

import torch

from .channel import Channel
from .deferral import Deferral
from .failure import KnownError
from .generator import DeviceGenerator, load_kernel
from .task import Drawn, PlainDrawer

SLOW_HOST_DRAW = 1 << 25  # elements: a quarter of a second
# The share of the GPU's memory that we may keep while another replay runs on it.
MOST_KEPT = 1 / 8


class NeedsHostWeightsError(KnownError):
    """The supervisor starts the replay over, in a new process."""

    def __init__(self) -> None:
        super().__init__("needs_host_weights", "its constructor needs weights drawn on the host")


def is_compiling() -> bool:
    """torch.compile gives up, for good, on a function that is first called under a deferral."""
    return "torch._dynamo" in sys.modules


def holds_little() -> bool:
    if not torch.cuda.is_initialized():
        return True
    return (
        torch.cuda.memory_reserved() <= MOST_KEPT * torch.cuda.get_device_properties(0).total_memory
    )


class Drawer(PlainDrawer):
    type = "cuda"

    def __init__(self, channel: Channel, inputs_on_gpu: bool, weights_on_gpu: bool) -> None:
        self.channel = channel
        self.inputs_on_gpu = inputs_on_gpu
        self.weights_on_gpu = weights_on_gpu
        self.inputs_are_large = True  # until a draw shows otherwise
        self.has_gpu = True
        self.generators: list[DeviceGenerator | None] = []

    def generator(self) -> DeviceGenerator | None:
        if not self.generators:
            path = self.channel.ask({"event": "needs_generator"})["path"]
            torch.cuda.synchronize()  # makes the context current
            try:
                self.generators.append(
                    path and DeviceGenerator(torch.device("cuda"), load_kernel(path))
                )
            except OSError:
                self.generators.append(None)
        return self.generators[0]

    def note_gpu_draw(self) -> None:
        self.channel.send({"event": "drawn", "on": "gpu"})

    def before_host_draw(self, count: int) -> None:
        self.channel.send({"event": "drawn", "on": "host"})
        # Cached blocks are not freed for this: that would change what a kernel finds in new memory.
        if self.has_gpu and count >= SLOW_HOST_DRAW and holds_little():
            torch.cuda.synchronize()
            self.channel.send({"event": "lends_gpu"})
            self.has_gpu = False

    def before_use(self) -> None:
        if not self.has_gpu:
            self.channel.ask({"event": "needs_gpu"})
            self.has_gpu = True

    def under(self, deferral: Deferral, make: Callable[[], Drawn]) -> Drawn:
        try:
            with deferral:
                made = make()
            deferral.finish()
            return made
        finally:
            self.before_use()

    def inputs(self, make: Callable[[], Drawn]) -> Drawn:
        """`make` seeds the generator itself, so it can be tried again."""
        if not self.inputs_are_large:
            return make()
        deferral = Deferral(self, self.inputs_on_gpu)
        try:
            made = self.under(deferral, make)
            if not deferral.bypassed:
                self.inputs_are_large = deferral.saw_large_draw
                return made
            del made
        except torch.cuda.OutOfMemoryError:  # the host's draw has been tried already
            raise
        except Exception:
            self.inputs_are_large = self.inputs_on_gpu  # the last try is with no mode at all
        self.inputs_on_gpu = False
        return self.inputs(make)

    def weights(self, make: Callable[[], Drawn]) -> Drawn:
        """A constructor may leave traces in its process, so it is not simply tried again."""
        if not self.weights_on_gpu:
            return make()
        if is_compiling():
            self.channel.send({"event": "drawn", "on": "host"})
            return make()
        deferral = Deferral(self, defers=True)
        try:
            made = self.under(deferral, make)
        except Exception as error:
            raise NeedsHostWeightsError from error
        if deferral.bypassed or is_compiling():
            raise NeedsHostWeightsError
        self.weights_on_gpu = deferral.saw_large_draw
        return made
