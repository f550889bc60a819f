"""What every convention's task offers: its cases, their inputs, and the models to call on them."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import importlib
import random
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import torch
from torch.utils._pytree import tree_map

from .channel import Message
from .compare import compare, is_array
from .failure import KnownError
from .folders import Folders

if TYPE_CHECKING:
    from .timing import Timer
    from .trials import Trials

Forward = Callable[..., Any]
Drawn = TypeVar("Drawn")

# Taken now, before a candidate can replace them.
cuda_synchronize = torch._C._cuda_synchronize if torch.version.cuda else None
manual_seed = torch.manual_seed


OTHER_SEEDERS: list[Callable[[int], Any]] = [random.seed]
with contextlib.suppress(ImportError):
    OTHER_SEEDERS.append(importlib.import_module("numpy.random").seed)


def seed_all(seed: int) -> None:
    """PyTorch's generators, Python's and NumPy's, which takes only 32 bits."""
    manual_seed(seed)
    for seeder in OTHER_SEEDERS:
        seeder(seed % 2**32)


@contextlib.contextmanager
def tf32(*, in_cudnn: bool) -> Iterator[None]:
    """PyTorch's default is to use it in cuDNN, and not in cuBLAS."""
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    before = cudnn.allow_tf32, matmul.allow_tf32
    cudnn.allow_tf32, matmul.allow_tf32 = in_cudnn, False
    try:
        yield
    finally:
        cudnn.allow_tf32, matmul.allow_tf32 = before


def copied(inputs: list[Any]) -> list[Any]:
    """Also nested tensors and arrays. Strides stay, and so does memory that two of them share."""
    copies: dict[int, Any] = {}

    def own(leaf: Any) -> Any:
        if isinstance(leaf, torch.Tensor) and not leaf.is_leaf:
            return leaf.clone()
        is_memory = isinstance(leaf, torch.Tensor) or is_array(leaf)
        return copy.deepcopy(leaf, copies) if is_memory else leaf

    return list(tree_map(own, inputs))


def are_alike(inputs: list[Any], others: list[Any]) -> bool:
    """But for their tensors' values."""

    def match(one: Any, other: Any) -> bool:
        if isinstance(one, torch.Tensor) and isinstance(other, torch.Tensor):
            return (one.shape, one.dtype) == (other.shape, other.dtype)
        return isinstance(one, (bool, int, float, str, type(None))) and one == other

    return len(others) == len(inputs) and all(map(match, inputs, others))


def cloned(inputs: list[Any]) -> list[Any]:
    return [each.clone() if isinstance(each, torch.Tensor) else each for each in inputs]


def case_name(values: dict[str, Any]) -> str:
    return " ".join(f"{key}={value}" for key, value in values.items())


class PlainDrawer:
    """Runs what draws inputs or weights as it is, on the host."""

    def inputs(self, make: Callable[[], Drawn]) -> Drawn:
        return make()

    def weights(self, make: Callable[[], Drawn]) -> Drawn:
        return make()


@dataclasses.dataclass
class Case:
    """The tolerance is None where the task's own code checks."""

    name: str
    is_timed: bool = True
    atol: float | None = None
    rtol: float | None = None
    share: float = 1.0  # of an output's elements, that must be within the tolerance


