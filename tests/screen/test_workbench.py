"""Notes, the layout of CUDA, a sweep's curve and failures, a kept run, and the first screen."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from importing import TRAJECTORY, query, write
from run_folders import write_baseline, write_run
from screen import logs
from support import BINARY
from sweeps import PATIENCE_S, REFERENCE, candidate


def notes(warpback):
    return [(n["address"].partition(":")[2], n["text"], n["tags"]) for n in warpback.json("notes")]


def test_notes_are_written_listed_and_opened(warpback, sweep, terminal):
    terminal.start()
    terminal.ask("w", "a clean solve")
    terminal.ask("#", "paper, good")
    terminal.see_row("double", "#good")
    terminal.see("#good #paper a clean solve")
    terminal.press("Enter", "j")
    terminal.ask("w", "fixes the name")
    terminal.see_row("✎ 1", "run_correctness")
    terminal.press("2")
    terminal.ask("#", "revert")
    terminal.see_row("k4 ✎")
    assert notes(warpback) == [
        ("", "a clean solve", ["good", "paper"]),
        ("t1", "fixes the name", []),
        ("k4", None, ["revert"]),
    ]

    terminal.press("q", "O", "j")
    terminal.see_cursor_on("fixes the name")
    terminal.press("w")
    terminal.see(":t1 fixes the name")
    terminal.ask("", ", at last")
    terminal.see_cursor_on("fixes the name, at last")
    terminal.press("Enter")
    terminal.see("Turn 1")
    terminal.see_row("my note", "fixes the name, at last")


def test_tags_filter_group_and_are_searched(warpback, sweep, small):
    run = warpback.json("ls", "stalled")[0]["id"]
    warpback.run("note", f"{run}:k1", "never handed in", "--tag", "odd")
    small.start()
    small.ask("f", "tag=odd")
    small.see("1 of 1", "stalled")
    small.press("Escape")
    small.see("3 of 3")
    small.press("S", *"bbbb")
    small.see_row("TAG", "RUNS")
    small.press("j", "Enter")
    small.see("Sweep › odd", "stalled", "1 of 1")
    small.ask("F", "handed in")
    small.see_row("k1 user note", "never handed in")
    small.press("Enter")
    small.see_row("my note", "#odd never handed in")


def test_a_bad_tag_is_asked_for_again_and_a_note_waits_for_another_writer(warpback, sweep, small):
    small.start()
    small.ask("#", "-")
    small.see("cannot be a tag", "tags on ")
    with closing(sqlite3.connect(warpback.db, timeout=60)) as importer:
        importer.execute("BEGIN IMMEDIATE")
        small.ask("", "1")
        small.ask("w", "typed meanwhile")
        small.press("j")
        small.see("2 of 3")
        small.press("Q")
    small.see("status=0")
    assert notes(warpback) == [("", "typed meanwhile", ["-1"])]


def test_a_colleagues_file_opens_as_its_notes(warpback, sweep, terminal):
    run = warpback.json("ls", "stalled")[0]["id"]
    record = f'{{"address": "{run}:t2", "text": "look here", "tags": ["odd"]}}'
    terminal.start(write(warpback, "sent.jsonl", record))
    terminal.see("Runs › Notes")
    terminal.see_row("stalled", "t2", "#odd look here")


def test_rm_asks_before_notes_go(warpback, sweep, small):
    warpback.run("note", "stalled", "keep me")
    for answer, status, runs in [("", 1, 3), ("y", 0, 2)]:
        small.start("rm", "stalled", shows="would also remove 1 note; go on?")
        small.shell(answer)
        small.see(f"status={status}")
        assert len(warpback.json("ls")) == runs
        small.shell("clear")
        small.see(but_not=["go on?"])


def test_one_key_lays_cuda_out_in_the_source_and_the_diff(warpback, terminal):
    crammed = 'source = """\n__global__ void k(int*x){int i=0;if(i<2){x[i]=%d;}}\n"""\n'
    turns = [logs.turn("compile_kernel", crammed % value, "compiled") for value in (1, 2)]
    terminal.start(logs.write(warpback.folder, "crammed", turns))
    terminal.press("v")
    terminal.see("{int i=0;if")
    terminal.press("L")
    terminal.see("laid out", "    int i = 0;", "        x[i] = 2;")
    terminal.press("d")
    terminal.see("        x[i] = 1;", "        x[i] = 2;", "+1 -1")
    terminal.press("L")
    terminal.see("{x[i]=1;}}", "{x[i]=2;}}", but_not=["laid out"])


def test_a_sweep_shows_its_failures_its_curve_and_how_few_they_are(warpback, terminal):
    folder = write_run(warpback, "run", [2.0, 12.0, "wrong", "disk"])
    warpback.run("import", folder, "--baseline", write_baseline(warpback))
    terminal.start()
    terminal.press("S")
    terminal.see_row("alpha", "50%*", "25%*", "1.75x*")
    terminal.see("only 4 judged")
    terminal.see_row("disk full", "▆", "1  machine")
    terminal.press("Tab", "G")
    terminal.see_row(" 2 ", "▆", "25%*")


def test_a_kept_file_opens_at_its_history(replayer, small):
    write(replayer, "mine.ref.py", REFERENCE)
    for body in ("time.sleep(0.002); return x + x", "return x + x"):
        write(replayer, "mine.py", candidate(body))
        replayer.run("replay", "mine.py", "--keep", "--device", "cpu", timeout=PATIENCE_S)
    small.start("mine.py")
    for size in [(160, 48), (80, 24)]:
        small.resize(*size)
        small.see("k2 of 2", "FIGURE", "GAIN")
        small.see_row("k2", "%", "✓ correct")
    small.press("d")
    small.see("Diff k1 → k2", "time.sleep")


def test_an_empty_database_offers_the_examples(terminal):
    terminal.start()
    terminal.see("No runs yet", "warpback PATH...", "e examples")
    terminal.press("e")
    terminal.see("these are examples", "1 of 13", but_not=["No runs yet"])


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_a_colleagues_browser_follows_the_owner_and_never_locks_them_out(warpback, small, journal):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        binary, warpback.db = shutil.copy(BINARY, folder), folder / "shared.db"
        warpback.env["WARPBACK_DB"] = str(warpback.db)
        warpback.run("import", TRAJECTORY)
        query(warpback, f"PRAGMA journal_mode = {journal}")
        small.shell(f"setpriv --reuid=65534 {binary} --db {warpback.db}")
        small.see("1 of 1")
        for text in ("first remark", "second remark"):
            warpback.run("note", "softmax", text)
            small.see(text)
        small.ask("#", "mine")
        small.see("not stored", "readonly")
        assert {path.stat().st_uid for path in folder.iterdir()} == {0}
