"""Measures the fast build beside the stock build on a folder of kernels.

A kernel is NAME.py or NAME.cu. With NAME.ref.py beside it, it is also run if there is a GPU.
"""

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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PARTS = ("coverage", "agreement", "latency")


class Bench:
    def __init__(self, options, folder):
        self.options = options
        self.folder = folder
        self.records = []

    def command(self, *args):
        return [self.options.warpback, "--db", self.folder / "bench.db", *map(str, args)]

    def json(self, *args):
        printed = subprocess.run(
            self.command(*args, "--json"), capture_output=True, text=True
        ).stdout
        return [json.loads(line) for line in printed.splitlines()]

    def replay(self, part, kernels, *flags):
        """One command, and so one warm worker, for all the kernels."""
        results = (
            self.json("replay", *kernels, "--profile", "kernelbench-v0", "--timeout", 60, *flags)
            if kernels
            else []
        )
        self.records += [{"part": part, "flags": flags, **result} for result in results]
        return {Path(result["address"]): result for result in results}

    def replay_in_parallel(self, part, kernels, jobs, *flags):
        with ThreadPoolExecutor(jobs) as pool:
            shares = pool.map(
                lambda share: self.replay(part, kernels[share::jobs], *flags), range(jobs)
            )
            return {kernel: result for share in shares for kernel, result in share.items()}

    def compile(self, part, kernels, builder):
        return self.replay_in_parallel(
            part, kernels, self.options.jobs, "--compile-only", "--builder", builder
        )

    def coverage(self, kernels):
        fast = self.compile("coverage", kernels, "nvrtc")
        taken = [kernel for kernel in kernels if fast[kernel]["verdict"] == "compiled"]
        refused = [
            kernel
            for kernel in kernels
            if fast[kernel]["builder"] == "nvrtc" and kernel not in taken
        ]
        print(
            f"{len(kernels)} kernels: {len(taken)} take the NVRTC path, "
            f"{len(refused)} are refused, the rest ask for no build"
        )
        if self.options.no_stock:
            return taken
        default = self.compile("coverage", refused, "auto")
        missed = [kernel for kernel in refused if default[kernel]["verdict"] == "compiled"]
        print(
            f"the stock build takes {len(missed)} of those refused: "
            f"coverage {len(taken) / (len(taken) + len(missed)):.1%}"
        )
        for kernel in missed:
            print(f"  {kernel.name}: {fast[kernel]['reason'][:200]}")
        self.errors([kernel for kernel in refused if kernel not in missed], taken)
        return taken

    def errors(self, broken, good):
        """How soon a broken kernel gets its verdict, and whether the stock build agrees."""
        if not broken or not good:
            return
        results = self.replay("errors", broken, "--compile-only", "--no-cache")
        built = self.replay("errors", good[: len(broken)], "--compile-only", "--no-cache")
        medians = [
            statistics.median(each["build_s"] or 0 for each in group.values())
            for group in (results, built)
        ]
        print("median build: {:.2f} s to an error, {:.2f} s for a good kernel".format(*medians))
        sure = [kernel for kernel in broken if results[kernel]["builder"] == "nvrtc"]
        stock = self.compile("errors", sure, "stock").values()
        agreed = sum(each["verdict"] == "compile_error" for each in stock)
        print(f"{len(sure)} of {len(broken)} needed no stock build; it rejects {agreed} of those")

    def agreement(self, kernels):
        self.compile("agreement", kernels, "stock")
        self.compile("agreement", kernels, "nvrtc")
        fast, stock = (
            self.replay("agreement", kernels, "--builder", builder, "--precise")
            for builder in ("nvrtc", "stock")
        )
        verdicts = collections.Counter(
            (fast[kernel]["verdict"], stock[kernel]["verdict"]) for kernel in kernels
        )
        print("verdicts, fast and stock:", dict(verdicts))
        timed = [
            kernel
            for kernel in kernels
            if fast[kernel].get("cupti_us") and stock[kernel].get("cupti_us")
        ]
        pairs = {kernel: (fast[kernel]["cupti_us"], stock[kernel]["cupti_us"]) for kernel in timed}
        apart = {
            kernel: pair
            for kernel, pair in pairs.items()
            if abs(pair[0] - pair[1]) > max(0.03 * pair[1], 0.3)
        }
        print(f"device time is within 3% or 0.3 us for {len(pairs) - len(apart)} of {len(pairs)}")
        for kernel, (ours, theirs) in apart.items():
            print(f"  {kernel.name}: {ours:.2f} us fast, {theirs:.2f} us stock")

    def from_the_shell(self, kernel, *flags):
        start = time.perf_counter()
        self.replay("latency", [kernel], *flags)
        return time.perf_counter() - start

    def latency(self, kernels, can_run):
        """One command at a time, each after another has left its Python warm."""
        mode = () if can_run else ("--compile-only",)
        ways = {
            "stock": ("--no-cache", "--builder", "stock", "--host-inputs"),
            "new": ("--no-cache",),
            "cached": (),
        }
        for kernel in kernels:
            took = {way: self.from_the_shell(kernel, *flags, *mode) for way, flags in ways.items()}
            print(
                f"{kernel.name}: " + ", ".join(f"{way} {took[way]:.2f} s" for way in ways),
                f"({took['stock'] / took['new']:.0f} times)",
            )


def has_reference(kernel):
    return kernel.with_suffix(".ref.py").exists()


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpback")
    parser.add_argument("kernels", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sample", type=int, default=48, help="kernels to run with both builders")
    parser.add_argument("--latency-sample", type=int, default=4)
    parser.add_argument(
        "--no-stock", action="store_true", help="leave the refused kernels unjudged"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--records", type=Path, help="a file for every result, as JSON Lines")
    return parser.parse_args()


def measure(bench, options):
    checks = {row["check"]: row for row in bench.json("doctor")}
    print(
        *(checks[name]["detail"] for name in ("GPU", "PyTorch", "C++ compiler")),
        f"{os.cpu_count()} cores",
        sep="\n",
    )
    kernels = sorted(
        path
        for path in options.kernels.iterdir()
        if path.suffix in (".py", ".cu") and not path.name.endswith(".ref.py")
    )
    if "coverage" in options.parts:
        kernels = bench.coverage(kernels)
    can_run = checks["GPU"]["ok"]
    kernels = [kernel for kernel in kernels if has_reference(kernel) or not can_run]
    random.Random(0).shuffle(kernels)
    if "agreement" in options.parts and can_run:
        bench.agreement(kernels[: options.sample])
    if "latency" in options.parts and kernels:
        bench.latency(kernels[: options.latency_sample], can_run)


def main():
    options = parse_options()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        try:
            measure(bench, options)
        finally:
            if options.records:
                options.records.write_text(
                    "".join(json.dumps(each) + "\n" for each in bench.records)
                )


if __name__ == "__main__":
    main()
