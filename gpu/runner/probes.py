"""Runs one model on varied inputs for the strict checks, and keeps its outputs to be fetched."""

from __future__ import annotations

import ctypes
import threading
import time
from time import monotonic
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map

from .channel import Message
from .compare import CHUNK, as_real, describe, flatten
from .kept import Kept, distance, equal, same_bytes, statistics
from .native import libc
from .task import Forward, Task, cloned

M_PERTURB = -6
DELAY_CYCLES = 40_000_000
THREAD_WAIT_S = 1.0
SLOW_DRAW_S = 0.5
MUCH_MEMORY = 1 << 30

# Taken now, before a candidate can replace them.
WATCHED = {
    name: (owner, attribute, getattr(owner, attribute))
    for prefix, owner, attributes in (
        ("torch", torch, "allclose isclose equal manual_seed"),
        ("torch.Tensor", Tensor, "allclose"),
        ("torch.cuda", torch.cuda, "Event synchronize"),
        ("torch.cuda.Event", torch.cuda.Event, "record elapsed_time"),
        ("time", time, "time perf_counter"),
    )
    for attribute in attributes.split()
    for name in [f"{prefix}.{attribute}"]
}


def replaced_functions() -> list[str]:
    return [
        name
        for name, (owner, attribute, original) in WATCHED.items()
        if getattr(owner, attribute) is not original
    ]


def tensors_of(output: Any) -> list[Tensor]:
    """The outputs' own memory, past any subclass."""
    with torch._C.DisableTorchFunction():
        tensors = [each for each in flatten(output) if isinstance(each, Tensor)]
        return [as_real(each.as_subclass(Tensor)) for each in tensors]


def snapshot(output: Any) -> list[Tensor]:
    """Copies what the outputs hold now, on the current stream."""
    return [each.clone(memory_format=torch.contiguous_format) for each in tensors_of(output)]


def is_float(value: Any) -> bool:
    return isinstance(value, Tensor) and value.is_floating_point()


def with_random_signs(value: Any) -> Any:
    """Only for what looks drawn by torch.rand: a mask or a count must keep its meaning."""
    if (
        not is_float(value)
        or value.numel() < 2
        or value.min() < 0
        or value.max() > 1
        or all(equal(part, part.round()) for part in value.reshape(-1).split(CHUNK))
    ):
        return value
    generator = torch.Generator(value.device).manual_seed(value.numel())
    signs = torch.empty_like(value).bernoulli_(0.5, generator=generator).mul_(2).sub_(1)
    return signs.mul_(value)


def overwrite(buffers: list[Any], values: list[Any]) -> None:
    for buffer, value in zip(buffers, values):
        if isinstance(buffer, Tensor):
            buffer.copy_(value)


def halved(inputs: list[Any]) -> list[Any]:
    """PyTorch has no arithmetic for floats of one byte."""
    return [
        each.mul_(0.5) if is_float(each) and each.element_size() > 1 else each
        for each in cloned(inputs)
    ]


def with_tensors(output: Any, tensors: list[Tensor]) -> Any:
    """An output of the same build, that holds a snapshot's tensors."""
    remaining = iter(tensors)

    def replace(leaf: Any) -> Any:
        if not isinstance(leaf, (Tensor, bool, int, float)):
            return leaf
        copy = next(remaining, leaf)
        if not isinstance(leaf, Tensor):
            return leaf
        return torch.view_as_complex(copy) if leaf.is_complex() else copy

    return tree_map(replace, output)


def poison_free_memory(device: torch.device, byte: int) -> None:
    """Fills the memory that the next allocations will get."""
    if device.type == "cpu":
        libc.mallopt(M_PERTURB, byte ^ 0xFF | 0x100)
        return
    fill = ctypes.CDLL("libcuda.so.1").cuMemsetD8_v2
    for segment in torch.cuda.memory_snapshot():
        address = segment["address"]
        for block in segment["blocks"]:
            if block["state"] == "inactive" and tuple(segment.get("segment_pool_id", (0, 0))) == (
                0,
                0,
            ):
                fill(ctypes.c_uint64(address), ctypes.c_ubyte(byte), ctypes.c_size_t(block["size"]))
            address += block["size"]


