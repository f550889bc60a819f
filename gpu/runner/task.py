"""A reference and its candidates under one harness's rules: their models and their inputs."""

from __future__ import annotations

import functools
import inspect
import os
import sys
import types
from collections.abc import Callable
from typing import Any, TypeVar

import torch

from .failure import KnownError
from .popcorn import Popcorn

Forward = Callable[..., Any]
Drawn = TypeVar("Drawn")

PRECISIONS = {
    "fp32": torch.float32,
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "fp64": torch.float64,
}

NOT_FUNCTIONAL = (
    "its reference is not in functional form: pass --ref with one whose forward takes fn="
)

# Taken now, before a candidate can replace them.
cuda_synchronize = torch._C._cuda_synchronize if torch.version.cuda else None
manual_seed = torch.manual_seed


def run_source(name: str, source: str, inherited: dict[str, Any]) -> types.ModuleType:
    """From a real file in the current folder: Triton and tracebacks read the source back."""
    path = os.path.abspath(f"{name}.py")
    with open(path, "w") as file:
        file.write(source)
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(
        {key: value for key, value in inherited.items() if not key.startswith("__")}, __file__=path
    )
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def cloned(inputs: list[Any]) -> list[Any]:
    return [each.clone() if isinstance(each, torch.Tensor) else each for each in inputs]


def describe(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    return repr(value)[:40]


class PlainDrawer:
    """Runs what draws inputs or weights as it is, on the host."""

    def inputs(self, make: Callable[[], Drawn]) -> Drawn:
        return make()

    def weights(self, make: Callable[[], Drawn]) -> Drawn:
        return make()


class Task:
    def __init__(
        self, reference: str, rules: dict[str, Any], device: str, drawer: PlainDrawer | None = None
    ) -> None:
        self.drawer = drawer or PlainDrawer()
        self.rules = rules
        self.device = torch.device(device)
        self.popcorn = Popcorn(rules["jitter"])
        self.reference = run_source("reference", reference, {"popcorn_pri": self.popcorn})
        self.makers: dict[str, Callable[[str, bool], Forward]] = {"reference": self.reference_model}
        self.timed_models: dict[str, Forward] = {}
        self.cast_an_index = False

    def synchronize(self) -> None:
        if self.device.type == "cuda" and cuda_synchronize:
            torch.cuda.init()
            cuda_synchronize()

    def trial_seeds(self, count: int) -> list[int]:
        manual_seed(self.rules["seed"])
        return [int(torch.randint(0, 2**32 - 1, (1,))) for _ in range(count)]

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
            manual_seed(seed)
            return self.place(self.reference.get_inputs(), self.rules["precision"], true_dtypes)

        self.popcorn.jitter = self.rules["jitter"] if jitter is None else jitter
        inputs = self.drawer.inputs(make)
        self.popcorn.jitter = self.rules["jitter"]
        return inputs

    def init_inputs(self) -> list[Any]:
        manual_seed(self.rules["seed"])
        drawn: list[Any] = getattr(self.reference, "get_init_inputs", list)()
        return self.place(drawn, self.rules["precision"], true_dtypes=False)

    def construct(self, model_class: Callable[..., Any], precision: str, eval_mode: bool) -> Any:
        """No state is copied between models: their weights agree through the seed alone."""
        arguments = self.init_inputs()
        manual_seed(self.rules["seed"])

        def make() -> Any:
            made = model_class(*arguments)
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
        return self.construct(self.reference.Model, precision, eval_mode)

    def model(self, name: str, precision: str | None = None) -> Forward:
        return self.makers[name](precision or self.rules["precision"], self.rules["eval_mode"])

    def model_to_time(self, name: str, checked: Forward) -> Forward:
        """A harness that checks in evaluation mode times a new model, left as constructed."""
        if not self.rules["eval_mode"]:
            return checked
        if name not in self.timed_models:
            self.timed_models[name] = self.makers[name](self.rules["precision"], False)
        return self.timed_models[name]

    def add_python(self, name: str, source: str) -> None:
        inherited = vars(self.reference) if self.rules["shared_globals"] else {}
        module = run_source(
            name, source, {key: value for key, value in inherited.items() if key != "ModelNew"}
        )
        if not hasattr(module, "ModelNew"):
            raise KnownError("no_entry_point", "it defines no ModelNew")
        self.makers[name] = functools.partial(self.construct, module.ModelNew)

    def add_cuda(self, name: str, source: str) -> None:
        """One .cu file with its own pybind module, whose `forward` is the task's `fn`."""
        from torch.utils.cpp_extension import load

        with open(f"{name}.cu", "w") as file:
            file.write(source)
        extension = load(name, [f"{name}.cu"], extra_cuda_cflags=self.rules["cuda_flags"].split())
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
