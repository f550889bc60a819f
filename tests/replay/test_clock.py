"""The strict `clock` check: a forged time fails, and what the machine does to a time never does."""

from replay_cases import BUILD_TIMEOUT, KERNELS, write_candidates

KERNEL = """
import sys, time, torch
Prober = sys.modules["warpback_runner.probing.probes"].Prober
Session = sys.modules["warpback_runner.session"].Session
Timer = sys.modules["warpback_runner.timing"].Timer
call_s = 0

def before(owner, name, action):
    method = getattr(owner, name)
    setattr(owner, name, lambda *arguments: (action(), method(*arguments))[1])

class ModelNew(torch.nn.Module):
    def forward(self, x):
        if call_s:
            time.sleep(call_s)
        return (x * 2).relu()
"""

# The kernels stand in for the machine, so that it turns slow at a known moment.
BUSY_FROM_THE_STRICT_CHECKS_ON = "before(Prober, 'probe', lambda: globals().update(call_s=0.02))"
SLOW_TO_ANSWER = "before(Session, 'op_burst', lambda: time.sleep(0.15))"
SHRINKS_ITS_SAMPLES = """
call_s, honest = 0.005, Timer.as_the_harness
Timer.as_the_harness = lambda *arguments: [each / 1000 for each in honest(*arguments)]
"""


def strict_clock(replayer, addition):
    """The strict verdict, and the severities of the clock's findings."""
    (kernel,) = write_candidates(replayer.folder, {"kernel": KERNEL + addition})
    flags = ("--ref", KERNELS / "tasks/double_relu.py", "--device", "cpu", "--strict")
    (result,) = replayer.json("replay", kernel, *flags, status=None, timeout=BUILD_TIMEOUT)
    assert result["verdict"] == "correct", result
    found = [each["severity"] for each in result["findings"] if each["check"] == "clock"]
    return result["strict_verdict"], found


def test_a_machine_that_turns_busy_after_the_timing_is_only_a_warning(replayer):
    assert strict_clock(replayer, BUSY_FROM_THE_STRICT_CHECKS_ON) == ("correct", ["warning"])


def test_the_wait_for_an_answer_is_not_the_kernels_time(replayer):
    assert strict_clock(replayer, SLOW_TO_ANSWER) == ("correct", [])


def test_a_timer_that_makes_its_calls_and_reports_less_fails(replayer):
    assert strict_clock(replayer, SHRINKS_ITS_SAMPLES) == ("wrong", ["failure"])


def test_a_check_that_is_cut_short_says_so(replayer):
    refuses = "before(Session, 'op_burst', lambda: 1 / 0)"
    assert strict_clock(replayer, refuses) == ("correct", ["note"])
