"""Fast builds run, and the stock build agrees with them."""

import pytest
from replay_cases import (
    BUILD_TIMEOUT,
    FAST_BUILDS,
    MISTAKES,
    ONLY_STOCK_BUILDS,
    PROGRAM,
    THREE_FILES,
    program_candidate,
    replay,
    write_candidates,
)


@pytest.mark.parametrize("kernel", FAST_BUILDS)
@pytest.mark.parametrize("builder", ["nvrtc", "stock"])
def test_each_builder_gives_a_correct_kernel(replayer, kernel, builder):
    (result,) = replay(replayer, [kernel], "double.py", "--builder", builder).values()
    if (
        kernel.endswith(("cores.py", "hopper_calls.py"))
        and result["environment"]["arch"] != "sm_90"
    ):
        pytest.skip("needs a Hopper GPU")
    assert (result["verdict"], result["builder"]) == ("correct", builder), (
        result["reason"],
        result["output"],
    )


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_stock_build_rejects_each_usual_mistake(replayer, mistake):
    (path,) = write_candidates(replayer.folder, {mistake: MISTAKES[mistake]})
    flags = ("--compile-only", "--builder", "stock")
    (result,) = replayer.json("replay", path, *flags, status=1, timeout=BUILD_TIMEOUT)
    assert (result["verdict"], result["builder"]) == ("compile_error", "stock")


@pytest.mark.parametrize("name", ONLY_STOCK_BUILDS)
def test_the_stock_build_takes_what_only_looks_like_a_mistake(replayer, name):
    (path,) = write_candidates(replayer.folder, {name: ONLY_STOCK_BUILDS[name]})
    (result,) = replayer.json("replay", path, "--compile-only", timeout=BUILD_TIMEOUT)
    assert (result["verdict"], result["builder"]) == ("compiled", "stock")
    assert result["fallback_reason"]


def replay_source(replayer, source, builder):
    (path,) = write_candidates(replayer.folder, {"kernel": source})
    (result,) = replay(replayer, [path], "double.py", "--builder", builder).values()
    assert (result["verdict"], result["builder"]) == ("correct", builder), result


@pytest.mark.parametrize("builder", ["nvrtc", "stock"])
def test_a_kernel_of_three_files_runs(replayer, builder):
    replay_source(replayer, THREE_FILES, builder)


@pytest.mark.parametrize("builder", ["nvrtc", "stock"])
def test_a_program_launches_its_kernel(replayer, builder):
    replay_source(replayer, program_candidate(PROGRAM, ["launch"], status=9), builder)


def test_triton_runs_as_it_is(replayer):
    (result,) = replay(replayer, ["builds/with_triton.py"], "double.py", "--strict").values()
    assert (result["verdict"], result["strict_verdict"], result["builder"]) == (
        "correct",
        "correct",
        "none",
    ), result
    assert [launch["own"] for launch in result["launches"]] == [True]


def test_launches_are_listed_with_their_resources(replayer):
    (result,) = replay(replayer, ["strict/missing_barrier.cu"], "double.py", "--precise").values()
    (launch,) = result["launches"]
    assert (launch["grid"], launch["block"]) == ([64, 1, 1], [256, 1, 1])
    assert (launch["shared_bytes"], launch["spill_bytes"], launch["share"]) == (1024, 0, 1)
    assert launch["registers"] > 0
    assert result["precise"]["timer"] == "gated"


def test_a_forward_that_waits_for_the_gpu_is_timed_ungated(replayer):
    (result,) = replay(replayer, ["builds/runtime_calls.cu"], "double.py", "--precise").values()
    assert result["precise"]["timer"] == "ungated"


def test_doctor_launches_a_kernel(replayer):
    checks = {row["check"]: row for row in replayer.json("doctor", timeout=BUILD_TIMEOUT)}
    assert "launched, and correct" in checks["a real kernel"]["detail"]
