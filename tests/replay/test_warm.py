"""The Python that stays between commands."""

import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from replay_cases import KERNELS, write_candidates
from slurm import PROGRAMS, find, running_slurm
from support import BINARY
from sweeps import wait_for

TELLS_ITS_WORKER = """import os, torch
{}
print(os.getppid())
class ModelNew(torch.nn.Module):
    def forward(self, x): return x * 2
"""


@pytest.fixture
def warm(replayer):
    del replayer.env["WARPBACK_WARM_MINUTES"]
    replayer.env["XDG_CACHE_HOME"] = str(replayer.folder / "cache")
    yield replayer
    replayer.run("warm", "--stop")


def replay_words(warm, prelude=""):
    (path,) = write_candidates(warm.folder, {"kernel": TELLS_ITS_WORKER.format(prelude)})
    return ["replay", path, "--ref", KERNELS / "tasks/double.py", "--device", "cpu"]


def worker_of_replay(warm, prelude=""):
    (result,) = warm.json(*replay_words(warm, prelude))
    return int(result["output"].split()[-1])


def is_alive(pid):
    return Path(f"/proc/{pid}/exe").exists()


def kept(warm):
    return [worker["pid"] for worker in warm.json("warm")]


def test_it_serves_the_next_command_until_it_is_stopped(warm):
    assert "No Python" in warm.run("warm").stdout
    pid = worker_of_replay(warm)
    assert worker_of_replay(warm) == pid
    (worker,) = warm.json("warm")
    assert (worker["pid"], worker["commands"]) == (pid, 0) and 0 < worker["idle_left_s"] <= 600
    assert "stopped" in warm.run("warm", "--stop").stdout
    wait_for(lambda: not is_alive(pid))
    assert not kept(warm)

    warm.env["WARPBACK_WARM_MINUTES"] = "0"
    assert not is_alive(worker_of_replay(warm))


def test_it_ends_when_idle_or_when_its_folder_goes(warm):
    pid = worker_of_replay(warm)
    shutil.rmtree(warm.folder / "cache")
    wait_for(lambda: not is_alive(pid))
    warm.env["WARPBACK_WARM_MINUTES"] = "0.01"
    pid = worker_of_replay(warm)
    wait_for(lambda: not is_alive(pid))


def test_a_changed_environment_or_a_dead_worker_gets_a_new_one(warm):
    packages = warm.folder / "packages"
    packages.mkdir()
    seen = [worker_of_replay(warm)]
    warm.env["PYTHONPATH"] = str(packages)
    seen.append(worker_of_replay(warm))
    (packages / "installed.py").touch()
    seen.append(worker_of_replay(warm))
    assert kept(warm) == seen[-1:]
    os.kill(seen[-1], 9)
    seen.append(worker_of_replay(warm))
    assert len(set(seen)) == 4 and kept(warm) == seen[-1:]
    wait_for(lambda: not any(map(is_alive, seen[:-1])))


def test_neither_a_candidate_nor_another_user_can_ring(warm):
    pid = worker_of_replay(warm)
    (bell,) = warm.folder.glob("cache/warpback/warm-*/*")
    assert [stat.S_IMODE(each.stat().st_mode) for each in (bell.parent, bell)] == [0o700, 0o600]
    attempts = f"""import ctypes
for flags in (os.O_RDONLY, os.O_WRONLY):
    assert ctypes.CDLL(None).open({os.fsencode(bell)!r}, flags | os.O_NONBLOCK) < 0
held = [os.readlink(each) for each in os.scandir("/proc/self/fd") if os.path.exists(each)]
assert not [each for each in held if "warm-" in each], held
assert sum(each.startswith("socket:") for each in held) == 1, held
"""
    assert worker_of_replay(warm, attempts) == pid

    # Under --sanitize a candidate may connect to Unix sockets, so the worker must have no name.
    own = {os.readlink(each) for each in os.scandir(f"/proc/{pid}/fd")}
    rows = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()[1:]]
    sockets = [row for row in rows if f"socket:[{row[6]}]" in own]
    assert sockets and all(len(row) == 7 for row in sockets)


def test_a_folder_that_others_can_enter_keeps_none(warm):
    worker_of_replay(warm)
    warm.run("warm", "--stop")
    (folder,) = warm.folder.glob("cache/warpback/warm-*")
    folder.chmod(0o777)
    assert not is_alive(worker_of_replay(warm))


def test_it_serves_a_slurm_job_and_ends_with_it(warm, tmp_path_factory):
    if not all(map(find, PROGRAMS)):
        pytest.skip("no Slurm; Debian has it in slurmctld, slurmd and slurm-client")
    command = subprocess.list2cmdline([BINARY, *replay_words(warm), "--json"])
    script = f'for i in 1 2; do {command} | grep -o \'"output": *"[0-9]*\'; done'
    printed = warm.folder / "printed"
    with running_slurm(tmp_path_factory.mktemp("slurm"), warm.env) as slurm:
        slurm.ask("sbatch", "--job-name=warpback", f"--output={printed}", f"--wrap={script}")
        wait_for(lambda: not slurm.queue())
    first, second = (line.rpartition('"')[2] for line in printed.read_text().splitlines())
    assert first == second
    wait_for(lambda: not is_alive(first))
    assert not kept(warm)
