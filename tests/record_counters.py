"""Records what the tools say of some example kernels, for the tests. Needs a GPU and ncu.

Usage: WARPBACK=BINARY python3 tests/record_counters.py fixtures/recorded
"""

import base64
import gzip
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from recorded import LOGS, put_ncu_on_path
from support import Warpback

PATIENCE_S = 900


def replay(warpback, *addresses):
    results = warpback.json("replay", *addresses, "--counters", timeout=PATIENCE_S)
    return [{**result, "output": ""} for result in results]


def report_of(warpback, address):
    """Nothing leaves the sandbox but messages, so a stand-in for ncu puts the report in one."""
    packed = "$(gzip <profiler.log | base64 -w0)"
    put_ncu_on_path(warpback, f'{shutil.which("ncu")} "$@"; echo "==ERROR== {packed}"; exit 1')
    note = replay(warpback, address)[0]["counters_note"]
    report = gzip.decompress(base64.b64decode(note.removeprefix("ncu says: "))).decode()
    return re.sub(r"\(/\S+\)", "(python)", report)


if __name__ == "__main__":
    out = Path(sys.argv[1])
    out.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        warpback = Warpback(Path(scratch))
        warpback.env.update(XDG_CACHE_HOME=os.path.expanduser("~/.cache"))
        warpback.run("import", *LOGS.values())
        for name, versions in {"transpose": (2, 3), "softmax": (3, 4)}.items():
            results = replay(warpback, *(f"{name}:k{number}" for number in versions))
            lines = (json.dumps(result, separators=(",", ":")) + "\n" for result in results)
            (out / f"{name}.jsonl").write_text("".join(lines))
        (out / "transpose_k3.csv").write_text(report_of(warpback, "Transpose:k3"))
