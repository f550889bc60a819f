"""Starts a runner again under Nsight Compute, inside the sandbox that it already has."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from .channel import CHANNEL_FD
from .failure import KnownError

MOST_REPORT_BYTES = 48 << 20  # a message may hold 64 MB


def serve_under(command: list[str], scratch: str) -> str:
    """Gives what the profiler has printed, once the new runner has ended."""
    log = Path(scratch, "profiler.log")
    runner = [sys.executable, str(Path(__file__).with_name("__main__.py")), scratch]
    status = subprocess.call(
        [*command, "--log-file", str(log), *runner],
        pass_fds=[CHANNEL_FD],
        env={**os.environ, "NV_COMPUTE_PROFILER_LOCAL_CONNECTION_OVERRIDE": "uds"},
    )
    report = ""
    with contextlib.suppress(FileNotFoundError), open(log, errors="replace") as file:
        report = file.read(MOST_REPORT_BYTES)
    if status:
        print(*(line for line in report.splitlines() if line.startswith("==ERROR==")), sep="\n")
        raise KnownError("machine", f"it exited with status {status}")
    return report


@contextlib.contextmanager
def watching(after_marker: bool) -> Iterator[None]:
    """The marker is a launch of `spin_kernel`."""
    torch.cuda.synchronize()
    with torch.cuda.profiler.profile():
        if after_marker:
            torch.cuda._sleep(0)
        yield
