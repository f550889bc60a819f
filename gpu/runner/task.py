"""What every convention's task offers: its cases, their inputs, and the models to call on them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import torch

from .channel import Message
from .compare import compare
from .folders import Folders

if TYPE_CHECKING:
    from .timing import Timer
    from .trials import Trials

Forward = Callable[..., Any]
Drawn = TypeVar("Drawn")

# Taken now, before a candidate can replace them.
cuda_synchronize = torch._C._cuda_synchronize if torch.version.cuda else None
manual_seed = torch.manual_seed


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

        def are_alike(one: Any, other: Any) -> bool:
            if isinstance(one, torch.Tensor) and isinstance(other, torch.Tensor):
                return (one.shape, one.dtype) == (other.shape, other.dtype)
            return isinstance(one, (bool, int, float, str, type(None))) and one == other

        are_usable = len(others) == len(inputs) and all(map(are_alike, inputs, others))
        return cloned(others) if are_usable else None

    def model(self, name: str, precision: str | None = None) -> Forward:
        """Takes inputs as `inputs` gives them."""
        return self.kernels[name]

    def construct(self, name: str) -> None:
        """Gets it ready for its trials."""
        self.models[name] = self.model(name)
        self.synchronize()

    def model_to_time(self, name: str, inputs: list[Any]) -> Forward:
        """It gets only these inputs, so what a harness does outside its timer can be done now."""
        return self.models[name]

    def before_timed_call(self) -> None:
        pass

    def check(self, name: str, inputs: list[Any], seed: int) -> Message | None:
        """How its output differs from the reference's, or None. A task's own check raises."""
        order = [name, "reference"] if self.rules["candidate_first"] else ["reference", name]
        outputs = {each: self.host.call(each, inputs, seed) for each in order}
        self.host.running(name)
        return self.compare(outputs["reference"], outputs[name])

    def compare(self, expected: Any, actual: Any) -> Message | None:
        return compare(expected, actual, self.rules)

    def complaint(self, inputs: list[Any], output: Any) -> str | None:
        """What the task's own check says against an output."""
        return None

    def time(self, timer: Timer, name: str, trials_us: Sequence[float]) -> list[float]:
        return timer.as_the_harness(self.host.to_time(name), trials_us)
