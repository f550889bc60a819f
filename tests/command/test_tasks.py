"""--ref, --tasks and their kin: which files become a kernel's task."""

import json

import pytest
from importing import forget, query, write
from tasks import (
    DEFINITION,
    SUBMISSION,
    TASK_YML,
    WORKLOADS,
    files_in,
    gpumode_folder,
    lines,
    sol_folder,
    solution,
    wrapped,
)

GPUMODE_FILES = ["reference.py", "task.yml", "utils.py"]


def attached(warpback, kernel, *flags):
    """Where the task that importing gives the kernel came from, and its files."""
    forget(warpback)
    warpback.run("import", kernel, *flags)
    sql = "SELECT origin, CAST(body AS TEXT) FROM attached_references JOIN texts ON id = text"
    ((origin, text),) = query(warpback, sql)
    return origin, files_in(text)


def job_of(warpback, *flags):
    warpback.run("import", sol_folder(warpback, "stored"))
    warpback.run("replay", "--all", "--device", "cpu", "--write-jobs", "--job-dir", "j", *flags)
    return json.loads((warpback.folder / "j/jobs/1.jsonl").read_text())


def hard_folder(warpback, name):
    for file in ("check.py", "benchmark.py", "problem.yaml", "reference.py", "solution.py"):
        folder = write(
            warpback, f"hard/problems/{name}/{file}", f"from src import x # {name}\n"
        ).parent
    write(warpback, "hard/src/eval/timing.py", "")
    return folder


@pytest.fixture
def kernel(warpback):
    return write(warpback, "mine/submission.py", SUBMISSION)


@pytest.mark.parametrize("tail", ["", "/", "/.", "/task.yml", "/reference.py"])
def test_a_gpumode_task(warpback, kernel, tail):
    folder = gpumode_folder(warpback, "set/double_py")
    (folder / "submission.py").write_text("# the template\n")
    origin, files = attached(warpback, kernel, "--ref", "set/double_py" + tail)
    assert (origin, list(files), files["utils.py"]) == (str(folder), GPUMODE_FILES, "# of set\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_task_as_windows_saves_it(warpback, kernel, encoding):
    folders = gpumode_folder(warpback, "set/double_py"), sol_folder(warpback, "sol")
    before = [attached(warpback, kernel, "--ref", folder) for folder in folders]
    for path in [*folders[0].iterdir(), *folders[1].iterdir()]:
        path.write_text(path.read_text(), encoding, newline="\r\n")
    for folder, (_, files) in zip(folders, before, strict=True):
        now = attached(warpback, kernel, "--ref", folder)[1]
        assert {name: text.replace("\r", "") for name, text in now.items()} == files


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"name": "utils.py"', '"name": "../utils.py"', "item 2 of files: the name '../utils.py'"),
        ("../utils.py", "../absent.py", "absent.py': No such file"),
        ("../utils.py", "..", "not a regular file"),
        ("../utils.py", "/utils.py", "is not relative"),
        ("tests:", "tests: [", "task.yml: line 7"),
        ("files:", "others:", "it lists no files"),
    ],
)
def test_a_bad_task_yml(warpback, kernel, old, new, cause):
    folder = gpumode_folder(warpback, "set/double_py")
    (folder / "task.yml").write_text(TASK_YML.replace(old, new))
    assert cause in warpback.run("replay", kernel, "--ref", folder, status=2).stderr


def test_a_definition_needs_whole_workloads(warpback, kernel):
    folder = sol_folder(warpback, "sol")
    (folder / "workload.jsonl").write_text(lines(WORKLOADS)[:-9])
    done = warpback.run("replay", kernel, "--ref", folder, status=2)
    assert "workload.jsonl: line 2: the JSON is cut off" in done.stderr
    (folder / "workload.jsonl").unlink()
    assert "no workloads" in warpback.run("replay", kernel, "--ref", folder, status=2).stderr
    done = warpback.run("replay", folder / "definition.json", status=2)
    assert "a definition goes to --ref" in done.stderr


def test_a_kernelbench_hard_task(warpback):
    folder = hard_folder(warpback, "01_gemm")
    own = ["reference.py", "benchmark.py", "check.py", "problem.yaml"]
    assert list(attached(warpback, folder / "solution.py")[1]) == [
        *(f"problems/task/{name}" for name in own),
        "src/eval/timing.py",
    ]
    (warpback.folder / "hard/src").rename(warpback.folder / "elsewhere")
    assert "imports src" in warpback.run("replay", folder / "solution.py", status=2).stderr


def test_robust_kbench_brings_its_configuration(warpback):
    write(warpback, "checkout/tasks/norm/func_forward.py", "class Model: ...\n")
    write(warpback, "checkout/tasks/norm/config_forward.json", "{}")
    table = write(
        warpback, "results.csv", "Kernel Name,Code,Correct,task_name\nk,int x;,True,norm\n"
    )
    for flag, path in [
        ("--tasks", "checkout"),
        ("--ref", "checkout"),
        ("--ref", "checkout/tasks/norm"),
        ("--ref", "checkout/tasks/norm/func_forward.py"),
    ]:
        files = attached(warpback, table, flag, path)[1]
        assert list(files) == ["func_forward.py", "config_forward.json"]


