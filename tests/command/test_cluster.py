"""Job files, shards and `collect`, and a job array on a real Slurm."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from convention_cases import copy_of
from slurm import PROGRAMS, find, running_slurm
from sweeps import PATIENCE_S, add_sweep, batch, candidate, stored, verdicts, wait_for

ON_THE_CPU = ["replay", "--all", "--device", "cpu"]

# Slurm passes the umask on, which lets one submission hang and the next go through.
HANGS_UNDER_UMASK = """import ctypes, os, time
if os.umask(0o022) == 0o037:
    ctypes.CDLL(None).prctl(15, {name!r})  # PR_SET_NAME
    time.sleep(1000)
"""


def is_running(name):
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if re.search(rf"\({name}\) [^ZX]", path.read_text(errors="replace")):
                return True
    return False


@pytest.fixture
def slurm(replayer, tmp_path_factory):
    if not all(map(find, PROGRAMS)):
        pytest.skip("no Slurm; Debian has it in slurmctld, slurmd and slurm-client")
    with running_slurm(tmp_path_factory.mktemp("slurm"), replayer.env) as cluster:
        yield cluster


def test_an_array_with_a_cancelled_task_ends_as_a_local_run_does(replayer, slurm):
    right, name = candidate(), f"hangs-{os.getpid()}"
    add_sweep(
        replayer,
        {
            "right": [right],
            "twin": [right],
            "wrong": [candidate("return x + 1")],
            "raises": [candidate("raise ValueError('example')")],
            "hangs once": [HANGS_UNDER_UMASK.format(name=name.encode()) + right],
        },
    )
    shutil.copy(replayer.db, replayer.folder / "local.db")
    jobs = replayer.folder / "warpback-jobs"

    refused = replayer.run(*ON_THE_CPU, "--slurm", "--", "--partition=none", status=2)
    assert "partition" in refused.stderr
    assert not jobs.exists()

    words = ["--slurm", "--per-task", 3, "--", "--time=10"]
    job = replayer.run(*ON_THE_CPU, *words, umask=0o037).stdout.strip()
    wait_for(lambda: is_running(name))
    assert replayer.json("collect", "--resubmit", status=1)[0]["missing"] == []
    slurm.ask("scancel", f"{job}_2")
    wait_for(lambda: not slurm.queue())
    wait_for(lambda: not is_running(name))

    (state,) = replayer.json("collect", status=1)
    assert (len(stored(replayer)), state["queued"], state["missing"]) == (4, [], [2])
    replayer.run("collect", "--resubmit", status=1, umask=0o022)
    wait_for(lambda: not slurm.queue())
    (state,) = replayer.json("collect")
    assert (state["added"], state["known"], state["missing"]) == (1, 4, [])

    batch(replayer, "--db", "local.db", status=1)
    assert verdicts(replayer) == verdicts(replayer, "--db", "local.db")
    assert set(verdicts(replayer).values()) == {"correct", "wrong", "runtime_error"}


# Several clusters need Slurm's database daemon, so these stand in. Each cluster has a job 7.
SBATCH = """#!/bin/sh
case " $* " in *" -M far "*) echo "7;far" ;; *) echo 7 ;; esac
"""
SQUEUE = """#!/bin/sh
task=1
for word; do
    case $word in
    --clusters=far) task=2; echo "CLUSTER: far" ;;
    --format=*) format=${word#*=} ;;
    esac
done
echo "$format" | sed "s/%F/7/; s/%K/$task/"
"""


def test_the_queue_is_that_of_the_cluster_that_took_the_job(warpback):
    for name, script in {"sbatch": SBATCH, "squeue": SQUEUE}.items():
        (warpback.folder / name).write_text(script)
        (warpback.folder / name).chmod(0o755)
    warpback.env["PATH"] = f"{warpback.folder}:{warpback.env['PATH']}"
    add_sweep(warpback, {f"p{n}": [candidate(note=n)] for n in range(3)})
    words = ["--slurm", "--python", "python3", "--per-task", 1, "--", "-M", "far"]
    assert warpback.run(*ON_THE_CPU, *words).stdout == "7\n"
    (state,) = warpback.json("collect", status=1)
    assert (state["queued"], state["missing"]) == ([2], [1, 3])


def test_shards_need_no_database_and_go_on_after_a_torn_result(replayer):
    add_sweep(replayer, {f"p{n}": [candidate(note=n)] for n in range(5)})
    jobs = replayer.folder / "it's $here"
    replayer.run(*ON_THE_CPU, "--write-jobs", "--per-task", 2, "--job-dir", jobs)
    assert "in use" in replayer.run(*ON_THE_CPU, "--write-jobs", "--job-dir", jobs, status=2).stderr
    assert replayer.run("collect", jobs, status=1).stdout == "missing: 1-3\n"

    words = ["--shard", "1/2", "--job-dir", jobs, "--db", "unopened.db"]
    assert len(replayer.json("replay", *words, timeout=PATIENCE_S)) == 3
    assert not (replayer.folder / "unopened.db").exists()
    first, second = (jobs / "results/1.jsonl").read_text().splitlines()
    (jobs / "results/1.jsonl").write_text(f"{first}\n{second[:100]}")
    assert replayer.run("collect", jobs, status=1).stdout == "missing: 1-2\n"

    for task in "12":
        subprocess.run([jobs / "task.sh", task], env=replayer.env, check=True, timeout=PATIENCE_S)
    assert len((jobs / "results/1.jsonl").read_text().splitlines()) == 3
    for _ in range(2):
        replayer.run("collect", jobs)
        assert len(stored(replayer)) == 5
    assert json.loads(first)["time_us"] in [result["time_us"] for result in stored(replayer)]
    assert "nothing is left" in replayer.run(*ON_THE_CPU, "--write-jobs").stderr

    (state,) = replayer.json("collect", jobs, "--db", "other.db", status=1)
    assert (state["added"], state["left_out"]) == (0, 5)
    (jobs / "jobs/2.jsonl").write_text("{")
    damaged = replayer.run("collect", jobs, status=2).stderr
    assert "2.jsonl:1: this is not a job" in damaged
    assert "3 from before" in damaged


def test_a_job_file_holds_a_kernel_and_a_task_of_several_files_whole(replayer):
    folder, jobs = copy_of(replayer.folder, "sol_execbench"), replayer.folder / "jobs"
    replayer.run("import", folder)
    replayer.run(*ON_THE_CPU, "--write-jobs", "--job-dir", jobs)
    shutil.rmtree(folder)
    subprocess.run([jobs / "task.sh", "1"], env=replayer.env, check=True, timeout=PATIENCE_S)
    replayer.run("collect", jobs)
    (result,) = stored(replayer)
    assert [case["verdict"] for case in result["cases"]] == ["correct"] * 3
