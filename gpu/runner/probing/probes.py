"""Runs one model on varied inputs for the strict checks, and keeps its outputs to be fetched."""

from __future__ import annotations

import contextlib
import ctypes
import random
import sys
import threading
from collections.abc import Mapping
from time import monotonic
from typing import Any

import torch
from torch import Tensor

from ..channel import Message
from ..compare import as_real, describe, flatten
from ..native import libc
from ..task import Forward, Task, cloned, seed_all, tf32
from .kept import Kept, distance, same_bytes, statistics
from .tampering import replaced_functions
from .variations import halved, is_float, nudged, overwrite, scaled, with_random_signs
from .weights import VariedWeights, constant_weights

M_PERTURB = -6
CU_LIMIT_PERSISTING_L2 = 6
DELAY_CYCLES = 40_000_000
THREAD_WAIT_S = 1.0
SLOW_DRAW_S = 0.5
MUCH_MEMORY = 1 << 30
ROOM_NEEDED = 3  # times what we hold: for the other process, and for a float64 run
FEW_OUTPUTS = 4
# What a float64 run's outputs depend on.
YARDSTICK_KEYS = "seed jitter cast_indices signed_inputs scale nudge other_draws constants training"


class NothingToVaryError(Exception):
    pass


def tensors_of(output: Any) -> list[Tensor]:
    """The outputs' own memory, past any subclass."""
    with torch._C.DisableTorchFunction():
        tensors = [each for each in flatten(output) if isinstance(each, Tensor)]
        return [
            as_real(each if type(each) is Tensor else each.as_subclass(Tensor)) for each in tensors
        ]


def snapshot(output: Any) -> list[Tensor]:
    """Copies what the outputs hold now, on the current stream."""
    return [each.clone(memory_format=torch.contiguous_format) for each in tensors_of(output)]


def with_tensors(output: Any, tensors: list[Tensor]) -> Any:
    """An output of the same build, that holds a snapshot's tensors."""
    remaining = iter(tensors)

    def rebuilt(part: Any) -> Any:
        if isinstance(part, Mapping):
            return {key: rebuilt(part[key]) for key in sorted(part, key=str)}
        if isinstance(part, (tuple, list)):
            return getattr(part, "_make", type(part))([rebuilt(each) for each in part])
        if not isinstance(part, Tensor):
            for _ in tensors_of(part):
                next(remaining)
            return part
        copy = next(remaining, part)
        return torch.view_as_complex(copy) if part.is_complex() else copy

    return rebuilt(output)


def longest_sum(inputs: list[Any], outputs: list[Tensor]) -> int:
    """A few numbers may each sum a whole input. Otherwise sums are taken to run along one axis."""
    tensors = [each for each in inputs if isinstance(each, Tensor)]
    if all(each.numel() < FEW_OUTPUTS for each in outputs):
        return max((each.numel() for each in tensors), default=1)
    return max((size for each in tensors for size in each.shape), default=1)


def generator_states(device: torch.device) -> list[Any]:
    states: list[Any] = [torch.get_rng_state().tolist(), random.getstate()]
    if device.type == "cuda":
        states.append(torch.cuda.get_rng_state().tolist())
    if numpy_random := sys.modules.get("numpy.random"):
        states.append([repr(each) for each in numpy_random.get_state()])
    return states


def persisting_bytes(device: torch.device) -> int:
    """How much of L2 is set aside for data that no flush evicts. Older cards have no such limit."""
    size = ctypes.c_size_t(0)
    if device.type == "cuda":
        ctypes.CDLL("libcuda.so.1").cuCtxGetLimit(ctypes.byref(size), CU_LIMIT_PERSISTING_L2)
    return size.value