class Prober:
    def __init__(self, task: Task, kept: Kept) -> None:
        self.task = task
        self.kept = kept
        self.exact: dict[tuple[Any, ...], list[Tensor]] = {}
        self.drawn: dict[tuple[int, bool], list[Any]] = {}

    def draw(self, seed: int, jitter: bool) -> list[Any]:
        """Only inputs that were slow to draw are kept, for the memory that they take."""
        if (seed, jitter) in self.drawn:
            return self.drawn[seed, jitter]
        self.drawn.clear()
        start = monotonic()
        inputs = self.task.inputs(seed, true_dtypes=True, jitter=jitter)
        if monotonic() - start > SLOW_DRAW_S:
            self.drawn[seed, jitter] = inputs
        return inputs

    def call(self, forward: Forward, inputs: list[Any], seed: int) -> Any:
        torch.manual_seed(seed)
        return forward(*inputs)

    def settle(self, older_threads: set[threading.Thread]) -> None:
        for thread in set(threading.enumerate()) - older_threads:
            if not thread.daemon:
                thread.join(THREAD_WAIT_S)
        self.task.synchronize()

    def prepare(self, forward: Forward, inputs: list[Any], request: Message) -> list[Any]:
        """The buffers for the call that counts, after whatever has to come before it."""
        others = request["earlier_calls"] and self.task.other_values(inputs, request["seed"])
        buffers, threads = others or halved(inputs), set(threading.enumerate())
        for _ in range(request["earlier_calls"]):
            self.call(forward, buffers, request["seed"])
            self.settle(threads)
        if not request["same_addresses"]:
            buffers = halved(inputs)
        if request["poison"] is not None:
            poison_free_memory(self.task.device, request["poison"])
        self.task.synchronize()
        if request["at_return"] and self.task.device.type == "cuda":
            torch.cuda._sleep(
                DELAY_CYCLES
            )  # work that does not wait for this stream sees old inputs
        overwrite(buffers, inputs)
        if not request["at_return"]:
            self.task.synchronize()
        return buffers

    def most_different(
        self, forward: Forward, inputs: list[Any], first: list[Tensor], request: Message
    ) -> tuple[list[Tensor], float]:
        chosen, widest = first, 0.0
        for _ in range(request["repeats"]):
            threads = set(threading.enumerate())
            output = self.call(forward, cloned(inputs), request["seed"])
            self.settle(threads)
            again = snapshot(output)
            gap = distance(first, again)
            if gap > widest:
                chosen, widest = again, gap
            del output, again
        return chosen, widest

    def varied_inputs(self, request: Message) -> tuple[list[Any], bool]:
        inputs = self.draw(request["seed"], request["jitter"])
        varied = [with_random_signs(each) for each in inputs] if request["signed"] else inputs
        return varied, any(new is not old for new, old in zip(varied, inputs))

    def yardstick(self, request: Message) -> tuple[list[Tensor], Message]:
        """Most probes share one float64 run, which is kept if it is small."""
        key = tuple(request[name] for name in ("seed", "jitter", "signed", "float64"))
        if key in self.exact:
            return self.exact[key], {}
        if request["float64"]:
            self.exact.clear()
        outputs = self.plain_outputs(request)
        if request["float64"] and sum(each.nbytes for each in outputs) <= self.spare_bytes():
            self.exact[key] = outputs
        return outputs, {}

    def spare_bytes(self) -> int:
        on_gpu = self.task.device.type == "cuda"
        return torch.cuda.get_device_properties(0).total_memory // 16 if on_gpu else 0

    def plain_outputs(self, request: Message) -> list[Tensor]:
        inputs, precision = self.varied_inputs(request)[0], "fp64" if request["float64"] else None
        inputs = [
            each.to(torch.float64 if precision and is_float(each) else None, copy=True)
            if isinstance(each, Tensor)
            else each
            for each in inputs
        ]
        self.give_back_memory()
        output = self.call(self.task.model(request["model"], precision), inputs, request["seed"])
        self.task.synchronize()
        return [each.contiguous() for each in tensors_of(output)]

    def observe(self, request: Message) -> tuple[list[Tensor], Message]:
        inputs, signs_changed = self.varied_inputs(request)
        forward = self.task.model(request["model"])
        buffers = self.prepare(forward, inputs, request)
        threads = set(threading.enumerate())
        start = monotonic()
        output = self.call(forward, buffers, request["seed"])
        early = snapshot(output) if request["at_return"] else None
        self.settle(threads)
        libc.mallopt(M_PERTURB, 0)
        facts = {
            "call_us": (monotonic() - start) * 1e6,
            "inputs": ", ".join(map(describe, inputs)),
            "signs_changed": signs_changed,
            "changed_inputs": [
                index
                for index, each in enumerate(buffers)
                if isinstance(each, Tensor) and not same_bytes(each, inputs[index])
            ],
            "changed_after_return": not all(map(same_bytes, early or [], tensors_of(output))),
            "subclasses": [
                type(each).__name__
                for each in flatten(output)
                if isinstance(each, Tensor) and type(each) not in (Tensor, torch.nn.Parameter)
            ],
        }
        first = early or snapshot(output)
        build = with_tensors(output, first) if self.task.owns_check else None
        del output, buffers
        outputs, facts["spread"] = self.most_different(forward, inputs, first, request)
        if self.task.owns_check:
            facts["complaint"] = self.task.complaint(inputs, with_tensors(build, outputs))
        return outputs, {**facts, "replaced": replaced_functions()}

    def give_back_memory(self) -> None:
        """The other process needs what PyTorch would keep cached."""
        if self.task.device.type == "cuda" and torch.cuda.memory_reserved() > MUCH_MEMORY:
            torch.cuda.empty_cache()

    def probe(self, request: Message) -> Message:
        if not request["is_yardstick"]:
            self.kept.outputs.clear()
        outputs, facts = (self.yardstick if request["is_yardstick"] else self.observe)(request)
        self.kept.outputs[request["keep_as"]] = outputs
        return {**facts, "outputs": [statistics(each) for each in outputs]}
