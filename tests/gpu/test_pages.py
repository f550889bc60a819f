"""Three real pages whose right answers are known from their harnesses' own evaluators."""

import pytest
from replay_cases import BUILD_TIMEOUT


@pytest.fixture
def replay(replayer, corpus):
    replayer.run("import", corpus / "pages")
    return lambda *args: replayer.json("replay", *args, status=None, timeout=BUILD_TIMEOUT)


def failures(result):
    return {
        each["check"]: each["detail"]
        for each in result["findings"]
        if each["severity"] == "failure"
    }


def test_every_kernel_gives_its_known_verdict(replay):
    addresses = [
        "argmax:k1",
        *(f"spmm:k{n}" for n in range(1, 9)),
        *(f"distance:k{n}" for n in range(1, 6)),
    ]
    results = dict(zip(addresses, replay(*addresses)))
    assert {result["builder"] for result in results.values()} == {"nvrtc"}
    failed = {
        address: result["reason"]
        for address, result in results.items()
        if result["verdict"] != "correct"
    }
    assert list(failed) == ["spmm:k1", "spmm:k2"], failed
    assert "expected scalar type Int but found Float" in failed["spmm:k1"]
    assert "row_ptr dtype" in failed["spmm:k2"]
    assert results["spmm:k1"]["blame"] == "harness"
    assert "outside_write" in [finding["check"] for finding in results["spmm:k4"]["findings"]]


def test_shape_jitter_shows_the_misaligned_loads(replay):
    k2, k4, k5 = replay("distance:k2", "distance:k4", "distance:k5", "--strict")
    for result in (k2, k4):
        assert (result["verdict"], result["strict_verdict"]) == ("correct", "runtime_error")
        assert "misaligned address" in failures(result)["shape_jitter"]
    assert (k5["verdict"], k5["strict_verdict"], failures(k5)) == ("correct", "correct", {})


def test_the_sanitizer_shows_the_race_in_argmax(replay):
    (result,) = replay("argmax:k1", "--sanitize")
    races = [each["detail"] for each in result["findings"] if each["check"] == "racecheck"]
    assert any("s_max[threadIdx.x" in detail for detail in races), result["findings"]


def test_the_submitted_distance_kernel_is_fused_and_is_an_earlier_one(replay, replayer):
    (result,) = replay("distance:k5", "--precise")
    logged = result["logged_figures"]
    assert result["launch_count"] == logged["launch_count"] == 1 < result["ref_launch_count"]
    # The page's figures both include memory that its process held beforehand.
    assert result["ref_peak_bytes"] - result["peak_bytes"] == pytest.approx(
        logged["ref_peak_bytes"] - logged["peak_bytes"], rel=0.01
    )
    same = replayer.run("diff", "--asm", "distance:k3", "k5", timeout=BUILD_TIMEOUT)
    assert "compile to the same code" in same.stdout
