"""SOL-ExecBench's and FlashInfer's records. The figures are made up, to test the arithmetic."""

import itertools
import json
import tarfile

import pytest
from importing import BENCHMARKS, contents, forget, import_one, query, write
from tasks import CODE, DEFINITION, WORKLOADS, files_in, lines, sol_folder, solution, wrapped


def trace(number, status="PASSED", day=1, ms=None, log="", gpu="H100", name="mine"):
    times = ms and {"latency_ms": ms, "reference_latency_ms": 2 * ms, "speedup_factor": 2}
    evaluation = {
        "status": status,
        "log": log,
        "timestamp": f"2026-05-0{day}T10:00:00",
        "environment": {"hardware": gpu},
        "correctness": ms and {"max_absolute_error": 0.5, "max_relative_error": 0.25},
        "performance": times,
    }
    return wrapped(WORKLOADS[number]) | {"solution": name, "evaluation": evaluation}


def logged(warpback, columns="verdict"):
    return query(warpback, f"SELECT {columns} FROM runs ORDER BY key")


def task_of(warpback):
    return files_in(warpback.run("cat", "--bundle", "double:ref").stdout)


def test_a_solution_brings_the_task_beside_it(warpback):
    folder = sol_folder(warpback, "task")
    run = import_one(warpback, folder / "solution.json")
    assert (run["format"], run["problem"], run["model"]) == ("sol-execbench", "double", "example")
    assert (run["turns"], run["kernels"]) == (0, 1)
    assert warpback.run("cat", "double").stdout == CODE
    task = task_of(warpback)
    assert list(task) == ["reference.py", "definition.json", "workload.jsonl"]
    assert task["reference.py"] == DEFINITION["reference"]
    assert list(json.loads(task["definition.json"])["inputs"]) == ["x", "scale"]
    assert [json.loads(line) for line in task["workload.jsonl"].splitlines()] == WORKLOADS
    ((spec,),) = query(warpback, "SELECT text FROM metrics WHERE name = 'spec'")
    assert json.loads(spec) == solution()["spec"]


def test_a_flashinfer_root(warpback):
    record = solution(spec={"language": "triton", "entry_point": "kernel.py::run"})
    path = write(warpback, "root/solutions/me/op/double/mine.json", json.dumps(record))
    write(warpback, "root/definitions/op/double.json", json.dumps(DEFINITION))
    write(warpback, "root/workloads/op/double.jsonl", lines(map(wrapped, WORKLOADS)))
    traces = [trace(0, ms=1), trace(1, ms=4), trace(0, name="lost")]
    write(warpback, "root/traces/me/op/double.jsonl", lines(traces))
    assert "lost" not in warpback.run("import", path).stderr
    alone = contents(warpback)
    assert logged(warpback, "harness, verdict, round(time_us), round(speedup), timer, gpu") == [
        ("flashinfer", "correct", 2000, 2, "cupti-span", "H100")
    ]
    task = task_of(warpback)
    assert list(task) == ["reference.py", "definitions/definition.json", "workloads/workload.jsonl"]
    assert json.loads(task["workloads/workload.jsonl"].splitlines()[0]) == WORKLOADS[0]

    with tarfile.open(warpback.folder / "root.tgz", "w:gz") as archive:
        archive.add(warpback.folder / "root", "root")
    for source in ("root", "root.tgz"):
        forget(warpback)
        assert "the traces of lost give no run" in warpback.run("import", source).stderr
        assert contents(warpback) == alone
        assert warpback.json("import", source)[0]["unchanged"] == 1


def test_all_records_in_one_file(warpback):
    warpback.run("import", BENCHMARKS / "solution_records.jsonl")
    assert logged(warpback, "outcome, verdict") == [("INCORRECT_SHAPE", "wrong")]
    assert len(task_of(warpback)) == 3


def test_scattered_files_join_in_any_order(warpback):
    paths = [
        write(warpback, "a/s.json", json.dumps(solution())),
        write(warpback, "b/d.json", json.dumps(DEFINITION)),
        write(warpback, "c/double.jsonl", lines(WORKLOADS)),
        write(warpback, "d/t.jsonl", lines([trace(0, ms=1), trace(1, ms=1)])),
    ]
    seen = []
    for order in list(itertools.permutations(paths))[::5]:
        forget(warpback)
        warpback.run("import", *order)
        seen.append(contents(warpback))
    forget(warpback)
    for step in ([paths[0]], [paths[3]], paths[1:3], [paths[0]]):
        warpback.run("import", *step)
    assert seen == [contents(warpback)] * 5
    assert logged(warpback) == [("correct",)]
    assert len(task_of(warpback)) == 3


