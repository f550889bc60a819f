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


def test_a_released_script_never_changes():
    digest = hashlib.sha256((ROOT / "core/schema/1.sql").read_bytes()).hexdigest()
    assert digest == "502eaaeb12c74e6b1a46d7cfa87779713eae69e8eabb52088524753757dfb8ca"
