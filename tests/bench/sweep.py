"""Measures `replay --all` on real runs, beside the harness's way on a sample. Needs a GPU."""

import argparse
import collections
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from drawing_checks import build_for_gpu, build_support  # noqa: E402

PARTS = ("sweep", "stock", "host", "draws")
HARNESS_WAY = ("--builder", "stock", "--host-inputs")


@contextmanager
def utilisation():
    """Gives a list that gets the first visible GPU's busy percentage, ten times a second."""
    gpu = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    query = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-lms", "100"]
    samples = []
    with tempfile.TemporaryFile() as printed:
        with subprocess.Popen(["nvidia-smi", "-i", gpu, *query], stdout=printed) as sampler:
            try:
                yield samples
            finally:
                sampler.terminate()
        printed.seek(0)
        samples += map(int, printed.read().split())


class Bench:
    def __init__(self, options, folder):
        self.options = options
        self.folder = folder

    def timed(self, *args):
        command = [self.options.warpback, "--db", self.folder / "bench.db", *args, "--json"]
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode == 2 and not done.stdout:
            sys.exit(done.stderr.strip())
        if self.options.records and args[0] == "replay":
            with self.options.records.open("a") as records:
                records.write(done.stdout)
        return seconds, [json.loads(line) for line in done.stdout.splitlines()]

    def replay(self, *args):
        return self.timed("replay", *args, "--tasks", self.options.tasks, "--device", "0")

    def sweep(self):
        with utilisation() as busy:
            seconds, results = self.replay("--all", "--no-cache")
        if not results:
            sys.exit(f"{self.options.run} has no kernels to replay")
        print(
            f"{len(results)} kernels in {seconds:.1f} s, {seconds / len(results):.2f} s each; "
            f"GPU {statistics.fmean(busy):.0f}% busy"
        )
        for field in ("verdict", "builder", "inputs_drawn_on"):
            print(f"  {field}:", dict(collections.Counter(each[field] for each in results)))
        return results

    def sample(self, results, count):
        """The named problems, or else a seeded choice."""
        named = [each for each in results if each["problem"] in self.options.problems]
        ordered = sorted(results, key=lambda each: each["address"])
        return named or random.Random(0).sample(ordered, min(count, len(ordered)))

    def stock(self, results):
        """Each command has the machine to itself."""
        correct = [each for each in results if each["verdict"] == "correct"]
        for kernel in self.sample(correct, self.options.stock_sample):
            ours, (result,) = self.replay(kernel["address"], "--no-cache")
            theirs, (stock,) = self.replay(kernel["address"], "--no-cache", *HARNESS_WAY)
            print(
                f"{kernel['problem']}: {ours:.2f} s from the shell; with {' '.join(HARNESS_WAY)} "
                f"{theirs:.1f} s, {theirs / ours:.0f} times as long; "
                f"{result['verdict']} and {stock['verdict']}"
            )

    def host(self, results):
        drawn = [each for each in results if each["inputs_drawn_on"] == "gpu"]
        sample = self.sample(drawn, self.options.host_sample)
        if not sample:
            print("no kernel's inputs were drawn on the GPU")
            return
        again = self.replay(*(each["address"] for each in sample), "--host-inputs")[1]
        for field in ("verdict", "reason"):
            differ = [a["problem"] for a, b in zip(sample, again) if a[field] != b[field]]
            print(f"with --host-inputs, {len(differ)} of {len(again)} differ in {field}", *differ)

    def draws(self, python):
        tasks = sorted(self.options.tasks.glob("**/level[123]/*.py"))
        build_support(self.folder)
        script = Path(__file__).with_name("draws.py")
        command = [python, "-B", script, self.folder, build_for_gpu(self.folder)]
        jobs = self.options.draw_jobs
        shares = [
            subprocess.Popen([*command, *tasks[share::jobs]], stdout=subprocess.PIPE)
            for share in range(jobs)
        ]
        rows = [json.loads(line) for share in shares for line in share.stdout]
        places = {row["task"]: {*row.get("inputs", []), *row.get("weights", [])} for row in rows}
        large = [task for task in places if places[task]]
        on_host = [task for task in large if "host" in places[task]]
        errors = [row for row in rows if "error" in row]
        print(
            f"{len(rows) - len(errors)} of {len(tasks)} tasks equal the host's; {len(large)} draw "
            f"something large, and {len(large) - len(on_host)} of those wholly on the GPU"
        )
        for each in (*on_host, *errors):
            print(" ", each)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpback")
    parser.add_argument("run", help="a folder of logs")
    parser.add_argument("tasks", type=Path, help="the benchmark's checkout")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS[:3])
    parser.add_argument("--stock-sample", type=int, default=3)
    parser.add_argument("--host-sample", type=int, default=20)
    parser.add_argument("--problems", nargs="+", default=[], help="in place of either sample")
    parser.add_argument("--draw-jobs", type=int, default=4)
    parser.add_argument("--records", type=Path, help="a file for every result, as JSON Lines")
    return parser.parse_args()


def measure(bench, parts):
    if "draws" in parts:
        bench.draws(os.environ.get("WARPBACK_PYTHON", sys.executable))
    if parts == ["draws"]:
        return
    checks = {row["check"]: row["detail"] for row in bench.timed("doctor")[1]}
    print(checks["GPU"], checks["PyTorch"], f"{os.cpu_count()} cores", sep="\n")
    bench.timed("import", bench.options.run)
    results = bench.sweep()
    if "stock" in parts:
        bench.stock(results)
    if "host" in parts:
        bench.host(results)


def main():
    options = parse_options()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        measure(Bench(options, Path(folder)), options.parts)


if __name__ == "__main__":
    main()
