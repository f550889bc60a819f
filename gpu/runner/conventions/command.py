"""A folder and a command, whose exit status is the verdict.

The command is the user's. KernelBench-Hard's folders imply one: check.py, and then benchmark.py.
"""

from __future__ import annotations

import os
import re
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..channel import Message
from ..failure import KnownError
from ..folders import files_of, run_file, write_files
from ..task import Case, Task, case_name
from .script import Ending, excuse_for, failure_of, run_in_fork

if TYPE_CHECKING:
    from ..timing import Timer
    from ..trials import Trials

# What checks call the file that they test.
USUAL_STEMS = ("solution", "submission", "model_new", "kernel")
RACE_ROUNDS = 4
FAILED_SHAPE = re.compile(r"^FAIL: .*?\bshape (\d+)", re.MULTILINE)
SHAPE_TIME = re.compile(r"\bshape=(\d+) variant=solution .*?\bms=(\d[\d.e+-]*)")


def run_script(name: str) -> None:
    sys.argv, sys.path[0] = [name], os.getcwd()
    runpy.run_path(os.path.abspath(name), run_name="__main__")


def link_missing(folder: Path, data: Path) -> None:
    """What a task's text files do not hold, such as weights, is read where it lies."""
    for each in data.iterdir():
        if not each.name.startswith(".") and each.name != "__pycache__":
            if each.is_dir() and not each.is_symlink():
                (folder / each.name).mkdir(exist_ok=True)
                link_missing(folder / each.name, each)
            elif not (folder / each.name).exists():
                (folder / each.name).symlink_to(each)


