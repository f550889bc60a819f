"""A task that is a definition and its workloads, as SOL-ExecBench and FlashInfer-Bench have it."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import json
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from ..channel import Message
from ..compare import compare
from ..failure import AMD_CARD, KnownError
from ..folders import files_of, run_file
from ..task import Case, Forward, Task, case_name, seed_all

if TYPE_CHECKING:
    from ..timing import Timer
    from ..trials import Trials

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
CPP_SUFFIXES = (".cu", ".cpp", ".cc", ".cxx", ".c")
# The largest magnitude that rounds to each of the first seven codes of a 4-bit float.
FP4_LIMITS = (0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0)


def dtype_of(tensor: Message) -> torch.dtype:
    name = tensor["dtype"]
    dtype: torch.dtype = getattr(torch, "float4_e2m1fn_x2" if name == "float4_e2m1" else name)
    return dtype


def random_tensor(shape: list[int], dtype: torch.dtype, device: torch.device) -> Tensor:
    if not dtype.is_floating_point:
        low, high = {torch.bool: (0, 2), torch.int8: (-128, 128)}.get(dtype, (-1024, 1024))
        return torch.randint(low if dtype.is_signed else 0, high, shape, device=device).to(dtype)
    if dtype.itemsize > 1:
        return torch.randn(shape, dtype=dtype, device=device)
    values = torch.randn(shape, device=device)
    if "float4" not in str(dtype):
        return values.clamp_(-2, 2).to(dtype)
    codes = torch.bucketize(values.abs(), values.new_tensor(FP4_LIMITS)) + 8 * (values < 0)
    return (codes[..., 0::2] + 16 * codes[..., 1::2]).to(torch.uint8).view(dtype)


@contextlib.contextmanager
def our_own_work() -> Iterator[None]:
    """PyTorch lacks many operators for its narrowest dtypes, which is not the kernel's fault."""
    try:
        yield
    except RuntimeError as error:
        if "not implemented" not in str(error):
            raise
        raise KnownError("unsupported_task", f"PyTorch cannot check it: {error}") from error


