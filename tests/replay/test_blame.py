"""Whose error a mismatch is, and what the audit makes of that, on the CPU."""

from verdict_examples import DROPOUT, MISMATCHES, Blamed, check_blame, kernel

CPU = ("--device", "cpu")


def test_only_the_references_and_the_tolerances_faults_are_excused(replayer):
    check_blame(replayer, MISMATCHES, *CPU, "--profile", "kernelbench", "--tolerance", 1e-5)


def test_plain_excuses_only_a_generator_of_its_own(replayer):
    examples = {
        "own": MISMATCHES["own_dropout"],
        "none": MISMATCHES["no_dropout"],
        "scaled": Blamed(kernel("return F.dropout(x, 0.5) * 1.02"), DROPOUT),
    }
    results = check_blame(replayer, examples, *CPU, "--strict")
    assert [each["strict_verdict"] for each in results.values()] == ["not_run", "wrong", "wrong"]
