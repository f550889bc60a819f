"""Records a release's database of logs that later releases read otherwise. Needs PyTorch.

Usage: WARPBACK=THAT_RELEASE python3 tests/record_upgrade.py fixtures/databases/COMMIT.sql
"""

import json
import shutil
import sys
from pathlib import Path

from agent_logs import TASK, Claude, json_lines
from importing import write
from record_release import dump
from support import Warpback
from sweeps import PATIENCE_S, candidate

WORK = Path("/tmp/example")  # the records name it
OFFLOADED = """void twice(float *x, int n) {
#pragma omp target teams distribute parallel for map(tofrom : x[:n])
    for (int i = 0; i < n; i++)
        x[i] *= 2;
}
"""


def session():
    """Its first file has since come to count as a kernel, which renumbers the second."""
    log = Claude(f"Speed this up, in solution.py.\n```python\n{TASK}```")
    log.write(OFFLOADED, "/project/twice.c").write(candidate(), "/project/solution.py")
    return log.bash("python check.py", "PASS").records


def trajectory():
    """SWE-agent's demonstration used to count among the turns."""
    steps = [{"action": "ls", "observation": "a.c", "thought": "Look.", "response": "Look."}]
    shown = [("user", "A demonstration."), ("assistant", "First."), ("user", "Go on.")]
    shown += [("assistant", "Second.")]
    history = [{"role": role, "content": text, "is_demo": True} for role, text in shown]
    history += [
        {"role": "user", "content": "An example."},
        {"role": "assistant", "content": "Look."},
    ]
    return {"trajectory": steps, "history": history}


def write_logs(warpback):
    write(warpback, "logs/example.traj", json.dumps(trajectory()))
    return write(warpback, "logs/session.jsonl", json_lines(session())).parent


def record(out):
    WORK.mkdir()
    warpback = Warpback(WORK)
    warpback.env.update(WARPBACK_PYTHON=sys.executable)
    warpback.run("import", write_logs(warpback))
    (run,) = [run for run in warpback.json("ls") if run["kernels"]]
    warpback.run("replay", run["id"] + ":final", "--device", "cpu", timeout=PATIENCE_S)
    out.write_text(dump(warpback.db))
    shutil.rmtree(WORK)


if __name__ == "__main__":
    record(Path(sys.argv[1]))
