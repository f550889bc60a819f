"""load_inline in the runner's child processes takes the runner's own builds."""

import pytest
from replay_cases import BUILD_TIMEOUT, KERNELS, write_candidates

SCRIPT = """from torch.utils.cpp_extension import load_inline
module = load_inline("child", "int answer() {{ return {}; }}", functions=["answer"])
print("the child says", module.answer())
"""

PARENT = """import os, runpy, subprocess, sys, torch
from warpback_runner.children import join_builds, serving_builds
extensions = torch.utils.cpp_extension._jit_compile.__self__
open("script.py", "w").write({script!r})
def shell(command):
    return subprocess.run(command, shell=True, env=environment).returncode
def fork():
    if not (pid := os.fork()):
        try:
            join_builds(extensions, environment)
            runpy.run_path("script.py")
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1]
with serving_builds(extensions) as environment:
    assert not {start}
class ModelNew(torch.nn.Module):
    def forward(self, x): return x * 2
"""

NESTED = "import subprocess; subprocess.run(['python', 'script.py'], check=True)"
STARTS = {
    "nested": "shell({!r})".format(f'PYTHONPATH=. python3 -c "{NESTED}"'),
    "fork": "fork()",
}


def replay_parent(replayer, start, value):
    source = PARENT.format(script=SCRIPT.format(value), start=STARTS[start])
    (path,) = write_candidates(replayer.folder, {"parent": source})
    flags = ("--ref", KERNELS / "tasks/double.py", "--device", "cpu")
    return replayer.json("replay", path, *flags, status=None, timeout=BUILD_TIMEOUT)[0]


@pytest.mark.parametrize("start", STARTS)
def test_a_child_takes_the_fast_build(replayer, start):
    result = replay_parent(replayer, start, "42")
    assert (result["verdict"], result["builder"]) == ("correct", "nvrtc"), result
    assert "the child says 42" in result["output"]


@pytest.mark.parametrize("start", STARTS)
def test_a_failed_build_in_a_child_is_a_compile_error(replayer, start):
    result = replay_parent(replayer, start, "unknown")
    assert result["cause"] == "build_error", result
    assert "unknown" in result["reason"]
