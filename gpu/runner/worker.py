"""The warm Python. It forks a process for each request, and touches neither CUDA nor a log's code.

A request brings three descriptors: the fork's channel, its output, and a status socket. There we
send the fork's id and later its exit code. When the supervisor stops talking on it, or dies, the
fork's whole process group is killed. The worker ends with its last supervisor, unless one has told
it to stay.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import json
import os
import resource
import select
import signal
import socket
import struct
import sys
import tempfile
import traceback
from time import monotonic
from typing import Any, NoReturn

from . import session, toolchain
from .channel import CHANNEL_FD, Channel, Message
from .native import libc, runtime
from .sources import include_folders
from .stay import Stay, Watch
from .wheels import give_wheels_files

MESSAGE_LIMIT = 1 << 17
FILE_SIZE_LIMIT = 16 << 30
BELL_CHECK_S = 1
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def confine(sandbox: Message) -> None:
    rules = sandbox["rules"] and b"".join(os.fsencode(rule) + b"\0" for rule in sandbox["rules"])
    program = bytes.fromhex(sandbox["filter"] or "")
    failure = runtime.warpback_confine(rules, ctypes.create_string_buffer(program), len(program))
    if failure:
        raise OSError(failure, os.strerror(failure))


def enter_scratch(scratch: str) -> None:
    os.chdir(scratch)
    os.environ.update(HOME=scratch, TMPDIR=scratch, TORCH_EXTENSIONS_DIR=f"{scratch}/extensions")
    os.environ.pop("TORCHINDUCTOR_CACHE_DIR", None)
    tempfile.tempdir = None
    sys.dont_write_bytecode = True


def become_fork(request: Message, channel_fd: int, output_fd: int) -> None:
    os.setsid()
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for source, target in ((output_fd, 1), (output_fd, 2), (channel_fd, CHANNEL_FD)):
        os.dup2(source, target)
    os.close(channel_fd)
    os.close(output_fd)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # already lower
        resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_SIZE_LIMIT, FILE_SIZE_LIMIT))
    os.environ["CUDA_VISIBLE_DEVICES"] = request["gpu"]
    if request["includes"] and not request["exec"]:
        os.environ["CPATH"] = ":".join(include_folders(request["includes"]))

    channel = Channel()
    try:
        enter_scratch(request["scratch"])
        confine(request)
    except OSError as error:
        channel.send({"error": str(error)})
        return
    channel.send({"ready": True})
    if request["exec"]:
        os.environ.pop("LD_PRELOAD", None)
        os.execv(request["exec"][0], request["exec"])
    session.serve(channel, request["scratch"])


class Worker:
    def __init__(self, facts: Message) -> None:
        self.facts = facts
        self.watch = Watch(facts)
        self.stay: Stay | None = None
        self.controls: list[socket.socket] = []
        self.may_stay = True
        self.statuses: dict[int, socket.socket] = {}
        self.stopped: set[int] = set()
        self.woken, self.waker = socket.socketpair()
        self.waker.setblocking(False)
        signal.set_wakeup_fd(self.waker.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        libc.prctl(PR_SET_CHILD_SUBREAPER, 1)

    def fork(self, request: Message, channel_fd: int, output_fd: int, status_fd: int) -> None:
        status = socket.socket(fileno=status_fd)
        pid = os.fork()
        if not pid:
            try:
                for ours in (
                    status,
                    self.woken,
                    self.waker,
                    *self.statuses.values(),
                    *self.controls,
                ):
                    ours.close()
                if self.stay:
                    self.stay.close()
                become_fork(request, channel_fd, output_fd)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        os.close(channel_fd)
        os.close(output_fd)
        self.statuses[pid] = status
        self.tell(pid, pid)

    def tell(self, pid: int, value: int) -> None:
        with contextlib.suppress(OSError):
            self.statuses[pid].send(struct.pack("i", value))

    def stop(self, pid: int) -> None:
        self.stopped.add(pid)
        for kill in (os.kill, os.killpg):  # it may not have made its group yet
            with contextlib.suppress(ProcessLookupError):
                kill(pid, signal.SIGKILL)

    def reap(self) -> None:
        """Looks before it reaps, so that a fork's id cannot be reused while its group is killed."""
        with contextlib.suppress(ChildProcessError):
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                pid = ended.si_pid
                if pid not in self.statuses:
                    os.waitpid(pid, 0)
                    continue
                self.stop(pid)
                code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
                with contextlib.suppress(ChildProcessError):
                    while True:
                        os.waitpid(-pid, 0)
                self.tell(pid, code)
                self.statuses.pop(pid).close()
                self.stopped.remove(pid)

    def admit(self, control: socket.socket) -> None:
        self.controls.append(control)
        with contextlib.suppress(OSError):
            control.send(json.dumps(self.facts).encode())

    def obey(self, control: socket.socket) -> None:
        try:
            text, fds, _, _ = socket.recv_fds(control, MESSAGE_LIMIT, 3)
        except ConnectionError:
            text, fds = b"", []
        if not text:
            self.controls.remove(control)
            control.close()
        elif fds:
            self.fork(json.loads(text), *fds)
        elif self.stay:
            self.stay.idle_s = json.loads(text)["stay"]["idle_s"]
        elif self.may_stay:
            with contextlib.suppress(OSError):  # a file system without FIFOs
                self.stay = Stay(json.loads(text)["stay"])

    def retire(self) -> None:
        """It goes on serving the supervisors that it has."""
        if self.stay:
            self.stay.end()
        self.stay, self.may_stay = None, False

    def answer(self, wish: str, caller: socket.socket, stay: Stay) -> None:
        if wish == "serve" and not self.watch.has_changed():
            self.admit(caller)
            return
        if wish != "describe":
            self.retire()
        description = {
            "pid": os.getpid(),
            "python": self.facts["python"],
            "torch": self.facts["torch"],
            "commands": len(self.controls),
            "idle_left_s": stay.idle_left_s(),
        }
        with contextlib.suppress(OSError):
            if wish != "serve":
                caller.send(json.dumps(description).encode())
        if self.stay or self.controls:
            caller.close()
        else:
            caller.detach()  # our exit closes it

    def run(self) -> None:
        while self.controls or self.stay:
            watched = {
                status: pid for pid, status in self.statuses.items() if pid not in self.stopped
            }
            stay = self.stay
            sources: list[Any] = [*self.controls, self.woken, *watched, *(stay.fds if stay else [])]
            ready = select.select(sources, [], [], BELL_CHECK_S if stay else None)[0]
            if stay and self.controls:
                stay.used_at = monotonic()
            for status in watched.keys() & ready:
                self.stop(watched[status])
            if self.woken in ready:
                self.woken.recv(4096)
                self.reap()
            for control in set(self.controls).intersection(ready):
                self.obey(control)
            if stay and stay.is_over(ready):
                self.retire()
            elif stay and stay.bell in ready:
                for wish, caller in stay.callers():
                    self.answer(wish, caller, stay)


def serve() -> NoReturn:
    # Descriptor 3 stays taken, as each fork's channel is moved there.
    first = socket.socket(fileno=os.dup(CHANNEL_FD))
    os.dup2(0, CHANNEL_FD, inheritable=False)
    give_wheels_files()
    worker = Worker({**toolchain.discover(), "landlock_abi": runtime.confine_landlock_abi()})
    try:
        runtime.warpback_twister_jumps()  # once for all forks
        gc.freeze()  # or each fork's collector would copy all of PyTorch's objects
        worker.admit(first)
        worker.run()
    finally:
        worker.retire()
        for pid in worker.statuses:
            worker.stop(pid)
        for pid in worker.statuses:  # their sockets may hold a GPU's lock
            os.waitpid(pid, 0)
    os._exit(0)
