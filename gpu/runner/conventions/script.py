"""Runs a check that is a process of its own, and says from its output whose fault a failure is."""

from __future__ import annotations

import ctypes
import dataclasses
import os
import re
import select
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ..failure import NO_GPU_SIGNS, OWN_FOLDER, KnownError

if TYPE_CHECKING:
    from ..trials import Trials

OUTPUT_KEPT = 1 << 20  # at its end
LAST_LINES = 8  # PyTorch adds several of advice to a CUDA error
POLL_S = 0.05
NO_GPU = "|".join([*NO_GPU_SIGNS, "no CUDA-capable device", "driver version is insufficient"])
REFUSED = "Permission denied|Operation not permitted|OS call failed"
KILLED = "died with <Signals.SIGKILL|Killed signal terminated program"

# A line of the output, and the cause that it shows. None of these is the kernel's doing.
EXCUSES = (
    (r"No module named '([\w.]+)'", "missing_package", "the Python package '{1}' is missing"),
    (r".*(CUDA out of memory|error: out of memory)", "out_of_memory", "the task does not fit: {0}"),
    (rf".*({NO_GPU}).*", "no_gpu", "it needs a GPU: {0}"),
    (rf".*({REFUSED}).*", "sandbox_refusal", "the sandbox refused it: {0}"),
    (rf".*({KILLED}).*", "killed", "a tool was killed from outside: {0}"),
    (r".*(can't open file|FileNotFoundError).*", "missing_data", "a file is missing: {0}"),
)


@dataclasses.dataclass
class Ending:
    status: int  # minus a signal's number, if one ended it
    output: str

    @property
    def last_line(self) -> str:
        return self.output.strip().rpartition("\n")[2].strip()[:1000]

    @property
    def raised_in(self) -> list[str]:
        """The files of the last traceback in its output."""
        _, found, last = self.output.rpartition("Traceback (most recent call last):")
        return re.findall(r'^ +File "(.*)", line', last, re.MULTILINE) if found else []


def is_ours(path: str) -> bool:
    return path.startswith(f"{OWN_FOLDER}/") or "runpy" in Path(path).name


def run_and_exit(work: Callable[[], object]) -> NoReturn:
    status: object = 1
    try:
        status = work()
    except SystemExit as stop:
        status = stop.code
    except BaseException as error:
        frames = error.__traceback__
        while frames and is_ours(frames.tb_frame.f_code.co_filename):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
    finally:
        if not isinstance(status, (int, type(None))):
            print(status, file=sys.stderr)
        sys.stdout.flush()
        sys.stderr.flush()
        ctypes.CDLL(None).fflush(None)
        os._exit(status & 0xFF if isinstance(status, int) else status is not None)


def collect(pid: int, pipe: int) -> Ending:
    """Passes its output on. What it has left running may keep the pipe open, and is not awaited."""
    kept, status = b"", None
    while True:
        if select.select([pipe], [], [], POLL_S if status is None else 0)[0]:
            chunk = os.read(pipe, 1 << 16)
            if not chunk:
                break
            os.write(1, chunk)
            kept = (kept + chunk)[-OUTPUT_KEPT:]
        elif status is not None:
            break
        elif (ended := os.waitpid(pid, os.WNOHANG))[0]:
            status = ended[1]
    status = os.waitpid(pid, 0)[1] if status is None else status
    return Ending(os.waitstatus_to_exitcode(status), kept.decode(errors="replace"))


def run_in_fork(host: Trials, folder: Path, work: Callable[[], object]) -> Ending:
    """`work` gives the exit status. The fork has PyTorch imported, and the runner's builds."""
    reading, writing = os.pipe()
    sys.stdout.flush()
    with host.child_environment() as environment:
        pid = os.fork()
        if not pid:

            def enter_and_work() -> object:
                for standard in (1, 2):
                    os.dup2(writing, standard)
                host.become_child(environment)
                os.chdir(folder)
                return work()

            run_and_exit(enter_and_work)
        os.close(writing)
        ending = collect(pid, reading)
    os.close(reading)
    return ending


def excuse_for(ending: Ending) -> KnownError | None:
    """Only its last words count: a warning on the way there explains nothing."""
    last_words = "\n".join(ending.output.strip().splitlines()[-LAST_LINES:])
    for pattern, cause, reason in EXCUSES:
        if found := re.search(pattern, last_words):
            return KnownError(cause, reason.format(found[0].strip(), *found.groups()))
    return None


def failure_of(ending: Ending, build_error: str, subject: str, own: list[str]) -> KnownError:
    """For a process that did not pass. `subject` names it, and `own` are the kernel's files."""
    # A shell reports its child's signal so.
    number = ending.status - 128 if 128 < ending.status < 160 else -ending.status
    if number in (signal.SIGKILL, signal.SIGTERM):
        return KnownError("killed", f"{subject} was killed from outside with signal {number}")
    if build_error:
        return KnownError("build_error", build_error)
    if excuse := excuse_for(ending):
        return excuse
    if number > 0:
        what = f"signal {number} ({signal.strsignal(number)})"
        return KnownError("crash", f"{subject} crashed with {what}")
    found = re.search(r".*CUDA error.*", ending.output)
    if found or set(own) & set(ending.raised_in):
        return KnownError("exception", found[0].strip() if found else ending.last_line)
    said = f": {ending.last_line}" if ending.last_line else ""
    return KnownError("failed_check", f"{subject} exited with status {ending.status}{said}")
