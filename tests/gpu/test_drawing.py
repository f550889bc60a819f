"""Large inputs and weights are drawn on the GPU, and no verdict shows it."""

import json
import os
import shutil

import pytest
from drawing_checks import build_for_gpu, check_draws
from replay_cases import BUILD_TIMEOUT, write_candidates

TASK = """import torch
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(2048, 2048)
    def forward(self, x): return self.linear(x)
def get_inputs(): return [torch.rand(20_000, 2048)]
"""


def candidate(forward="return self.linear(x)", construct="pass"):
    return f"""import ctypes, torch
class ModelNew(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(2048, 2048)
        {construct}
    def forward(self, x):
        {forward}
"""


def replay(replayer, sources, *flags, task=TASK):
    reference, *paths = write_candidates(replayer.folder, {"task": task, **sources})
    results = replayer.json(
        "replay", *paths, "--ref", reference, *flags, status=None, timeout=BUILD_TIMEOUT
    )
    return dict(zip(sources, results))


def test_the_draws_equal_pytorchs(pytorch, tmp_path, no_stranger):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc")
    check_draws(pytorch, tmp_path, build_for_gpu)


def test_the_verdicts_are_those_of_host_inputs(replayer):
    first = "ctypes.c_float.from_address(self.linear.weight.data_ptr()).value"
    sources = {
        "right": candidate(),
        "wrong": candidate("return self.linear(x.flip(0))"),
        "reads_memory": candidate(
            "return self.linear(x) + (self.first - self.linear.weight[0, 0]) * 100",
            f"self.first = {first}",
        ),
        "forgets_to_move": candidate("return x @ self.kept", "self.kept = torch.rand(2048, 2048)"),
    }
    on_gpu, on_host = replay(replayer, sources), replay(replayer, sources, "--host-inputs")
    assert [(each["verdict"], each["inputs_drawn_on"]) for each in on_gpu.values()] == [
        ("correct", "gpu"),
        ("wrong", "gpu"),
        ("correct", "host"),
        ("runtime_error", "host"),
    ], on_gpu
    for name, result in on_host.items():
        assert result["inputs_drawn_on"] == "host"
        for field in ("verdict", "reason", "mismatch"):
            assert result.get(field) == on_gpu[name].get(field)


def test_strict_finds_one_wrong_element_in_a_large_output(replayer):
    task = TASK.replace("return self.linear(x)", "return x.abs()")
    spoils = "y = x.abs(); y[-1, -1] += x.min() < 0; return y"
    results = replay(
        replayer,
        {"right": candidate("return x.abs()"), "spoils": candidate(spoils)},
        "--strict",
        task=task,
    )
    assert [each["strict_verdict"] for each in results.values()] == ["correct", "wrong"], results
    (failure,) = [each for each in results["spoils"]["findings"] if each["severity"] == "failure"]
    found = failure["counterexample"]
    assert (failure["check"], found["wrong"], found["index"]) == ("signed_inputs", 1, [19999, 2047])


def test_the_warm_python_does_not_hold_the_gpu(replayer):
    replayer.env.update(WARPBACK_WARM_MINUTES="1", XDG_CACHE_HOME=str(replayer.folder / "cache"))
    try:
        assert replay(replayer, {"right": candidate()})["right"]["inputs_drawn_on"] == "gpu"
        (worker,) = replayer.json("warm")
        folder = f"/proc/{worker['pid']}/fd"
        assert "nvidia" not in json.dumps([os.readlink(each) for each in os.scandir(folder)])
    finally:
        replayer.run("warm", "--stop")
