"""Times `replay --watch` from a save to its line, beside a plain replay. Needs a GPU."""

import argparse
import os
import signal
import statistics
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

TASK = Path(__file__).resolve().parents[2] / "fixtures/kernels/tasks/double.py"
KERNEL = """#include <torch/extension.h>

__global__ void twice_%s(const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = %s;
}

torch::Tensor forward(torch::Tensor x) {
    auto y = torch::empty_like(x);
    int n = x.numel();
    twice_%s<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), y.data_ptr<float>(), n);
    return y;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }
"""
VALUES = {"correct": "2 * x[i]", "wrong": "3 * x[i]", "compile_error": "mistyped * x[i]"}


def save(path, verdict):
    """A new name each time, so that no build comes from the cache."""
    name = uuid.uuid4().hex
    path.write_text(KERNEL % (name, VALUES[verdict], name))
    return time.perf_counter()


def report(title, times):
    print(
        f"{title:24} median {statistics.median(times):.2f} s, {min(times):.2f} to {max(times):.2f}"
    )


def bench(warpback, folder, saves):
    path = folder / "twice.cu"
    command = [warpback, "replay", "--db", folder / "watch.db", path, "--ref", TASK]
    plain = []
    for _ in range(saves + 1):
        start = save(path, "correct")
        subprocess.run(command, check=True, capture_output=True)
        plain.append(time.perf_counter() - start)
    report("plain replay", plain[1:])
    with subprocess.Popen([*command, "--watch"], stdout=subprocess.PIPE, text=True) as watcher:
        watcher.stdout.readline()
        for verdict in VALUES:
            times = []
            for _ in range(saves):
                time.sleep(1)
                start, line = save(path, verdict), watcher.stdout.readline()
                times.append(time.perf_counter() - start)
                if line.split()[1:2] != [verdict]:
                    watcher.kill()
                    raise SystemExit(f"expected {verdict}, got: {line}")
            report(f"--watch, {verdict}", times)
        watcher.send_signal(signal.SIGINT)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpback", type=Path)
    parser.add_argument("--saves", type=int, default=9)
    options = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory(prefix="warpback-bench-") as scratch:
        bench(options.warpback.resolve(), Path(scratch), options.saves)
