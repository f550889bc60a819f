"""From run folders to a paper's tables: baselines, names, groups, markup and comparisons."""

import json

import pytest
from importing import query, write
from run_folders import write_baseline, write_checkout, write_run


@pytest.fixture
def study(warpback):
    """Against 6 ms, alpha's passes have speedups of 3 and 1.5, and 0.5; beta's of 1.2 and 3."""
    folders = [
        write_run(warpback, "a1", [2.0, 4.0, "wrong", "syntax"]),
        write_run(warpback, "a2", [12.0, "wrong"], level=2),
        write_run(warpback, "b1", [5.0, "wrong", 2.0, "disk"], model="beta"),
    ]
    warpback.run("import", *folders, "--baseline", write_baseline(warpback))
    return folders


def column(warpback, name, *words):
    return [row[name] for row in warpback.json(*words)]


def test_several_fields_and_thresholds(warpback, study):
    rows = warpback.json("stats", "--by", "model,level", "-p", "1,2")
    assert [(row["group"], row["by_level"], row["p"], row["fast_p"]) for row in rows] == [
        (["alpha", 1], 1, 1, 0.5),
        (["alpha", 1], 1, 2, 0.25),
        (["alpha", 2], 2, 1, 0),
        (["alpha", 2], 2, 2, 0),
        (["beta", 1], 1, 1, 0.5),
        (["beta", 1], 1, 2, 0.25),
    ]
    assert rows == warpback.json("stats", "--by", "model", "--by", "level", "-p1", "-p", "2")
    assert "not ''" in warpback.run("stats", "-p", "1,", status=2).stderr


def test_a_repeated_flag_of_one_value_is_warned_of(warpback, study):
    done = warpback.run("ls", "--sort", "speedup", "--sort", "model")
    assert "'model' counts, and 'speedup' does not" in done.stderr
    assert done.stdout == warpback.run("ls", "--sort", "model").stdout


