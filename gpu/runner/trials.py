"""Checks and times a task's models under its rules, for a runner and for an exported rerun.py."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from time import perf_counter

from .channel import Message
from .compare import compare
from .failure import classify
from .task import Forward, Task, cloned, describe, manual_seed
from .timing import Timer

TIMING_BUDGET_S = 2


class Trials:
    task: Task
    timer: Timer

    def __init__(self, send_event: Callable[[Message], None]) -> None:
        self.send_event = send_event
        self.models: dict[str, Forward] = {}
        self.trials_us: dict[str, list[float]] = defaultdict(list)
        self.in_reference, self.loading = True, False

    def running(self, name: str, loading: bool = False) -> None:
        """Says whose code runs next, so that a crash or a hang is blamed on the right one."""
        self.in_reference, self.loading = name == "reference", loading
        self.send_event({"event": "running", "name": name})

    def classify(self, error: BaseException, has_gpu: bool, build_error: str) -> tuple[str, str]:
        return classify(
            error,
            in_reference=self.in_reference,
            loading=self.loading,
            has_gpu=has_gpu,
            build_error=build_error,
        )

    def load(self, name: str, language: str, source: str) -> None:
        self.running(name, loading=True)
        (self.task.add_cuda if language == "cuda" else self.task.add_python)(name, source)
        self.loading = False

    def construct(self, name: str) -> None:
        self.running(name)
        self.models[name] = self.task.model(name)
        self.task.synchronize()

    def trial(self, name: str, seed: int, true_dtypes: bool = False) -> Message | None:
        """How its output differs from the reference's, or None."""
        task, rules = self.task, self.task.rules
        self.running("reference")
        inputs = task.inputs(seed, true_dtypes)
        text = ", ".join(map(describe, inputs))
        self.send_event({"event": "inputs", "text": text, "cast_an_index": task.cast_an_index})
        outputs = {}
        for each in [name, "reference"] if rules["candidate_first"] else ["reference", name]:
            self.running(each)
            if rules["reseed_forward"]:
                manual_seed((seed + 1) % 2**32)
            task.synchronize()
            start = perf_counter()
            outputs[each] = self.models[each](
                *(cloned(inputs) if rules["clone_inputs"] else inputs)
            )
            self.send_event({"event": "queued"})
            task.synchronize()
            if not rules["jitter"] and not rules["eval_mode"]:
                self.trials_us[each].append((perf_counter() - start) * 1e6)
        self.running(name)
        return compare(outputs["reference"], outputs[name], rules)

    def draw_timed_inputs(self) -> None:
        self.running("reference")
        self.timer = Timer(self.task)

    def to_time(self, name: str) -> Forward:
        self.running(name)
        return self.task.model_to_time(name, self.models[name])

    def time(self, name: str) -> list[float]:
        return self.timer.as_the_harness(self.to_time(name), TIMING_BUDGET_S, self.trials_us[name])