class Definition(Task):
    timer = "cupti-span"
    statistic = "median"
    zeroes_outputs = False

    def __init__(self, setup: Message, device: str, host: Trials) -> None:
        super().__init__(setup, device, host)
        by_name = {Path(path).name: text for path, text in self.files.items()}
        self.definition = json.loads(by_name["definition.json"])
        lines = by_name.get("workload.jsonl", "").split("\n")
        self.workloads = [json.loads(line) for line in lines if line.strip()]
        if not self.workloads:
            raise KnownError("unsupported_task", "its task has no workload")
        self.cases = [self.case_of(workload) for workload in self.workloads]
        self.data_folder: str | None = setup["data_folder"]
        folder = self.folders.add_task({"reference.py": by_name["reference.py"]})
        self.reference = run_file("reference", folder / "reference.py")
        self.kernels["reference"] = self.reference.run
        self.writes_in_place = {"reference": False}
        self.output_forms: list[tuple[list[int], torch.dtype]] = []
        self.to_restore: list[tuple[Tensor, Tensor]] = []
        self.to_zero: list[Tensor] = []

    def case_of(self, workload: Message) -> Case:
        name = case_name(workload["axes"]) or str(workload.get("uuid", ""))
        return Case(name, atol=self.rules["atol"], rtol=self.rules["rtol"])

    def axis(self, name: str) -> int:
        given = self.workloads[self.selected]["axes"]
        if name in given or str(name).isdecimal():
            return int(given.get(name, name))
        axis = self.definition["axes"][name]
        if axis["type"] != "expr":
            return int(axis["value"])
        return int(self.evaluate(ast.parse(axis["expression"].strip(), mode="eval").body))

    def evaluate(self, node: ast.expr) -> Any:
        if isinstance(node, ast.BinOp):
            return OPERATORS[type(node.op)](self.evaluate(node.left), self.evaluate(node.right))
        if isinstance(node, ast.UnaryOp):
            return OPERATORS[type(node.op)](self.evaluate(node.operand))
        return self.axis(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)

    def shape_of(self, tensor: Message) -> list[int]:
        return [self.axis(name) for name in tensor["shape"] or []]

    def stored_tensor(self, source: Message) -> Tensor:
        """The path starts at some root of the log's machine, so its longest known end is taken."""
        parts = [part for part in source["path"].split("/") if part not in ("", ".", "..")]
        ends = (Path(self.data_folder or "", *parts[start:]) for start in range(len(parts)))
        path = next((end for end in ends if self.data_folder and end.is_file()), None)
        if not path:
            raise KnownError(
                "missing_data",
                f"its task's data file {source['path']} is missing: "
                "pass --ref with a task that has it below, or in a folder blob/ above",
            )
        from safetensors.torch import load_file

        tensor: Tensor = load_file(path)[source["tensor_key"]]
        return tensor.to(self.device)

    def drawn(self, name: str, tensor: Message) -> Tensor:
        values = random_tensor(self.shape_of(tensor), dtype_of(tensor), self.device)
        is_distribution = self.definition.get("op_type") == "sampling" and name == "probs"
        return values.softmax(-1) if is_distribution else values

    def custom_inputs(self, sources: Message) -> Message:
        function = self.definition.get("custom_inputs_entrypoint")
        if not function:
            return {}
        axes = {name: self.axis(name) for name in self.definition["axes"]}
        scalars = {name: each["value"] for name, each in sources.items() if "value" in each}
        made: Message = getattr(self.reference, function)({**axes, **scalars}, self.device)
        return made

    def inputs(self, seed: int, true_dtypes: bool = False, jitter: bool | None = None) -> list[Any]:
        seed_all(seed)
        self.to_restore, self.to_zero = [], []
        # Now, so that a fault in the definition does not show while the kernel is being called.
        outputs = self.definition["outputs"].values()
        self.output_forms = [(self.shape_of(tensor), dtype_of(tensor)) for tensor in outputs]
        sources = self.workloads[self.selected].get("inputs") or {}
        for name, source in sources.items():
            # Our JSON reader makes null of NaN and Infinity, and a reference may take None.
            if source.get("type") == "scalar" and source.get("value") is None:
                raise KnownError("unsupported_task", f"input {name} is null, NaN or infinite")
        custom = self.custom_inputs(sources)

        def make(name: str, tensor: Message) -> Any:
            kind = sources.get(name, {}).get("type", "random")
            if kind == "scalar":
                return sources[name]["value"]
            if kind == "safetensors":
                return self.stored_tensor(sources[name])
            if kind == "custom":
                made = custom[name]
                return made.to(self.device) if isinstance(made, Tensor) else made
            if kind != "random":
                raise KnownError("unsupported_task", f"input {name} has the unknown type {kind!r}")
            if tensor["shape"] is None:
                return random_tensor([], dtype_of(tensor), self.device).item()
            return self.drawn(name, tensor)

        return [make(name, tensor) for name, tensor in self.definition["inputs"].items()]

    def new_outputs(self) -> list[Tensor]:
        make = torch.zeros if self.zeroes_outputs else torch.empty
        with our_own_work():
            return [
                make(size, dtype=dtype, device=self.device) for size, dtype in self.output_forms
            ]

    def build(self, sources: list[Path], folder: Path, spec: Message) -> Any:
        """The extension of a solution in C++, whose sources hold their own pybind module."""
        raise NotImplementedError

    def note_targets(self, targets: list[str]) -> None:
        named = [each for each in map(str, targets) if each != "LOCAL"]
        if self.device.type == "cuda":
            card = torch.cuda.get_device_name()
            is_ours = any(re.split("[ _]", each)[-1] in card for each in named)
        else:  # the CPU stands in for NVIDIA's cards
            is_ours = not all(AMD_CARD.search(each) for each in named)
        self.other_targets = [] if is_ours else named

    def add(self, name: str, candidate: Message) -> None:
        spec = candidate["spec"] or {}
        _, _, function = (spec.get("entry_point") or "::run").rpartition("::")
        self.note_targets(spec.get("target_hardware") or [])
        files = files_of(candidate)
        entry = self.folders.add(name, files)
        if candidate["language"] == "cuda":
            folder = self.folders.of(name)
            sources = [folder / path for path in files if path.endswith(CPP_SUFFIXES)]
            module = self.build(sources, folder, spec)
        else:
            module = run_file(name, entry)
        if not hasattr(module, function):
            raise KnownError("no_entry_point", f"it defines no {function}")
        self.kernels[name] = getattr(module, function)
        in_place = spec.get("destination_passing_style")
        self.writes_in_place[name] = (
            self.takes_outputs(name, bool(spec)) if in_place is None else in_place
        )

    def takes_outputs(self, name: str, has_spec: bool) -> bool:
        """For a solution that does not say. If both calls fit, a spec's default is yes."""
        kernel, inputs = self.kernels[name], len(self.definition["inputs"])
        if inspect.isbuiltin(kernel):  # pybind11 gives a signature in its docstring only
            return (kernel.__doc__ or "").partition("\n")[0].count(": ") > inputs

        def takes(count: int) -> bool:
            try:
                inspect.signature(kernel).bind(*range(count))
            except TypeError:
                return False
            return True

        return takes(inputs + len(self.definition["outputs"])) and (has_spec or not takes(inputs))

    def in_order(self, result: Any) -> list[Any]:
        """A result is a tensor, a number, a sequence, or a dict by name."""
        outputs = self.definition["outputs"]
        if isinstance(result, dict):
            result = [result.get(name) for name in outputs]
        values = list(result) if isinstance(result, (tuple, list)) else [result]
        for index, (value, tensor) in enumerate(zip(values, outputs.values())):
            if isinstance(value, (bool, int, float)):
                values[index] = torch.tensor(value, dtype=dtype_of(tensor), device=self.device)
        return values

    def forward(self, name: str, *inputs: Any) -> list[Any]:
        if not self.writes_in_place[name]:
            return self.in_order(self.kernels[name](*inputs))
        outputs = self.new_outputs()
        self.kernels[name](*inputs, *outputs)
        return outputs

    def model(self, name: str, precision: str | None = None) -> Forward:
        return functools.partial(self.forward, name)

    def model_to_time(self, name: str, inputs: list[Any]) -> Forward:
        self.to_zero = self.new_outputs() if self.writes_in_place[name] else []
        with our_own_work():
            if not self.to_restore:  # nothing can write to a tensor whose elements share memory
                tensors = [each for each in inputs if isinstance(each, Tensor)]
                self.to_restore = [(each, each.clone()) for each in tensors if all(each.stride())]
            self.before_timed_call()
        call = functools.partial(self.kernels[name], *inputs, *self.to_zero)
        return lambda *_: call()

    def kept_by(self, forward: Forward) -> list[Tensor]:
        return self.to_zero

    def before_timed_call(self) -> None:
        """A solution may write to its inputs, and add to its outputs."""
        with torch.no_grad():
            for buffer, values in self.to_restore:
                buffer.copy_(values)
            for output in self.to_zero:
                output.zero_()

    def judge(self, expected: Tensor, actual: Tensor, rules: dict[str, Any]) -> Message:
        """As `compare` takes it."""
        raise NotImplementedError

    def compare(self, expected: Any, actual: Any) -> Message | None:
        with our_own_work():
            return compare(expected, actual, self.rules, self.judge)

    def time(self, timer: Timer, name: str, trials_us: Sequence[float]) -> list[float]:
        forward = self.host.to_time(name)
        return timer.spans(forward) if self.device.type == "cuda" else timer.as_the_harness(forward)
