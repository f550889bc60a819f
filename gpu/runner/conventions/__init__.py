"""One class for each way in which a task calls, checks and times a kernel.

gpu/conventions.c recognises them, under the same names.
"""

from __future__ import annotations

from ..task import Task
from .command import Command
from .flashinfer import FlashInfer
from .gpumode import GpuMode
from .kernelbench import KernelBench
from .program import Program
from .sol_execbench import SolExecBench

CONVENTIONS: dict[str, type[Task]] = {
    "kernelbench": KernelBench,
    "sol-execbench": SolExecBench,
    "flashinfer": FlashInfer,
    "gpumode": GpuMode,
    "command": Command,
    "program": Program,
}