def test_latex_and_markdown(warpback, study):
    words = ("stats", "--by", "model", "-p", "1,2")
    assert warpback.run(*words, "--latex").stdout.splitlines()[:6] == [
        r"\begin{tabular}{lrrrrrr}",
        r"\hline",
        r"Model & Runs & Passed & Rate & fast$_{1}$ & fast$_{2}$ & Median \\",
        r"\hline",
        r"alpha & 6 & 3/6 & 50\%$^*$ & 33\%$^*$ & 17\%$^*$ & 1.50x$^*$ \\",
        r"beta & 4 & 2/4 & 50\%$^*$ & 50\%$^*$ & 25\%$^*$ & 2.10x$^*$ \\",
    ]
    lines = warpback.run(*words, "--markdown").stdout.splitlines()
    assert lines[:2] == [
        "| Model | Runs | Passed | Rate | fast_1 | fast_2 | Median |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    assert lines[4] == r"| all | 10 | 5/10 | 50% | 40% | 20% | 1.50x\* |"
    assert lines[6].startswith(r"\* from fewer than 10 runs")
    assert "choose one of" in warpback.run(*words, "--latex", "--csv", status=2).stderr


def test_a_name_never_becomes_markup(warpback, study):
    warpback.run("import", study[0], "--set", r"model=[x] \input{a_b} & 5% | <i>*$#~^")
    assert (
        r"{[}x] \textbackslash{}input\{a\_b\} \& 5\% $|$ $<$i$>$$^*$\$\#$\sim$\^{} &"
        in warpback.run("stats", "--by", "model", "--latex").stdout
    )
    assert (
        r"| \[x\] \\input{a_b} \& 5% \| \<i\>\*\$#\~^ |"
        in warpback.run("stats", "--failures", "--markdown").stdout
    )


def test_a_total_from_a_few_timed_passes_says_so(warpback):
    warpback.run("import", write_run(warpback, "untimed", [1.0] * 20))
    assert "--baseline" in warpback.run("stats").stderr
    timed = write_run(warpback, "timed", [2.0, 12.0])
    warpback.run("import", timed, "--baseline", write_baseline(warpback))
    titles, row, *footnotes = warpback.run("stats").stdout.splitlines()
    cells = dict(zip(titles.split(), row.split()))
    assert (cells["TIMED"], cells["FAST_1"], cells["MEDIAN"]) == ("2", "≥4%", "1.75x*")
    assert [line[0] for line in footnotes] == ["≥", "*"]
    assert column(warpback, "caveat", "stats") == ["only 2 of 22 passes have a speedup"]


def test_a_figure_from_enough_runs_has_no_mark(warpback):
    folder = write_run(warpback, "whole", [2.0] * 10)
    warpback.run("import", folder, "--baseline", write_baseline(warpback))
    assert warpback.run("stats").stdout.split()[-6:] == [
        "all",
        "10",
        "10/10",
        "100%",
        "100%",
        "3.00x",
    ]
    assert column(warpback, "caveat", "stats") == [None]


def test_the_curve(warpback, study):
    curve = {row["p"]: row["fast_p"] for row in warpback.json("stats", "--curve")}
    assert [curve[p] for p in (0, 0.5, 1, 1.25, 2, 3)] == [0.5, 0.4, 0.4, 0.3, 0.2, 0]
    lines = warpback.run("stats", "--curve", "--by", "model", "-p", "0,2").stdout.splitlines()
    assert lines[0].split() == ["p", "alpha", "beta"]
    assert [line.split()[2] for line in lines[1:3]] == ["█" * 16, "█" * 5 + "▌"]


def test_failures_by_cause_and_model(warpback, study):
    rows = warpback.json("stats", "--failures")
    assert [(row["group"], row["cause"], row["fault"], row["runs"]) for row in rows] == [
        ("alpha", "wrong output", "model", 2),
        ("alpha", "compile error", "model", 1),
        ("beta", "disk full", "machine", 1),
        ("beta", "wrong output", "model", 1),
    ]
    table = warpback.run("stats", "--failures").stdout.splitlines()
    assert table[1].split() == ["wrong", "output", "model", "2", "1"]
    assert column(warpback, "error", "ls", "cause=disk full") == [
        "OSError: No space left on device"
    ]


def test_a_baseline_outlives_a_new_import_and_can_be_taken_away(warpback, study):
    def speedups():
        return column(warpback, "speedup", "ls", "sweep=a1")

    assert speedups() == [3, 1.5, None, None]
    write_run(warpback, "a1", [1.0, 4.0, "wrong", "syntax"])
    assert warpback.json("import", study[0])[0]["updated"] == 1
    assert speedups() == [6, 1.5, None, None]
    warpback.run("import", study[0], "--baseline", write_baseline(warpback, ms=8.0))
    assert speedups() == [8, 2, None, None]
    warpback.run("import", study[0], "--baseline", "")
    assert speedups() == [None] * 4


def test_a_baseline_is_no_claim_of_the_log(warpback):
    folder = write_run(warpback, "run", [2.0])
    write(warpback, "run/level_1_problem_1_sample_0_kernel.py", "class ModelNew: pass\n")
    warpback.run("import", folder, "--baseline", write_baseline(warpback))
    assert column(warpback, "speedup", "ls") == [3]
    assert column(warpback, "logged_speedup", "report") == [None]


def test_a_doubtful_baseline_is_warned_of(warpback):
    folder = write_run(warpback, "run", [0.1, 2.0, 2.0])
    assert (
        warpback.run("import", folder, "--baseline", write_baseline(warpback, 1.0)).stderr.count(
            "\n"
        )
        == 1
    )
    other = write_baseline(warpback, gpu="Another GPU", count=2)
    said = warpback.run("import", folder, "--baseline", other).stderr
    assert "timed on Another GPU, but the runs on Example GPU" in said
    assert "1 of 2 speedups exceed 10x" in said
    assert "has no time for: 1" in said
    assert column(warpback, "speedup", "ls") == [60, 3, None]


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{\n"level1": {\n', "cut off"),
        ("{\n\n}}x", "not like"),
        ('{\n"a" 1}', "line 2"),
        ("", "line 1"),
    ],
)
def test_a_bad_baseline_is_refused_before_any_import(warpback, text, cause):
    bad = write(warpback, "bad.json", text)
    done = warpback.run("import", write_run(warpback, "run", [1.0]), "--baseline", bad, status=2)
    assert "bad.json" in done.stderr and cause in done.stderr
    assert warpback.json("ls") == []


def test_set_names_a_model_and_a_sweep_and_keeps_the_ids(warpback, study):
    before = column(warpback, "id", "ls")
    warpback.run("import", study[2], "--set", "model=gamma", "--set", "sweep=trial")
    write_run(warpback, "b1", [3.0, "wrong", 2.0, "disk"], model="beta")
    warpback.run("import", *study)
    assert column(warpback, "id", "ls") == before
    assert query(warpback, "SELECT count(*), model FROM runs WHERE sweep = 'trial'") == [
        (4, "gamma")
    ]
    warpback.run("import", study[2], "--set", "model=")
    assert set(column(warpback, "model", "ls", "sweep=trial")) == {"beta"}
    assert "model=NAME" in warpback.run("import", study[2], "--set", "gpu=x", status=2).stderr


def test_tasks_give_problems_their_names_and_the_old_ones_still_work(warpback):
    folder = write_run(warpback, "run", [1.0, 1.0], level=2)
    for _ in range(2):
        warpback.run("import", folder, "--tasks", write_checkout(warpback))
        assert column(warpback, "problem", "ls", "softmax") == ["2_Softmax.py"]
    for word in ("level_2_problem_2", "problem=level_2_problem_2"):
        assert column(warpback, "problem", "ls", word) == ["2_Softmax.py"]
    assert (
        warpback.run("cat", "level_2_problem_2:ref").stdout
        == warpback.run("cat", "softmax:ref").stdout
    )


def test_compare_by_passing_and_then_by_speed(warpback):
    a = [1.0, "wrong", 1.0, 4.0, 1.0, "wrong", ["wrong", 3.0, 1.0], 1.0, None]
    b = ["wrong", 1.0, 2.0, 2.0, 1.01, "syntax", 2.0, None, 1.0, 1.0]
    warpback.run("import", write_run(warpback, "a", a), "--baseline", write_baseline(warpback))
    warpback.run("import", write_run(warpback, "b", b))
    rows = warpback.json("compare", "sweep=a", "sweep=b", "--each")
    assert [(row["outcome"], row["by"]) for row in rows[:7]] == [
        ("win", "passing"),
        ("loss", "passing"),
        ("win", "speed"),
        ("loss", "speed"),
        ("tie", "equal_speed"),
        ("tie", "both_fail"),
        ("win", "speed"),
    ]
    done = warpback.run("compare", "sweep=a", "sweep=b", "--json")
    total = json.loads(done.stdout)
    keys = ("problems", "wins", "losses", "ties", "only_a", "only_b")
    assert [total[key] for key in keys] == [7, 3, 2, 2, 1, 2]
    interval = [total["difference" + end] for end in ("_low", "", "_high")]
    assert interval == pytest.approx([-0.4605, 1 / 7, 0.6827], abs=1e-4)
    assert "A has 9 runs, and B 7" in done.stderr
    assert column(warpback, "wins", "compare", "sweep=a", "sweep=b", "--margin", "0") == [4]
    assert "fewer than 10 problems" in warpback.run("compare", "sweep=a", "sweep=b").stdout


def test_times_from_two_gpus_decide_nothing(warpback):
    folders = [write_run(warpback, "a", [1.0]), write_run(warpback, "b", [9.0], gpu="Another GPU")]
    warpback.run("import", *folders, "--baseline", write_baseline(warpback))
    assert column(warpback, "by", "compare", "sweep=a", "sweep=b", "--each") == ["no_times"]
    warpback.run(
        "import",
        folders[1],
        "--baseline",
        write_baseline(warpback, 90.0, gpu="Another GPU", name="b.json"),
    )
    assert column(warpback, "losses", "compare", "sweep=a", "sweep=b") == [1]


def test_compare_says_what_is_amiss(warpback, study):
    assert (
        "no problem was judged on both"
        in warpback.run("compare", "level=1", "level=2", status=1).stderr
    )
    assert "no run matches 'model=x'" in warpback.run("compare", "model=x", "beta", status=1).stderr
    assert "meet themselves: 4" in warpback.run("compare", "level=1", "beta").stderr
    assert column(warpback, "only_a", "compare", "alpha level=1", "beta", "passed=yes") == [1]
