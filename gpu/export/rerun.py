#!/usr/bin/env python3
"""Builds the kernel in this folder, checks it against reference.py under rules.json, and times it.

It runs model-written code with NO SANDBOX, with all your rights. Read the kernel first.
It needs PyTorch, and for a CUDA extension a C++ compiler, ninja and nvcc. Builds go to scratch/.

Exit status: 0 the kernel is correct, 1 it failed, 2 it could not be run.

To profile one call:
  ncu --profile-from-start off python rerun.py --once
  nsys profile --capture-range=cudaProfilerApi python rerun.py --once
"""

from __future__ import annotations

import argparse
import atexit
import fcntl
import inspect
import json
import os
import re
import shutil
import signal
import statistics
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

try:
    import torch
except ModuleNotFoundError:
    print(f"rerun.py: {sys.executable} has no PyTorch", file=sys.stderr)
    sys.exit(2)

from harness import stock, toolchain
from harness.failure import KnownError
from harness.redirect import Redirector
from harness.task import Task
from harness.trials import Trials

HERE = Path(__file__).resolve().parent

Facts = dict[str, Any]


def choose_scratch() -> Path:
    """PyTorch puts the path into a ninja file and shell commands unquoted."""
    if re.fullmatch(r"[\w/.+-]+", str(HERE)):
        return HERE / "scratch"
    folder = tempfile.mkdtemp(prefix="warpback-rerun-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


SCRATCH = choose_scratch()


class Builder:
    """PyTorch's own build, kept inside scratch/ and given line numbers for profilers."""

    def __init__(self) -> None:
        self.error = ""
        self.tools = toolchain.discover()
        shutil.rmtree(SCRATCH / "libraries", ignore_errors=True)
        stock.offer_libraries(SCRATCH / "libraries")
        includes = [*self.tools["cuda_includes"], os.environ.get("CPLUS_INCLUDE_PATH")]
        os.environ["CPLUS_INCLUDE_PATH"] = ":".join(filter(None, includes))
        self.environment = dict(os.environ)
        self.redirector = Redirector(str(SCRATCH), lambda path: None)
        self.redirector.install()
        cpp_extension = toolchain.import_cpp_extension()
        self.compile = cpp_extension._jit_compile
        cpp_extension._jit_compile = self.build

    def check_tools(self, with_cuda: bool) -> None:
        missing = self.tools["missing_for_cuda" if with_cuda else "missing_for_cpp"]
        if not missing and not self.tools["ninja"]:
            missing = "the build needs ninja: pip install ninja"
        if not missing and with_cuda and not self.tools["nvcc"]:
            missing = f"the build needs nvcc of CUDA {toolchain.CUDA_MAJOR}: set CUDA_HOME"
        if missing:
            raise KnownError("machine", missing)

    def build(self, *args: Any, **keywords: Any) -> Any:
        call = inspect.signature(self.compile).bind(*args, **keywords)
        given, route = call.arguments, self.redirector.route
        self.check_tools(any(str(path).endswith(".cu") for path in given["sources"]))
        given["sources"] = [route(path, False) for path in given["sources"]]
        given["extra_include_paths"] = [
            route(path, False) for path in given["extra_include_paths"] or []
        ]
        given["extra_cuda_cflags"] = [*(given["extra_cuda_cflags"] or []), "-lineinfo"]
        folder = SCRATCH / "extensions" / given["name"]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "lock").unlink(missing_ok=True)  # left by an interrupted build
        given["build_directory"] = str(folder)
        time_left_s = signal.setitimer(signal.ITIMER_REAL, 0)[0]
        # Of the kernel's settings only its targets count: the rest describe its harness's machine.
        targets = {name: os.environ[name] for name in os.environ.keys() & {"TORCH_CUDA_ARCH_LIST"}}
        try:
            with mock.patch.dict(os.environ, {**self.environment, **targets}, clear=True):
                return self.compile(*call.args, **call.kwargs)
        except (RuntimeError, ImportError, OSError) as error:
            lines = str(error).splitlines() or [type(error).__name__]
            self.error = next((line for line in lines if ": error" in line), lines[0])
            raise
        finally:
            signal.setitimer(signal.ITIMER_REAL, time_left_s)


