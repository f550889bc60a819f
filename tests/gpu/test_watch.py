"""--watch on a CUDA file."""

import signal

from bench.bench_watch import TASK, save
from sweeps import PATIENCE_S, started


def test_each_save_is_built_checked_and_kept(replayer):
    path = replayer.folder / "twice.cu"
    saves = ["correct", "compile_error", "wrong", "correct"]
    save(path, saves[0])
    with started(replayer, "replay", path, "--ref", TASK, "--watch") as watcher:
        lines = [watcher.stdout.readline()]
        for verdict in saves[1:]:
            save(path, verdict)
            lines.append(watcher.stdout.readline())
        watcher.send_signal(signal.SIGINT)
        assert watcher.wait(PATIENCE_S) == 0
    assert [line.split()[1] for line in lines] == saves
    assert '"two" is undefined' in lines[1] and " time than k1" in lines[3]
    assert [k["replayed_verdict"] for k in replayer.json("kernels", "twice")] == saves
