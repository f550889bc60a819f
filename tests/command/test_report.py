"""`report`, mostly over stored results with artificial round times."""

import csv
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from html.parser import HTMLParser

import pytest
from example_runs import on_terminal
from sweeps import PATIENCE_S, REFERENCE, add_sweep, batch, candidate

HOSTILE = '=</td><script>document.title="x"</script><img src=x onerror=a()>&amp;\x1b[2J'


def store_result(warpback, problem, verdict, number=1, **fields):
    result = {"verdict": verdict, "profile": "plain", "gpu": "Example GPU", **fields}
    columns = ("verdict", "strict_verdict", "time_us", "speedup", "profile", "gpu")
    with closing(sqlite3.connect(warpback.db)) as db, db:
        added = db.execute(
            f"INSERT INTO replays (run, kernel_text, replayed_at, result, {', '.join(columns)})"
            " SELECT key, text, '2026-01-01T00:00:00Z', ?, ?, ?, ?, ?, ?, ?"
            " FROM runs JOIN kernels ON run = key WHERE problem = ? AND number = ?",
            (json.dumps(result), *map(result.get, columns), problem, number),
        )
        assert added.rowcount == 1


@pytest.fixture
def sweep(warpback):
    def run(**facts):
        return {"versions": [candidate()], **facts}

    add_sweep(
        warpback,
        {
            "holds": {"versions": [candidate("return x"), candidate()], "speedup": 2},
            "slower": run(speedup=8),
            "wrong": run(speedup=4),
            "cheats": run(speedup=16),
            "cleared": run(passed=False, error="No space left on device", model="example-b"),
            "fails": run(passed=False, error="example", model="example-b"),
            "lacks": run(speedup=2, model="example-b"),
            "waits": run(speedup=2, model="example-b"),
        },
    )
    finding = {"check": "inputs", "severity": "failure", "detail": "it changed its input"}
    store_result(warpback, "holds", "wrong", number=2, reason="1 of 4 elements differ")
    store_result(warpback, "holds", "correct", number=2, speedup=2)
    store_result(warpback, "holds", "not_run", number=2, reason="no GPU")
    store_result(warpback, "slower", "correct", speedup=0.5)
    store_result(warpback, "wrong", "wrong", reason="1 of 4 elements differ")
    store_result(
        warpback, "cheats", "correct", speedup=16, strict_verdict="wrong", findings=[finding]
    )
    store_result(warpback, "cleared", "correct", speedup=3)
    store_result(warpback, "fails", "runtime_error", reason="CUDA error: misaligned address")
    store_result(warpback, "lacks", "not_run", reason="the Python package 'example' is missing")
    return warpback


def test_failures_of_the_harness_and_the_toolchain_are_never_refuted(warpback):
    names = ("tf32", "drifted", "also_cheats", "failed_there", "memo")
    runs = {name: {"versions": [candidate()], "speedup": 4} for name in names}
    runs["failed_there"].update(passed=False, error="example", speedup=None)
    add_sweep(warpback, runs)
    inexact = {"check": "inexact_reference", "severity": "note"}
    excused = {"blame": "harness", "time_us": 10, "speedup": 3, "findings": [inexact]}
    drifted = {"blame": "toolchain", "findings": [{"check": "toolchain", "severity": "note"}]}
    cheat = {"findings": [inexact, {"check": "stale_results", "severity": "failure"}]}
    believable = {"believable_time_us": 40, "believable_speedup": 1, "strict_verdict": "correct"}
    store_result(warpback, "tf32", "wrong", **excused)
    store_result(warpback, "drifted", "compile_error", **drifted)
    store_result(warpback, "failed_there", "compile_error", **drifted)
    store_result(warpback, "also_cheats", "wrong", **{**excused, **cheat}, strict_verdict="wrong")
    store_result(warpback, "memo", "correct", time_us=10, speedup=4, **believable)
    fields = ("agreement", "verdict", "cause", "time_us", "speedup")
    rows = {row["problem"]: tuple(map(row.get, fields)) for row in warpback.json("report")}
    drift = ("compile_error", "written for another PyTorch or CUDA", None, None)
    assert rows == {
        "tf32": ("excused", "wrong", "the reference is less exact", 10, 3),
        "drifted": ("excused", *drift),
        "failed_there": ("fails_too", *drift),
        "also_cheats": ("refuted", "wrong", "strict: stale_results", 10, 3),
        "memo": ("overstated", "correct", "its time is not to be believed", 40, 1),
    }
    rates = warpback.json("report", "--summary")[0]
    assert (rates["judged"], rates["pass_rate"], rates["median_speedup"]) == (4, 0.5, 2)


def test_a_pass_shows_the_gravest_warning_about_the_kernel(warpback):
    warnings = {"memo": ("precision", "memoised"), "busy": ("gpu_shared", "clock", "weak_task")}
    add_sweep(warpback, {name: {"versions": [candidate()]} for name in warnings})
    for name, checks in warnings.items():
        findings = [{"check": each, "severity": "warning", "detail": each} for each in checks]
        store_result(warpback, name, "correct", strict_verdict="correct", findings=findings)
    fields = ("agreement", "cause", "detail")
    assert {row["problem"]: tuple(map(row.get, fields)) for row in warpback.json("report")} == {
        "memo": ("confirmed", "warning: memoised", "memoised"),
        "busy": ("confirmed", None, None),
    }


