"""A CUDA or C++ program with `main`. It has no task: its exit status is the verdict."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..channel import Message
from ..failure import KnownError
from ..folders import files_of, write_files
from ..task import Case, Task
from .definition import CPP_SUFFIXES
from .script import failure_of, run_in_fork

if TYPE_CHECKING:
    from ..trials import Trials


class Program(Task):
    times_reference = False
    uses_context = False

    def __init__(self, setup: Message, device: str, host: Trials) -> None:
        super().__init__(setup, device, host)
        self.cases = [Case("main", is_timed=False)]
        self.executables: dict[str, Path] = {}

    def add(self, name: str, candidate: Message) -> None:
        files, folder = files_of(candidate), self.folders.of(name)
        write_files(folder, files)
        sources = [folder / path for path in files if path.endswith(CPP_SUFFIXES)]
        self.executables[name] = self.host.build_program(sources, folder)

    def construct(self, name: str) -> None:
        pass

    def check(self, name: str, inputs: list[Any], seed: int) -> None:
        self.host.running(name)
        path = self.executables[name]
        ending = run_in_fork(self.host, self.folders.of(name), lambda: os.execl(path, path))
        if not ending.status:
            return
        if usage := re.search(r"^\s*usage\b.*", ending.output, re.MULTILINE | re.IGNORECASE):
            raise KnownError(
                "unsupported_task",
                f"it needs arguments, which --check can give: {usage[0].strip()}",
            )
        raise failure_of(ending, self.host.build_error(), "it", [])
