"""An old database's runs open whole, and its schema becomes a new one's."""

import hashlib
import sqlite3
from contextlib import closing

import pytest
from importing import query
from support import FIXTURES, ROOT

SCHEMA = "SELECT name, sql FROM sqlite_master ORDER BY name"


@pytest.mark.parametrize(
    "dump", sorted((FIXTURES / "databases").glob("v*.sql")), ids=lambda p: p.stem
)
def test_opens_whole(warpback, dump):
    with closing(sqlite3.connect(warpback.db)) as database:
        database.executescript(dump.read_text())
    runs = warpback.json("ls")
    assert [(run["turns"], run["kernels"]) for run in runs] == [(4, 3), (0, 1)]
    run = runs[0]["id"]
    assert "The bias index was wrong." in warpback.run("show", run + ":t1").stdout
    assert [kernel["fidelity"] for kernel in warpback.json("kernels", run)] == ["repaired"] * 3
    assert "\n    def forward" in warpback.run("cat", run + ":final").stdout
    assert "\n def forward" in warpback.run("cat", run + ":final", "--raw").stdout
    assert query(warpback, "PRAGMA foreign_key_check") == []

    migrated = query(warpback, SCHEMA)
    warpback.db = warpback.folder / "new.db"
    warpback.run("ls", "--db", warpback.db, status=None)
    assert migrated == query(warpback, SCHEMA)


def test_a_version_1_database_opens_with_its_replays_attached(warpback):
    with closing(sqlite3.connect(warpback.db)) as database:
        database.executescript((FIXTURES / "releases/1da6a83/database.sql").read_text())
    assert query(warpback, "PRAGMA user_version") == [(1,)]
    stored = query(
        warpback,
        """SELECT runs.id, lower(hex(sha256)), replays.verdict FROM replays
           JOIN runs ON run = key JOIN texts ON texts.id = kernel_text""",
    )
    shown = {
        (run["id"], kernel["sha256"], kernel["replayed_verdict"])
        for run in warpback.json("ls")
        for kernel in warpback.json("kernels", run["id"])
        if kernel["replayed_verdict"]
    }
    assert stored and shown <= set(stored)
    assert {row[:2] for row in shown} == {row[:2] for row in stored}


@pytest.mark.parametrize(
    "name, digest",
    [
        ("1.sql", "502eaaeb12c74e6b1a46d7cfa87779713eae69e8eabb52088524753757dfb8ca"),
        ("2.sql", "ab8cb4ed5a67668c7295577f4fc6b6a7fa19b6f7755aa470214848c59f5e2a04"),
        ("3.sql", "31f621df22e7df3a0df9163dcc4225632cdf721497a8d4cd40df7bb82c9fafe0"),
        ("4.sql", "b9c40564f4cf242d307da79afec24fa0b6d51e371cb71cd90d05a2b63bb61337"),
    ],
)
def test_a_released_script_never_changes(name, digest):
    assert hashlib.sha256((ROOT / "core/schema" / name).read_bytes()).hexdigest() == digest


def test_a_version_4_database_takes_notes_and_keeps_its_replays(warpback):
    with closing(sqlite3.connect(warpback.db)) as database:
        database.executescript((FIXTURES / "databases/84323bb.sql").read_text())
    assert query(warpback, "PRAGMA user_version") == [(4,)]
    runs = query(warpback, "SELECT id, kernels FROM runs ORDER BY key")
    warpback.run("note", f"{runs[1][0]}:final", "--tag", "old")
    assert [(run["id"], run["kernels"]) for run in warpback.json("ls")] == runs
    final = warpback.json("kernels", runs[1][0])[-1]
    assert (final["replayed_verdict"], final["tags"]) == ("correct", ["old"])
