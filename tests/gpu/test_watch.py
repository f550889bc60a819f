"""--watch on a CUDA file."""

import signal

from bench.bench_watch import TASK, save
from replay_cases import ONLY_STOCK_BUILDS, inline_candidate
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
    assert '"mistyped" is undefined' in lines[1] and " time than k1" in lines[3]
    assert [k["replayed_verdict"] for k in replayer.json("kernels", "twice")] == saves


def test_a_doubtful_error_is_shown_and_is_not_kept_as_a_verdict(replayer):
    path = replayer.folder / "twice.py"
    path.write_text(ONLY_STOCK_BUILDS["host_function_of_nvcc"])
    with started(replayer, "replay", path, "--ref", TASK, "--watch", "--no-cache") as watcher:
        assert any("provisional" in line for line in watcher.stderr)
        path.write_text(inline_candidate())
        assert watcher.stdout.readline() == "k1   kept without a result\n"
        assert watcher.stdout.readline().split()[:2] == ["k2", "correct"]