def mismatch_sentence(mismatch: Facts) -> str:
    if "wrong" not in mismatch:
        return "it gave {actual_form} where the reference gave {expected_form}".format(**mismatch)
    return (
        "{wrong:,} of {elements:,} elements differ; worst at offset {offset}: "
        "got {actual:.7g}, expected {expected:.7g}"
    ).format(**mismatch)


class Rerun(Trials):
    """`tell` gets the facts as they come, so that they survive a crash."""

    def __init__(self, export: Facts, device: str, tell: Callable[..., None]) -> None:
        super().__init__(lambda _event: tell(in_reference=self.in_reference))
        self.export = export
        self.device = device
        self.tell = tell
        self.builder = Builder()

    def set_up(self, with_kernel: bool = True) -> None:
        torch.set_grad_enabled(False)
        if self.device != "cpu":
            torch.cuda.set_device(int(self.device))
            self.tell(gpu=torch.cuda.get_device_name())
        reference = (HERE / "reference.py").read_text(encoding="utf-8")
        self.task = Task(reference, self.export["rules"], "cpu" if self.device == "cpu" else "cuda")
        self.seeds = self.task.trial_seeds(self.task.rules["trials"])
        self.construct("reference")
        if with_kernel:
            language = self.export["language"]
            path = HERE / ("kernel.cu" if language == "cuda" else "kernel.py")
            self.load("candidate", language, path.read_text(encoding="utf-8"))
            self.construct("candidate")

    def judge(self) -> None:
        self.set_up()
        for passed, seed in enumerate(self.seeds, 1):
            mismatch = self.trial("candidate", seed)
            if mismatch:
                self.tell(verdict="wrong", reason=f"{mismatch_sentence(mismatch)} (seed {seed})")
                return
            self.tell(trials_passed=passed)
        self.draw_timed_inputs()
        events = "events-flushed" if self.task.rules["flush"] else "events"
        self.tell(timer="wall" if self.device == "cpu" else events)
        self.tell(time_us=statistics.fmean(self.time("candidate")))
        self.tell(ref_time_us=statistics.fmean(self.time("reference")), verdict="correct")

    def call_once(self, which: str) -> None:
        """After a warm-up, and with the cache as the timed calls have it."""
        self.set_up(with_kernel=which == "kernel")
        self.draw_timed_inputs()
        forward = self.to_time("candidate" if which == "kernel" else "reference")
        self.timer.wall(forward)
        if self.device == "cpu":
            self.timer.wall(forward)
            return
        if self.task.rules["flush"]:
            self.timer.flush_cache()
        self.task.synchronize()
        with torch.cuda.profiler.profile(), torch.cuda.nvtx.range("forward"):
            self.timer.call(forward)
            self.task.synchronize()


def judge_here(export: Facts, options: argparse.Namespace, facts_fd: int) -> None:
    def tell(**facts: Any) -> None:
        os.write(facts_fd, json.dumps(facts).encode() + b"\n")

    os.dup2(2, 1)  # what the kernel prints is no part of the result
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    rerun = Rerun(export, options.device, tell)
    signal.setitimer(signal.ITIMER_REAL, options.timeout)
    try:
        rerun.judge()
    except BaseException as error:  # sys.exit() too
        traceback.print_exc()
        has_gpu = options.device != "cpu" and torch.cuda.is_available()
        cause, reason = rerun.classify(error, has_gpu, rerun.builder.error)
        tell(verdict=export["verdict_of_cause"][cause], reason=reason)
    if rerun.builder.error:
        print(f"an extension did not build: {rerun.builder.error}", file=sys.stderr)


