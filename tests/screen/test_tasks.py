"""A kernel's file, opened with its task and replayed on the CPU."""

import pytest
from convention_cases import copy_of, mistake_in
from importing import write
from sweeps import stored
from tasks import SUBMISSION, gpumode_folder, sol_folder


def replay_first_run(terminal, warpback, *arguments):
    terminal.start("--device", "cpu", *arguments)
    terminal.press("r")
    terminal.see("Replay k1", "r again")
    terminal.press("h")
    terminal.see("history  1 stored")
    (result,) = stored(warpback)
    return result["convention"], result["verdict"]


@pytest.mark.parametrize(
    ("path", "flags"),
    [
        ("mine.py", ["--ref", "set/double_py"]),
        ("double_py.py", ["--tasks", "set"]),
        ("set/double_py/submission.py", []),
    ],
)
def test_a_submission(replayer, terminal, path, flags):
    gpumode_folder(replayer, "set/double_py")
    write(replayer, path, SUBMISSION)
    assert replay_first_run(terminal, replayer, path, *flags) == ("gpumode", "correct")


def test_tasks_serve_a_stored_run(replayer, terminal):
    folder = sol_folder(replayer, "all/double", code="def run(x, scale):\n    return 3 * x\n")
    replayer.run("import", (folder / "solution.json").rename(replayer.folder / "mine.json"))
    assert replay_first_run(terminal, replayer, "--tasks", "all") == ("sol-execbench", "wrong")


def test_a_command(replayer, terminal):
    write(replayer, "task/test.py", "import mine\nassert mine.custom_kernel(2) == 4\n")
    write(replayer, "mine.py", SUBMISSION)
    flags = ["--ref", "task", "--check", "python test.py"]
    assert replay_first_run(terminal, replayer, "mine.py", *flags) == ("command", "correct")


def test_cases_are_a_table_with_a_bar_for_each_time(replayer, terminal):
    root = copy_of(replayer.folder, "gpumode", mistake_in("gpumode"))
    terminal.start("--device", "cpu", root / "submission.py", "--ref", root / "row_max")
    terminal.press("r")
    terminal.see("r again", "██████████")
    terminal.see_row("reason", "case 2 (test rows=33")
    terminal.see_row("VERDICT", "TIME", "REFERENCE", "SPEEDUP", "NAME")
    terminal.see_row("case 2 ", " wrong ", "test rows=33")
    terminal.see_row("case 4 ", " correct ", "benchmark rows=512")
