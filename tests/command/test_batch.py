"""`replay --all`, with CPU workers in place of GPUs."""

import json
import re
import signal

import pytest
from sweeps import (
    PATIENCE_S,
    REFERENCE,
    add_sweep,
    batch,
    candidate,
    hanging,
    started,
    stored,
    verdicts,
    wait_for,
)


def test_survives_any_kernel_and_does_identical_work_once(replayer):
    right = candidate()
    add_sweep(
        replayer,
        {
            "crashes": [candidate("os.abort()")],
            "exits": [candidate("os._exit(0)")],
            "right": [candidate("return x"), right],
            "twin": {"versions": [right], "passed": False, "error": "No space left on device"},
            "wrong": [candidate("return x + 1")],
            "lacks": ["import no_such_package\n" + right],
        },
    )
    results = batch(replayer, status=1)
    assert {name: result["verdict"] for name, result in results.items()} == {
        "crashes": "runtime_error",
        "exits": "runtime_error",
        "right": "correct",
        "twin": "correct",
        "wrong": "wrong",
        "lacks": "not_run",
    }
    assert results["twin"]["same_work_as"] == results["right"]["address"]
    assert results["twin"]["time_us"] == results["right"]["time_us"]
    assert results["twin"]["logged_verdict"] != results["right"]["logged_verdict"]

    # Only the earlier version is new, and the package may have been installed since.
    results = batch(replayer, "--every-version", status=1)
    assert sorted(results) == ["lacks", "right"]
    assert results["right"]["address"].endswith(":k1")
    assert results["right"]["verdict"] == "wrong"

    add_sweep(replayer, {"late twin": [right]})
    assert batch(replayer, "late", status=0)["late twin"]["same_work_as"]
    assert batch(replayer, "late", status=0) == {}
    assert batch(replayer, "late", "--again", status=0)["late twin"]["same_work_as"] is None


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopped_half_way_it_loses_and_repeats_nothing(replayer, how):
    add_sweep(
        replayer,
        {
            "first": [candidate(note="1")],
            "second": [candidate(note="2")],
            "hangs": [hanging()],
            "last": [candidate(note="3")],
        },
    )
    with started(replayer, "replay", "--all", "--device", "cpu", "-j", 1) as process:
        wait_for(lambda: len(stored(replayer)) == 2)
        process.send_signal(how)
        _, errors = process.communicate(timeout=PATIENCE_S)
    if how == signal.SIGINT:
        assert process.returncode == 2
        assert "goes on from here" in errors
    before = stored(replayer)
    assert [result["problem"] for result in before] == ["first", "second"]
    assert list(batch(replayer, "!hangs")) == ["last"]
    assert stored(replayer)[:2] == before
    assert verdicts(replayer)["hangs"] is None


def test_a_timeout_is_tried_again_only_with_more_time(replayer):
    add_sweep(replayer, {"hangs": [hanging()]})
    assert "did not finish" in batch(replayer, "--timeout", 0.5)["hangs"]["reason"]
    assert batch(replayer, "--timeout", 0.5) == {}
    assert "within 1 s" in batch(replayer, "--timeout", 1)["hangs"]["reason"]


def test_two_batches_share_the_work_and_each_device_runs_one_kernel_at_a_time(replayer):
    tells_time = "print('at', time.monotonic(), flush=True); time.sleep(0.002); return x + x"
    add_sweep(replayer, {f"p{n}": [candidate(tells_time, n)] for n in range(8)})
    words = ["replay", "--all", "--json", "--device", "cpu:0,cpu:1", "-j", 4]
    with started(replayer, *words) as one, started(replayer, *words) as other:
        printed = [each.communicate(timeout=PATIENCE_S)[0] for each in (one, other)]
    assert (one.returncode, other.returncode) == (0, 0)
    results = [json.loads(line) for line in "".join(printed).splitlines()]
    assert len(results) == len(stored(replayer)) == 8
    for device in ("cpu:0", "cpu:1"):
        spans = sorted(
            [float(time) for time in re.findall(r"at (\S+)", result["output"])]
            for result in results
            if result["device"] == device
        )
        assert spans
        assert all(early[-1] < late[0] for early, late in zip(spans, spans[1:], strict=False))


def test_shards_of_the_database_part_the_work(replayer):
    add_sweep(replayer, {f"p{n}": [candidate(note=n)] for n in range(6)})
    shares = [batch(replayer, "--again", "--shard", f"{n}/2", status=0) for n in (1, 2)]
    assert sorted([*shares[0], *shares[1]]) == [f"p{n}" for n in range(6)]


def test_a_line_names_a_strict_warning(replayer):
    add_sweep(replayer, {"clamps": [candidate("return (x + x).clamp(-50, 50)")]})
    done = replayer.run("replay", "--all", "--strict", "--device", "cpu", timeout=PATIENCE_S)
    assert re.search(r"correct .* clamps +warning: larger_inputs", done.stdout)


def test_a_checkout_supplies_missing_references(replayer):
    add_sweep(replayer, {"1_Double": {"versions": [candidate()], "reference": None}})
    task = replayer.folder / "bench/KernelBench/level1/1_Double.py"
    task.parent.mkdir(parents=True)
    task.write_text(REFERENCE)
    (result,) = batch(replayer, "--tasks", "bench", status=0).values()
    assert result["verdict"] == "correct"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "usage"),
        (["x", "--every-version"], "needs --all"),
        (["--all", "--device", "0,cpu", "--compile-only"], "not both"),
        (["--all", "--device", "cpu,"], "numbers of GPUs"),
        (["--all", "--device", "999"], "no GPU"),
        (["--all", "--shard", "0/2"], "from 1 to N"),
        (["--all", "--race"], "two kernels"),
        (["--all", "--per-task", "3"], "need --slurm"),
        (["--shard", "1/2", "--strict"], "as they are"),
        (["--shard", "1/2"], "holds no batch"),
        (["--all", "--device", "cpu", "--python", "/no/python"], "/no/python"),
        (["--all", "--device", "cpu", "--tasks", "nowhere"], "nowhere"),
    ],
)
def test_what_cannot_start_says_why_and_stores_nothing(warpback, words, message):
    add_sweep(warpback, {"right": [candidate()]})
    assert message in warpback.run("replay", *words, status=2).stderr
    assert stored(warpback) == []
