"""The GPU's generator and the deferral of draws, with the kernel's threads run on the CPU."""

from drawing_checks import build_for_cpu, check_draws


def test_the_draws_equal_pytorchs(pytorch, tmp_path):
    check_draws(pytorch, tmp_path, build_for_cpu)
