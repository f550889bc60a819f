"""What happened, filters, lineage, grep, stats and rm."""

import json
from pathlib import Path

import pytest
from bench.large_logs import write_logs
from example_runs import ACCEPTED, PASSED, WRONG, add_run, kernel, turn

DISK_FULL = "run_correctness FAILED: kernel did not compile.\nx.ii: No space left on device"
TIMED_OUT = "submit_kernel FAILED: kernel did not compile.\neval timed out after 300s"
REJECTED = "submit_kernel FAILED: correctness check did not pass ((0 / 5) trials)."
ASYNC = kernel('asm("cp.async.wait_all;");')


def tried(result, code=None, **fields):
    return turn("run_correctness", code or kernel(), result, **fields)


def submitted(result, code=None, **fields):
    return turn("submit_kernel", code or kernel(), result, **fields)


@pytest.mark.parametrize(
    ("turns", "outcome", "happened", "disagrees", "fault"),
    [
        ([submitted(ACCEPTED)], "correct", "submitted k1", False, None),
        ([submitted(ACCEPTED)], "incorrect", "submitted k1", True, "undecided"),
        ([submitted(REJECTED)], "incorrect", "submit: wrong output", False, "model"),
        ([submitted(REJECTED)], "correct", "submit: wrong output", True, None),
        ([submitted(TIMED_OUT)], "compile_fail", "submit timed out", True, "undecided"),
        ([submitted(TIMED_OUT)], "timeout", "submit timed out", False, "undecided"),
        ([tried(PASSED)], "error", "passed, no submit", True, "model"),
        ([tried(WRONG)], "error", "never passed", False, "model"),
        ([tried(DISK_FULL)], "error", "never passed", False, "machine"),
        ([tried(PASSED)], "in_progress", "unfinished", False, None),
        (
            [tried(WRONG), {"response": [], "feedback_to_model": "RateLimitError: 429"}],
            *("error", "stopped: model API", False, "harness"),
        ),
    ],
)
def test_what_happened(warpback, turns, outcome, happened, disagrees, fault):
    add_run(warpback, "p", turns, outcome)
    (row,) = warpback.json("ls")
    assert (row["happened"], row["disagrees"], row["fault"]) == (happened, disagrees, fault)


def test_show_explains_a_run(warpback):
    run = add_run(warpback, "p", [tried(DISK_FULL), tried(DISK_FULL), tried(PASSED, ASYNC)])
    text = warpback.run("show", "--brief", run).stdout
    assert "Ran out of turns, never submitted. Best passing: k2 (t2)." in text
    assert "2 failures were the machine's: disk full (t0, t1)." in text


def test_lineage(warpback):
    commented = kernel("y[i] = x[i]; // as before")
    renamed = kernel().replace("copy", "move")
    versions = [kernel(), ASYNC, commented, renamed, ASYNC]
    run = add_run(warpback, "p", [tried(PASSED, code) for code in versions])
    assert [row["lineage"] for row in warpback.json("kernels", run)] == [
        None,
        "k1 +1 -1, reverted to in t4",
        "= k1 but for a comment (revert)",
        "= k3 but for names and a comment",
    ]


@pytest.fixture
def sweep(warpback):
    timed = {"llm_latency_s": 10, "tools_wall_clock_s": 30, "turn_wall_clock_s": 50}
    other = {"model_name": "example-b", "level": 2}
    talk = "Thought.\nPerhaps cp.async would help."
    comment = kernel("// no cp.async yet")
    return [
        add_run(warpback, "10_gelu", [submitted(ACCEPTED, ASYNC, **timed)], "correct", 4),
        add_run(warpback, "2_relu", [submitted(ACCEPTED, reasoning=talk)], "correct", 0.5),
        add_run(warpback, "2_relu", [submitted(REJECTED, comment)], "incorrect", **other),
        add_run(warpback, "3_tanh", [tried(DISK_FULL, **timed)], **other),
    ]


def test_filters_and_order(warpback, sweep):
    for words, expected in [
        (["RELU"], [1, 2]),
        (["relu", "model:-b"], [2]),
        (["!relu"], [0, 3]),
        (["correct"], [0, 1]),
        (["outcome:correct"], [0, 1]),
        (["outcome=error,incorrect"], [2, 3]),
        (["level>=2", "fault!=model"], [3]),
        (["speedup>1x"], [0]),
        (["speedup=-"], [2, 3]),
        (["passed=no"], [2, 3]),
        (["--sort", "problem"], [1, 2, 3, 0]),
        (["--sort", "speedup", "-r"], [1, 0, 2, 3]),
    ]:
        listed = warpback.run("ls", "--ids", *words).stdout.split()
        assert listed == [sweep[i] for i in expected], words
    assert warpback.run("ls", "model=example", status=1).stdout == ""