def test_tasks_are_found_by_name(warpback):
    old, new = (gpumode_folder(warpback, f"all/{name}/double_py") for name in ("v1", "v2"))
    write(warpback, "all/v2.yaml", "problems:\n  - directory: v2/double_py\n    name: double_v2\n")
    short, long = hard_folder(warpback, "01_gemm"), hard_folder(warpback, "01_gemm_fp8")
    board = "#!/usr/bin/env python\r\n#!POPCORN leaderboard double_v2\r\n"
    for name, head, where, task in [
        ("a.py", board, "all", new),
        ("a.py", board, "all/v2", new),
        ("double_py.py", "", "all/v1", old),
        ("double_py/h100.py", "", "all/v1", old),
        ("2026_model_01_gemm_solution.py.txt", "", "hard", short),
        ("2026_model_01_gemm_fp8_solution.py.txt", "", "hard", long),
    ]:
        for flag in ("--tasks", "--ref"):
            kernel = write(warpback, f"mine/{name}", head + SUBMISSION)
            assert attached(warpback, kernel, flag, where)[0] == str(task)
    done = warpback.run("replay", "mine/double_py.py", "--tasks", "all", status=2)
    assert f"more than one task: '{old}' and '{new}'" in done.stderr


def test_a_flashinfer_root_serves_a_solution_from_elsewhere(warpback):
    path = write(warpback, "mine/s.json", json.dumps(solution()))
    definition = write(warpback, "root/definitions/op/double.json", json.dumps(DEFINITION))
    write(warpback, "root/workloads/op/double.jsonl", lines(map(wrapped, WORKLOADS)))
    for flags in (["--ref", "root"], ["--tasks", "root"], ["--ref", definition]):
        origin, files = attached(warpback, path, *flags)
        assert origin == str(warpback.folder / "root")
        assert "workloads/workload.jsonl" in files


def test_a_source_stands_for_the_solution_that_lists_it(warpback):
    folder = sol_folder(warpback, "sol")
    (folder / "kernel.py").write_text("# edited\n")
    warpback.run("import", folder / "kernel.py")
    assert warpback.run("cat", "double").stdout == "# edited\n"
    assert query(warpback, "SELECT count(*) FROM metrics WHERE name = 'spec'") == [(1,)]


def test_a_folder_for_a_command(warpback):
    for name in ("test.py", "lib/a.h", ".git/config", "__pycache__/a.py", "my notes.txt"):
        write(warpback, f"task/{name}", "text\n")
    write(warpback, "task/weights.bin", b"\1\0\2")
    write(warpback, "task/env/pyvenv.cfg", "")
    write(warpback, "task/task.yml", "some other tool's: 1\n")
    write(warpback, "one/a.h", "")
    includes = ["--include", "one/", "--include", "task/../task/lib"]
    job = job_of(warpback, "--ref", "task", "--check", "python test.py", *includes)
    assert list(files_in(job["reference"])) == ["lib/a.h", "task.yml", "test.py"]
    assert job["check"] == "python test.py"
    assert job["includes"] == [str(warpback.folder / name) for name in ("one", "task/lib")]


def test_a_folder_past_the_limit_is_refused(warpback, kernel):
    for number in range(501):
        write(warpback, f"task/{number}.txt", "text\n")
    done = warpback.run("replay", kernel, "--ref", "task", "--check", "true", status=2)
    assert "the limit is 500 text files" in done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--case", "0"], "--case takes a number from 1"),
        (["--case", "1.5"], "whole number"),
        (["--case", "1", "--all"], "not for --all"),
        (["--check", "true"], "--check needs --ref DIR"),
        (["--check", "true", "--ref", "mine/submission.py"], "--check needs --ref DIR"),
        (["--check", " ", "--ref", "mine"], "--check needs a command"),
        (["--include", "nowhere"], "--include: 'nowhere' is not a folder"),
    ],
)
def test_flags_that_do_not_fit(warpback, kernel, flags, cause):
    assert cause in warpback.run("replay", kernel, *flags, status=2).stderr


def test_an_unknown_folder_needs_a_command(replayer):
    write(replayer, "task/test.py", "")
    kernel = write(replayer, "mine.py", "def double(x):\n    return x + x\n")
    (result,) = replayer.json("replay", kernel, "--ref", "task", "--device", "cpu", status=2)
    assert result["verdict"] == "not_run"
    assert "--check" in result["reason"]


def test_a_solution_replays_from_its_json(replayer):
    folder = sol_folder(replayer, "sol")
    other = sol_folder(replayer, "other", reference="def run(x, scale):\n    return 3 * x\n")
    words = ["replay", folder / "solution.json", "--device", "cpu"]
    (result,) = replayer.json(*words, "--case", 2)
    assert [(case["name"], case["verdict"]) for case in result["cases"]] == [("n=64", "correct")]
    assert replayer.json(*words, "--ref", other, status=1)[0]["verdict"] == "wrong"
