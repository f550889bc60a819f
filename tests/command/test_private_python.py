"""What `doctor --fix` installs, with a stand-in for the driver and for pip."""

import subprocess
import sys

import pytest

# It records how the environment is made, and what pip is asked for.
PYTHON = """#!/bin/sh
[ "$1" = -m ] || exec {python} "$@"
echo "$@" >>{log}
for folder; do :; done
[ "$2" != venv ] || {{ mkdir -p "$folder/bin"; cp "$0" "$folder/bin/python"; }}
"""


def install_under_driver(warpback, cuda):
    tools, log = warpback.folder / "tools", warpback.folder / "log"
    tools.mkdir(exist_ok=True)
    log.write_text("")
    (tools / "python3").write_text(PYTHON.format(python=sys.executable, log=log))
    (tools / "python3").chmod(0o755)
    driver = f"int cuDriverGetVersion(int *number) {{ *number = {cuda}; return 0; }}"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tools / "libcuda.so.1"]
    subprocess.run(command, input=driver, text=True, check=True)
    warpback.env.update(PATH=f"{tools}:{warpback.env['PATH']}", LD_LIBRARY_PATH=str(tools))
    said = warpback.run("doctor", "--fix", "--python", "false", status=1).stderr
    return log.read_text(), said


@pytest.mark.parametrize(
    "cuda, torch, headers", [(13010, "2.11.0", "==13.0."), (12040, "2.10.0", "-cu12==12.8.")]
)
def test_fix_installs_the_cuda_that_the_driver_runs(warpback, cuda, torch, headers):
    asked, _ = install_under_driver(warpback, cuda)
    assert f"torch=={torch}" in asked and headers in asked and "--clear" not in asked


def test_fix_replaces_the_wheels_of_another_cuda(warpback):
    packages = "home/.local/share/warpback/python/lib/python3.11/site-packages"
    (warpback.folder / packages / "torch-2.11.0.dist-info").mkdir(parents=True)
    assert "--clear" not in install_under_driver(warpback, 13000)[0]
    assert "--clear" in install_under_driver(warpback, 12040)[0]


def test_fix_installs_nothing_for_a_driver_that_is_too_old(warpback):
    asked, said = install_under_driver(warpback, 11080)
    assert not asked and "update it to 525" in said
