"""Replays from the browser, of plain PyTorch on the CPU."""

import sqlite3
from contextlib import closing

from screen import logs
from sweeps import stored

RIGHT = logs.torch_kernel("return x + x")
WRONG = logs.torch_kernel("return x * 3")
ENDLESS = logs.torch_kernel("while True:", "    pass")


def open_kernels(terminal, warpback, *kernels, flags=(), env=""):
    turns = [logs.turn("run_correctness", code, logs.PASSED) for code in kernels]
    log = logs.write(warpback.folder, "plain", turns)
    terminal.start("--device", "cpu", *flags, log, env=env)
    terminal.press("Enter", "2")
    terminal.see(f"k{len(kernels)} of {len(kernels)}")


def test_a_result_stands_beside_the_logged_one_and_is_stored(replayer, terminal):
    open_kernels(terminal, replayer, WRONG)
    terminal.press("r")
    terminal.see("Replay k1", "LOGGED", "HERE", "r again")
    terminal.see_row("verdict", "correct", "wrong")
    terminal.press("h")
    terminal.see("history  1 stored")
    terminal.press("q")
    terminal.see_row("k1", "✓ correct", "✗ wrong")


def test_the_screen_answers_during_a_replay_which_can_be_cancelled(replayer, small):
    open_kernels(small, replayer, ENDLESS)
    small.press("r")
    small.see("^C cancel", "replaying 1")
    small.press("q", "v")
    small.see("while True", "replaying 1")
    small.press("r", "C-c")
    small.see("cancelled", "r again", but_not=["replaying"])
    small.press("h")
    small.see("history  0 stored")


def test_another_writer_freezes_no_screen_and_loses_no_result(replayer, small):
    open_kernels(small, replayer, WRONG)
    with closing(sqlite3.connect(replayer.db, timeout=60)) as importer:
        importer.execute("BEGIN IMMEDIATE")
        small.press("r")
        small.see_row("verdict", "correct", "wrong")
        small.press("q", "v")
        small.see("return x * 3")
        small.press("Q")
        small.see("waiting for another writer")
    small.see("status=0")
    assert [result["cause"] for result in stored(replayer)] == ["wrong_values"]


def test_quitting_during_a_replay(replayer, small):
    open_kernels(small, replayer, ENDLESS)
    small.press("r")
    small.see("replaying 1")
    small.press("Q")
    small.see("status=0")


def test_replaying_every_version_racing_and_the_audit(replayer, small):
    slow = logs.torch_kernel("for _ in range(1000):", "    y = x * 2", "return y")
    open_kernels(small, replayer, slow, RIGHT, WRONG)
    small.press("R")
    small.see("time by version, replayed", but_not=["replaying"])
    small.see_row("k3", "✓ correct", "✗ wrong")
    small.see_row("k2", "lowest")

    small.press("k", "d", "r")
    small.see("Race k2", "r again")
    small.see_row("race", ":k2 wins")

    small.press("q", "q", "v")
    small.see_row("race", ":k2 beat ", ":k1")

    small.press("q", "q", "A", "V")
    for size in [(160, 48), (80, 24)]:
        small.resize(*size)
        small.see("3 versions")
        small.see_row("refuted", " 1 ")
        small.see_row("passed", "100%* → 67%*")
    small.ask("/", "plain k3")
    small.press("Enter")
    small.see("Audit › plain", "x * 3")


def test_an_edited_copy_is_kept_in_a_run_of_its_own(replayer, small):
    editor = "EDITOR='sed -i s/3/2/' VISUAL="
    open_kernels(small, replayer, WRONG, env=editor)
    small.press("o")
    small.see("Replay k1, edited", "r again")
    small.see_row("verdict", " correct")
    (kept,) = small.see("kept as") and replayer.json("ls", "format=kept")
    small.see_row("kept as", kept["id"][:6] + ":k2")
    versions = replayer.json("kernels", kept["id"])
    assert [(k["parent"], k["replayed_verdict"]) for k in versions] == [
        (None, None),
        (1, "correct"),
    ]
    assert replayer.run("cat", "plain:k1").stdout == WRONG
    small.press("o")
    small.see("the copy was not changed")
    small.press("d")
    small.see("- ", "return x * 3", "return x * 2")
    small.press("q", "h")
    small.see("history  0 stored")
    copies = list((replayer.folder / "home").glob("**/edits/*"))
    assert [copy.read_text() for copy in copies] == [WRONG.replace("3", "2")]


def test_an_editor_that_fails(warpback, small):
    open_kernels(small, warpback, RIGHT, env="VISUAL=false")
    small.press("o")
    small.see("ended with status 1", "k1 of 1")


def test_export(warpback, small):
    open_kernels(small, warpback, RIGHT, flags=["--python", "/no/such/python"])
    small.press("r", "x", "C-u")
    small.ask("", "handed over")
    small.see("wrote handed over", "no sandbox")
    assert (warpback.folder / "handed over/rerun.py").exists()


def test_a_replay_that_cannot_run_says_why(warpback, terminal):
    open_kernels(terminal, warpback, RIGHT, flags=["--python", "/no/such/python"])
    terminal.press("r")
    terminal.see("r again", "/no/such/python")
