"""Gives the runner's child processes, at any depth, the same builds as the runner has.

The sandbox forbids connect(), and subprocess closes descriptors, so a child reaches the runner
through a folder. It leaves its event in a file there, writes that file's name to the FIFO
`requests`, and waits on a FIFO of its own until the answer has taken the event's place.

Every Python child imports this as it starts, so it must not import PyTorch.
"""

from __future__ import annotations

import contextlib
import importlib.machinery
import importlib.util
import json
import os
import shlex
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .channel import Message, plain
from .redirect import Redirector
from .wheels import give_wheels_files

if TYPE_CHECKING:
    from .extensions import Extensions

FOLDER_VARIABLE = "WARPBACK_RELAY"
HOOKED = "torch.utils.cpp_extension"

# It sets PYTHONPATH again, for a command such as `PYTHONPATH=src python check.py`.
SHIM = """#!/bin/sh
case ":$PYTHONPATH:" in
*:{site}:*) ;;
*) export PYTHONPATH={site}${{PYTHONPATH:+:$PYTHONPATH}} ;;
esac
exec {python} "$@"
"""

SITECUSTOMIZE = """import importlib, sys, types
sys.modules[{package!r}] = types.ModuleType({package!r})
sys.modules[{package!r}].__path__ = [{code!r}]
importlib.import_module({module!r}).start_child({folder!r})
"""


class Relay:
    """A child's line to the supervisor, through the runner."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def exchange(self, event: Message, is_question: bool) -> Message:
        name = os.urandom(8).hex()
        letter, bell = Path(self.folder, name), Path(self.folder, f"{name}.bell")
        letter.write_text(json.dumps([plain(event), is_question]))
        os.mkfifo(bell)
        with open(bell, "r+b", buffering=0) as ringing:
            with open(f"{self.folder}/requests", "r+b", buffering=0) as requests:
                requests.write(f"{name}\n".encode())
            ringing.read(1)
        answer: Message = json.loads(letter.read_text())
        letter.unlink()
        bell.unlink()
        return answer

    def send(self, message: Message) -> None:
        self.exchange(message, is_question=False)

    def ask(self, message: Message) -> Message:
        # One child cannot say what the others hold of the GPU's memory.
        return self.exchange({**message, "holds_little": False}, is_question=True)


def pass_on(extensions: Extensions, letter: Path) -> None:
    with open(f"{letter}.bell", "r+b", buffering=0) as bell:
        try:
            event, is_question = json.loads(letter.read_text())
            if is_question:
                letter.write_text(json.dumps(extensions.ask(event)))
            else:
                extensions.tell(event)
        finally:  # on a full disk the child must fail, not wait
            bell.write(b"\n")


def relay_requests(extensions: Extensions, folder: Path, requests: int) -> None:
    """Until an empty line."""
    with open(requests, "rb", closefd=False) as names:
        while name := names.readline().strip():
            with contextlib.suppress(OSError, ValueError):  # a command may empty its TMPDIR
                pass_on(extensions, folder / os.fsdecode(name))


def write_hooks(folder: Path) -> None:
    (folder / "bin").mkdir()
    (folder / "site").mkdir()
    shim = SHIM.format(site=shlex.quote(f"{folder}/site"), python=shlex.quote(sys.executable))
    for name in ("python", "python3", f"python3.{sys.version_info.minor}"):
        # The sandbox ignores chmod.
        with open(os.open(folder / "bin" / name, os.O_WRONLY | os.O_CREAT, 0o700), "w") as file:
            file.write(shim)
    (folder / "site/sitecustomize.py").write_text(
        SITECUSTOMIZE.format(
            package=__package__, code=os.path.dirname(__file__), module=__name__, folder=str(folder)
        )
    )


def in_front(folder: Path, variable: str) -> str:
    return ":".join(filter(None, [str(folder), os.environ.get(variable)]))


@contextlib.contextmanager
def serving_builds(extensions: Extensions) -> Iterator[dict[str, str]]:
    """Yields the whole environment for a child. A child's failed build sets `extensions.error`."""
    folder = Path(tempfile.mkdtemp(prefix=".relay-"))
    write_hooks(folder)
    os.mkfifo(folder / "requests")
    requests = os.open(folder / "requests", os.O_RDWR)
    thread = threading.Thread(target=relay_requests, args=(extensions, folder, requests))
    thread.start()
    try:
        yield {
            **os.environ,
            "PATH": in_front(folder / "bin", "PATH"),
            "PYTHONPATH": in_front(folder / "site", "PYTHONPATH"),
            "PYTHONDONTWRITEBYTECODE": "1",
            FOLDER_VARIABLE: str(folder),
        }
    finally:
        os.write(requests, b"\n")
        thread.join()
        os.close(requests)
        shutil.rmtree(folder, ignore_errors=True)


def join_builds(extensions: Extensions, environment: dict[str, str]) -> None:
    """For a fork made inside `serving_builds`, which must leave with os._exit."""
    os.environ.update(environment)
    relay = Relay(environment[FOLDER_VARIABLE])
    vars(extensions.channel).update(send=relay.send, ask=relay.ask)  # for all that hold the channel


class HookOnImport:
    """A finder on sys.meta_path that hooks PyTorch's builds once a child has imported them."""

    def __init__(self, relay: Relay) -> None:
        self.relay = relay

    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: ModuleType | None = None, /
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == HOOKED else None
        if spec:
            loader: Any = spec.loader
            run = loader.exec_module

            def run_and_hook(module: ModuleType) -> None:
                from .extensions import Extensions

                run(module)
                Extensions(self.relay)

            loader.exec_module = run_and_hook
        return spec


def run_shadowed_sitecustomize(site: str) -> None:
    others = [folder for folder in sys.path if folder != site]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def start_child(folder: str) -> None:
    give_wheels_files()
    relay = Relay(folder)
    sys.meta_path.insert(0, HookOnImport(relay))
    Redirector(
        os.path.dirname(folder), lambda path: relay.send({"event": "redirected", "path": path})
    ).install()
    run_shadowed_sitecustomize(f"{folder}/site")
