"""Times import and search on chat logs with fenced kernels, against jq and grep in the same run."""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from bench_text import race, seconds
from large_logs import CHAT_TURNS, RARE_TEXT, write_chats

ROUNDS = 7


def bench_import(warpback, logs, db):
    times = []
    for _ in range(ROUNDS):
        shutil.rmtree(db.parent, ignore_errors=True)
        os.sync()
        theirs = seconds(["jq", "empty", *logs.iterdir()])
        times.append((seconds([warpback, "--db", db, "import", "--json", logs]), theirs))
    ours, theirs = (statistics.median(column) for column in zip(*times))
    peer = f"jq {1000 * theirs:.0f} ms"
    print(f"{'  import':60} {1000 * ours:6.0f} ms  {peer:>14}  ratio {ours / theirs:.2f}")


def bench(warpback, scratch, files):
    logs, db = scratch / "logs", scratch / "store" / "chats.db"
    write_chats(logs, files)
    size = sum(path.stat().st_size for path in logs.iterdir())
    print(f"{files} chats of {CHAT_TURNS} turns: logs {size / 1e6:.0f} MB")
    bench_import(warpback, logs, db)
    os.sync()
    for text in (RARE_TEXT, "No space left on device", "<<<"):
        ours = [warpback, "--db", db, "grep", "-l", text]
        race(f"  grep -l {text}", ours, ["grep", "-rlF", text, logs], rounds=3 * ROUNDS)
    print(f"  the database is {db.stat().st_size / size:.2f} times the logs' size")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpback", type=Path)
    parser.add_argument("--files", type=int, default=500)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="warpback-bench-") as scratch:
        bench(options.warpback.resolve(), Path(scratch), options.files)
