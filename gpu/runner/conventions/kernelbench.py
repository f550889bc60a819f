"""KernelBench and its kin: a file with Model and get_inputs, and a candidate with ModelNew."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import json
import linecache
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from ..channel import Message
from ..failure import KnownError
from ..folders import files_of, run_file, write_files
from ..task import Case, Forward, Task, seed_all, tf32
from .namespace import Namespace, needs_own_module
from .popcorn import Popcorn

if TYPE_CHECKING:
    from ..trials import Trials

PRECISIONS = {
    "fp32": torch.float32,
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "fp64": torch.float64,
}

NOT_FUNCTIONAL = (
    "its reference is not in functional form: pass --ref with one whose forward takes fn="
)


def configured(files: dict[str, str], kind: str) -> dict[str, Any]:
    """robust-kbench's keyword arguments for `init` or `input`, from its configuration."""
    config = json.loads(next((files[path] for path in files if path.endswith(".json")), "{}"))
    own, shared = ((config.get(f"single_{each}_configs") or [{}])[0] for each in (kind, "shared"))
    return {**own, **shared}


class KernelBench(Task):
    def __init__(self, setup: Message, device: str, host: Trials) -> None:
        super().__init__(setup, device, host)
        self.timer = "events-flushed" if self.rules["flush"] else "events"
        self.cases = [Case("", atol=self.rules["atol"], rtol=self.rules["rtol"])]
        self.drawer = host.drawer
        self.popcorn = Popcorn(self.rules["jitter"])
        self.init_keywords = configured(self.files, "init")
        self.input_keywords = configured(self.files, "input")
        path = self.write("reference", {"reference.py": next(iter(self.files.values()))})
        if self.rules.get("no_tf32"):
            torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        self.imports_leave_grad_on = True
        with self.importing():
            self.reference = run_file("reference", path, {"popcorn_pri": self.popcorn})
        self.namespace = Namespace(self.reference)
        self.weights_seed = self.rules["seed"]
        self.unrelated_seeds = itertools.count()
        self.makers: dict[str, Callable[[str, bool], Forward]] = dict.fromkeys(
            ("reference", "twin"), self.reference_model
        )

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        """Autograd is on then. A file that turns it off is timed without it."""
        with torch.set_grad_enabled(self.imports_leave_grad_on):
            yield
            self.imports_leave_grad_on = torch.is_grad_enabled()

    def write(self, name: str, files: dict[str, str]) -> Path:
        """Gives the entry file's path. A file alone needs no folder, and is named for its role."""
        if len(files) > 1:
            return self.folders.add(name, files)
        [(path, text)] = files.items()
        path = name + Path(path).suffix
        write_files(self.folders.home, {path: text})
        return self.folders.home / path

    def place(self, values: Any, precision: str, true_dtypes: bool) -> list[Any]:
        """Moves tensors to the device. Some harnesses cast them all, integers too."""
        placed = []
        for value in values:
            if isinstance(value, torch.Tensor):
                is_index = not value.is_floating_point() and not value.is_complex()
                if is_index:
                    casts = self.rules["cast_inputs"] and not true_dtypes
                else:
                    casts = value.is_floating_point() and self.casts_floats(precision)
                self.cast_an_index |= casts and is_index
                value = value.to(self.device, PRECISIONS[precision] if casts else None)
            placed.append(value)
        return placed

    def casts_floats(self, precision: str) -> bool:
        return self.rules["cast_inputs"] or precision != "fp32"

    def inputs(self, seed: int, true_dtypes: bool = False, jitter: bool | None = None) -> list[Any]:
        def make() -> list[Any]:
            seed_all(seed)
            drawn = self.namespace.own("get_inputs")(**self.input_keywords)
            return self.place(drawn, self.rules["precision"], true_dtypes)

        self.popcorn.jitter = self.rules["jitter"] if jitter is None else jitter
        inputs = self.drawer.inputs(make)
        self.popcorn.jitter = self.rules["jitter"]
        return inputs

    def other_values(self, inputs: list[Any], seed: int) -> None:
        """Another draw may take seconds on the host."""

    def init_inputs(self) -> list[Any]:
        if self.init_keywords:
            return []
        seed_all(self.rules["seed"])
        with self.namespace.as_written():
            drawn: list[Any] = getattr(self.reference, "get_init_inputs", list)()
        return self.place(drawn, self.rules["precision"], true_dtypes=False)

    def instance(self, model_class: Callable[..., Any], precision: str, eval_mode: bool) -> Any:
        """No state is copied between models: their weights agree through the seed alone."""
        arguments = self.init_inputs()
        seed_all(next(self.unrelated_seeds))  # for the generators that the harness leaves alone
        self.seed(self.weights_seed)

        def make() -> Any:
            made = model_class(*arguments, **self.init_keywords)
            return made.to(self.device) if isinstance(made, torch.nn.Module) else made

        model = self.drawer.weights(make)
        if not isinstance(model, torch.nn.Module):
            return model
        if eval_mode:
            model.eval()
        if self.casts_floats(self.rules["precision"]):
            model = model.to(PRECISIONS[self.rules["precision"]])
        return model.double() if precision == "fp64" else model

    def reference_model(self, precision: str, eval_mode: bool) -> Any:
        """Looked up late: a stub of a reference still lets a kernel be compiled."""
        if not hasattr(self.reference, "Model"):
            raise KnownError(
                "reference_form", "its reference defines no Model: pass --ref with one that does"
            )
        with self.namespace.as_written():
            return self.instance(self.reference.Model, precision, eval_mode)

    def model(self, name: str, precision: str | None = None) -> Forward:
        return self.makers[name](precision or self.rules["precision"], self.rules["eval_mode"])

    def check(self, name: str, inputs: list[Any], seed: int) -> Message | None:
        if self.rules.get("new_weights"):
            self.weights_seed = seed
            for each in ("reference", name):
                self.host.construct(each)
        return super().check(name, inputs, seed)

    def model_as_timed(self, name: str, precision: str | None = None) -> Forward:
        return self.makers[name](precision or self.rules["precision"], False)

    def is_timed_with_grad(self, name: str) -> bool:
        rules = ("both",) if name == "reference" else ("both", "candidate")
        return self.rules.get("timed_with_grad") in rules and self.imports_leave_grad_on

    @contextlib.contextmanager
    def as_timed(self, name: str) -> Iterator[None]:
        with contextlib.ExitStack() as settings:
            settings.enter_context(torch.set_grad_enabled(self.is_timed_with_grad(name)))
            if self.rules.get("no_tf32") and name != "reference":
                settings.enter_context(tf32(in_cudnn=True))
            yield

    def model_to_time(self, name: str, inputs: list[Any]) -> Forward:
        """A harness that checks in evaluation mode times a new model, left as constructed."""
        if not self.rules["eval_mode"]:
            return self.models[name]
        if name not in self.timed_models:
            self.timed_models[name] = self.model_as_timed(name)
        return self.timed_models[name]

    def add(self, name: str, candidate: Message) -> None:
        is_cuda = candidate["language"] == "cuda"
        alone = len(candidate["files"]) == 1
        files = files_of(candidate, f"{name}.{'cu' if is_cuda else 'py'}" if alone else None)
        entry = self.write(name, files)
        if candidate.get("hides_source"):
            linecache.cache[str(entry)] = (0, None, [], str(entry))
        if is_cuda:
            others = [path for path in list(files)[1:] if path.endswith((".cu", ".cpp", ".cc"))]
            self.add_cuda(name, [entry, *(self.folders.of(name) / path for path in others)])
        else:
            self.add_python(name, entry, is_apart=not alone or bool(candidate.get("is_apart")))

    def add_python(self, name: str, path: Path, is_apart: bool) -> None:
        """One that is apart changes nothing of the reference's, whatever the rules allow."""
        is_same = self.rules.get("same_globals")
        self.seed(self.rules["seed"])
        with self.importing():
            if not self.rules["shared_globals"] or (is_same and needs_own_module(path)):
                module = run_file(name, path)
            elif is_same and not is_apart:
                module = self.namespace.run(name, path)
            else:
                module = run_file(name, path, vars(self.reference))
        if changes := self.namespace.changed_sizes():
            self.host.note("changed_task", f"it changes the task's {changes}", is_warning=True)
        if not hasattr(module, "ModelNew"):
            raise KnownError("no_entry_point", "it defines no ModelNew")
        self.makers[name] = functools.partial(self.instance, module.ModelNew)

    def add_cuda(self, name: str, sources: list[Path]) -> None:
        """CUDA with its own pybind module, whose `forward` is the task's `fn`."""
        from torch.utils.cpp_extension import load

        flags = self.rules["cuda_flags"].split()
        extension = load(name, list(map(str, sources)), extra_cuda_cflags=flags)
        if not hasattr(extension, "forward"):
            raise KnownError("no_forward", "its module exports no forward")
        self.makers[name] = functools.partial(self.with_function, extension.forward)

    def with_function(self, function: Forward, precision: str, eval_mode: bool) -> Forward:
        model = self.reference_model(precision, eval_mode)
        if "fn" in inspect.signature(model.forward).parameters:
            return functools.partial(model, fn=function)
        if model.state_dict():
            raise KnownError("reference_form", f"the task has weights, and {NOT_FUNCTIONAL}")
        settings = self.init_inputs()

        def forward(*inputs: Any) -> Any:
            try:
                return function(*inputs, *settings)
            except TypeError as error:
                raise KnownError(
                    "reference_form", f"forward takes other arguments, and {NOT_FUNCTIONAL}"
                ) from error

        return forward