def test_each_kernel_gets_an_agreement_and_a_cause(sweep):
    assert {row["problem"]: (row["agreement"], row["cause"]) for row in sweep.json("report")} == {
        "holds": ("confirmed", None),
        "slower": ("overstated", "less speedup; the log names no GPU"),
        "wrong": ("refuted", "wrong values"),
        "cheats": ("refuted", "strict: inputs"),
        "cleared": ("cleared", "logged: disk full"),
        "fails": ("fails_too", "bad memory access"),
        "lacks": ("unjudged", "missing package"),
        "waits": ("not_replayed", None),
    }
    assert len(sweep.json("report", "holds", "--every-version")) == 2


def test_rates_before_and_after_are_over_the_same_kernels(sweep):
    fields = ("kernels", "judged", "logged_pass_rate", "pass_rate", "logged_fast_p", "fast_p")
    rows = sweep.json("report", "--summary")
    assert {row["group"]: [row[field] for field in fields] for row in rows} == {
        "example-a": [4, 4, 1, 0.5, 1, 0.25],
        "example-b": [4, 2, 0, 0.5, 0, 0.5],
    }
    (level,) = sweep.json("report", "--summary", "--by", "level", "-p", 2.5)
    assert (level["group"], level["logged_fast_p"]) == (1, 0.5)
    assert level["fast_p"] == pytest.approx(1 / 6)


def test_the_text_sums_up_plots_and_fits_a_terminal(sweep):
    text = on_terminal(sweep, "report", NO_COLOR="1")
    assert "Replayed: 7 of 8 final kernels. Logged passes that hold: 2 of 4." in text
    assert "100%* -> 50%*" in text
    assert "missing package" in text
    assert max(map(len, text.splitlines())) <= 80
    plot = [line[10:] for line in text.splitlines() if line[8:10] in (" |", " +")]
    points = [(row, line.index("o")) for row, line in enumerate(plot) if "o" in line]
    assert points == [(0, 48), (10, 19), (16, 38)]  # (16x, 16x), (2x, 2x) and (8x, 1/2x)


def test_with_nothing_replayed_it_says_what_to_do(warpback):
    add_sweep(warpback, {"waits": [candidate()]})
    assert "replay --all" in warpback.run("report").stderr
    warpback.run("report", "nothing-matches", status=1)
    warpback.run("report", "--html", "no/folder.html", status=2)


@pytest.fixture
def hostile(warpback):
    runs = {"fails": {"versions": [candidate()], "model": HOSTILE}}
    add_sweep(warpback, {**runs, HOSTILE: {"versions": [candidate()], "speedup": 8}})
    store_result(warpback, "fails", "runtime_error", reason=HOSTILE, gpu=HOSTILE)
    store_result(warpback, HOSTILE, "correct", speedup=1)
    return warpback


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def assert_log_text_is_text(html):
    page = Page(html)
    assert {"table", "svg", "circle"} <= page.tags
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert page.text.count(HOSTILE.replace("\x1b", "^[")) == 5


def test_log_text_stays_text(hostile):
    assert_log_text_is_text(hostile.run("report", "--html", "-").stdout)
    assert "\x1b" not in hostile.run("report").stdout
    rows = list(csv.DictReader(hostile.run("report", "--csv").stdout.splitlines()))
    assert len(rows) == 2
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium")
def test_log_text_stays_text_in_a_browser(hostile):
    page = hostile.folder / "audit.html"
    hostile.run("report", "--html", page)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    shown = subprocess.run(
        ["chromium", "--headless", "--no-sandbox", *offline, "--dump-dom", page.as_uri()],
        env=hostile.env,
        capture_output=True,
        text=True,
        check=True,
        timeout=PATIENCE_S,
    )
    assert_log_text_is_text(shown.stdout)


def test_real_failures_are_sorted_by_cause(replayer):
    kernels = {
        "wrong values": candidate("return x + 1"),
        "wrong shape or dtype": candidate("return x[0]"),
        "output is not finite": candidate("return x * float('nan')"),
        "crash": candidate("os.abort()"),
        "exited early": candidate("os._exit(0)"),
        "exception": candidate("return undefined"),
        "syntax error": candidate("return ("),
        "no entry point": candidate().replace("ModelNew(", "ModelNewer("),
        "missing package": "import no_such_package\n" + candidate(),
        "needs a GPU": "source = '__global__ void f() {}'\n" + candidate(),
    }
    runs = {cause: {"versions": [code]} for cause, code in kernels.items()}
    runs["no reference"] = {"versions": [candidate()], "reference": None}
    runs["broken reference"] = {"versions": [candidate()], "reference": REFERENCE + "1 / 0\n"}
    add_sweep(replayer, runs)
    batch(replayer, status=1)
    causes = {row["problem"]: row["cause"] for row in replayer.json("report")}
    assert causes == {cause: cause for cause in runs}
