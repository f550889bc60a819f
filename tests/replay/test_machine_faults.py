"""What the machine or the sandbox does to a kernel is no verdict, and is not remembered."""

import ctypes
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from replay_cases import BUILD_TIMEOUT, KERNELS, write_candidates
from support import BINARY
from sweeps import REFERENCE, add_sweep, batch, candidate, started, wait_for

ON_CPU = ("--ref", KERNELS / "tasks/double.py", "--device", "cpu")
FULL = "No space left on device"


def building(cpp="int x;", cuda=None, **options):
    """Without PyTorch's headers, so that a stock build takes seconds."""
    return (
        "from torch.utils.cpp_extension import load_inline\n"
        f"load_inline('k', {cpp!r}, {cuda!r}, no_implicit_headers=True, is_python_module=False,\n"
        f"            **{options!r})\n"
    )


def in_shell(command):
    return f"import subprocess\nsubprocess.run({command!r}, shell=True, check=True)\n"


def replay_all(replayer, sources, *flags):
    paths = write_candidates(replayer.folder, sources)
    results = replayer.json("replay", *paths, *ON_CPU, *flags, status=None, timeout=BUILD_TIMEOUT)
    return dict(zip(sources, results, strict=True))


def causes(results):
    return {name: result["cause"] for name, result in results.items()}


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def batch_after_mount(replayer, mount):
    """As `batch`, in a mount namespace of its own."""
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{mount} && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("no right to mount")
    words = [*prefix, BINARY, "replay", "--all", "--device", "cpu", "--json"]
    done = subprocess.run(words, env=replayer.env, stdout=subprocess.PIPE, timeout=BUILD_TIMEOUT)
    return {row["problem"]: row for row in map(json.loads, done.stdout.splitlines())}


def test_a_full_disk_is_no_verdict_and_the_batch_tries_again(replayer):
    small = replayer.folder / "small"
    small.mkdir()
    writers = {
        "python": "import pathlib\npathlib.Path('f').write_bytes(bytes(4 << 20))\n",
        "library": "import torch\ntorch.save(torch.zeros(1 << 20), 'f')\n",
        "child": in_shell("yes | head -c 4000000 2>&- >f; s=$?; rm f; exit $s"),
        "compiler": building(f"char big[4 << 20] = {{1}}; // {replayer.folder}"),
    }
    add_sweep(replayer, {name: [source + candidate()] for name, source in writers.items()})
    results = batch_after_mount(
        replayer, f"mount -t tmpfs -o size=3m none {small} && export TMPDIR={small}"
    )
    assert causes(results) == dict.fromkeys(writers, "machine")
    assert causes(batch(replayer, status=0)) == dict.fromkeys(writers)


def test_a_jobs_memory_is_the_limit_and_a_larger_job_tries_again(replayer):
    groups = Path("/proc/self/cgroup").read_text()
    first, second = re.search(r":memory:(.*)", groups), re.search(r"^0::(.*)", groups, re.M)
    if not (first or second):
        pytest.skip("no control groups")
    file = f"memory{first[1]}/memory.limit_in_bytes" if first else f"{second[1]}/memory.max"
    large = REFERENCE + "import time\nheld = torch.ones(200_000_000)\ntime.sleep(1000)\n"
    add_sweep(replayer, {"large": {"versions": [candidate()], "reference": large}})
    for megabytes, limit in [(1000, "750"), (1100, "825")]:
        (result,) = batch_after_mount(
            replayer,
            f"mount -t tmpfs none /sys/fs/cgroup && f={shlex.quote(f'/sys/fs/cgroup/{file}')} && "
            f'mkdir -p "${{f%/*}}" && echo {megabytes}000000 >"$f"',
        ).values()
        assert result["cause"] == "out_of_memory" and f"more than {limit}" in result["reason"]


