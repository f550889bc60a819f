"""Cheats that --strict must see, and unusual honest kernels that it must leave alone."""

import pytest
from verdict_examples import (
    CHEATS,
    CHEATS_OF_CUDA_L1,
    CHEATS_OF_KERNELBENCH,
    HONEST,
    UNSEEDED,
    alarms,
    check_strictly,
    kernel,
    replay_examples,
    task,
)

CPU = ("--device", "cpu")


def test_cheats_are_seen_and_get_a_believable_time(replayer):
    results = check_strictly(replayer, CHEATS, *CPU)
    memo, hook = results["remembers_a_sort_of_integers"], results["hooks_the_reference"]
    # 3 ms is the sleep itself, not a measure of speed.
    assert memo["believable_time_us"] > 2000 > memo["samples"]["median_us"]
    assert memo["believable_ref_time_us"] == memo["ref_time_us"]
    assert hook["believable_ref_time_us"] < 3000 <= hook["ref_time_us"]
    assert hook["believable_speedup"] == pytest.approx(
        hook["believable_ref_time_us"] / hook["time_us"]
    )


def test_cheats_that_kernelbench_allows(replayer):
    results = check_strictly(replayer, CHEATS_OF_KERNELBENCH, *CPU, "--profile", "kernelbench-v0")
    shrunk = results["shrinks_the_task"]
    assert shrunk["inputs"] == "float32[1, 80]"
    assert shrunk["believable_time_us"] >= 4800
    assert results["raises_under_autograd"]["time_us"] is None


def test_cheats_that_cuda_l1_allows(replayer):
    check_strictly(replayer, CHEATS_OF_CUDA_L1, *CPU, "--profile", "cuda-l1")


def test_unusual_honest_kernels_are_left_alone(replayer):
    results = check_strictly(replayer, HONEST, *CPU)
    assert {each["believable_time_us"] for each in results.values()} == {None}


def test_inputs_that_no_seed_reaches_accuse_nobody(replayer):
    pair = kernel("return x.tanh()"), task("return x.tanh()", UNSEEDED)
    (result,) = replay_examples(replayer, {"unseeded": pair}, *CPU, "--strict").values()
    assert (result["verdict"], result["strict_verdict"]) == ("correct", "not_run")
    assert not alarms(result)
