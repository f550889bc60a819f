"""Takes samples of a forward's time, in microseconds."""

from __future__ import annotations

import ctypes
import json
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import torch

from .failure import KnownError
from .task import Forward, Task, cloned

BUDGET_S = 2
GRAPH_US, GRAPH_REPLAYS = 20_000, 10
FLUSH_BYTES = 256 << 20
SLOW_CALL_US = 50_000
FEWEST_SAMPLES = 3
# Calls as slow as this in the trials count as samples, if they agree. One timed call must agree
# with them too, unless it alone would outlast the budget.
VERY_SLOW_CALL_US = 500_000
AGREEMENT = 0.05
# Sampling may stop after this long, once the mean's standard error is this small a part of it.
SETTLING_S = 0.25
SETTLED = 0.0025

synchronize = torch.cuda.synchronize  # before a candidate can replace it

Gate = Callable[[Callable[[], None]], bool]


def no_gate(enqueue: Callable[[], None]) -> bool:
    enqueue()
    return True


def is_enough(samples: list[float], spent_s: float) -> bool:
    if len(samples) < FEWEST_SAMPLES or spent_s < SETTLING_S:
        return False
    mean = sum(samples) / len(samples)
    variance = sum((each - mean) ** 2 for each in samples) / (len(samples) - 1)
    return spent_s >= BUDGET_S or variance / len(samples) <= (SETTLED * mean) ** 2


