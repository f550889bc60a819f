"""Holds `replay --counters` against ncu run by hand on the exported kernel, and times it and `asm`.

Usage: WARPBACK=BINARY python3 tests/bench/counters.py DATABASE ADDRESS...
Needs a GPU, and a Python with PyTorch. For a task of several cases, it takes the last.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

BY_HAND = "ncu --set full --clock-control none --profile-from-start off --csv --print-units base"
STALL = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
# Our field, and the name on ncu's page of details.
DETAILS = {
    "time_us": "Duration",
    "compute_pct": "Compute (SM) Throughput",
    "dram_pct": "DRAM Throughput",
    "occupancy_pct": "Achieved Occupancy",
    "possible_occupancy_pct": "Theoretical Occupancy",
    "l1_hit_pct": "L1/TEX Hit Rate",
    "l2_hit_pct": "L2 Hit Rate",
    "instructions": "Executed Instructions",
    "registers": "Registers Per Thread",
}


def warpback(*words):
    """What it prints, and how long it takes."""
    command = [os.environ.get("WARPBACK", "warpback"), "--db", sys.argv[1], *words]
    start = time.perf_counter()
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    return printed, time.perf_counter() - start


def table(folder, page):
    command = ["ncu", "--import", "kernel.ncu-rep", "--csv", "--print-units=base", "--page", page]
    printed = subprocess.check_output(command, cwd=folder, text=True)
    return list(csv.DictReader(printed.splitlines()))


def number(text):
    return float(text.replace(",", ""))


def by_hand(folder):
    """Of the launch that takes longest."""
    command = [*BY_HAND.split(), "-o", "kernel", sys.executable, "rerun.py", "--once"]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    raw = max(table(folder, "raw")[1:], key=lambda row: number(row["gpu__time_duration.sum"]))
    details = {
        row["Metric Name"]: row["Metric Value"]
        for row in table(folder, "details")
        if row["ID"] == raw["ID"]
    }
    figures = {field: number(details[name]) for field, name in DETAILS.items()}
    figures["time_us"] /= 1e3
    sectors = number(raw["memory_l2_theoretical_sectors_global"])
    excess = number(raw["derived__memory_l2_theoretical_sectors_global_excessive"])
    figures["coalescing_pct"] = 100 - 100 * excess / sectors if sectors else None
    wavefronts = number(raw["memory_l1_wavefronts_shared"])
    excess = number(raw["derived__memory_l1_wavefronts_shared_excessive"])
    figures["bank_conflict_pct"] = 100 * excess / wavefronts if wavefronts else 0
    return figures, raw


def compare(address, folder):
    warpback("replay", address, "--no-cache")
    asm_s = warpback("asm", address)[1]
    printed, counters_s = warpback("replay", address, "--counters", "--json")
    result = json.loads(printed)
    print(
        f"{address} on {result['gpu']}: --counters {counters_s:.1f} s; asm {asm_s:.2f} s,", end=""
    )
    print(f" then {warpback('asm', address)[1]:.3f} s. {result.get('counters_note', '')}")
    profiled = [launch for launch in result.get("launches", []) if "counters" in launch]
    if not profiled:
        return
    ours = max(profiled, key=lambda launch: launch["counters"]["time_us"])["counters"]
    theirs, raw = by_hand(folder)
    stall = max(ours["stalls"], key=lambda name: ours["stalls"][name] or 0)
    ours[stall], theirs[stall] = ours["stalls"][stall], number(raw[STALL.format(stall)])
    for field, value in theirs.items():
        if value is not None:
            print(f"  {field:24} {ours[field]:12.2f} {value:12.2f}", flush=True)


def export(address, folder):
    """Runs it once, so that the profiler does not watch the build."""
    warpback("export", address, folder)
    subprocess.run([sys.executable, "rerun.py", "--once"], cwd=folder, capture_output=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        addresses = sys.argv[2:]
        folders = [f"{scratch}/{index}" for index in range(len(addresses))]
        list(pool.map(export, addresses, folders))
        for pair in zip(addresses, folders):
            compare(*pair)
