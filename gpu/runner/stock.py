"""The stock build: PyTorch's own, through ninja and nvcc. Runs in a builder's sandbox."""

from __future__ import annotations

import functools
import glob
import os
import re
import select
import shutil
import subprocess
from pathlib import Path
from unittest import mock

from . import toolchain
from .channel import Message
from .sources import OWN

NINJA_FAILURE = b"\nFAILED: "
QUIET_S = 0.3
# Quoted source is indented, and ninja repeats each command.
NO_DIAGNOSTIC = re.compile(r"^ .*|^\[\d+/\d+\] .*|^FAILED: .*\n.*", re.MULTILINE)


class SilentFailureError(Exception):
    """A compiler that gives no diagnostic has crashed or was killed, and has judged nothing."""


def has_diagnostic(log: str) -> bool:
    return bool(re.search(r"(?i)\b(error|fatal)\b", NO_DIAGNOSTIC.sub("", log)))


def write_below(folder: Path, name: str, text: str) -> str:
    path = folder / name.replace("..", "_").lstrip("/")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return str(path)


def offer_libraries(folder: Path) -> None:
    """NVIDIA's wheels have libcudart.so.13 but not the libcudart.so that -lcudart looks for."""
    folder.mkdir()
    for source in toolchain.cuda_libraries:
        for library in glob.glob(f"{glob.escape(source)}/lib[cn][uvc]*.so.*"):
            link = folder / re.sub(r"\.so\..*", ".so", os.path.basename(library))
            if not link.exists():
                link.symlink_to(library)
    os.environ["LIBRARY_PATH"] = ":".join(
        filter(None, [str(folder), os.environ.get("LIBRARY_PATH")])
    )


def ninja_until_failure(folder: str, *targets: str) -> tuple[bool, bytes]:
    """Ninja would wait for the other compiler, often a minute. That one dies with our sandbox."""
    reader, writer = os.pipe()
    ninja = subprocess.Popen(["ninja", "-v", *targets], cwd=folder, stdout=writer, stderr=writer)
    os.close(writer)
    log = b""
    while select.select([reader], [], [], QUIET_S if NINJA_FAILURE in log else None)[0]:
        chunk = os.read(reader, 1 << 16)
        if not chunk:
            break
        log += chunk
    return NINJA_FAILURE not in log and not ninja.wait(), log


def run_ninja(suspect: str | None, build_directory: str, verbose: bool, error_prefix: str) -> None:
    """A source that the fast build rejected goes first and alone: it nearly always fails again."""
    ok, log = False, b""
    if suspect:
        ok, log = ninja_until_failure(build_directory, f"{build_directory}/{suspect}^")
    if NINJA_FAILURE not in log:
        ok, log = ninja_until_failure(build_directory)
    if not ok:
        text = log.decode(errors="replace")
        if not has_diagnostic(text):
            raise SilentFailureError(text)
        raise RuntimeError(f"{error_prefix}: {text}")


def failure(log: str, folder: Path) -> Message:
    plain = log.replace(f"{folder}/{OWN}", "").replace(f"{folder}/", "")
    return {"why": "the stock build failed", "log": plain}


def silent_failure(log: str) -> Message:
    return {"trouble": "the compiler ended without a diagnostic, as if it were killed", "log": log}


def build_program(extension: Message, sources: list[str], arch: str, nvcc: str) -> Message:
    """Into module.so, in the working folder."""
    number = arch.removeprefix("sm_")
    if number.isdigit() and int(number) >= 90:  # as in gpu/build/flags.c
        number += "a"
    command = [nvcc, f"-gencode=arch=compute_{number},code=sm_{number}", "-o", "module.so"]
    command += ["--cudart=none", *extension["nvcc_words"], *sources]
    for word in extension["link_words"]:
        if word.startswith(("-Wl,", "/")):
            command += ["-Xlinker", word.removeprefix("-Wl,")]
        else:
            command.append(word)
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    log = done.stdout.decode(errors="replace")
    if not done.returncode:
        return {"ok": True}
    return failure(log, Path("build").resolve()) if has_diagnostic(log) else silent_failure(log)


def build(extension: Message, arch: str, tools: Message, suspect: str | None) -> Message:
    """Leaves module.so in the current folder."""
    if not tools["ninja"]:
        return {"trouble": "the stock build needs ninja: pip install ninja"}
    if extension["with_cuda"] and not tools["nvcc"]:
        return {"trouble": f"the stock build needs nvcc of CUDA {toolchain.CUDA_MAJOR}"}
    folder = Path("build").resolve()
    sources = [write_below(folder, each["name"], each["text"]) for each in extension["sources"]]
    for header in extension["headers"]:
        write_below(folder / OWN, header["name"], header["text"])
    offer_libraries(folder / "libraries")
    os.environ["CPLUS_INCLUDE_PATH"] = ":".join([*tools["cuda_includes"], str(folder)])
    os.environ["C_INCLUDE_PATH"] = os.environ["CPLUS_INCLUDE_PATH"]
    if extension["is_program"]:
        return build_program(extension, sources, arch, tools["nvcc"])
    os.environ["TORCH_CUDA_ARCH_LIST"] = extension["arch_list"] or re.sub(
        r"sm_(\d+)(\d)", r"\1.\2", arch
    )

    cpp_extension = toolchain.import_cpp_extension()
    try:
        with mock.patch.multiple(
            cpp_extension,
            _import_module_from_library=mock.DEFAULT,
            _run_ninja_build=functools.partial(run_ninja, suspect),
        ):
            cpp_extension.load(
                extension["name"],
                sources,
                extra_cflags=extension["cflags"],
                extra_cuda_cflags=extension["cuda_cflags"],
                extra_ldflags=extension["ldflags"],
                with_cuda=extension["with_cuda"],
                build_directory=str(folder),
            )
    except SilentFailureError as error:
        return silent_failure(str(error))
    except (RuntimeError, ValueError) as error:
        return failure(str(error), folder)
    shutil.move(folder / f"{extension['name']}.so", "module.so")
    return {"ok": True}
