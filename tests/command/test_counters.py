"""Stored machine code and counters, read on a machine that has neither Python nor a GPU."""

import json
import sqlite3
from contextlib import closing

import pytest
import recorded
from importing import query


@pytest.fixture(autouse=True)
def no_python(warpback):
    warpback.env["WARPBACK_PYTHON"] = "/nonexistent"


def test_asm_marks_the_hot_lines(warpback):
    recorded.store(warpback)
    listing = warpback.run("asm", "Transpose:k3").stdout
    (hot,) = [line for line in listing.splitlines() if "= x[(row + i)" in line][:1]
    assert "line 17" in hot and "% hot" in hot and "BAR.SYNC" in listing
    assert "bar.sync" in warpback.run("asm", "Transpose:k3", "--ptx").stdout
    assert "is the reference" in warpback.run("asm", "Transpose:ref", status=2).stderr
    assert "no machine code" in warpback.run("asm", "Transpose:k1", status=2).stderr


def test_the_diff_of_machine_code(warpback):
    recorded.store(warpback)
    printed = warpback.run("diff", "--asm", "Transpose:k2", "k3", status=1).stdout
    assert "1 barrier came" in printed.partition("\n")[0] and "BAR.SYNC" in printed
    assert (
        "+ bar.sync" in warpback.run("diff", "--ptx", "-u", "Transpose:k2", "k3", status=1).stdout
    )
    assert "compile to the same code" in warpback.run("diff", "--asm", "Transpose:k3", "k3").stdout
    (diff,) = warpback.json("diff", "--asm", "Transpose:k2", "k3", status=1)
    assert diff["sameness"] == "different" and "1 load became 4" in diff["kernels"][0]["changes"]
    assert "choose one" in warpback.run("diff", "--asm", "--ptx", "a", "b", status=2).stderr
    assert "--json goes with" in warpback.run("diff", "--json", "a", "b", status=2).stderr


def test_the_diff_of_counters_follows_from_the_figures(warpback):
    recorded.store(warpback)
    strided, tiled = recorded.results()
    (diff,) = warpback.json("diff", "--counters", "Transpose:k2", "k3", status=1)
    assert diff["faster"] == tiled["address"]
    assert [reason["rule"] for reason in diff["reasons"]] == ["coalescing", "wait"]
    sizes = [figure["size"] for figure in diff["figures"] if figure["size"] is not None]
    assert sizes == sorted(sizes, reverse=True)
    (coalescing,) = [each for each in diff["figures"] if each["figure"] == "coalescing_pct"]
    assert coalescing["left"] == strided["counters"]["coalescing_pct"]
    assert "neither" in warpback.run("diff", "--counters", "Transpose:k3", "k3").stdout
    done = warpback.run("diff", "--counters", "Transpose:k1", "k1", status=2)
    assert "replay --counters" in done.stderr


def test_a_later_plain_replay_hides_no_counters(warpback):
    recorded.store(warpback)
    later = recorded.without_counters(recorded.results()[1], None)
    recorded.store(warpback, [later])
    assert "coalesces" in warpback.run("diff", "--counters", "Transpose:k2", "k3", status=1).stdout


def test_without_counters_it_shows_what_needs_none(warpback):
    results = [recorded.without_counters(each, "ncu was not found") for each in recorded.results()]
    recorded.store(warpback, results)
    printed = warpback.run("diff", "--counters", "Transpose:k2", "k3", status=1).stdout
    assert "ncu was not found" in printed and "possible occupancy" in printed
    assert "24.0 MB in and out" in printed and "that this card copies" in printed
    assert "•" not in printed


def test_stored_text_is_harmless(warpback):
    results = json.loads(json.dumps(recorded.results()).replace("transpose_kernel", "k\\u001b[2J"))
    recorded.store(warpback, results)
    for words in (["asm", "Transpose:k3"], ["diff", "--asm", "Transpose:k2", "k3"]):
        printed = warpback.run(*words, status=None).stdout
        assert "k^[[2J" in printed and "\033" not in printed


def test_a_database_of_schema_3_gets_the_table_and_keeps_its_replays(warpback):
    with closing(sqlite3.connect(warpback.db)) as database:
        database.executescript((recorded.FIXTURES / "databases/75e3609.sql").read_text())
    replays, runs = query(warpback, "SELECT * FROM replays"), query(warpback, "SELECT id FROM runs")
    assert query(warpback, "PRAGMA user_version") == [(3,)] and replays
    assert {(run["id"],) for run in warpback.json("ls")} == set(runs)
    assert query(warpback, "SELECT * FROM replays") == replays
    assert query(warpback, "SELECT count(*) FROM machine_code") == [(0,)]


def test_logged_profiles_of_a_real_page(warpback, corpus):
    warpback.run("import", corpus / "pages/spmm.txt")
    (diff,) = warpback.json("diff", "--counters", "spmm:k6", "k7", status=1)
    figures = {each["figure"]: (each["left"], each["right"]) for each in diff["figures"]}
    assert figures["occupancy_pct"] == (22.5, 7.1)
    assert figures["long_scoreboard"] == pytest.approx((26.874, 37.432))
    assert diff["verdict"].endswith("as logged")
    assert "profile: occupancy = 25.2 %" in warpback.run("show", "spmm:t7").stdout
