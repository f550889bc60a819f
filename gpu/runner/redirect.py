"""Sends Python's writes outside the scratch folder into it, so that such kernels still replay.

This is a courtesy and no guard: the sandbox refuses whatever slips past.
"""

from __future__ import annotations

import builtins
import functools
import io
import os
from collections.abc import Callable
from typing import Any

UNTOUCHED = ("/dev/", "/proc/", "/sys/")
WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT

real_access = os.access
real_mkdir = os.mkdir


def exists(path: str) -> bool:
    return real_access(path, os.F_OK)


class Redirector:
    def __init__(self, scratch: str, on_write: Callable[[str], None]) -> None:
        self.own_folders: tuple[str, ...] = (f"{scratch}/", *UNTOUCHED)
        self.root = f"{scratch}/outside"
        self.on_write = on_write
        self.written: set[str] = set()

    def allow(self, folder: str) -> None:
        self.own_folders += (f"{folder}/",)

    def make_parents(self, twin: str) -> None:
        parent = os.path.dirname(twin)
        if not exists(parent):
            self.make_parents(parent)
            real_mkdir(parent)

    def route(self, given: Any, writing: bool) -> Any:
        if isinstance(given, int) or not (writing or self.written):
            return given
        path = os.path.abspath(os.fsdecode(given))
        if f"{path}/".startswith(self.own_folders):
            return given
        twin = self.root + path
        if not writing:
            return twin if exists(twin) and (path in self.written or not exists(path)) else given
        self.make_parents(twin)
        if path not in self.written:
            self.written.add(path)
            self.on_write(path)
        return twin

    def wrap(self, function: Callable[..., Any], writes: Callable[..., bool]) -> Callable[..., Any]:
        @functools.wraps(function)
        def routed(*args: Any, **keywords: Any) -> Any:
            if not args or args[0] is None or keywords.get("dir_fd") is not None:
                return function(*args, **keywords)
            return function(self.route(args[0], writes(*args, **keywords)), *args[1:], **keywords)

        return routed

    def wrap_move(self, function: Callable[..., None]) -> Callable[..., None]:
        def routed(source: Any, target: Any, **keywords: Any) -> None:
            if not keywords:
                source, target = self.route(source, False), self.route(target, True)
            function(source, target, **keywords)

        return routed

    def install(self) -> None:
        def opens_to_write(_path: Any, mode: str = "r", *_args: Any, **_keywords: Any) -> bool:
            return bool(set(mode) & set("wax+"))

        def has_writing_flags(_path: Any, flags: int, *_args: Any, **_keywords: Any) -> bool:
            return bool(flags & WRITING_FLAGS)

        for name in (
            "stat",
            "lstat",
            "access",
            "listdir",
            "scandir",
            "chdir",
            "remove",
            "unlink",
            "rmdir",
        ):
            setattr(os, name, self.wrap(getattr(os, name), lambda *_, **__: False))
        for name in ("rename", "replace"):
            setattr(os, name, self.wrap_move(getattr(os, name)))
        os.mkdir = self.wrap(os.mkdir, lambda path, *_, **__: not exists(path))
        os.open = self.wrap(os.open, has_writing_flags)
        builtins.open = io.open = self.wrap(builtins.open, opens_to_write)
