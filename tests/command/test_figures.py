"""Figures as logs really write them: rounded, as text, and dates in any zone."""

import json

import pytest
from importing import LOGS, TRAJECTORY, import_one, query, write
from run_folders import write_run


def page(warpback, time, reference, speedup="—"):
    """The example page with artificial times, which pages give in ms and label as us."""
    cell = '<div class="l">{}</div><div class="v">{}</div>'.format
    text = (LOGS / "transpose_page.html").read_text()
    for label, old, new in [
        ("runtime", "—", f"{time} μs"),
        ("ref runtime", "0.00 μs", f"{reference} μs"),
        ("speedup", "—", speedup),
    ]:
        text = text.replace(cell(label, old), cell(label, new))
    return import_one(warpback, write(warpback, "page.html", text))


@pytest.mark.parametrize(
    "figures, speedup, shown",
    [
        (("0.01", "0.08"), 8, "~10 us, ~8x, reference ~80 us"),
        (("0.02", "0.08", "4.62×"), 4.62, "~20 us, 4.62x, reference ~80 us"),
        (("2.00", "3.00"), 1.5, "2.00 ms, 1.50x, reference 3.00 ms"),
        (("0.00", "0.08"), None, "reference ~80 us"),
    ],
)
def test_a_page_with_both_times_gives_a_speedup(warpback, figures, speedup, shown):
    run = page(warpback, *figures)
    assert run["speedup"] == speedup
    assert shown in warpback.run("show", "--brief", run["id"]).stdout


def test_a_speedup_from_rounded_times_accuses_no_kernel(warpback):
    page(warpback, "0.01", "0.08")
    for speedup, agreement in [(5.1, "confirmed"), (3.0, "overstated")]:
        query(
            warpback,
            """INSERT INTO replays (run, kernel_text, replayed_at, verdict, speedup, result)
               SELECT run, text, '', 'correct', ?, '{}' FROM kernels""",
            speedup,
        )
        assert warpback.json("report")[0]["agreement"] == agreement


def test_numbers_and_flags_written_as_text_are_read(warpback):
    results = write_run(warpback, "run", [2.5]) / "eval_results.json"
    entry = {"sample_id": "0", "compiled": "True", "correctness": "true", "runtime": " 2.5"}
    results.write_text(json.dumps({"1": [entry]}))
    run = import_one(warpback, results)
    assert (run["outcome"], run["runtime_us"]) == ("correct", 2500)


def test_other_text_in_place_of_a_number_is_warned_of_once(warpback):
    results = write_run(warpback, "run", ["2.5 ms", "3 ms", "N/A"]) / "eval_results.json"
    said = warpback.run("import", results).stderr
    assert (
        said.count("not a number") == 1 and "eval_results.json: line 1: runtime is '2.5 ms'" in said
    )
    assert [run["runtime_us"] for run in warpback.json("ls")] == [None] * 3


def test_dates_compare_as_instants(warpback):
    dates = {
        "west": "2026-05-11T23:30:00-07:00",
        "east": "2026-05-12T01:00:00+09:00",
        "plain": "2026-05-11 20:00:00.5",
    }
    for name, date in dates.items():
        log = json.loads(TRAJECTORY.read_text()) | {"model_name": name, "started_at": date}
        warpback.run("import", write(warpback, "log.json", json.dumps(log)))

    def models(*words):
        return [run["model"] for run in warpback.json("ls", "--sort", "started", *words)]

    assert models() == ["east", "plain", "west"]
    assert models("started>=2026-05-12") == models("started=2026-5-12") == ["west"]
    assert models("started<2026-05-11T22:00+02:00") == ["east"]
    assert models("started=2026-05", "started>2026-05-11T20:00:00Z") == ["plain", "west"]
    assert warpback.json("ls", "west")[0]["started_at"] == "2026-05-12T06:30:00Z"
    assert "takes a date" in warpback.run("ls", "started>11.5.2026", status=2).stderr