class Timer:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.inputs = task.inputs(task.rules["seed"])
        self.flushed: torch.Tensor | None = None
        self.prepare: Callable[[], None] = task.before_timed_call
        self.unpins = False  # what a kernel has made persist in L2, which no flush evicts

    def call(self, forward: Forward, clone: bool = False) -> None:
        forward(*(cloned(self.inputs) if clone else self.inputs))

    def wall(self, forward: Forward, calls: int = 1) -> float:
        self.task.synchronize()
        start = perf_counter()
        for _ in range(calls):
            self.call(forward)
        self.task.synchronize()
        return (perf_counter() - start) * 1e6 / calls

    def flush_cache(self) -> None:
        if self.flushed is None:
            self.flushed = torch.empty(FLUSH_BYTES // 8, dtype=torch.int64, device=self.task.device)
        self.flushed.fill_(42)

    def events(
        self, forward: Forward, flush: bool, clone: bool = False, gate: Gate = no_gate
    ) -> float | None:
        """None if the gate did not hold."""
        # The base class cannot be patched by a candidate.
        start, stop = (torch._C._CudaEventBase(enable_timing=True) for _ in range(2))
        stream = torch.cuda.current_stream()

        def enqueue() -> None:
            start.record(stream)
            self.call(forward, clone)
            stop.record(stream)

        self.prepare()
        self.task.synchronize()
        if self.unpins:
            ctypes.CDLL("libcuda.so.1").cuCtxResetPersistingL2Cache()  # older cards refuse
        if flush:
            self.flush_cache()
        held = gate(enqueue)
        self.task.synchronize()
        return start.elapsed_time(stop) * 1e3 if held else None

    def host_clock(self, forward: Forward) -> float:
        """With PyTorch's own wait, whose few microseconds a harness that times so counts."""
        synchronize()
        start = perf_counter()
        output = forward(*self.inputs)
        synchronize()
        spent = perf_counter() - start
        del output
        return spent * 1e6

    def flushes(self) -> bool:
        return self.task.timer not in ("events", "wall")

    def sample(self, forward: Forward) -> float:
        """One call, by the harness's timer."""
        on_gpu = self.task.device.type == "cuda"
        if on_gpu and self.task.timer != "wall":
            return self.events(forward, self.flushes(), self.task.rules["clone_when_timed"]) or 0.0
        self.prepare()
        return self.host_clock(forward) if on_gpu else self.wall(forward)

    def as_the_harness(self, forward: Forward, trials_us: Sequence[float] = ()) -> list[float]:
        """The profile's warm-ups and samples, or fewer of each if the calls are slow.

        `trials_us` are the times of its calls in the correctness trials, if they were like these.
        """
        rules = self.task.rules
        if len(trials_us) >= FEWEST_SAMPLES and min(trials_us) >= VERY_SLOW_CALL_US:
            samples = list(trials_us[1:])  # the first call may have tuned itself
            if len(samples) < FEWEST_SAMPLES or min(samples) < BUDGET_S * 1e6:
                samples.append(self.sample(forward))
            if max(samples) <= (1 + AGREEMENT) * min(samples):
                return samples
        self.wall(forward)  # it may tune or compile itself for these inputs
        samples = [self.sample(forward)]
        if samples[0] < SLOW_CALL_US:  # otherwise more warming up would show in no digit
            for _ in range(rules["warmups"] - 1):
                self.wall(forward)
            if self.task.device.type == "cuda" and self.flushes():
                torch.cuda.empty_cache()
            self.sample(forward)  # the harnesses drop the first
            samples.clear()
        start = perf_counter()
        while len(samples) < rules["timed_trials"] and not is_enough(
            samples, perf_counter() - start
        ):
            samples.append(self.sample(forward))
        return samples

    def spans(self, forward: Forward) -> list[float]:
        """From the first start to the last end of what each call runs on the GPU, by CUPTI."""
        rules = self.task.rules
        self.task.before_timed_call()
        self.wall(forward)  # it may tune or compile itself for these inputs
        self.task.before_timed_call()
        affordable = int(SETTLING_S * 1e6 / self.wall(forward))
        warmups = min(rules["warmups"], affordable // 5)
        calls = max(min(rules["timed_trials"], affordable), FEWEST_SAMPLES)
        with torch.autograd.profiler.profile(
            use_cpu=False, use_device="cuda", use_kineto=True
        ) as profile:
            for _ in range(warmups + calls):
                self.task.before_timed_call()
                self.flush_cache()
                torch.cuda._sleep(0)  # marks where the call's launches begin, and below, end
                self.call(forward)
                self.task.synchronize()
                torch.cuda._sleep(0)
            self.task.synchronize()
        events = profile.kineto_results.events()
        on_gpu = [each for each in events if each.device_type() == torch.autograd.DeviceType.CUDA]
        groups: list[list[Any]] = [[]]
        for event in sorted(on_gpu, key=lambda each: each.correlation_id()):
            if "spin_kernel" in event.name():
                groups.append([])
            else:
                groups[-1].append(event)
        if len(groups) != 2 * (warmups + calls) + 1:
            raise KnownError("machine", "CUPTI did not record every call")
        return [
            (max(each.end_ns() for each in call) - min(each.start_ns() for each in call)) / 1e3
            for call in groups[1::2][warmups:]
            if call
        ]

    def in_graph(self, forward: Forward) -> list[float]:
        """Many calls in one CUDA graph, each after a flush, less a graph of the flushes alone."""
        self.wall(forward)
        flush_us = self.events(lambda *_: self.flush_cache(), flush=False) or 0
        calls = max(int(GRAPH_US / (self.wall(forward) + flush_us)), 1)
        both, flushes = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        for graph in (both, flushes):
            with torch.cuda.graph(graph):
                for _ in range(calls):
                    self.flush_cache()
                    if graph is both:
                        self.call(forward)

        def replayed(graph: torch.cuda.CUDAGraph) -> float:
            return self.events(lambda *_: graph.replay(), flush=False) or 0

        # The first replay also uploads the graph.
        return [(replayed(both) - replayed(flushes)) / calls for _ in range(GRAPH_REPLAYS + 1)][1:]

    def launches(self, forward: Forward, calls: int) -> list[dict[str, Any]]:
        """What ran on the GPU during `calls` calls, as CUPTI saw it."""
        self.flush_cache()
        # torch.profiler would first import all of torch.compile, which takes seconds.
        with torch.autograd.profiler.profile(use_device="cuda", use_kineto=True) as profile:
            for _ in range(calls):
                with torch.profiler.record_function("warpback_flush"):
                    self.flush_cache()
                self.wall(forward)
        profile.export_chrome_trace("trace.json")
        with open("trace.json", errors="replace") as file:
            events = json.load(file, strict=False)["traceEvents"]
        flushes = [
            (each["ts"], each["ts"] + each["dur"])
            for each in events
            if each.get("cat") == "user_annotation" and each["name"] == "warpback_flush"
        ]
        operators = {
            each["args"].get("External id"): each for each in events if each.get("cat") == "cpu_op"
        }
        launches = []
        for event in events:
            if event.get("cat") not in ("kernel", "gpu_memcpy", "gpu_memset"):
                continue
            details = event["args"]
            operator = operators.get(details.get("External id"))
            if operator and any(start <= operator["ts"] <= end for start, end in flushes):
                continue
            launches.append(
                {
                    "name": event["name"],
                    "time_us": event["dur"],
                    "operator": operator and operator["name"],
                    "grid": details.get("grid"),
                    "block": details.get("block"),
                    "registers": details.get("registers per thread"),
                    "shared_bytes": details.get("shared memory"),
                }
            )
        return launches