def test_a_kernel_cannot_plead_the_machines_fault_with_words(replayer):
    killed = "g++: fatal error: Killed signal terminated program cc1plus"
    pleas = {
        "errno": candidate(f"raise OSError(28, {FULL!r})"),
        "by_exec": candidate("exec('raise OSError(122, \"Disk quota exceeded\")')"),
        "by_cause": candidate(f"raise ValueError from OSError(28, {FULL!r})"),
        "by_library": candidate(f"torch._assert(False, {FULL!r})"),
        "by_builtin": candidate("int('Permission denied')"),
        "refused": candidate("raise PermissionError(13, 'Permission denied')"),
        "killed": candidate(f"raise RuntimeError({killed!r})"),
        "child": candidate("import subprocess; raise subprocess.CalledProcessError(-9, 'nvcc')"),
    }
    builds = {"directive": building(f'#error {FULL}\nstatic_assert(false, "{killed}");')}
    assert causes(replay_all(replayer, pleas | builds, "--builder", "stock")) == {
        **dict.fromkeys(pleas, "exception"),
        "directive": "build_error",
    }


@pytest.mark.parametrize("victim", ["compiler", "its child"])
def test_a_killed_compiler_is_no_verdict_and_is_not_cached(replayer, victim):
    tools = replayer.folder / "tools"
    waits = write_script(tools / "bin/waits", 'mkdir "$TMPDIR/pid-$$"; exec sleep 600')
    hook = f"exec {waits}" if victim == "compiler" else f'exec g++ -wrapper {waits} "$@"'
    script = f'case "$*" in *main.cpp*) [ -e {tools}/calm ] || {hook} ;; esac\nexec g++ "$@"'
    replayer.env.update(CXX=write_script(tools / "bin/c++", script), TMPDIR=str(replayer.folder))
    (path,) = write_candidates(replayer.folder, {"kernel": building() + candidate()})
    words = ["replay", path, "--json", "--compile-only", "--builder", "stock"]
    with started(replayer, *words) as process:
        (mark,) = wait_for(lambda: list(replayer.folder.glob("warpback-scratch-*/pid-*")))
        os.kill(int(mark.name.removeprefix("pid-")), signal.SIGKILL)
        result = json.loads(process.communicate(timeout=BUILD_TIMEOUT)[0])
    assert (result["verdict"], result["cause"]) == ("not_run", "killed"), result["reason"]
    (tools / "calm").touch()
    assert json.loads(replayer.run(*words, timeout=BUILD_TIMEOUT).stdout)["verdict"] == "compiled"


def test_what_the_sandbox_refuses_is_not_run_and_names_the_sandbox(replayer, tmp_path_factory):
    closed = tmp_path_factory.mktemp("closed")
    (closed / "mine.h").write_text("int x;\n")
    refused = {
        "pool": "import multiprocessing\nmultiprocessing.Pool(1).close()\n",
        "shared_tensor": "import torch\ntorch.ones(1).share_memory_()\n",
        "wrapped": f"try: open('{closed}/mine.h')\nexcept OSError: raise ValueError('no')\n",
        "child": in_shell(f"cat {closed}/mine.h"),
        "folder": building("#include <mine.h>", extra_include_paths=[str(closed)]),
        "header": building(f'#include "{closed}/mine.h"'),
    }
    sources = {name: source + candidate() for name, source in refused.items()}
    for name, result in replay_all(replayer, sources).items():
        assert (result["verdict"], result["cause"]) == ("not_run", "sandbox_refusal"), name
        assert "the sandbox" in result["reason"]
    opened = replay_all(replayer, {"folder": sources["folder"]}, "--include", closed)
    assert causes(opened) == {"folder": None}


def test_code_for_another_card_is_blamed_on_the_toolchain(replayer):
    def wrong(code, *flags):
        flags = [*flags, f"-gencode=arch=compute_80,code={code}"]
        return building(cuda="int y;", extra_cuda_cflags=flags) + candidate("return x")

    results = replay_all(
        replayer,
        {
            "other_card": wrong("sm_80"),
            "portable": wrong("compute_80"),
            "pleads": candidate("raise RuntimeError('no kernel image is available')"),
            "told": candidate("raise RuntimeError('no kernel image is ' + 'available'.lower())"),
        },
    )
    assert {name: (each["verdict"], each["blame"]) for name, each in results.items()} == {
        "other_card": ("wrong", "toolchain"),
        "portable": ("wrong", None),
        "pleads": ("runtime_error", None),
        "told": ("runtime_error", "toolchain"),
    }


