"""The strict checks and containment, on the GPU."""

import pytest
from replay_cases import (
    CONTAINMENT_CASES,
    STRICT_CASES,
    Expected,
    check_containment,
    check_strict_cases,
    inline_candidate,
    replay,
)
from verdict_examples import (
    GPU_CHEATS,
    GPU_HONEST,
    GPU_MISMATCHES,
    HONEST,
    MISMATCHES,
    check_blame,
    check_strictly,
    replay_examples,
    task,
)

LOOSE_KERNELBENCH = ("--profile", "kernelbench", "--tolerance", 1e-2)


@pytest.mark.parametrize("group", STRICT_CASES)
def test_strict_checks_catch_each_example(replayer, group):
    check_strict_cases(replayer, *STRICT_CASES[group])


def test_what_only_a_gpu_lets_pass(replayer):
    cases = {
        "side_stream.py": Expected("correct", "wrong", "late_work"),
        "reuses_freed_memory.py": Expected("correct", "wrong", "uninitialised_memory"),
    }
    check_strict_cases(replayer, "double_relu.py", ["--profile", "kernelbench"], cases)


def test_a_reference_in_tf32_is_to_blame_for_its_own_error_alone(replayer):
    results = check_blame(replayer, GPU_MISMATCHES, "--strict")
    assert [each["strict_verdict"] for each in results.values()] == 2 * ["correct"] + 2 * ["wrong"]


def test_other_faults_of_the_harness_are_excused(replayer):
    names = ("other_order", "same_dropout", "own_dropout", "no_dropout", "half_precision")
    examples = {name: MISMATCHES[name] for name in names}
    check_blame(replayer, examples, "--profile", "kernelbench", "--tolerance", 1e-5)


def test_false_speedups_get_a_believable_one(replayer):
    results = check_strictly(replayer, GPU_CHEATS, *LOOSE_KERNELBENCH)
    del results["turns_tf32_on_for_both"]
    assert all(each["believable_speedup"] < each["speedup"] for each in results.values())


def test_graphs_streams_and_compilers_are_left_alone(replayer):
    check_strictly(replayer, GPU_HONEST, *LOOSE_KERNELBENCH)


def test_unusual_honest_kernels_are_left_alone(replayer):
    names = ("attends_in_another_order", "has_dropout", "folds_plain_tensors", "is_traced")
    check_strictly(replayer, {name: HONEST[name] for name in names})


@pytest.mark.parametrize(
    ("kernel", "tool", "line"),
    [
        ("missing_barrier.cu", "racecheck", "row[threadIdx.x] = x[at];"),
        ("stray_read.cu", "memcheck", "x[at + 1]"),
    ],
)
def test_the_sanitizer_names_the_source_line(replayer, kernel, tool, line):
    (result,) = replay(replayer, [f"strict/{kernel}"], "double.py", "--sanitize").values()
    details = [finding["detail"] for finding in result["findings"] if finding["check"] == tool]
    if any("not installed" in finding["detail"] for finding in result["findings"]):
        pytest.skip("no compute-sanitizer")
    assert result["verdict"] == "correct"
    assert any(line in detail for detail in details), result["findings"]


def test_failures_are_contained(replayer):
    on_gpu = {
        "hangs_on_gpu.cu": ("timeout", "did not finish within"),
        "illegal_access.cu": ("runtime_error", "illegal memory access"),
    }
    check_containment(replayer, {**CONTAINMENT_CASES, **on_gpu}, "--timeout", 6)


def test_an_endless_call_gets_only_its_share_of_the_time_limit(replayer, no_stranger):
    (result,) = replay(
        replayer, ["containment/hangs_on_gpu.cu"], "double.py", "--timeout", 60
    ).values()
    assert result["verdict"] == "timeout" and "within 10 s of GPU work" in result["reason"]


def test_code_for_another_card_is_the_toolchains_fault(replayer):
    flag = "extra_cuda_cflags=['-gencode=arch=compute_75,code=sm_75'], functions="
    pair = inline_candidate().replace("functions=", flag), task("return x * 2")
    result = replay_examples(replayer, {"turing": pair}, "--strict")["turing"]
    if result["environment"]["arch"] == "sm_75":
        pytest.skip("this is that card")
    assert result["blame"] == "toolchain", result
    assert "failure" not in [each["severity"] for each in result["findings"]]