class Command(Task):
    timer = "task"
    statistic = "median"
    times_reference = False
    uses_context = False

    def __init__(self, setup: Message, device: str, host: Trials) -> None:
        super().__init__(setup, device, host)
        self.command: str | None = setup["check"]
        self.data_folder: str | None = setup["data_folder"]
        self.compile_only: bool = setup["compile_only"]
        # Its scripts import from two folders up, so a KernelBench-Hard task lies that deep.
        check = next((path for path in self.files if re.fullmatch(r".+/.+/check\.py", path)), "")
        is_nested = check and check.replace("check.py", "problem.yaml") in self.files
        self.inner = Path(check).parent if is_nested else Path()
        self.own_files: dict[str, list[str]] = {}
        self.failures: dict[str, tuple[int, KnownError]] = {}
        self.times: dict[str, dict[int, list[float]]] = {}
        if self.command:
            self.cases = [Case(self.command, is_timed=False)]
        else:
            folder = self.folders.add_task(self.files) / self.inner
            shapes = runpy.run_path(str(folder / "shapes.py"))["SHAPES"]
            self.cases = [Case(case_name(shape)) for shape in shapes]

    def entry_name(self, given: str) -> str:
        """The name under which the check will look for the kernel."""
        if not self.command:
            return "solution.py"
        path = Path(given)
        texts = [self.command, *(text for name, text in self.files.items() if name != given)]

        def is_named(stem: str) -> bool:
            name = re.escape(stem + path.suffix)
            imported = rf"|^\s*(from|import)\s+{re.escape(stem)}\b" if path.suffix == ".py" else ""
            return any(re.search(rf"\b{name}\b{imported}", text, re.MULTILINE) for text in texts)

        stem = next(filter(is_named, [path.stem, *USUAL_STEMS]), None)
        if not stem:
            text = f"neither the command nor the task's files name {given}: is it what they test?"
            self.host.note("command", text, is_warning=True)
        elif stem != path.stem:
            self.host.note("command", f"{given} ran as {stem}{path.suffix}, which the task names")
        name = (stem or path.stem) + path.suffix
        held = [each for each in self.files if Path(each).name == name]
        return held[0] if len(held) == 1 and not self.inner.parts else name

    def add(self, name: str, candidate: Message) -> None:
        root = self.folders.of(name)
        entry = self.entry_name(candidate["files"][0]["path"])
        # Any other folder may hold templates of the kernel's files.
        tasks_own = [Path(path).name for path in self.files] if self.inner.parts else []
        files = files_of(candidate, entry, without=tasks_own)
        write_files(root, self.files)
        write_files(root / self.inner, files)
        if self.data_folder and self.command:
            link_missing(root / self.inner, Path(self.data_folder))
        self.own_files[name] = [str(root / self.inner / path) for path in files]
        if self.compile_only and candidate["language"] == "python":
            os.chdir(root / self.inner)
            sys.path[:0] = [os.getcwd(), str(root)]
            run_file(name, Path(self.own_files[name][0]))

    def run(self, name: str, script: str) -> Ending:
        def work() -> None:
            if self.command:
                os.execv("/bin/sh", ["sh", "-c", self.command])
            run_script(script)

        self.host.running(name)
        return run_in_fork(self.host, self.folders.of(name) / self.inner, work)

    def failure(self, name: str, ending: Ending, subject: str) -> KnownError:
        # A kernel that has come as far as a shape has done without what it failed to build.
        build_error = "" if FAILED_SHAPE.search(ending.output) else self.host.build_error()
        failure = failure_of(ending, build_error, subject, self.own_files[name])
        if failure.cause != "failed_check":
            return failure
        if self.command and ending.status in (126, 127):
            return KnownError("missing_package", f"the command cannot be run: {ending.last_line}")
        lines = re.findall(r"^FAIL: (.*)", ending.output, re.MULTILINE)
        if self.command or not (lines or ending.raised_in):
            return failure
        if not lines:
            in_reference = any(path.endswith("/reference.py") for path in ending.raised_in)
            return KnownError("broken_reference" if in_reference else "exception", ending.last_line)
        causes = {"import error": "broken_reference", "solution import error": "import_error"}
        return KnownError(causes.get(lines[-1].partition(":")[0], "failed_check"), lines[-1])

    def construct(self, name: str) -> None:
        """Runs the check. A failure that names no shape is that of them all."""
        if name == "reference" or self.compile_only:
            return
        ending = self.run(name, "check.py")
        passed = self.command or re.search(r"^PASS\b", ending.output, re.MULTILINE)
        if ending.status == 0 and not passed:
            raise excuse_for(ending) or KnownError("early_exit", "check.py ended without PASS")
        if ending.status:
            failure = self.failure(name, ending, "the command" if self.command else "check.py")
            shape = FAILED_SHAPE.search(ending.output)
            if self.command or not shape or int(shape[1]) >= len(self.cases):
                raise failure
            self.failures[name] = (int(shape[1]), failure)

    def check(self, name: str, inputs: list[Any], seed: int) -> None:
        failed_at, failure = self.failures.get(name, (len(self.cases), None))
        if failure and self.selected == failed_at:
            raise failure
        if self.selected > failed_at:
            raise KnownError("not_reached", f"check.py stops at case {failed_at + 1}: {failure}")

    def benchmark(self, name: str) -> None:
        ending = self.run(name, "benchmark.py")
        if ending.status:
            raise self.failure(name, ending, "benchmark.py")
        # A shape's time may be printed twice, the first time with more digits.
        printed = dict(reversed(SHAPE_TIME.findall(ending.output)))
        for shape, milliseconds in printed.items():
            self.times.setdefault(name, {}).setdefault(int(shape), []).append(
                float(milliseconds) * 1e3
            )
        score = re.search(r"^peak_fraction: \S+", ending.output, re.MULTILINE)
        if score and len(self.own_files) == 1:
            self.host.note("score", f"benchmark.py gives {score[0]}, of the card in problem.yaml")

    def time(self, timer: Timer, name: str, trials_us: Sequence[float]) -> list[float]:
        """One sample for each run of benchmark.py. Rivals take turns, and both go first."""
        if not self.times and not self.failures:
            names = list(self.own_files)
            for turn in range(RACE_ROUNDS if len(names) > 1 else 1):
                for each in reversed(names) if turn % 2 else names:
                    self.benchmark(each)
        return self.times.get(name, {}).get(self.selected, [])