class Task:
    """gpu/task_setup.c writes the `setup`, and each `candidate`."""

    timer = "wall"
    statistic = "mean"  # of a case's samples
    score = "geomean"  # of the cases' times
    times_reference = True
    owns_check = False  # its own code judges an output, through `complaint`
    uses_context = True  # the runner's own process calls the GPU

    def __init__(self, setup: Message, device: str, host: Trials) -> None:
        self.rules: dict[str, Any] = setup["rules"]
        self.files: dict[str, str] = {each["path"]: each["text"] for each in setup["files"]}
        self.device = torch.device(device)
        self.host = host
        self.folders = Folders()
        self.cases: list[Case] = []
        self.selected = 0
        self.kernels: dict[str, Forward] = {}
        self.models: dict[str, Forward] = {}
        self.timed_models: dict[str, Forward] = {}  # where they are not the checked ones
        self.other_targets: list[str] = []  # the cards that the kernel names, if not this one
        self.cast_an_index = False
        self.seed = seed_all if self.rules.get("seeds_all") else manual_seed

    def facts(self) -> Message:
        """gpu/check/task_facts.h is the other side."""
        return {
            "seeds": self.trial_seeds(self.rules["trials"]),
            "cases": [dataclasses.asdict(case) for case in self.cases],
            "timer": self.timer if self.device.type == "cuda" or not self.uses_context else "wall",
            "by_median": self.statistic == "median",
            "score": self.score,
            "times_reference": self.times_reference,
        }

    def synchronize(self) -> None:
        if self.device.type == "cuda" and cuda_synchronize and self.uses_context:
            torch.cuda.init()
            cuda_synchronize()

    def trial_seeds(self, count: int) -> list[int]:
        manual_seed(self.rules["seed"])
        return [int(torch.randint(0, 2**32 - 1, (1,))) for _ in range(count)]

    def add(self, name: str, candidate: Message) -> None:
        """Runs the source of the candidate or the rival, which makes its builds."""
        raise NotImplementedError

    def inputs(self, seed: int, true_dtypes: bool = False, jitter: bool | None = None) -> list[Any]:
        """Of the selected case, as one flat list."""
        return []

    def other_values(self, inputs: list[Any], seed: int) -> list[Any] | None:
        """Inputs like these but for their tensors' values, if the task can draw such."""
        others = self.inputs(seed ^ 1)
        return cloned(others) if are_alike(inputs, others) else None

    def model(self, name: str, precision: str | None = None) -> Forward:
        """Takes inputs as `inputs` gives them."""
        return self.kernels[name]

    def construct(self, name: str) -> None:
        """Gets it ready for its trials."""
        self.models[name] = self.model(name)
        self.synchronize()

    def model_as_timed(self, name: str, precision: str | None = None) -> Forward:
        """A new one, in the state in which the harness times it."""
        return self.model(name, precision)

    def is_timed_with_grad(self, name: str) -> bool:
        return torch.is_grad_enabled()

    def as_timed(self, name: str) -> contextlib.AbstractContextManager[Any]:
        """PyTorch's settings while the harness times this model."""
        return contextlib.nullcontext()

    def model_to_time(self, name: str, inputs: list[Any]) -> Forward:
        """It gets only these inputs, so what a harness does outside its timer can be done now."""
        return self.models[name]

    def kept_by(self, forward: Forward) -> list[torch.Tensor]:
        """What a model to time holds between its calls, beside its inputs."""
        model = getattr(forward, "func", forward)
        return [*model.parameters(), *model.buffers()] if isinstance(model, torch.nn.Module) else []

    def before_timed_call(self) -> None:
        pass

    def check(self, name: str, inputs: list[Any], seed: int) -> Message | None:
        """How its output differs from the reference's, or None. A task's own check raises."""
        order = [name, "reference"] if self.rules["candidate_first"] else ["reference", name]
        order += [name] if self.rules.get("second_call") else []
        outputs = []
        for place, each in enumerate(order, 1):
            is_shared = not self.rules["clone_inputs"] or place == len(order)
            outputs.append(self.host.call(each, inputs if is_shared else copied(inputs), seed))
        expected = outputs.pop(order.index("reference"))
        self.host.running(name)
        try:
            return next(filter(None, (self.compare(expected, each) for each in outputs)), None)
        except Exception:
            self.require_comparable(expected)
            raise

    def require_comparable(self, expected: Any) -> None:
        """An output that cannot be compared with itself is no fault of the kernel's."""
        self.synchronize()
        try:
            self.compare(expected, expected)
        except torch.cuda.OutOfMemoryError:
            raise
        except Exception as error:
            reason = f"the reference's output cannot be compared: {error}"
            raise KnownError("unsupported_task", reason) from error

    def compare(self, expected: Any, actual: Any) -> Message | None:
        return compare(expected, actual, self.rules)

    def complaint(self, inputs: list[Any], output: Any) -> str | None:
        """What the task's own check says against an output."""
        return None

    def time(self, timer: Timer, name: str, trials_us: Sequence[float]) -> list[float]:
        forward = self.host.to_time(name)
        with self.as_timed(name):
            return timer.as_the_harness(forward, trials_us)
