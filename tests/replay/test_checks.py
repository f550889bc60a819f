"""The strict checks and containment that need no GPU."""

import pytest
from replay_cases import (
    BUILD_TIMEOUT,
    CONTAINMENT_CASES,
    STRICT_CASES,
    check_containment,
    check_strict_cases,
    write_candidates,
)


@pytest.mark.parametrize("group", STRICT_CASES)
def test_strict_checks_catch_each_example(replayer, group):
    task, flags, cases = STRICT_CASES[group]
    check_strict_cases(replayer, task, [*flags, "--device", "cpu"], cases)


def test_failures_are_contained(replayer):
    hang = "hangs_in_python.py"
    others = {name: case for name, case in CONTAINMENT_CASES.items() if name != hang}
    check_containment(replayer, {hang: CONTAINMENT_CASES[hang]}, "--device", "cpu", "--timeout", 5)
    check_containment(replayer, others, "--device", "cpu")


def test_outputs_are_compared_across_chunks_and_dtypes(replayer):
    model = "import torch\nclass {}(torch.nn.Module):\n    def forward(self, x):\n        {}\n"
    outputs = "x.bfloat16(), x > 0.5, torch.full_like(x, torch.nan), large"
    large = "large = torch.zeros(2**25 + 9, dtype=torch.uint8)"
    kernel, task = write_candidates(
        replayer.folder,
        {
            "kernel": model.format("ModelNew", f"{large}; large[-2] = 3; return {outputs}"),
            "task": model.format("Model", f"{large}; return {outputs}")
            + "def get_inputs(): return [torch.rand(5)]",
        },
    )
    flags = ("--ref", task, "--device", "cpu", "--strict")
    (result,) = replayer.json("replay", kernel, *flags, status=1, timeout=BUILD_TIMEOUT)
    (found,) = [each["counterexample"] for each in result["findings"] if "counterexample" in each]
    assert [found[name] for name in ("output", "wrong", "index", "actual")] == [
        3,
        1,
        [2**25 + 7],
        3,
    ]