@pytest.mark.parametrize(
    ("word", "complaint"),
    [
        ("modle=a", "unknown field 'modle'"),
        ("level>high", "takes a number"),
        ("fault=mashine", "machine"),
        ("model=", "needs a value"),
    ],
)
def test_a_wrong_filter_is_explained(warpback, word, complaint):
    assert complaint in warpback.run("ls", word, status=2).stderr


def test_grep_tells_code_from_talk(warpback, sweep):
    def runs(*args):
        return [sweep.index(run) for run in warpback.run("grep", "-l", *args).stdout.split()]

    assert runs("cp.async") == [0, 1, 2]
    assert runs("cp.async", "--in", "code") == [0, 2]
    assert runs("cp.async", "--in", "code", "--ignore-comments") == [0]
    assert runs("cp.async", "--in", "reasoning") == [1]
    assert runs("cp.async", "level=2") == [2]
    assert runs("no SPACE", "-i", "--in", "result,code") == [3]
    assert runs("-E", "^Perhaps .*help[.]$") == [1]
    assert runs("get_inputs") == [0, 1, 2, 3]
    warpback.run("grep", "cp.asyn.", status=1)
    assert "regular expression" in warpback.run("grep", "-E", "(", status=2).stderr


def test_grep_gives_each_place_once(warpback, sweep):
    assert warpback.run("grep", "cp.async", "level=1").stdout.splitlines() == [
        f'{sweep[0]}:k1 code:4: asm("cp.async.wait_all;");',
        f"{sweep[1]}:t0 reasoning:2: Perhaps cp.async would help.",
    ]


def test_grep_sees_through_escapes_in_arguments(warpback):
    arguments = json.dumps({"command": 'cd x\necho "5 \u03bcs"'})
    run = add_run(warpback, "p", [turn("shell", None, "ok", arguments=arguments)])
    for args in (['"5 \u03bcs"'], ["-i", 'ECHO "5 \u039c'], ["-E", "^echo"]):
        (hit,) = warpback.json("grep", *args)
        assert (hit["address"], hit["in"], hit["line"]) == (f"{run}:t0", "call", 2)
    warpback.run("grep", "\\n", status=1)


def test_stats(warpback, sweep):
    fields = ["group", "runs", "pass_rate", "fast_p", "median_speedup", "faults_machine"]

    def rows(*args):
        return [[row[name] for name in fields] for row in warpback.json("stats", *args)]

    assert rows() == [[None, 4, 0.5, 0.25, 2.25, 1]]
    assert rows("-p", 4)[0][3] == 0
    assert rows("--by", "level") == [[1, 2, 1, 0.5, 2.25, 0], [2, 2, 0, 0, None, 1]]
    assert [row[:3] for row in rows("--by", "model", "relu")] == [
        ["example-a", 1, 1],
        ["example-b", 1, 0],
    ]
    assert "2/4" in warpback.run("stats", "--by", "problem").stdout.partition("\nall ")[2]


def test_where_the_time_went(warpback, sweep):
    rows = warpback.json("stats", "--time")
    assert {row["name"]: (row["seconds"], row["failed_s"]) for row in rows} == {
        "model": (20, None),
        "submit_kernel": (30, 0),
        "run_correctness": (30, 30),
        "other": (20, None),
    }


def test_rm_removes_all_or_nothing(warpback, sweep):
    for wrong in ("relu", "nothing", f"{sweep[1]}:k1"):
        assert "nothing was removed" in warpback.run("rm", "gelu", wrong, status=2).stderr
    assert warpback.run("ls", "--ids").stdout.split() == sweep
    assert len(warpback.run("rm", "gelu", sweep[0], sweep[1]).stdout.splitlines()) == 2
    assert warpback.run("ls", "--ids").stdout.split() == sweep[2:]
    assert warpback.run("cat", "tanh").stdout == kernel()


def test_the_real_pages(warpback, corpus):
    warpback.run("import", corpus / "pages")
    text = warpback.run("show", "--brief", "SpMM").stdout
    assert "Ran out of turns, never submitted." in text
    assert "the machine's: disk full (t3, t4)." in text
    assert warpback.json("kernels", "Distance")[4]["lineage"].startswith("= k3 but for a comment")


def test_a_wide_search_finds_what_a_plain_one_does(warpback):
    write_logs(warpback.folder / "logs", runs=300, turns=2)
    warpback.run("import", "logs")
    logs = {}
    for row in warpback.json("ls"):
        logs[row["id"]] = (row["model"], Path(row["source"]).read_text())
    for text in ("cp.async", "kernel_29", "shared memory", "a a a", "__global__"):
        for unwanted in ("nothing", "example-model-0"):
            found = warpback.run("grep", "-l", text, f"model!={unwanted}").stdout.split()
            expected = [
                run for run, (model, log) in logs.items() if text in log and model != unwanted
            ]
            assert sorted(found) == sorted(expected), text
