"""Checks and times a task's models under its rules, for a runner and for an exported rerun.py."""

from __future__ import annotations

import contextlib
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import torch

from .channel import Message
from .compare import describe
from .conventions import CONVENTIONS
from .failure import COULD_BE_THE_MACHINES, MISSING_LIBRARY, classify, is_for_other_gpu
from .task import Forward, PlainDrawer, Task, seed_all
from .timing import Timer


class Trials:
    task: Task
    timer: Timer

    def __init__(self, send_event: Callable[[Message], None]) -> None:
        self.send_event = send_event
        self.drawer = PlainDrawer()
        self.trials_us: dict[str, list[float]] = defaultdict(list)
        self.in_reference, self.loading = True, False
        self.convention = "kernelbench"

    def build_error(self) -> str:
        """Of the last build that failed, which the candidate may have caught."""
        raise NotImplementedError

    def build_program(self, sources: list[Path], include: Path) -> Path:
        """Gives the executable."""
        raise NotImplementedError

    def child_environment(self) -> contextlib.AbstractContextManager[dict[str, str]]:
        """For a task's own scripts, while they run."""
        path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
        return contextlib.nullcontext({**os.environ, "PATH": path})

    def become_child(self, environment: dict[str, str]) -> None:
        """In a fork that goes on to run such a script."""
        os.environ.update(environment)

    def note(self, check: str, text: str, is_warning: bool = False) -> None:
        self.send_event({"event": "note", "check": check, "text": text, "is_warning": is_warning})

    def running(self, name: str, loading: bool = False) -> None:
        """Says whose code runs next, so that a crash or a hang is blamed on the right one."""
        self.in_reference, self.loading = name in ("reference", "twin"), loading
        self.send_event({"event": "running", "name": "reference" if self.in_reference else name})
        if hasattr(self, "task"):
            self.task.folders.enter(name)

    def classify(self, error: BaseException, has_gpu: bool) -> tuple[str, str]:
        cause, reason = classify(
            error,
            in_reference=self.in_reference,
            loading=self.loading,
            has_gpu=has_gpu,
            build_error=self.build_error(),
        )
        # KernelBench's models were told which GPU to write for, so there it is their mistake.
        if self.convention != "kernelbench" and cause in COULD_BE_THE_MACHINES:
            message, targets = f"{reason} {error}", self.task.other_targets
            if is_for_other_gpu(message, targets):
                return (
                    "other_gpu",
                    f"it is written for {' or '.join(targets) or 'another GPU'}: {reason}",
                )
            if MISSING_LIBRARY.match(reason):
                return "missing_header", f"it looks for a library that is not here: {reason}"
        return cause, reason

    def set_up(self, setup: Message, device: str) -> Message:
        self.convention = setup["convention"]
        torch.set_grad_enabled(self.convention != "kernelbench")  # as each harness has it
        self.running("reference")
        seed_all(setup["rules"]["seed"])  # so that every process has the same task
        self.task = CONVENTIONS[self.convention](setup, device, self)
        return self.task.facts()

    def select(self, case: int) -> None:
        self.task.selected = case
        self.task.timed_models.clear()
        self.trials_us.clear()
        vars(self).pop("timer", None)

    def load(self, name: str, candidate: Message) -> None:
        self.running(name, loading=True)
        self.task.add(name, candidate)
        self.loading = False

    def construct(self, name: str) -> None:
        self.running(name)
        self.task.construct(name)

    def call(self, name: str, inputs: list[Any], seed: int) -> Any:
        """One call of a trial, to its end."""
        task, rules = self.task, self.task.rules
        self.running(name)
        if rules["reseed_forward"]:
            task.seed((seed + 1) % 2**32)
        task.synchronize()
        start = perf_counter()
        output = task.models[name](*inputs)
        self.send_event({"event": "queued"})
        task.synchronize()
        if not rules["jitter"] and not rules["eval_mode"]:
            self.trials_us[name].append((perf_counter() - start) * 1e6)
        return output

    def trial(self, name: str, seed: int, true_dtypes: bool = False) -> Message | None:
        """How its output differs from the reference's, or None."""
        self.running("reference")
        inputs = self.task.inputs(seed, true_dtypes)
        text = ", ".join(map(describe, inputs))
        self.send_event({"event": "inputs", "text": text, "cast_an_index": self.task.cast_an_index})
        return self.task.check(name, inputs, seed)

    def trial_of_twin(self, seed: int) -> Message | None:
        """The reference in a kernel's place. Both sides are new, as a model may keep state."""
        task = self.task
        self.running("reference")
        kept = task.models, self.trials_us
        task.models = {name: task.model("reference") for name in ("reference", "twin")}
        self.trials_us = defaultdict(list)
        try:
            return self.trial("twin", seed)
        finally:
            task.models, self.trials_us = kept

    def draw_timed_inputs(self) -> None:
        self.running("reference")
        self.timer = Timer(self.task)

    def to_time(self, name: str) -> Forward:
        self.running(name)
        return self.task.model_to_time(name, self.timer.inputs)

    def time(self, name: str) -> list[float]:
        self.running(name)
        return self.task.time(self.timer, name, self.trials_us[name])