def explain_death(code: int, in_reference: bool, timeout_s: float) -> tuple[str, str]:
    if code in (-signal.SIGKILL, -signal.SIGTERM):
        return "not_run", f"it was killed from outside with signal {-code}"
    if code == -signal.SIGALRM:
        verdict, what = "timeout", f"did not finish within {timeout_s:g} s"
    elif code < 0:
        verdict, what = "runtime_error", f"crashed with signal {-code} ({signal.strsignal(-code)})"
    else:
        verdict, what = "runtime_error", f"exited with status {code} before it had finished"
    if in_reference:
        return "not_run", f"the reference fails: it {what}"
    return verdict, f"it {what}"


def judge_in_child(export: Facts, options: argparse.Namespace) -> Facts:
    """A crash, a hang or an early exit is a verdict too."""
    result = dict.fromkeys(["verdict", "reason", "gpu", "timer", "time_us", "ref_time_us"])
    result.update(address=export["address"], trials_passed=0, in_reference=True)
    with tempfile.TemporaryFile() as facts:
        pid = os.fork()
        if not pid:
            try:
                judge_here(export, options, facts.fileno())
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stdout.flush()
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        facts.seek(0)
        for line in facts:
            result.update(json.loads(line))
    in_reference = bool(result.pop("in_reference"))
    if not result["verdict"]:
        result["verdict"], result["reason"] = explain_death(code, in_reference, options.timeout)
    return result


def print_result(result: Facts, export: Facts) -> None:
    rules = export["rules"]
    rows = {
        "verdict": ": ".join(filter(None, [result["verdict"], result["reason"]])),
        "logged": export["logged"].get("verdict"),
        "rules": "{name}, {precision}, atol {atol:g}, rtol {rtol:g}".format(**rules),
        "trials": f"{result['trials_passed']} of {rules['trials']} passed",
        "gpu": result["gpu"],
        "time": result["time_us"] and "{time_us:.1f} us (mean, {timer})".format(**result),
        "reference": result["ref_time_us"] and "{ref_time_us:.1f} us".format(**result),
        "source": "; ".join(export["source_notes"]),
    }
    for name, text in rows.items():
        if text:
            print(f"{name:<10} {text}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="0", metavar="N|cpu", help="where to run (default: 0)")
    parser.add_argument(
        "--once",
        nargs="?",
        const="kernel",
        choices=["kernel", "reference"],
        help="for a profiler: check nothing, and make one call in the NVTX range 'forward'",
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=300,
        metavar="S",
        help="seconds that it may run, builds apart (default: 300)",
    )
    parser.add_argument("--json", action="store_true", help="print the result as one line of JSON")
    options = parser.parse_args()
    if options.device != "cpu" and not options.device.isdecimal():
        parser.error(f"--device takes a GPU's number or cpu, not '{options.device}'")
    if not 0 < options.timeout < 1e8:
        parser.error("--timeout takes a positive number of seconds")
    if not (HERE / "reference.py").exists():
        parser.error("this folder has no reference.py: the log held none")
    return options


def enter_scratch() -> None:
    """Waits for any other rerun of this folder: they would build in the same place."""
    SCRATCH.mkdir(exist_ok=True)
    fcntl.flock(os.open(SCRATCH, os.O_RDONLY), fcntl.LOCK_EX)
    os.chdir(SCRATCH)
    os.environ.update(dict.fromkeys(["HOME", "TMPDIR"], str(SCRATCH)))
    os.environ["TORCH_EXTENSIONS_DIR"] = str(SCRATCH / "extensions")
    for name in ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "XDG_CACHE_HOME"):
        os.environ.pop(name, None)
    tempfile.tempdir = None
    sys.dont_write_bytecode = True


def main() -> int:
    options = parse_options()
    try:
        export = json.loads((HERE / "rules.json").read_text())
        enter_scratch()
    except (OSError, ValueError) as error:
        print(f"rerun.py: cannot read rules.json or make scratch/: {error}", file=sys.stderr)
        return 2
    if options.device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    if options.once:
        Rerun(export, options.device, lambda **_: None).call_once(options.once)
        return 0
    result = judge_in_child(export, options)
    if options.json:
        print(json.dumps(result))
    else:
        print_result(result, export)
    return {"correct": 0, "not_run": 2}.get(result["verdict"], 1)


if __name__ == "__main__":
    sys.exit(main())
