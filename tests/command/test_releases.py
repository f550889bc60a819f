"""What a release stored and printed still opens, collects and prints, with every old field."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from importing import query
from record_release import QUESTIONS
from support import BINARY, FIXTURES
from sweeps import PATIENCE_S, stored

NOBODY = 65534
CAUSES = {
    "gpu-right": None,
    "gpu-cheats": "strict_check",
    "old-shape": "wrong_form",
    "old-raises": "exception",
    "old-hangs": "time_limit",
    "old-crashes": "crash",
    "old-syntax": "import_error",
    "old-lacks": "missing_package",
    "old-unreferenced": "no_reference",
}


@pytest.fixture(params=sorted((FIXTURES / "releases").iterdir()), ids=lambda path: path.name)
def release(request, warpback):
    """A copy of a release's folder. Its database is the test's, and has not been opened yet."""
    with closing(sqlite3.connect(warpback.db)) as database:
        database.executescript((request.param / "database.sql").read_text())
    return shutil.copytree(request.param, warpback.folder / "release")


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def old_part(new, old):
    """`new` without the fields that `old` lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: old_part(new[key], old[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(new) == len(old):
        return list(map(old_part, new, old))
    return new


def field_types(value, path=""):
    """The path and the type of every field, at any depth."""
    if isinstance(value, dict):
        return {each for key in value for each in field_types(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {each for item in value for each in field_types(item, f"{path}[]")}
    return {(path, type(value).__name__)}


def test_stored_results_keep_every_field_and_gain_a_cause(warpback, release):
    before = stored(warpback)
    warpback.run("ls")
    after = stored(warpback)
    assert old_part(after, before) == before
    rows = query(warpback, "SELECT problem, cause FROM replays JOIN runs ON run = key ORDER BY 1")
    assert dict(rows) == CAUSES
    columns = query(warpback, "SELECT cause FROM replays ORDER BY id")
    assert [(result["cause"],) for result in after] == columns


@pytest.mark.parametrize("name", QUESTIONS)
def test_questions_get_the_old_answers(warpback, release, name):
    old, new = lines_of(release / f"{name}.jsonl"), warpback.json(*QUESTIONS[name])
    if name == "report":  # its causes are words for people, and order its rows
        assert [bool(row["cause"]) for row in new] == [bool(row["cause"]) for row in old]
        old, new = ({row["address"]: {**row, "cause": None} for row in rows} for rows in (old, new))
    assert old
    assert old_part(new, old) == old


def test_job_folders_collect_with_every_field(warpback, release):
    old = lines_of(release / "collect.jsonl")
    assert old_part(warpback.json("collect", release / "gpu-jobs"), old) == old
    warpback.run("collect", release / "cpu-jobs")
    results = [
        result
        for folder in ("gpu-jobs", "cpu-jobs")
        for result in lines_of(release / folder / "results/1.jsonl")
    ]
    collected = {result["job_key"]: result for result in stored(warpback)}
    assert [old_part(collected[each["job_key"]], each) for each in results] == results
    assert {each["problem"]: collected[each["job_key"]]["cause"] for each in results} == {
        "gpu-right": None,
        "gpu-cheats": "strict_check",
        "gpu-nan": "not_finite",
        "cpu-right": None,
        "cpu-wrong": "wrong_values",
    }


def test_stored_results_still_settle_their_jobs(warpback, release):
    warpback.run("replay", "--all", "old", "--device", "cpu", "--timeout", 5, "--write-jobs")
    jobs = lines_of(warpback.folder / "warpback-jobs/jobs/1.jsonl")
    assert [job["claims"][0]["problem"] for job in jobs] == ["old-lacks"]


def test_new_job_files_have_every_old_field(warpback, release):
    warpback.run("replay", "--all", "gpu-", "--write-jobs", "--strict", "--again")
    for name in ("batch.json", "jobs/1.jsonl"):
        old = lines_of(release / "gpu-jobs" / name)
        assert old_part(lines_of(warpback.folder / "warpback-jobs" / name), old) == old


def test_old_jobs_run_and_print_every_old_field(replayer, release):
    results = release / "cpu-jobs/results/1.jsonl"
    old = {result["job_key"]: result for result in lines_of(results)}
    results.unlink()
    words = ["--shard", "1/1", "--job-dir", release / "cpu-jobs"]
    new = {each["job_key"]: each for each in replayer.json("replay", *words, timeout=PATIENCE_S)}
    assert new.keys() == old.keys()
    for key, result in old.items():
        assert new[key]["reason"] == result["reason"]
        assert field_types(result) <= field_types(new[key])


def test_a_race_prints_every_old_field(replayer, release):
    words = ["--race", "cpu-right:final", "cpu-right:final", "--device", "cpu"]
    (new,) = replayer.json("replay", *words, timeout=PATIENCE_S)
    (old,) = lines_of(release / "race.jsonl")
    assert old.keys() <= new.keys()
    assert old["race"].keys() <= new["race"].keys()


def test_a_database_that_cannot_be_written_is_read_as_it_is(warpback, release):
    with tempfile.TemporaryDirectory() as folder:  # root could write, so another user reads
        Path(folder).chmod(0o755)
        binary, database = shutil.copy(BINARY, folder), shutil.copy(warpback.db, folder)
        Path(database).chmod(0o444)
        done = subprocess.run(
            [binary, "report", "--json", "--db", database],
            user=NOBODY if os.geteuid() == 0 else None,
            capture_output=True,
            text=True,
        )
    assert done.stdout == warpback.run("report", "--json").stdout, done.stderr
