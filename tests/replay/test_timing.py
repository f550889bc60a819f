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


STEADY = candidate(body="print('kernel'); time.sleep(2)")


def samples_and_calls(result):
    return result["samples"]["count"], result["output"].count("kernel")


def replay(replayer, sources, *flags, status=0):
    task, *paths = write_candidates(replayer.folder, {"task": TASK, **sources})
    arguments = ("replay", *paths, "--ref", task, "--device", "cpu", *flags)
    return replayer.json(*arguments, status=status, timeout=300)


def test_a_slow_reference_is_shared_from_a_process_that_no_candidate_has_touched(replayer):
    slows_it = candidate("time.reference_sleep = 0.5")
    first, second, third = replay(replayer, {"a": candidate(), "b": slows_it, "c": candidate("1")})
    assert [each["ref_time_shared"] for each in (first, second, third)] == [False, True, True]
    assert second["ref_time_us"] == third["ref_time_us"] < 500_000
    assert third["output"].count("reference") == third["trials_passed"]


def test_a_slow_kernel_is_timed_once_if_that_agrees_with_its_trials(replayer):
    tuned_late = candidate(
        "calls = []", "calls.append(1); time.sleep(0.6 if len(calls) <= 3 else 0.001)"
    )
    steady, tuned_late = replay(replayer, {"a": STEADY, "b": tuned_late}, "--trials", 3)
    assert samples_and_calls(steady) == (3, 4)
    assert tuned_late["samples"]["max_us"] < 600_000


def test_calls_that_outlast_the_budget_are_timed_in_their_trials_alone(replayer):
    uneven = candidate(
        "calls = []", "calls.append(1); print('kernel'); time.sleep(3 if len(calls) == 3 else 2)"
    )
    steady, uneven = replay(replayer, {"a": STEADY, "b": uneven}, "--trials", 4)
    assert samples_and_calls(steady) == (3, 4)
    assert uneven["output"].count("kernel") > 4


def test_only_the_work_that_a_call_leaves_queued_counts_against_its_share(replayer):
    tunes_first = candidate("calls = []", "calls.append(1); time.sleep(12 * (len(calls) == 1))")
    # The CPU has no queue, so a wait that never ends stands in for an endless launch.
    endless = candidate(
        "from warpback_runner.task import Task", "Task.synchronize = lambda _: time.sleep(600)"
    )
    sources = {"a": tunes_first, "b": endless}
    tunes_first, endless = replay(replayer, sources, "--timeout", 60, status=1)
    assert tunes_first["verdict"] == "correct"
    assert endless["verdict"] == "timeout" and "within 10 s of GPU work" in endless["reason"]