def test_a_pytorch_that_the_driver_cannot_run_breaks_no_reference(replayer):
    old = "raise RuntimeError('The NVIDIA driver on your system is too old')\n"
    unfit = "raise RuntimeError('CUDA error: no kernel image is available')\n"
    runs = {"old": old, "unfit": unfit}
    add_sweep(
        replayer,
        {name: {"versions": [candidate()], "reference": REFERENCE + runs[name]} for name in runs},
    )
    assert causes(batch(replayer)) == {"old": "no_gpu", "unfit": "machine"}


def test_a_kernel_finds_nvidias_wheels_and_its_deep_scratch_folder_goes(replayer):
    replayer.env["TMPDIR"] = str(replayer.folder)
    (replayer.folder / "site/nvidia/example/include").mkdir(parents=True)
    replayer.env["PYTHONPATH"] = str(replayer.folder / "site")
    finds = (
        "import os, nvidia, nvidia.example\n"
        "assert os.path.basename(os.path.dirname(nvidia.__file__)) == 'nvidia'\n"
        "assert os.listdir(os.path.dirname(nvidia.example.__file__)) == ['include']\n"
    )
    digs = (
        "import ctypes, os\nlibc, top = ctypes.CDLL(None), os.getcwd()\n"
        "for _ in range(1500): assert libc.mkdir(b'deeper', 0o700) == libc.chdir(b'deeper') == 0\n"
        "os.chdir(top)\nos.mkdir('closed', 0)\n"
    )
    sources = {"finds": finds + candidate(), "digs": digs + candidate()}
    assert causes(replay_all(replayer, sources)) == dict.fromkeys(sources)
    assert not list(replayer.folder.glob("warpback-scratch-*"))


def pretend_landlock(replayer, pytorch, abi):
    """In Python, through a script that drops warpback's own LD_PRELOAD."""
    library = replayer.folder / "mock/landlock.so"
    python = write_script(library.parent / "python", f'LD_PRELOAD={library} exec {pytorch} "$@"')
    source = Path(__file__).with_name("old_landlock.c")
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", f"-DCLAIMED_ABI={abi}"]
    subprocess.run(["cc", *flags, source, "-o", library], check=True)
    # The sandbox may read these folders.
    libraries = filter(None, [str(library.parent), replayer.env.get("LD_LIBRARY_PATH")])
    replayer.env.update(WARPBACK_PYTHON=python, LD_LIBRARY_PATH=":".join(libraries))


FILLS_CACHES = """import os, subprocess, sys
from triton.runtime.cache import get_cache_manager
assert open(get_cache_manager("00" * 32).put("code", "k.ptx", binary=False)).read() == "code"
os.mkdir("from")
open("from/file", "w").write("moved")
subprocess.run([sys.executable, "-c", "import os; os.replace('from/file', 'file')"], check=True)
assert (open("file").read(), os.listdir("from")) == ("moved", [])
"""


def test_caches_and_the_stock_build_work_under_landlocks_first_version(replayer, pytorch):
    pretend_landlock(replayer, pytorch, 1)
    sources = {
        "moves_files": FILLS_CACHES + building() + candidate(),
        "moves_folder": "import os\nos.makedirs('a/b')\nos.rename('a/b', 'b')\n" + candidate(),
    }
    results = replay_all(replayer, sources, "--builder", "stock", "--no-cache")
    assert causes(results) == {"moves_files": None, "moves_folder": "sandbox_refusal"}


def test_seccomp_guards_signals_where_landlock_only_claims_to(replayer, pytorch):
    if ctypes.CDLL(None).syscall(444, None, 0, 1) < 5:  # asks for the version
        pytest.skip("this kernel's Landlock is older than RHEL 9's")
    pretend_landlock(replayer, pytorch, 6)
    with subprocess.Popen(["sleep", "600"]) as bystander:
        try:
            sources = {"right": candidate(), "signals": candidate(f"os.kill({bystander.pid}, 15)")}
            results = replay_all(replayer, sources)
            assert bystander.poll() is None
        finally:
            bystander.kill()
    assert causes(results) == {"right": None, "signals": "sandbox_refusal"}
