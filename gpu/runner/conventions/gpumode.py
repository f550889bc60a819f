"""GPU MODE: the task's own code draws the inputs and checks the output of `custom_kernel`.

Each set of problems has its own eval.py. That is not run, but read for how it calls and times.
"""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch.utils._pytree import tree_flatten, tree_unflatten

from ..channel import Message
from ..failure import KnownError, memory_complaint
from ..folders import files_of, run_file
from ..task import Case, Forward, Task, case_name, cloned, seed_all

if TYPE_CHECKING:
    from ..timing import Timer
    from ..trials import Trials

PUBLIC_SEED = 42  # with this one, a case's seed is the one in task.yml
SEED_STEP = 13
BATCH_BYTES, LARGEST_BATCH, BATCH_SEED_STEP = 256 << 20, 50, 42
SCORES = {"last": "last", "mean": "mean", "geom": "geomean"}

set_everywhere = torch.use_deterministic_algorithms


def timer_of(script: str) -> str:
    if "do_bench_cudagraph" in script:
        return "graph"
    if "_make_data_batch" in script:
        return "events-batched"
    if script and "elapsed_time" not in script:
        return "wall"
    return "events-flushed" if not script or "clear_l2_cache" in script else "events"


def as_script_reads(value: Any, script: str) -> Any:
    """A case reaches eval.py as text, and most of them make only integers of it again."""
    return str(value) if isinstance(value, bool) and script and '"true"' not in script else value


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """PyTorch's own takes seconds to import its compiler, only to tell that too."""
    is_loaded = "torch._inductor" in sys.modules
    (set_everywhere if is_loaded else torch._C._set_deterministic_algorithms)(
        mode, warn_only=warn_only
    )


class GpuMode(Task):
    owns_check = True

    def __init__(self, setup: Message, device: str, host: Trials) -> None:
        super().__init__(setup, device, host)
        settings = setup["settings"]
        if "reference.py" not in self.files:
            raise KnownError("unsupported_task", "its task has no reference.py: pass --check")
        if settings.get("multi_gpu"):
            raise KnownError("unsupported_task", "its task needs several GPUs")
        self.script = self.files.get((settings.get("config") or {}).get("main", "eval.py"), "")
        self.timer = timer_of(self.script)
        self.score = SCORES.get(settings.get("ranking_by"), "last")
        self.arguments: list[Message] = []
        for kind in ("test", "benchmark"):
            for arguments in settings.get(f"{kind}s") or []:
                self.cases.append(Case(f"{kind} {case_name(arguments)}", kind == "benchmark"))
                self.arguments.append(arguments)
        if not self.cases:
            raise KnownError("unsupported_task", "its task.yml has no tests and no benchmarks")
        self.folders.add_task(self.files)
        torch.use_deterministic_algorithms = use_deterministic_algorithms
        self.reference = importlib.import_module("reference")
        self.times_reference = hasattr(self.reference, "ref_kernel")
        self.kernels["reference"] = lambda data: self.reference.ref_kernel(data)
        self.is_warm = False
        self.layout: Any = None  # of the data that was last drawn

    def trial_seeds(self, count: int) -> list[int]:
        return [self.rules["seed"] + SEED_STEP * trial for trial in range(count)]

    def add(self, name: str, candidate: Message) -> None:
        entry = self.folders.add(name, files_of(candidate, "submission.py", without=self.files))
        module = sys.modules["submission"] = run_file(name, entry)
        if not hasattr(module, "custom_kernel"):
            raise KnownError("no_entry_point", "it defines no custom_kernel")
        self.kernels[name] = module.custom_kernel

    def inputs(self, seed: int, true_dtypes: bool = False, jitter: bool | None = None) -> list[Any]:
        given = self.arguments[self.selected]
        arguments = {key: as_script_reads(value, self.script) for key, value in given.items()}
        if isinstance(arguments.get("seed"), int):
            arguments["seed"] = abs(arguments["seed"] + seed - PUBLIC_SEED)
        seed_all(seed)
        leaves, self.layout = tree_flatten(self.reference.generate_input(**arguments))
        self.synchronize()
        return list(leaves)

    def data(self, inputs: Sequence[Any]) -> Any:
        return tree_unflatten(inputs, self.layout)

    def forward(self, name: str, *inputs: Any) -> Any:
        return self.kernels[name](self.data(inputs))

    def model(self, name: str, precision: str | None = None) -> Forward:
        return functools.partial(self.forward, name)

    def model_to_time(self, name: str, inputs: list[Any]) -> Forward:
        kernel, data = self.kernels[name], self.data(inputs)
        return lambda *_: kernel(data)

    def complaint(self, inputs: list[Any], output: Any) -> str | None:
        """Older tasks return only a message, which is empty for a pass."""
        try:
            answer = self.reference.check_implementation(self.data(inputs), output)
        except Exception as error:
            if memory_complaint(error, in_reference=True) or "CUDA error" in str(error):
                raise
            return f"the task's check raises {type(error).__name__} on its output: {error}"
        passed, message = answer if isinstance(answer, tuple) else (not answer, answer)
        return None if passed else " ".join(str(message or "the task's check fails").split())

    def captured(self, name: str, inputs: list[Any]) -> Any:
        graph, own = torch.cuda.CUDAGraph(), cloned(inputs)
        with torch.cuda.graph(graph):
            output = self.forward(name, *own)
        graph.replay()
        self.synchronize()
        return output

    def check(self, name: str, inputs: list[Any], seed: int) -> None:
        copies = "_clone_data" in self.script or not self.script
        output = self.host.call(name, cloned(inputs) if copies else inputs, seed)
        if self.timer == "graph" and self.device.type == "cuda":
            output = self.captured(name, inputs)
        self.host.running("reference")
        complaint = self.complaint(inputs, output)
        if not complaint:
            return
        del output
        if self.times_reference:
            inputs = self.inputs(seed)
            if self.complaint(inputs, self.host.call("reference", cloned(inputs), seed)):
                raise KnownError(
                    "broken_reference", f"the task's own ref_kernel fails its check: {complaint}"
                )
        raise KnownError("failed_check", complaint)

    def time(self, timer: Timer, name: str, trials_us: Sequence[float]) -> list[float]:
        forward = self.host.to_time(name)
        # Nothing says that a reference can be captured, and a failed capture spoils the process.
        if self.device.type == "cuda" and self.timer == "graph" and name != "reference":
            return timer.in_graph(forward)
        if self.device.type != "cuda" or self.timer != "events-batched":
            if not self.is_warm:  # eval.py, too, runs its first benchmark twice
                timer.as_the_harness(forward)
                self.is_warm = True
            return timer.as_the_harness(forward)
        size = sum(each.nbytes for each in timer.inputs if isinstance(each, torch.Tensor))
        count = max(min(BATCH_BYTES // max(size, 1), LARGEST_BATCH), 1)
        seeds = [self.rules["seed"] + BATCH_SEED_STEP * index for index in range(count)]
        batch, kernel = [self.data(self.inputs(seed)) for seed in seeds], self.kernels[name]
        samples = timer.as_the_harness(lambda *_: [kernel(data) for data in batch])
        return [sample / count for sample in samples]
