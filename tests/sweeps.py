"""Example sweeps of plain PyTorch kernels, which replay on the CPU. Logged times are artificial."""

import json
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager

from example_runs import turn
from support import BINARY, FIXTURES

REFERENCE = (FIXTURES / "kernels/tasks/double.py").read_text()
PATIENCE_S = 180


def candidate(body="return x + x", note=""):
    return (
        f"# {note}\nimport os, time\nimport torch\n\n\nclass ModelNew(torch.nn.Module):\n"
        f"    def forward(self, x):\n        {body}\n"
    )


def hanging(note=""):
    return candidate("time.sleep(1000)", note)


def add_sweep(warpback, runs):
    """Imports a run for each problem: its versions, or a dict of `versions` and other facts."""
    folder = warpback.folder / "sweep"
    folder.mkdir(exist_ok=True)
    for problem, run in runs.items():
        run = run if isinstance(run, dict) else {"versions": run}
        passed = run.get("passed", True)
        said = "submit_kernel PASSED" if passed else "submit_kernel FAILED: " + run["error"]
        turns = [turn("compile_kernel", code, "compiled") for code in run["versions"][:-1]]
        turns.append(turn("submit_kernel", run["versions"][-1], said))
        turns = [{**each, "turn_id": number} for number, each in enumerate(turns)]
        reference = run.get("reference", REFERENCE)
        prompt = f"An example task.\n## Reference implementation\n```python\n{reference}```\n"
        turns[0]["messages_in"] = [{"role": "user", "content": prompt if reference else "A task."}]
        result = {"compiled": True, "correctness": passed}
        if run.get("speedup"):
            result.update(runtime=1, ref_runtime=run["speedup"])
        if not passed:
            result["metadata"] = {"runtime_error": run["error"]}
        number = len(list(folder.iterdir())) + 1
        record = {
            "problem_id": number,
            "level": 1,
            "problem_name": problem,
            "run_name": "example",
            "model_name": run.get("model", "example-a"),
            "max_turns": len(turns),
            "tools_enabled": [],
            "outcome": "correct" if passed else "incorrect",
            "turns": turns,
            "final_result": result,
        }
        (folder / f"{number:03}.json").write_text(json.dumps(record))
    warpback.run("import", folder)


def stored(warpback):
    """Every stored result, oldest first."""
    with closing(sqlite3.connect(warpback.db, timeout=PATIENCE_S)) as db:
        return [
            json.loads(text) for (text,) in db.execute("SELECT result FROM replays ORDER BY id")
        ]


def verdicts(warpback, *args):
    return {row["problem"]: row["verdict"] for row in warpback.json("report", *args)}


def batch(warpback, *args, status=None):
    """The new results of `replay --all` on the CPU, by problem."""
    words = ["replay", "--all", "--device", "cpu", *args]
    return {row["problem"]: row for row in warpback.json(*words, status=status, timeout=PATIENCE_S)}


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return value


@contextmanager
def started(warpback, *args):
    with subprocess.Popen(
        [BINARY, *map(str, args)],
        env=warpback.env,
        cwd=warpback.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        watchdog = threading.Timer(2 * PATIENCE_S, process.kill)  # ends a read of its pipes
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()
