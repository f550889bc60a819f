"""Turns a candidate's calls of load_inline and load into requests to warpback's builder."""

from __future__ import annotations

import contextlib
import ctypes
import importlib.machinery
import importlib.util
import inspect
import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import torch

from . import toolchain
from .channel import Line, Message
from .drawing import holds_little
from .sources import MissingSourceError, gather, take_folders


def shell_words(flags: Iterable[str]) -> list[str]:
    """As the shell that ninja starts would split them."""
    try:
        return shlex.split(" ".join(flags))
    except ValueError:
        return ["(unbalanced quotes)"]


def split_flags(flags: Iterable[str] | None) -> tuple[list[str], list[str]]:
    """The flags without their include folders, and those folders."""
    given = list(flags or [])
    words, folders = take_folders(shell_words(given))
    return list(map(shlex.quote, words)) if folders else given, folders


def link_words(flags: list[str]) -> list[str]:
    """CUDA's libraries are loaded with PyTorch already, and wheels lack the names to link by."""
    loaded = (
        "-lcublas",
        "-lcublasLt",
        "-lcudart",
        "-lcudnn",
        "-lcufft",
        "-lcurand",
        "-lcusparse",
        "-lcuda",
    )
    return [word for word in shell_words(flags) if word not in loaded]


def share_pytorch_libraries(with_cuda: bool) -> None:
    """A fast build is not linked against them, so their symbols have to be global."""
    names = ["libtorch_python.so", "libtorch_cpu.so", "libc10.so"]
    if with_cuda:
        names += [
            "libtorch_cuda.so",
            "libc10_cuda.so",
            f"libcudart.so.{toolchain.CUDA_MAJOR}",
        ]
    for name in names:
        with contextlib.suppress(OSError):
            load_globally(toolchain.find_in([f"{toolchain.TORCH}/lib"], name) or name)


def load_globally(path: str) -> None:
    """ctypes would bind every symbol at once."""
    dlopen = ctypes.CDLL(None).dlopen
    dlopen.restype = ctypes.c_void_p
    if not dlopen(os.fsencode(path), os.RTLD_GLOBAL | os.RTLD_LAZY):
        ctypes.CDLL(path)  # fails too, and says why


@contextlib.contextmanager
def sharing_driver(extension: Message) -> Iterator[None]:
    """No build links it. Where there is none, calls of it are no reason not to load."""
    flags = sys.getdlopenflags()
    try:
        load_globally(toolchain.DRIVER)
    except OSError:
        if toolchain.calls_driver(extension):
            sys.setdlopenflags(os.RTLD_LAZY)
    try:
        yield
    finally:
        sys.setdlopenflags(flags)


class Extensions:
    def __init__(self, channel: Line) -> None:
        self.channel = channel
        self.error = ""  # of the last build that failed, which the candidate may have caught
        self.loaded: dict[str, Any] = {}
        self.answered: dict[str, Any] = {}
        cpp_extension = toolchain.import_cpp_extension()
        # load_inline has written its files by the time that it calls this.
        self.signature = inspect.signature(cpp_extension._jit_compile)
        replacements = {
            "_jit_compile": self.build_and_load,
            "_check_and_build_extension_h_precompiler_headers": lambda *_: None,
            "remove_extension_h_precompiler_headers": lambda: None,
        }
        vars(cpp_extension).update(replacements)

    def describe(self, given: Message) -> Message:
        """From the arguments of PyTorch's `load`."""
        cflags, cpp_folders = split_flags(given.get("extra_cflags"))
        cuda_cflags, cuda_folders = split_flags(given.get("extra_cuda_cflags"))
        includes = [*(given["extra_include_paths"] or []), *cuda_folders, *cpp_folders]
        try:
            files, folders = gather(given["sources"], includes)
        except MissingSourceError as error:
            path = str(error).removeprefix(f"{os.getcwd()}/")
            self.tell({"event": "missing_source", "path": path})
            raise
        searched = [f"-I{shlex.quote(folder)}" for folder in folders]
        cflags += searched
        cuda_cflags += searched
        # Few containers have the libcuda.so that it looks for.
        ldflags = [flag for flag in given.get("extra_ldflags") or [] if flag != "-lcuda"]
        has_cuda = any(source["name"].endswith(".cu") for source in files["sources"])
        return {
            "name": given["name"],
            **files,
            "with_cuda": has_cuda if given["with_cuda"] is None else bool(given["with_cuda"]),
            "arch_list": os.environ.get("TORCH_CUDA_ARCH_LIST") or None,
            "cflags": cflags,
            "cuda_cflags": cuda_cflags,
            "ldflags": ldflags,
            "cpp_words": shell_words(cflags),
            "nvcc_words": shell_words(cuda_cflags),
            "link_words": link_words(ldflags),
        }

    def ask(self, event: Message) -> Message:
        """Our own events and those of our children pass here, so that `error` covers both."""
        answer = self.channel.ask(event)
        self.error = answer.get("error") or self.error
        return answer

    def tell(self, event: Message) -> None:
        if event["event"] == "load_failed":
            self.error = event["message"]
        self.channel.send(event)

    def request(self, extension: Message) -> Message:
        built = self.ask({"event": "build", "extension": extension, "holds_little": holds_little()})
        if not built["module"]:
            raise RuntimeError(f"Error building extension '{extension['name']}': {built['log']}")
        return built

    def load(self, built: Message, extension: Message, is_python_module: bool) -> Any:
        path = built["module"]
        if path in self.loaded:
            return self.loaded[path]
        if built["builder"] == "nvrtc":
            share_pytorch_libraries(extension["with_cuda"])
        if built["inline_library"]:
            load_globally(built["inline_library"])
        if not is_python_module:
            torch.ops.load_library(path)
            return self.loaded.setdefault(path, path)
        # A name of its own: pybind11 would hand back an earlier module of the same name.
        name = f"extension{len(self.loaded)}.{extension['name']}"
        loader = importlib.machinery.ExtensionFileLoader(name, path)
        module = importlib.util.module_from_spec(
            importlib.machinery.ModuleSpec(name, loader, origin=path)
        )
        loader.exec_module(module)
        return self.loaded.setdefault(path, module)

    def build_and_load(self, *args: Any, **keywords: Any) -> Any:
        given = self.signature.bind(*args, **keywords).arguments
        extension = self.describe(given)
        key = repr(extension)
        if key not in self.answered:  # some candidates ask again in every forward
            self.answered[key] = self.first_load(extension, given["is_python_module"])
        return self.answered[key]

    def first_load(self, extension: Message, is_python_module: bool) -> Any:
        built = self.request(extension)
        try:
            with sharing_driver(extension):
                return self.load(built, extension, is_python_module)
        except (ImportError, OSError) as error:
            if built["builder"] == "stock" or "failed_to_load" in extension:
                self.tell({"event": "load_failed", "message": str(error)})
                raise
            return self.first_load({**extension, "failed_to_load": str(error)}, is_python_module)
