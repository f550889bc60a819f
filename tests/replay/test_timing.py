"""How often slow kernels and references are called, on the CPU. Sleeps stand in for work."""

from replay_cases import write_candidates

TASK = """import time, torch
class Model(torch.nn.Module):
    def forward(self, x):
        print("reference")
        time.sleep(getattr(time, "reference_sleep", 0.01))
        return x
def get_inputs(): return [torch.rand(4)]
"""


def candidate(top="", body="pass"):
    return (
        f"import time, torch\n{top}\nclass ModelNew(torch.nn.Module):\n"
        f"    def forward(self, x):\n        {body}\n        return x\n"
    )


def replay(replayer, sources):
    task, *paths = write_candidates(replayer.folder, {"task": TASK, **sources})
    return replayer.json("replay", *paths, "--ref", task, "--device", "cpu", timeout=300)


def test_a_slow_reference_is_shared_from_a_process_that_no_candidate_has_touched(replayer):
    slows_it = candidate("time.reference_sleep = 0.5")
    first, second, third = replay(replayer, {"a": candidate(), "b": slows_it, "c": candidate("1")})
    assert [each["ref_time_shared"] for each in (first, second, third)] == [False, True, True]
    assert second["ref_time_us"] == third["ref_time_us"] < 500_000
    assert third["output"].count("reference") == third["trials_passed"]


def test_a_slow_kernel_is_called_only_a_few_times(replayer):
    (result,) = replay(replayer, {"slow": candidate(body="print('kernel'); time.sleep(1)")})
    assert result["samples"]["count"] == 3
    assert result["output"].count("kernel") == result["trials_passed"] + 4
