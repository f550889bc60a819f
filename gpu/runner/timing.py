"""Takes samples of a forward's time, in microseconds."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import torch

from .task import Forward, Task, cloned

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

Gate = Callable[[Callable[[], None]], bool]


def no_gate(enqueue: Callable[[], None]) -> bool:
    enqueue()
    return True


def is_enough(samples: list[float], spent_s: float, budget_s: float) -> bool:
    if len(samples) < FEWEST_SAMPLES or spent_s < SETTLING_S:
        return False
    mean = sum(samples) / len(samples)
    variance = sum((each - mean) ** 2 for each in samples) / (len(samples) - 1)
    return spent_s >= budget_s or variance / len(samples) <= (SETTLED * mean) ** 2


class Timer:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.inputs = task.inputs(task.rules["seed"])
        self.flushed: torch.Tensor | None = None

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

        self.task.synchronize()
        if flush:
            self.flush_cache()
        held = gate(enqueue)
        self.task.synchronize()
        return start.elapsed_time(stop) * 1e3 if held else None

    def as_the_harness(
        self, forward: Forward, budget_s: float, trials_us: Sequence[float] = ()
    ) -> list[float]:
        """The profile's warm-ups and samples, or fewer of each if the calls are slow.

        `trials_us` are the times of its calls in the correctness trials, if they were like these.
        """
        rules = self.task.rules
        on_gpu = self.task.device.type == "cuda"

        def sample() -> float:
            if not on_gpu:
                return self.wall(forward)
            return self.events(forward, rules["flush"], rules["clone_when_timed"]) or 0.0

        if len(trials_us) >= FEWEST_SAMPLES and min(trials_us) >= VERY_SLOW_CALL_US:
            samples = list(trials_us[1:])  # the first call may have tuned itself
            if len(samples) < FEWEST_SAMPLES or min(samples) < budget_s * 1e6:
                samples.append(sample())
            if max(samples) <= (1 + AGREEMENT) * min(samples):
                return samples
        self.wall(forward)  # it may tune or compile itself for these inputs
        samples = [sample()]
        if samples[0] < SLOW_CALL_US:  # otherwise more warming up would show in no digit
            for _ in range(rules["warmups"] - 1):
                self.wall(forward)
            if on_gpu and rules["flush"]:
                torch.cuda.empty_cache()
            sample()  # the harnesses drop the first
            samples.clear()
        start = perf_counter()
        while len(samples) < rules["timed_trials"] and not is_enough(
            samples, perf_counter() - start, budget_s
        ):
            samples.append(sample())
        return samples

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
