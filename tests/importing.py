"""Helpers for the tests of import."""

import sqlite3
from contextlib import closing

from support import FIXTURES

LOGS = FIXTURES / "logs"
BENCHMARKS = FIXTURES / "benchmarks"
TRAJECTORY = LOGS / "softmax_trajectory.json"


def query(warpback, sql, *values):
    with closing(sqlite3.connect(warpback.db, isolation_level=None)) as database:
        return database.execute(sql, values).fetchall()


def contents(warpback):
    """What identifies each run and all that it holds, whatever file it came from."""
    return query(warpback, "SELECT id, digest FROM runs ORDER BY id")


def forget(warpback):
    for file in warpback.folder.glob(warpback.db.name + "*"):
        file.unlink()


def write(warpback, name, content):
    path = warpback.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def import_one(warpback, path, *flags):
    warpback.run("import", path, *flags)
    (run,) = warpback.json("ls")
    return run
