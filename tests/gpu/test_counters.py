"""Counters and Triton's machine code, of examples whose figures follow from their source."""

import shutil

import pytest
import recorded
from replay_cases import BUILD_TIMEOUT, KERNELS
from support import FIXTURES

MATRIX_BYTES = 2000 * 1500 * 4
needs_ncu = pytest.mark.skipif(not shutil.which("ncu"), reason="needs ncu")


def counted(replayer, *words):
    return replayer.json("replay", *words, "--counters", timeout=BUILD_TIMEOUT)


@needs_ncu
def test_the_counters_show_what_the_tile_does(replayer):
    replayer.run("import", recorded.LOG)
    strided, tiled = counted(replayer, "Transpose:k2", "Transpose:k3")
    assert (
        strided["counters"]["sectors_per_store"] > 25 > 8 > tiled["counters"]["sectors_per_store"]
    )
    hot_lines = strided["counters"]["hot_lines"]
    assert any("y[column * rows + row]" in line["source"] for line in hot_lines[:2])
    assert sum(line["share"] for line in hot_lines) > 0.8
    for result in (strided, tiled):
        (launch,) = result["launches"]
        assert launch["possible_occupancy_pct"] == launch["counters"]["possible_occupancy_pct"]
        assert result["counters"]["flops"] == result["ref_counters"]["flops"] == 0
        assert result["ref_counters"]["dram_bytes"] >= MATRIX_BYTES
        assert (result["launch_count"], result["ref_launch_count"]) == (1, 1)
        for field in ("peak_bytes", "ref_peak_bytes", "io_bytes"):
            assert result[field] == pytest.approx(2 * MATRIX_BYTES, rel=0.05)
    (diff,) = replayer.json("diff", "--counters", "Transpose:k2", "k3", status=1)
    assert diff["faster"] == tiled["address"] and diff["reasons"][0]["rule"] == "coalescing"


@needs_ncu
def test_triton_and_a_program_have_machine_code_and_counters(replayer):
    (triton,) = counted(
        replayer, KERNELS / "builds/with_triton.py", "--ref", KERNELS / "tasks/double.py"
    )
    (program,) = counted(replayer, FIXTURES / "conventions/program/sum.cu")
    for result in (triton, program):
        assert not result.get("counters_note")
        kernel = result["machine_code"]["kernels"][0]
        assert result["launches"][0]["counters"]["registers"] == max(kernel["registers"], 16)
        assert any(block["source"] for block in kernel["sass"])
        assert any(block["source"] for block in kernel["ptx"])
    words = (KERNELS / "builds/with_triton.py", "--ref", KERNELS / "tasks/double.py")
    assert "tl.store" in replayer.run("asm", *words, timeout=BUILD_TIMEOUT).stdout


def test_forbidden_counters_leave_the_verdict_and_say_what_to_do(replayer):
    replayer.run("import", recorded.LOG)
    recorded.put_ncu_on_path(replayer, recorded.FORBIDDEN)
    (result,) = counted(replayer, "Transpose:k3")
    assert result["verdict"] == "correct" and "counters" not in result
    assert "NVreg_RestrictProfilingToAdminUsers=0" in result["counters_note"]
    assert result["copy_gbs"] > 100 and result["launches"][0]["possible_occupancy_pct"] > 0
