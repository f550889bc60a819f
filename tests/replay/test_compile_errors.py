"""A sure error needs no stock build; any doubt gets one, away from the device's lock."""

import fcntl
import signal
import subprocess
from contextlib import contextmanager

import pytest
from replay_cases import (
    BUILD_TIMEOUT,
    KERNELS,
    MISTAKES,
    ONLY_STOCK_BUILDS,
    SURE_MISTAKES,
    inline_candidate,
    write_candidates,
)
from support import BINARY


def test_a_sure_error_is_the_verdict_at_once(replayer):
    paths = write_candidates(replayer.folder, {name: MISTAKES[name] for name in SURE_MISTAKES})
    results = replayer.json("replay", *paths, "--compile-only", status=1, timeout=BUILD_TIMEOUT)
    assert len(results) == len(paths)
    for words, result in zip(SURE_MISTAKES.values(), results):
        assert (result["verdict"], result["builder"]) == ("compile_error", "nvrtc"), result
        assert words in result["reason"]


@contextmanager
def stock_build_of(replayer, *args):
    """Runs a replay as far as the start of a stock build."""
    command = [BINARY, "replay", *args, "--no-cache"]
    with subprocess.Popen(
        command, env=replayer.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any("until the stock build" in line for line in process.stderr), (
                process.stdout.read()
            )
            yield process
        finally:
            process.send_signal(signal.SIGINT)


@pytest.mark.parametrize("name", ONLY_STOCK_BUILDS)
def test_what_the_stock_build_takes_is_left_to_it(replayer, name):
    (path,) = write_candidates(replayer.folder, {name: ONLY_STOCK_BUILDS[name]})
    with stock_build_of(replayer, path, "--compile-only") as process:
        assert process.poll() is None


def test_a_caught_error_lets_the_kernel_go_on(replayer):
    broken = inline_candidate(None, "torch::Tensor run(torch::Tensor x) { return y; }")
    source = (
        f"import torch\ntry: exec({broken!r})\nexcept RuntimeError: pass\n"
        "class ModelNew(torch.nn.Module):\n    def forward(self, x): return x * 2\n"
    )
    paths = write_candidates(replayer.folder, {"caught": source, "broken": broken})
    flags = ("--ref", KERNELS / "tasks/double.py", "--device", "cpu")
    caught, broken = replayer.json("replay", *paths, *flags, status=1, timeout=BUILD_TIMEOUT)
    assert (caught["verdict"], broken["verdict"]) == ("correct", "compile_error")
    assert [each["check"] for each in caught["findings"]] == ["swallowed_build_error"]
    assert "main.cpp:2:" in broken["reason"]


BUILDS_LATE = """import torch
from torch.utils.cpp_extension import load_inline
class ModelNew(torch.nn.Module):
    def forward(self, x):
        load_inline("late", "int late;", extra_cflags=["-fno-inline"], is_python_module=False,
                    no_implicit_headers={})
        return x * 2
"""


def test_a_stock_build_in_forward_lets_go_of_the_device(replayer):
    slow, quick = write_candidates(
        replayer.folder, {"slow": BUILDS_LATE.format(False), "quick": BUILDS_LATE.format(True)}
    )
    flags = ("--ref", KERNELS / "tasks/double.py", "--device", "cpu:7")
    with stock_build_of(replayer, slow, *flags) as process:
        with open(f"{replayer.env['XDG_CACHE_HOME']}/warpback/cpu-7.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
        process.send_signal(signal.SIGINT)
        assert "cancelled" in process.stdout.read()  # so the lock was free before the build ended
    (result,) = replayer.json("replay", quick, *flags, "--no-cache", timeout=BUILD_TIMEOUT)
    assert (result["verdict"], result["builder"], result["cached"]) == ("correct", "stock", False)
    assert result["trials_passed"] == 5
