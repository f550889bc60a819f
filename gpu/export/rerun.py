#!/usr/bin/env python3
"""Builds the kernel in this folder, checks it against its task under rules.json, and times it.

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
import contextlib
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
from harness.folders import FOLDER_NAMES
from harness.program import as_program
from harness.redirect import Redirector
from harness.sources import include_folders
from harness.trials import Trials
from harness.wheels import give_wheels_files

HERE = Path(__file__).resolve().parent
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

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

    def __init__(self, libraries: list[str]) -> None:
        self.error = ""
        self.tools = toolchain.discover()
        shutil.rmtree(SCRATCH / "libraries", ignore_errors=True)
        stock.offer_libraries(SCRATCH / "libraries")
        own = include_folders(libraries)
        includes = [*self.tools["cuda_includes"], *own, os.environ.get("CPLUS_INCLUDE_PATH")]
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
            self.error = first_error(str(error))
            raise
        finally:
            signal.setitimer(signal.ITIMER_REAL, time_left_s)

    def program(self, sources: list[Path], include: Path) -> Path:
        self.check_tools(with_cuda=True)
        texts = [{"text": path.read_text()} for path in include.rglob("*") if path.is_file()]
        flags = ["-lineinfo", f"-I{include}"]
        words = as_program({"sources": texts, "headers": [], "nvcc_words": flags})
        major, minor = torch.cuda.get_device_capability() if torch.cuda.is_available() else (9, 0)
        time_left_s = signal.setitimer(signal.ITIMER_REAL, 0)[0]
        built = stock.build_program(
            words, list(map(str, sources)), f"sm_{major}{minor}", self.tools["nvcc"]
        )
        signal.setitimer(signal.ITIMER_REAL, time_left_s)
        if "log" in built:
            self.error = first_error(built["log"])
            raise RuntimeError(f"Error building extension 'program': {built['log']}")
        return Path("module.so").rename(SCRATCH / "program")


def first_error(log: str) -> str:
    lines = log.splitlines() or ["the build failed"]
    return next((line for line in lines if ": error" in line), lines[0])


def mismatch_sentence(mismatch: Facts) -> str:
    if "wrong" not in mismatch:
        return "it gave {actual_form} where the reference gave {expected_form}".format(**mismatch)
    return (
        "{wrong:,} of {elements:,} elements differ; worst at offset {offset}: "
        "got {actual:.7g}, expected {expected:.7g}"
    ).format(**mismatch)


def with_texts(setup: Facts) -> Facts:
    """The files as they are now, so that an edited kernel is the one that runs."""
    files = [
        {
            "path": each["path"],
            "text": (HERE / each["saved_as"]).read_bytes().decode("utf-8", "replace"),
        }
        for each in setup["files"]
    ]
    return {**setup, "files": files}


def score_of(times: list[float | None], score: str) -> float | None:
    known = [time for time in (times[-1:] if score == "last" else times) if time]
    if not known or (score != "last" and len(known) < len(times)):
        return None
    return statistics.fmean(known) if score == "mean" else statistics.geometric_mean(known)


class Rerun(Trials):
    """`tell` gets the facts as they come, so that they survive a crash."""

    def __init__(self, export: Facts, device: str, tell: Callable[..., None]) -> None:
        super().__init__(self.on_event)
        self.export = export
        self.device = device
        self.tell = tell
        self.builder = Builder(export["includes"])
        give_wheels_files()

    def on_event(self, event: Facts) -> None:
        if event["event"] == "note":
            print(f"{event['check']}: {event['text']}", file=sys.stderr)
        self.tell(in_reference=self.in_reference)

    def build_error(self) -> str:
        return self.builder.error

    def build_program(self, sources: list[Path], include: Path) -> Path:
        return self.builder.program(sources, include)

    def prepare(self, with_kernel: bool = True) -> list[int]:
        """Gives the cases to run."""
        setup = {**with_texts(self.export["task"]), "rules": self.export["rules"]}
        self.facts = self.set_up(setup, "cpu" if self.device == "cpu" else "cuda")
        if self.device != "cpu" and self.task.uses_context:
            self.tell(gpu=torch.cuda.get_device_name())
        only, count = self.export["case"], len(self.task.cases)
        if only and only > count:
            raise KnownError("not_reached", f"there is no case {only}: its task has {count}")
        self.construct("reference")
        if with_kernel:
            self.load("candidate", with_texts(self.export["kernel"]))
            self.construct("candidate")
        return [only - 1] if only else list(range(count))

    def time_of(self, name: str) -> float | None:
        samples = self.time(name)
        statistic = statistics.median if self.facts["by_median"] else statistics.fmean
        return statistic(samples) if samples else None

    def judge_case(self, index: int, timeout_s: float) -> Facts | None:
        """None if it is wrong."""
        case = self.task.cases[index]
        if index != self.task.selected:
            self.select(index)
            signal.setitimer(signal.ITIMER_REAL, timeout_s)
        self.tell(trials_passed=0)
        if len(self.task.cases) > 1:
            self.tell(in_case=f"case {index + 1} ({case.name}): ")
        for passed, seed in enumerate(self.facts["seeds"], 1):
            mismatch = self.trial("candidate", seed)
            if mismatch:
                self.tell(verdict="wrong", reason=f"{mismatch_sentence(mismatch)} (seed {seed})")
                return None
            self.tell(trials_passed=passed)
        row: Facts = {"name": case.name, "verdict": "correct", "time_us": None, "ref_time_us": None}
        if case.is_timed:
            self.draw_timed_inputs()
            self.tell(timer=self.facts["timer"])
            row["time_us"] = self.time_of("candidate")
            row["ref_time_us"] = self.time_of("reference") if self.task.times_reference else None
        return row

    def judge(self, timeout_s: float) -> None:
        """Stops at the first case that fails."""
        rows, timed = [], []
        for index in self.prepare():
            row = self.judge_case(index, timeout_s)
            if not row:
                return
            rows.append(row)
            timed += [row] if self.task.cases[index].is_timed else []
            self.tell(cases=rows)
        for field in ("time_us", "ref_time_us"):
            self.tell(**{field: score_of([row[field] for row in timed], self.task.score)})
        self.tell(verdict="correct", in_case="")

    def call_once(self, which: str) -> None:
        """On the last case, after a warm-up, and with the cache as the timed calls have it."""
        self.select(self.prepare(with_kernel=which == "kernel")[-1])
        self.draw_timed_inputs()
        forward = self.to_time("candidate" if which == "kernel" else "reference")
        self.timer.wall(forward)
        if self.device == "cpu":
            self.timer.wall(forward)
            return
        self.task.before_timed_call()
        if self.timer.flushes():
            self.timer.flush_cache()
        self.task.synchronize()
        with torch.cuda.profiler.profile(), torch.cuda.nvtx.range("forward"):
            self.timer.call(forward)
            self.task.synchronize()


def judge_here(export: Facts, options: argparse.Namespace, facts_fd: int) -> None:
    def tell(**facts: Any) -> None:
        os.write(facts_fd, json.dumps(facts).encode() + b"\n")

    os.dup2(2, 1)  # what the kernel prints is no part of the result
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    rerun = Rerun(export, options.device, tell)
    signal.setitimer(signal.ITIMER_REAL, options.timeout)
    try:
        rerun.judge(options.timeout)
    except BaseException as error:  # sys.exit() too
        if not isinstance(error, KnownError):
            traceback.print_exc()
        has_gpu = options.device != "cpu" and torch.cuda.is_available()
        cause, reason = rerun.classify(error, has_gpu)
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
    result.update(
        address=export["address"], trials_passed=0, cases=[], in_reference=True, in_case=""
    )
    with tempfile.TemporaryFile() as facts:
        pid = os.fork()
        if not pid:
            try:
                os.setsid()
                judge_here(export, options, facts.fileno())
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stdout.flush()
                os._exit(1)
        try:
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        finally:
            with contextlib.suppress(ProcessLookupError):  # with a task's script, if one still runs
                os.killpg(pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        facts.seek(0)
        for line in facts:
            result.update(json.loads(line))
    in_reference = bool(result.pop("in_reference"))
    if not result["verdict"]:
        result["verdict"], result["reason"] = explain_death(code, in_reference, options.timeout)
    in_case = result.pop("in_case")
    result["reason"] = result["reason"] and f"{in_case}{result['reason']}"
    return result


def print_result(result: Facts, export: Facts) -> None:
    rules, cases = export["rules"], result["cases"]
    has_tolerance = rules["atol"] is not None and rules["rtol"] is not None
    tolerance = "{precision}, atol {atol:g}, rtol {rtol:g}" if has_tolerance else "the task's check"
    rows = {
        "verdict": ": ".join(filter(None, [result["verdict"], result["reason"]])),
        "logged": export["logged"].get("verdict"),
        "rules": f"{rules['name']}, {tolerance.format(**rules)}",
        "trials": f"{result['trials_passed']} of {rules['trials']} passed",
        "gpu": result["gpu"],
        "time": result["time_us"] and "{time_us:.1f} us ({timer})".format(**result),
        "reference": result["ref_time_us"] and "{ref_time_us:.1f} us".format(**result),
        "source": "; ".join(export["source_notes"]),
    }
    for number, case in enumerate(cases if len(cases) > 1 else [], 1):
        time = f"{case['time_us']:.1f} us" if case["time_us"] else ""
        rows[f"case {number}"] = f"{case['verdict']} {time:>12}  {case['name']}"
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
    parser.add_argument("--case", type=int, metavar="N", help="one case alone, from 1")
    parser.add_argument("--json", action="store_true", help="print the result as one line of JSON")
    options = parser.parse_args()
    if options.device != "cpu" and not options.device.isdecimal():
        parser.error(f"--device takes a GPU's number or cpu, not '{options.device}'")
    if not 0 < options.timeout < 1e8:
        parser.error("--timeout takes a positive number of seconds")
    if options.case is not None and options.case < 1:
        parser.error("--case counts from 1")
    return options


def obstacle(export: Facts, options: argparse.Namespace) -> str | None:
    task = export["task"]
    if options.once and task["convention"] in ("command", "program"):
        return "--once cannot reach a kernel that a script calls: profile all of rerun.py"
    saved = [each["saved_as"] for each in task["files"] + export["kernel"]["files"]]
    return next(
        (f"this folder has no {name}" for name in saved if not (HERE / name).exists()), None
    )


def enter_scratch() -> None:
    """Waits for any other rerun of this folder: they would build in the same place."""
    SCRATCH.mkdir(exist_ok=True)
    fcntl.flock(os.open(SCRATCH, os.O_RDONLY), fcntl.LOCK_EX)
    os.chdir(SCRATCH)
    for name in FOLDER_NAMES.values():  # an earlier run's copies
        shutil.rmtree(name, ignore_errors=True)
    sys.path[:] = [each for each in sys.path if Path(each) != HERE]  # a task may `import reference`
    os.environ.update(dict.fromkeys(["HOME", "TMPDIR"], str(SCRATCH)))
    os.environ["TORCH_EXTENSIONS_DIR"] = str(SCRATCH / "extensions")
    for name in ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "XDG_CACHE_HOME"):
        os.environ.pop(name, None)
    tempfile.tempdir = None
    sys.dont_write_bytecode = True


def visible_device(device: str) -> str:
    """A task's own scripts, too, then find it as the first."""
    if device == "cpu":
        return ""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return device if visible is None else "".join(visible.split(",")[int(device) :][:1])


def main() -> int:
    options = parse_options()
    try:
        export = json.loads((HERE / "rules.json").read_text())
        enter_scratch()
    except (OSError, ValueError) as error:
        print(f"rerun.py: cannot read rules.json or make scratch/: {error}", file=sys.stderr)
        return 2
    if trouble := obstacle(export, options):
        print(f"rerun.py: {trouble}", file=sys.stderr)
        return 2
    export["case"] = options.case or export["case"]
    os.environ["CUDA_VISIBLE_DEVICES"] = visible_device(options.device)
    if options.once:
        Rerun(export, options.device, lambda **_: None).call_once(options.once)
        return 0
    for number in ENDING_SIGNALS:  # so that the child is ended too
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    result = judge_in_child(export, options)
    if options.json:
        print(json.dumps(result))
    else:
        print_result(result, export)
    return {"correct": 0, "not_run": 2}.get(result["verdict"], 1)


if __name__ == "__main__":
    sys.exit(main())