@pytest.mark.parametrize(
    ("traces", "expected"),
    [
        ([trace(0, ms=1), trace(1, "INCORRECT_NUMERICAL")], ("wrong", None, None)),
        (
            [trace(1, "TIMEOUT"), trace(0, "RUNTIME_ERROR", log="KeyError: 'x'\n")],
            ("runtime_error", "KeyError: 'x'", None),
        ),
        (
            [trace(0, day=2, ms=1), trace(0, "COMPILE_ERROR"), trace(1, ms=1)],
            ("correct", None, 1000),
        ),
        ([trace(0, ms=1), trace(1, "INVALID_REFERENCE")], (None, None, None)),
        ([trace(0, ms=1)], ("correct", None, None)),
        ([trace(0, ms=1), trace(1, ms=1, gpu="B200")], ("correct", None, None)),
    ],
)
def test_what_traces_say(warpback, traces, expected):
    folder = sol_folder(warpback, "task")
    (folder / "traces.jsonl").write_text(lines(traces))
    warpback.run("import", folder)
    assert logged(warpback, "verdict, error, round(time_us)") == [expected]


def test_older_traces_that_come_later_change_nothing(warpback):
    warpback.run("import", sol_folder(warpback, "task"))
    warpback.run("import", "-", input=lines([trace(0, day=2, ms=3)]))
    warpback.run("import", "-", input=lines([trace(0, "TIMEOUT"), trace(1, ms=12)]))
    assert logged(warpback, "verdict, round(time_us)") == [("correct", 6000)]
    times = query(warpback, "SELECT section, value FROM metrics WHERE name = 'time'")
    assert times == [("workload small", 3000), ("workload large", 12000)]


def test_namesakes_keep_their_own_task_and_traces(warpback):
    for name, status in (("a", "TIMEOUT"), ("b", "PASSED")):
        folder = sol_folder(warpback, name, code=f"{CODE}# {name}\n", reference=f"# {name}\n")
        (folder / "traces.jsonl").write_text(lines([trace(0, status)]))
    write(warpback, "either.jsonl", lines([trace(1, "RUNTIME_ERROR")]))
    done = warpback.run("import", "a", "b", "either.jsonl")
    assert "more than one solution is named mine" in done.stderr
    assert logged(warpback) == [("timeout",), ("correct",)]
    tasks = [
        warpback.run("cat", "--bundle", f"{run['id']}:ref").stdout for run in warpback.json("ls")
    ]
    assert [files_in(task)["reference.py"] for task in tasks] == ["# a\n", "# b\n"]


@pytest.mark.parametrize("order", [1, -1])
def test_sources_beside_the_json_with_the_entry_first(warpback, order):
    sources = [{"path": "lib/util.py", "content": ""}, {"path": "./kernel.py"}]
    files = {"solution.json": json.dumps(solution(sources=sources)), "kernel.py": CODE}
    files["lib/util.py"] = "TWO = 2\n"
    with tarfile.open(warpback.folder / "s.tar", "w") as archive:
        for name in list(files)[::order]:
            archive.add(write(warpback, f"s/{name}", files[name]), name)
    for source in ("s", "s.tar"):
        forget(warpback)
        assert import_one(warpback, source)["kernels"] == 1
        sql = "SELECT path, CAST(body AS TEXT) FROM kernels JOIN texts ON texts.id = text"
        ((path, text),) = query(warpback, sql)
        assert path == "kernel.py"
        assert list(files_in(text).items()) == [("kernel.py", CODE), ("lib/util.py", "TWO = 2\n")]


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("/tmp/x.py", "x", "not a plain relative"),
        ("../secret.py", "", "not a plain relative"),
        ("kernel.py", "x", "given twice"),
        ("absent.h", "", "has no content"),
        (".hidden", "", "has no content"),
    ],
)
def test_a_bad_source_refuses_its_solution_alone(warpback, path, content, cause):
    write(warpback, "secret.py", "x")
    write(warpback, "s/.hidden", "x")
    bad = solution(name="bad")
    bad["sources"].append({"path": path, "content": content})
    done = warpback.run("import", write(warpback, "s/bad.json", json.dumps(bad)), status=1)
    assert cause in done.stderr and path in done.stderr
    done = warpback.run("import", write(warpback, "s/both.jsonl", lines([bad, solution()])))
    assert "both.jsonl: line 1: solution bad" in done.stderr
    assert len(contents(warpback)) == 1


def test_the_files_of_a_task_hold_no_run(warpback):
    folder = sol_folder(warpback, "task")
    write(warpback, "task.yml", 'files:\n  - {"name": "submission.py", "source": "@SUBMISSION@"}\n')
    for path in (folder / "definition.json", folder / "workload.jsonl", "task.yml"):
        assert "holds no run" in warpback.run("import", path).stderr
    assert contents(warpback) == []


def test_a_banner_and_the_order_of_keys_change_nothing(warpback):
    warpback.run("import", write(warpback, "a.json", json.dumps(solution())))
    text = "Saved:\n" + json.dumps(solution(), indent=1, sort_keys=True)
    assert warpback.json("import", write(warpback, "b.json", text))[0]["unchanged"] == 1


def test_a_solution_that_prose_quotes_is_no_run(warpback):
    write(warpback, "docs/TASK.md", f"Write this:\n\n{json.dumps(solution(), indent=2)}\n")
    assert warpback.json("import", "docs")[0]["skipped"] == 1
    assert contents(warpback) == []