def allow_recompiling() -> None:
    """Each probe makes a new model, and torch.compile would give up on the ninth."""
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.config.cache_size_limit = max(dynamo.config.cache_size_limit, 64)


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
    """gpu/check/requests.h describes a request, as `struct probe`."""

    def __init__(self, task: Task, kept: Kept) -> None:
        self.task = task
        self.kept = kept
        self.exact: dict[str, list[Tensor]] = {}
        self.drawn: dict[tuple[int, bool, bool], list[Any]] = {}

    def draw(self, seed: int, true_dtypes: bool, jitter: bool) -> list[Any]:
        """Only inputs that were slow to draw are kept, for the memory that they take."""
        key = seed, true_dtypes, jitter
        if key in self.drawn:
            return self.drawn[key]
        self.drawn.clear()
        start = monotonic()
        inputs = self.task.inputs(*key)
        if monotonic() - start > SLOW_DRAW_S:
            self.drawn[key] = inputs
        return inputs

    def model(self, request: Message, facts: Message) -> Forward:
        allow_recompiling()
        name, precision = request["model"], "fp64" if request["float64"] else None
        varied = VariedWeights([(each["value"], each["elements"]) for each in request["constants"]])
        make = self.task.model_as_timed if request["training"] else self.task.model
        own_seed, self.task.seed = self.task.seed, seed_all
        try:
            with varied if varied.constants else contextlib.nullcontext():
                model = make(name, precision)
        finally:
            self.task.seed = own_seed
        facts["varied_weights"] = [varied.varied[each] for each in varied.constants]
        if (request["lists_constants"] and name == "reference") or varied.constants:
            found = constant_weights(model, varied.constants)
            facts["constants"] = [{"value": value, "elements": count} for value, count in found]
        return model

    def call(self, forward: Forward, inputs: list[Any], request: Message) -> Any:
        seed_all(request["seed"] + request["other_draws"])
        with contextlib.ExitStack() as settings:
            if request["no_tf32"]:
                settings.enter_context(tf32(in_cudnn=False))
            if request["as_timed"] and self.task.is_timed_with_grad(request["model"]):
                settings.enter_context(torch.enable_grad())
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
            self.call(forward, buffers, request)
            self.settle(threads)
        if not request["same_addresses"]:
            buffers = halved(inputs)
        if request["poison"]:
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
            output = self.call(forward, cloned(inputs), request)
            self.settle(threads)
            again = snapshot(output)
            gap = distance(first, again)
            if gap > widest:
                chosen, widest = again, gap
            del output, again
        return chosen, widest

    def varied_inputs(self, request: Message) -> list[Any]:
        drawn = self.draw(request["seed"], not request["cast_indices"], request["jitter"])
        inputs = [with_random_signs(each) for each in drawn] if request["signed_inputs"] else drawn
        if request["scale"]:
            inputs = [scaled(each, request["scale"]) for each in inputs]
        is_varied = any(new is not old for new, old in zip(inputs, drawn))
        if (request["signed_inputs"] or request["scale"]) and not is_varied:
            raise NothingToVaryError
        return [nudged(each) for each in inputs] if request["nudge"] else inputs

    def yardstick(self, request: Message) -> tuple[list[Tensor], Message]:
        """Most probes share one float64 run, which is kept if it is small."""
        if not request["float64"]:
            return self.plain_outputs(request)
        key = repr([request[name] for name in YARDSTICK_KEYS.split()])
        if key in self.exact:
            return self.exact[key], {}
        self.exact.clear()
        outputs, facts = self.plain_outputs(request)
        if sum(each.nbytes for each in outputs) <= self.spare_bytes():
            self.exact[key] = outputs
        return outputs, facts

    def spare_bytes(self) -> int:
        on_gpu = self.task.device.type == "cuda"
        return torch.cuda.get_device_properties(0).total_memory // 16 if on_gpu else 0

    def plain_outputs(self, request: Message) -> tuple[list[Tensor], Message]:
        inputs = self.varied_inputs(request)
        facts: Message = {"inputs": ", ".join(map(describe, inputs))}
        if request["float64"]:
            inputs = [each.double() if is_float(each) else each for each in inputs]
            self.give_back_memory()
        forward = self.model(request, facts)
        output = self.call(forward, cloned(inputs) if self.drawn else inputs, request)
        self.task.synchronize()
        facts["is_random"] = self.has_drawn(request)
        return [each.contiguous() for each in tensors_of(output)], facts

    def has_drawn(self, request: Message) -> bool:
        """Whether the last call took random numbers."""
        states = generator_states(self.task.device)
        seed_all(request["seed"] + request["other_draws"])
        return states != generator_states(self.task.device)

    def observe(self, request: Message) -> tuple[list[Tensor], Message]:
        inputs = self.varied_inputs(request)
        facts: Message = {"inputs": ", ".join(map(describe, inputs))}
        forward = self.model(request, facts)
        buffers = self.prepare(forward, inputs, request)
        threads = set(threading.enumerate())
        start = monotonic()
        output = self.call(forward, buffers, request)
        early = snapshot(output) if request["at_return"] else None
        self.settle(threads)
        libc.mallopt(M_PERTURB, 0)
        facts.update(
            call_us=(monotonic() - start) * 1e6,
            is_random=request["model"] == "reference" and self.has_drawn(request),
            changed_inputs=[
                index
                for index, each in enumerate(buffers)
                if isinstance(each, Tensor) and not same_bytes(each, inputs[index])
            ],
            changed_after_return=not all(map(same_bytes, early or [], tensors_of(output))),
            subclasses=[
                type(each).__name__
                for each in flatten(output)
                if isinstance(each, Tensor) and type(each) not in (Tensor, torch.nn.Parameter)
            ],
        )
        facts["persisting_bytes"] = persisting_bytes(self.task.device)
        first = early or snapshot(output)
        facts["longest_sum"] = longest_sum(inputs, first)
        build = with_tensors(output, first) if self.task.owns_check else None
        del output, buffers
        outputs, facts["spread"] = self.most_different(forward, inputs, first, request)
        if self.task.owns_check:
            facts["complaint"] = self.task.complaint(inputs, with_tensors(build, outputs))
        return outputs, {**facts, "replaced": replaced_functions()}

    def give_back_memory(self) -> None:
        """The other process needs what PyTorch would keep cached."""
        reserved = torch.cuda.memory_reserved() if self.task.device.type == "cuda" else 0
        if reserved > MUCH_MEMORY and ROOM_NEEDED * reserved > torch.cuda.mem_get_info()[0]:
            torch.cuda.empty_cache()

    def probe(self, request: Message) -> Message:
        if not request["is_yardstick"]:
            self.kept.outputs.clear()
        self.kept.outputs.pop(request["keep_as"], None)
        try:
            outputs, facts = (self.yardstick if request["is_yardstick"] else self.observe)(request)
        except NothingToVaryError:
            return {"is_unvaried": True}
        self.kept.outputs[request["keep_as"]] = outputs
        return {**facts, "outputs": [statistics(each) for each in outputs]}
