"""Example kernels, with the counters and the machine code that were recorded of them."""

import json
import os
import sqlite3
from contextlib import closing

from support import FIXTURES

LOG = FIXTURES / "logs/transpose_page.html"
LOGS = {"transpose": LOG, "softmax": FIXTURES / "logs/softmax_trajectory.json"}
FORBIDDEN = "echo '==ERROR== ERR_NVGPUCTRPERM - no permission on the target device 0.'; exit 1"


def results(name="transpose"):
    """Of the transposes, k2 writes with a stride, and k3 has a tile in shared memory."""
    lines = (FIXTURES / f"recorded/{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def store(warpback, replays=None, name="transpose"):
    """Makes the database one that came from a machine with a GPU."""
    warpback.run("import", LOGS[name])
    with closing(sqlite3.connect(warpback.db)) as database, database:
        for result in results(name) if replays is None else replays:
            run_id, number = result["address"].split(":k")
            run, text, sha256 = database.execute(
                """SELECT key, text, sha256 FROM runs JOIN kernels ON run = key
                   JOIN texts ON texts.id = text WHERE runs.id = ? AND number = ?""",
                (run_id, number),
            ).fetchone()
            code = json.dumps(result.pop("machine_code"))
            database.execute("REPLACE INTO machine_code VALUES (?, ?, ?)", (run, sha256, code))
            columns = ["replayed_at", "verdict", "time_us", "ref_time_us", "speedup", "gpu"]
            database.execute(
                f"""INSERT INTO replays (run, kernel_text, result, {", ".join(columns)})
                    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                (run, text, json.dumps(result), *(result[column] for column in columns)),
            )


def without_counters(result, note):
    """As a replay gives it where ncu cannot run."""
    for record in (result, *result["launches"]):
        record.pop("counters", None)
    del result["ref_counters"]
    return {**result, "counters_note": note}


def put_ncu_on_path(warpback, script):
    folder = warpback.folder / "tools/bin"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ncu").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "ncu").chmod(0o755)
    warpback.env["PATH"] = f"{folder}:{os.environ['PATH']}"
