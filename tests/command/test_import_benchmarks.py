"""Benchmark tables and run folders, and their references. The times written here are made up."""

import csv
import io
import json
import os
import shutil
import sys

import pytest
from importing import BENCHMARKS, contents, forget, import_one, query, write

RUN_FOLDER = BENCHMARKS / "kernelbench_run"
TASKS = BENCHMARKS / "tasks"
TASK = TASKS / "KernelBench/level1/2_Transpose.py"
ROWS = [json.loads(line) for line in (BENCHMARKS / "archive_rows.jsonl").read_text().splitlines()]
KERNEL = RUN_FOLDER / "level_1_problem_2_sample_1_kernel.py"


def reference_of(warpback, run):
    return warpback.run("cat", run["id"] + ":ref").stdout


def table(rows, **dialect):
    out = io.StringIO()
    writer = csv.DictWriter(out, rows[0], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def test_run_folder(warpback):
    summary = warpback.json("import", RUN_FOLDER)[0]
    assert (summary["added"], summary["unchanged"], summary["skipped"]) == (3, 0, 1)
    assert query(
        warpback, "SELECT problem_number, kernels, verdict, model, sweep FROM runs ORDER BY 1, 3"
    ) == [
        (2, 1, "correct", "example-model", "example_run"),
        (2, 1, "wrong", "example-model", "example_run"),
        (3, 0, "wrong", "example-model", "example_run"),
    ]


def test_naming_the_results_imports_their_folder(warpback):
    warpback.run("import", RUN_FOLDER)
    expected = contents(warpback)
    forget(warpback)
    warpback.run("import", RUN_FOLDER / "eval_results.json")
    assert contents(warpback) == expected


def test_results_that_arrive_later_update_the_run(warpback):
    kernel = write(warpback, "run/level_1_problem_2_sample_0_kernel.py", KERNEL.read_text())
    before = import_one(warpback, kernel.parent)
    result = {"sample_id": 0, "compiled": True, "correctness": True, "runtime": 1.5}
    write(warpback, "run/eval_results.json", json.dumps({"2": result}))
    after = import_one(warpback, kernel.parent)
    assert (before["runtime_us"], after["runtime_us"], after["id"]) == (None, 1500, before["id"])
    assert query(warpback, "SELECT harness, timer FROM runs") == [("kernelbench-v0", "events")]


@pytest.mark.parametrize(
    "settings, harness",
    [("level: 1\n", "kernelbench-v0"), ("precision: fp32\n", "kernelbench"), ("", "kernelbench")],
)
def test_settings_without_a_precision_date_a_list_of_results(warpback, settings, harness):
    kernel = write(warpback, "run/level_1_problem_2_sample_0_kernel.py", KERNEL.read_text())
    result = {"sample_id": 0, "compiled": True, "correctness": True}
    write(warpback, "run/eval_results.json", json.dumps({"2": [result]}))
    if settings:
        write(warpback, "run/generation_config.yaml", settings)
    import_one(warpback, kernel.parent)
    assert query(warpback, "SELECT harness FROM runs") == [(harness,)]


def test_a_missing_kernel_is_no_failure_of_the_kernel(warpback):
    metadata = {"error": "Kernel not found for problem 2 sample 0"}
    result = {"compiled": False, "correctness": False, "metadata": metadata}
    import_one(warpback, write(warpback, "results", json.dumps({"2": result})))
    assert query(warpback, "SELECT verdict, error FROM runs") == [(None, metadata["error"])]


def test_reference_from_a_prompt_file(warpback):
    write(warpback, "run/" + KERNEL.name, KERNEL.read_text())
    example = TASK.read_text().replace("2000", "7")
    prompt = f"An example:\n```\n{example}```\nYour task:\n```python\n{TASK.read_text()}```\n"
    write(warpback, "run/level_1_problem_2_sample_1_prompt.txt", prompt)
    assert reference_of(warpback, import_one(warpback, "run")) == TASK.read_text()


def test_tasks_attach_references_and_are_remembered(warpback):
    folder = shutil.copytree(RUN_FOLDER, warpback.folder / "run")
    done = warpback.run("import", folder, "--tasks", TASKS)
    assert "2 attached" in done.stderr and "no task for run" in done.stderr
    (folder / "generation_config.yaml").open("a").write("temperature: 1\n")
    warpback.run("import", folder)
    for run in warpback.json("ls"):
        assert not run["kernels"] or reference_of(warpback, run) == TASK.read_text()


def test_tasks_leave_the_logs_own_reference(warpback):
    run = import_one(warpback, BENCHMARKS / "gen_results.json", "--tasks", TASKS)
    assert "An example written" not in reference_of(warpback, run)


def test_tasks_of_another_variant_are_not_taken(warpback):
    log = json.loads((BENCHMARKS / "gen_results.json").read_text())
    log["levels"]["1"]["2"].update(prompt="", problem_name="2_Other.py")
    done = warpback.run("import", write(warpback, "log", json.dumps(log)), "--tasks", TASKS)
    assert "no task for run" in done.stderr


def test_kernel_file_with_a_reference(warpback):
    run = import_one(warpback, write(warpback, "mine.py", KERNEL.read_text()), "--ref", TASK)
    assert (run["format"], run["kernels"]) == ("kernel-file", 1)
    assert reference_of(warpback, run) == TASK.read_text()


@pytest.mark.parametrize("flag", ["--ref", "--tasks"])
def test_a_missing_reference_stops_the_import(warpback, flag):
    assert "nowhere" in warpback.run("import", KERNEL, flag, "nowhere", status=2).stderr
    assert contents(warpback) == []


def test_archive_rows(warpback):
    row = ROWS[0] | {
        "CUDA_Runtime": 0.002,
        "PyTorch_Native_Runtime": 0.004,
        "CUDA_Speedup_Native": 2,
    }
    row["NCU_Profile"] = repr({"metrics": {"SM Busy": {"unit": "%", "avg_value": 12.5}}})
    warpback.run("import", write(warpback, "rows", json.dumps(row) + "\n" + json.dumps(ROWS[1])))
    assert query(warpback, "SELECT verdict, time_us, ref_time_us, speedup FROM runs") == [
        ("correct", 2, 4, 2),
        ("compile_error", None, None, None),
    ]
    assert query(warpback, "SELECT value FROM metrics WHERE name = 'SM Busy'") == [(12.5,)]
    assert reference_of(warpback, warpback.json("ls")[0]) == row["PyTorch_Code_Functional"]


@pytest.mark.parametrize(
    "text",
    [
        (BENCHMARKS / "archive_rows.csv").read_text(),
        "Exported rows\n\n" + table(ROWS, delimiter=";") + ";;\n",
        table(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
        table(ROWS[:1]) + table(ROWS[1:]),
        json.dumps(ROWS, indent=1),
    ],
    ids=["commas", "semicolons", "tabs", "joined", "list"],
)
def test_archive_rows_in_other_shapes(warpback, text):
    warpback.run("import", BENCHMARKS / "archive_rows.jsonl")
    summary = warpback.json("import", write(warpback, "rows", text))[0]
    assert (summary["added"], summary["updated"], summary["unchanged"]) == (0, 0, 2)


def test_times_in_a_spreadsheets_spelling(warpback):
    rows = [ROWS[0] | {"CUDA_Runtime": "1,5"}, ROWS[1] | {"CUDA_Runtime": "#REF!"}]
    done = warpback.run("import", write(warpback, "rows", table(rows, delimiter=";")))
    assert "CUDA_Runtime is '#REF!'" in done.stderr
    assert query(warpback, "SELECT time_us FROM runs") == [(1500,), (None,)]


def test_a_cut_row_costs_that_row(warpback):
    done = warpback.run("import", write(warpback, "rows", table(ROWS)[:-300]))
    assert "the row is cut off" in done.stderr and len(contents(warpback)) == 1


def test_robust_kbench(warpback):
    write(warpback, "checkout/tasks/row_sum/func_forward.py", ROWS[0]["PyTorch_Code_Functional"])
    run = import_one(warpback, BENCHMARKS / "robust_kbench.csv", "--tasks", "checkout")
    assert (run["problem"], run["outcome"], run["kernels"]) == ("row_sum", "correct", 1)
    assert "fn=module_fn" in reference_of(warpback, run)


def test_cuda_l1_in_both_shapes(warpback):
    lines = (BENCHMARKS / "cuda_l1.jsonl").read_text()
    warpback.run("import", write(warpback, "a", lines))
    assert query(warpback, "SELECT problem_number, kernels FROM runs") == [(2, 1), (3, 0)]
    by_level = {"1": [json.loads(line) for line in lines.splitlines()]}
    assert warpback.json("import", write(warpback, "b", json.dumps(by_level)))[0]["unchanged"] == 2


def test_a_cuda_l1_row_without_its_reference_keeps_its_kernel(warpback):
    row = json.loads((BENCHMARKS / "cuda_l1.jsonl").read_text().splitlines()[0])
    done = warpback.run("import", write(warpback, "a", json.dumps({**row, "ref_code": None})))
    assert "no ref_code" in done.stderr
    (run,) = warpback.json("ls")
    assert warpback.run("cat", f"{run['id']}:k1").stdout == row["custom_code"]


def test_a_table_names_the_column_that_it_lacks(warpback):
    header, rows = (BENCHMARKS / "robust_kbench.csv").read_text().split("\n", 1)
    for changed, column in [(header.upper(), "Kernel Name"), (header.replace("Code", "x"), "Code")]:
        done = warpback.run("import", write(warpback, "t", f"{changed}\n{rows}"), status=1)
        assert f"robust-kbench, but no column is spelled '{column}'" in done.stderr


def test_gen_results(warpback):
    run = import_one(warpback, BENCHMARKS / "gen_results.json")
    assert (run["turns"], run["calls"], run["outcome"]) == (2, 0, "correct")
    assert [k["logged_verdict"] for k in warpback.json("kernels", run["id"])] == [
        "wrong",
        "correct",
    ]
    assert reference_of(warpback, run) == TASK.read_text().split("\n", 1)[1]


def test_parquet_without_pyarrow_says_how(warpback):
    python = write(warpback, "python", f'#!/bin/sh\nexec {sys.executable} -S -I "$@"\n')
    python.chmod(0o755)
    write(warpback, "json.py", "open('ran', 'w')\n")
    done = warpback.run("import", write(warpback, "t", b"PAR1...."), "--python", python, status=1)
    assert "pip install pyarrow" in done.stderr and not (warpback.folder / "ran").exists()


def test_parquet(warpback):
    pyarrow = pytest.importorskip("pyarrow")
    path = warpback.folder / "rows.parquet"
    pytest.importorskip("pyarrow.parquet").write_table(pyarrow.Table.from_pylist(ROWS), path)
    warpback.env["PYTHONPATH"] = os.path.dirname(pyarrow.__path__[0])
    warpback.run("import", BENCHMARKS / "archive_rows.jsonl")
    command = ["import", "--json", "--python", sys.executable]
    assert json.loads(warpback.run(*command, path).stdout)["unchanged"] == 2
    piped = warpback.run(*command, "-", input=path.read_bytes(), text=False)
    assert json.loads(piped.stdout)["unchanged"] == 2
    damaged = write(warpback, "cut", path.read_bytes()[:-20])
    assert "cannot read the Parquet data" in warpback.run(*command, damaged, status=1).stderr
