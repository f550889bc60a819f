"""Each convention's example on the GPU, with the timers that only run there."""

import pytest
from convention_cases import (
    CONVENTIONS,
    EXAMPLES,
    check_export_reruns,
    check_mistake_is_named,
    check_passes,
    check_stored_tensors,
    copy_of,
    replay_example,
    rerun_exported,
)
from replay_cases import BUILD_TIMEOUT, KERNELS

TIMERS = {
    "sol_execbench": "cupti-span",
    "flashinfer": "cupti-span",
    "gpumode": "events-flushed",
    "hard": "task",
}


@pytest.mark.parametrize("name", TIMERS)
def test_an_example_passes_strictly_under_its_own_timer(replayer, name):
    result = check_passes(replayer, name, "--strict")
    assert (result["strict_verdict"], result["timer"]) == ("correct", TIMERS[name]), result
    assert result["time_us"] > 0
    check_mistake_is_named(replayer, name)


@pytest.mark.parametrize(
    ("word", "timer"),
    [
        ("perf_counter_ns", "wall"),
        ("elapsed_time", "events"),
        ("_make_data_batch", "events-batched"),
        ("_do_bench_cudagraph", "graph"),
    ],
)
def test_gpu_mode_is_timed_as_its_sets_script_does(replayer, word, timer):
    (copy_of(replayer.folder, "gpumode") / "eval.py").write_text(f"# _clone_data {word}\n")
    listed = 'files:\n  - {"name": "eval.py", "source": "../eval.py"}'
    result = replay_example(replayer, "gpumode", edits=[("row_max/task.yml", "files:", listed)])
    assert (result["verdict"], result["timer"]) == ("correct", timer), result
    assert result["time_us"] > 0 and result["ref_time_us"] > 0


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "program"])
def test_an_exported_copy_reruns_without_warpback(warpback, pytorch, no_stranger, name):
    check_export_reruns(warpback, pytorch, name, "0")


def test_stored_tensors_go_to_the_gpu(replayer):
    pytest.importorskip("safetensors")
    check_stored_tensors(replayer)


def test_a_program_replays_and_reruns(replayer, pytorch, no_stranger):
    program = CONVENTIONS / "program/sum.cu"
    (result,) = replayer.json("replay", program, timeout=BUILD_TIMEOUT)
    assert (result["convention"], result["output"]) == ("program", "the sum is 499500\n")
    assert rerun_exported(replayer, pytorch, program, [], "0")["verdict"] == "correct"


def test_a_kernel_of_three_files_follows_its_header(replayer):
    for edits, verdict in (((), "correct"), ([("src/inc/factor.cuh", "2 *", "3 *")], "wrong")):
        kernel = copy_of(replayer.folder, "three_files", edits) / "kernel.py"
        (result,) = replayer.json(
            "replay",
            kernel,
            "--ref",
            KERNELS / "tasks/double.py",
            status=None,
            timeout=BUILD_TIMEOUT,
        )
        assert (result["verdict"], result["builder"]) == (verdict, "nvrtc"), result
