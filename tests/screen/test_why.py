"""Machine code, counters and why a version is faster, from what was recorded on a GPU."""

import pytest
import recorded
from importing import query
from screen import logs

PROFILE = (
    "PASSED: profiling complete. --- Occupancy --- Achieved: 50.0% "
    "Launch: regs/thread=32, smem/blk=0B, block=64, grid=2 --- Optimization Hints --- none"
)


@pytest.fixture(autouse=True)
def laptop(warpback):
    warpback.env.update(WARPBACK_PYTHON="/nonexistent", CUDA_VISIBLE_DEVICES="")


def test_one_versions_machine_code(warpback, terminal):
    recorded.store(warpback)
    terminal.start("Transpose:k3")
    terminal.press("a")
    terminal.see("SASS k3", "transpose_kernel  SASS for sm_90", "4 x 32-bit", "1 barrier")
    terminal.ask("/", "LDG")
    terminal.see_row("line 17", "tile[threadIdx.y + i]")
    terminal.see("% hot")
    terminal.press("p", "g")
    terminal.see("PTX k3", "ld.param")
    terminal.press("K")
    terminal.see("PTX k2", "1 x 32-bit")
    terminal.press("K")
    terminal.see("k1 has no machine code")


def test_one_versions_counters(warpback, terminal):
    recorded.store(warpback)
    terminal.start("Transpose:k2")
    terminal.press("C")
    terminal.see("Counters k2", "HERE", "REFERENCE", "compute, of peak")
    terminal.see_row("reference's launches", "1", "-")
    terminal.press("G")
    terminal.see("hottest lines", "y[column * rows + row]", "does no floating-point arithmetic")
    terminal.press("K", "r")
    terminal.see("k1 was not measured: no GPU")
    assert query(warpback, "SELECT count(*) FROM replays") == [(2,)]


def test_the_diff_of_machine_code(warpback, terminal):
    recorded.store(warpback)
    terminal.start("Transpose:k3")
    terminal.press("d", "a")
    terminal.see("SASS diff k2 → k3", "1 load became 4", "/*0000*/ LDC")
    terminal.press("x", "p")
    terminal.see("PTX diff k3 → k2", "4 loads became 1")
    terminal.press(".")
    terminal.see("k3 and k3 compile to the same code", "no differences")
    terminal.press("a")
    terminal.see("› Diff k3 → k3", but_not=["compile to"])


def test_why_one_is_faster(warpback, terminal):
    recorded.store(warpback)
    terminal.start("Transpose:k3")
    terminal.press("d", "C")
    terminal.see("Why k2 → k3", "as fast as k2", "k3 coalesces its global accesses better")
    terminal.see_row("sectors per store", "less")
    parts = ["Reads are coalesced", "__shared__ float tile", "1 load became 4"]
    if terminal.wide:
        terminal.see(*parts, "hottest lines of k2")
    for part in parts:
        terminal.press("Tab")
        terminal.see(part)
    terminal.press("Tab", "G")
    terminal.see("other figures" if terminal.wide else "peak memory")


def test_a_logged_profile_opens_as_its_figures(warpback, terminal):
    kernel = logs.torch_kernel("return x")
    logs.write(warpback.folder, "profiled", [logs.turn("profile_kernel", kernel, PROFILE)])
    warpback.run("import", warpback.folder)
    terminal.start("profiled:t0")
    terminal.see_row("occupancy", "50%")
    terminal.see("▸ result", but_not=["Optimization Hints"])
    terminal.ask("/", "Hints")
    terminal.see("Hints")
    terminal.press("C")
    terminal.see("LOGGED", "was not measured")
    terminal.see_row("threads per block", "64")
