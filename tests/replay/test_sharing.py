"""Replays that share one device, on the CPU."""

import fcntl
import json

from replay_cases import KERNELS, write_candidates
from sweeps import started, wait_for

NEEDS_ROOM = """import os, torch
class ModelNew(torch.nn.Module):
    def forward(self, x):
        if os.path.exists({crowded!r}):
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")
        return x * 2
"""


def crowded_replay(replayer):
    """A replay's arguments, and a file. It runs out of memory for as long as that exists."""
    crowded = replayer.folder / "crowded"
    crowded.touch()
    (kernel,) = write_candidates(replayer.folder, {"a": NEEDS_ROOM.format(crowded=str(crowded))})
    return ("replay", kernel, "--ref", KERNELS / "tasks/double.py", "--device", "cpu"), crowded


def is_taken(seat):
    with seat.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_a_kernel_that_a_neighbour_crowds_out_is_tried_again_alone(replayer):
    cache = replayer.folder / "cache"
    replayer.env["XDG_CACHE_HOME"] = str(cache)
    (cache / "warpback").mkdir(parents=True)
    arguments, crowded = crowded_replay(replayer)
    with (cache / "warpback/cpu-0-seat2.lock").open("w") as neighbour:
        fcntl.flock(neighbour, fcntl.LOCK_EX)
        with started(replayer, *arguments, "--json") as process:
            # Only an attempt that wants every seat takes the second.
            wait_for(lambda: is_taken(cache / "warpback/cpu-0-seat1.lock"))
            crowded.unlink()
            neighbour.close()
            result = json.loads(process.communicate(timeout=300)[0])
    assert (result["verdict"], result["trials_passed"]) == ("correct", 5)
    assert "out of memory" not in (result["output"] or "")


def test_a_kernel_that_does_not_fit_alone_is_not_blamed(replayer):
    (result,) = replayer.json(*crowded_replay(replayer)[0], status=2, timeout=300)
    assert result["verdict"] == "not_run" and "does not fit" in result["reason"]
