"""What lets the worker stay between commands: its bell, and its watch on the toolchain.

gpu/sandbox/warm.h is the other side.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import socket
import struct
import sys
from collections.abc import Iterator
from time import monotonic

from .channel import Message
from .native import libc

SYS_PIDFD_OPEN = 434
TOOLS = (
    "nvcc",
    "ninja",
    "compute-sanitizer",
    "gcc",
    os.environ.get("CXX", "c++"),
    "ncu",
    "nvdisasm",
)


def files_in_use(facts: Message) -> set[str]:
    """A folder counts for the names in it: installing a package changes its time."""
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        mapped = [line[line.index("/") : -1] for line in maps if "/" in line and ".so" in line]
    modules = [getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values())]
    others = [sys.executable, "/usr/local/cuda", facts["nvcc"], facts["nvrtc"]]
    paths = [*mapped, *modules, *others, *sys.path, *facts["includes"]]
    return {path for path in paths if isinstance(path, str) and os.path.isabs(path)}


def stamp(path: str | None) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path or "")
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


class Watch:
    """Whether a Python started now would find the same packages and compilers."""

    def __init__(self, facts: Message) -> None:
        self.files = list(files_in_use(facts))
        self.at_start = self.stamps()

    def stamps(self) -> list[tuple[int, int, int] | None]:
        return [stamp(path) for path in (*self.files, *map(shutil.which, TOOLS))]

    def has_changed(self) -> bool:
        return self.stamps() != self.at_start


def call_back(request: Message) -> socket.socket | None:
    """The name is free for anyone to take if the caller has died."""
    control = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with contextlib.suppress(OSError):
        control.setblocking(False)
        control.connect(f"\0{request['socket']}")
        control.setblocking(True)
        pid, uid, _ = struct.unpack(
            "iII", control.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        )
        if (pid, uid) == (request["pid"], os.geteuid()):
            return control
    control.close()
    return None


class Stay:
    def __init__(self, terms: Message) -> None:
        self.idle_s: float = terms["idle_s"]
        self.used_at = monotonic()
        self.path = f"{terms['prefix']}{os.getpid()}"
        # Readable once the scheduler's job has ended.
        self.job_ends = []
        if terms["job_leader"]:
            self.job_ends.append(libc.syscall(SYS_PIDFD_OPEN, terms["job_leader"], 0))
            if self.job_ends[0] < 0:
                raise ProcessLookupError
        # Under its name only once it has a reader, or a caller would take it for a dead one's.
        draft = f"{os.path.dirname(self.path)}/.{os.getpid()}"
        os.mkfifo(draft, 0o600)
        self.bell = os.open(draft, os.O_RDWR | os.O_NONBLOCK)
        os.rename(draft, self.path)
        os.chdir("/")  # or the first command's folder could not be unmounted

    @property
    def fds(self) -> list[int]:
        return [self.bell, *self.job_ends]

    def idle_left_s(self) -> float:
        return max(self.used_at + self.idle_s - monotonic(), 0)

    def is_over(self, ready: list[object]) -> bool:
        job_has_ended = any(fd in ready for fd in self.job_ends)
        return job_has_ended or not self.idle_left_s() or not os.path.exists(self.path)

    def callers(self) -> Iterator[tuple[str, socket.socket]]:
        """Each one's wish, and a socket to it."""
        lines = []
        with contextlib.suppress(BlockingIOError):
            lines = os.read(self.bell, 1 << 16).splitlines()
        for line in lines:
            with contextlib.suppress(ValueError, KeyError, TypeError):
                request = json.loads(line)
                if control := call_back(request):
                    yield request["wish"], control

    def close(self) -> None:
        for fd in self.fds:
            os.close(fd)

    def end(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self.path)
        self.close()
