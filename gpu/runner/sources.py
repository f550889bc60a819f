"""Gathers a build's sources and the headers that they include. No builder sees our scratch folder.

Each directive that names such a header is rewritten to `#include <own/NAME>`. So the builders need
no search rules, and the cache's key holds no folder's name, which differs from run to run.
"""

from __future__ import annotations

import hashlib
import os
import re
import sys
from collections.abc import Container, Iterable

from .channel import Message

OWN = "own/"  # as in gpu/build/own_headers.c
# A library with more than this is left where it is, for the compilers to find.
MOST_LIBRARY_BYTES = 256 << 10

HEADER = r"""("[^"\n]+"|<[^>\n]+>)"""
INCLUDE = r"^[ \t]*#[ \t]*include[ \t]*|__has_include[ \t]*\([ \t]*"
DEFINE = r"^[ \t]*#[ \t]*define[ \t]+\w+[ \t]+"
COMPUTED_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include[ \t]+\w", re.MULTILINE)
FOLDER_FLAG = re.compile(r"(?:-I|-isystem|-iquote|--include-path|--system-include)=?(.*)")


class MissingSourceError(Exception):
    pass


def read(path: str) -> str:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


def is_system(folder: str) -> bool:
    packages = [each for each in sys.path if each.endswith("-packages")]
    homes = ["/usr", sys.prefix, sys.base_prefix, os.environ.get("CUDA_HOME") or "/usr", *packages]
    return f"{folder}/".startswith(tuple(f"{home}/" for home in homes))


def is_readable(path: str) -> bool:
    """The sandbox lets us see that a file is there even where we may not open it."""
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except (OSError, ValueError):
        return False
    return True


def is_file(path: str) -> bool:
    return os.path.isfile(path) and is_readable(path)


def places_of(path: str) -> list[str]:
    """The path, and then each end of it under the working folder: it may be another machine's."""
    parts = os.path.abspath(path).split("/")
    ends = ("/".join(parts[start:]) for start in range(1, len(parts)))
    return [os.path.abspath(each) for each in (path, *ends)]


def take_folders(words: list[str]) -> tuple[list[str], list[str]]:
    """The words that are left, and the include folders that the others name."""
    left: list[str] = []
    folders: list[str] = []
    rest = iter(words)
    for word in rest:
        if flag := FOLDER_FLAG.fullmatch(word):
            folders += filter(None, (flag[1] or next(rest, "")).split(","))
            if left[-1:] == ["-Xcompiler"]:
                left.pop()
        else:
            left.append(word)
    return left, folders


def include_folders(given: list[str]) -> list[str]:
    """Those of --include, and those below them in which CUTLASS has its headers."""
    return [each + below for each in given for below in ("", "/include", "/tools/util/include")]


def libraries() -> list[str]:
    """The folders of --include, which every sandbox of the job may read."""
    return [os.path.abspath(each) for each in os.environ.get("CPATH", "").split(":") if each]


def unused_name(wanted: str, taken: Container[str]) -> str:
    name, count = wanted, 1
    while name in taken:
        count += 1
        name = f"{count}_{wanted}"
    return name


class Closure:
    """Some sources, and whatever they include from beside themselves and from `folders`."""

    def __init__(self, paths: list[str], folders: list[str], closed: list[str]) -> None:
        self.folders = folders
        self.closed = closed  # include folders that are missing, or that the sandbox withholds
        self.names: dict[str, str] = {}  # of the headers, by path
        self.unread: list[str] = []
        self.refused: set[str] = set()  # headers that are there, and that we may not read
        self.sources: dict[str, str] = {}
        self.headers: dict[str, str] = {}
        for path in paths:
            self.sources[unused_name(os.path.basename(path), self.sources)] = self.rewritten(path)
        while self.unread:
            path = self.unread.pop()
            self.headers[path] = self.rewritten(path)

    def find(self, spelled: str, includer: str) -> str | None:
        name = spelled[1:-1]
        if os.path.isabs(name):
            places = [] if is_system(name) and is_file(name) else places_of(name)
        else:
            beside = [os.path.dirname(includer)] if spelled[0] == '"' else []
            places = [os.path.normpath(f"{folder}/{name}") for folder in beside + self.folders]
        found = next((place for place in places if is_file(place)), None)
        if not found:
            wanted = [*places, *(os.path.join(folder, name) for folder in self.closed)]
            self.refused.update(filter(os.path.isfile, wanted))
        return found

    def rewritten(self, includer: str) -> str:
        def replace(found: re.Match[str]) -> str:
            path = self.find(found[2], includer)
            if not path:
                return found[0]
            if path not in self.names:
                plain = re.sub(r"[^\w.+-]", "_", os.path.basename(path), flags=re.ASCII)
                self.names[path] = unused_name(plain, self.names.values())
                self.unread.append(path)
            return f"{found[1]}<{OWN}{self.names[path]}>"

        text = read(includer)
        lead = f"{INCLUDE}|{DEFINE}" if COMPUTED_INCLUDE.search(text) else INCLUDE
        return re.sub(f"({lead}){HEADER}", replace, text, flags=re.MULTILINE)


def locate_source(path: str) -> str:
    found = next(filter(is_file, places_of(path)), None)
    if not found:
        raise MissingSourceError(path)
    return found


def gather(sources: Iterable[str], includes: Iterable[str]) -> tuple[Message, list[str]]:
    """The extension's fields for its files, and the folders that the compilers still search."""
    paths = [locate_source(os.fspath(path)) for path in sources]
    roots = tuple(f"{folder}/" for folder in libraries())
    system, own, library, closed = [], [], [], []
    for folder in map(os.path.abspath, [*includes, *libraries()]):
        if f"{folder}/".startswith(roots):
            library.append(folder)
        elif is_system(folder) and os.path.isdir(folder):
            system.append(folder)
        else:
            if not is_readable(folder):
                closed.append(folder)
            own.append(next(filter(is_readable, places_of(folder)), os.getcwd()))
    closure = Closure(paths, own + library, closed)
    texts = [text for path, text in closure.headers.items() if path.startswith(roots)]
    digest = None
    if sum(map(len, texts)) > MOST_LIBRARY_BYTES:
        digest = hashlib.sha256("\0".join(texts).encode()).hexdigest()
        closure = Closure(paths, own, closed)
    fields = {
        "sources": [{"name": name, "text": text} for name, text in closure.sources.items()],
        "headers": [
            {"name": closure.names[path], "text": text} for path, text in closure.headers.items()
        ],
        "library_digest": digest,
        "lacks_folder": bool(closed),
        "refused": sorted(closure.refused),
    }
    return fields, list(dict.fromkeys(system + library if digest else system))
