"""Notes and tags: written, found, kept through imports, sent, and removed."""

import json
import time

import pytest
from agent_logs import Claude, json_lines
from importing import LOGS, TRAJECTORY, query, write
from run_folders import write_run

KERNEL = "__global__ void {}() {{}}\n"


@pytest.fixture
def run(warpback):
    warpback.run("import", LOGS)
    return warpback.json("ls", "format=popcornbench-json")[0]["id"]


def notes(warpback, *args):
    return [(n["address"], n["text"], n["tags"]) for n in warpback.json("notes", *args)]


def ids(warpback, *words):
    return warpback.run("ls", "--ids", *words, status=None).stdout.split()


def annotate(warpback, run):
    warpback.run("note", run, "worth a figure", "--tag", "paper")
    warpback.run("note", f"{run}:t1", "misreads", "the", "error")
    warpback.run("note", f"{run}:k2", "uses a warp shuffle", "--tag", "trick,Fast", "-t", "#paper")
    return [
        (run, "worth a figure", ["paper"]),
        (f"{run}:t1", "misreads the error", []),
        (f"{run}:k2", "uses a warp shuffle", ["Fast", "paper", "trick"]),
    ]


def test_a_run_a_turn_and_a_version_each_take_a_note(warpback, run):
    assert annotate(warpback, run) == notes(warpback)
    assert warpback.json("ls", run)[0]["tags"] == ["Fast", "paper", "trick"]
    assert "#Fast #paper #trick worth a figure (+2)" in warpback.run("ls").stdout
    kernel = warpback.json("kernels", run)[1]
    assert (kernel["user_note"], kernel["tags"][2]) == ("uses a warp shuffle", "trick")
    assert "#trick uses a warp shuffle" in warpback.run("kernels", run).stdout
    assert "misreads the error" in warpback.run("show", f"{run}:t1").stdout
    assert "uses a warp shuffle" in warpback.run("show", f"{run}:k2").stdout
    assert "worth a figure" in warpback.run("note", run).stdout


def test_text_and_tags_change_apart(warpback, run):
    warpback.run("note", run, "first", "--tag", "a,b")
    assert "the note was: first" in warpback.run("note", run, "second").stderr
    warpback.run("note", run, "--append", "third", "--untag", "A")
    assert notes(warpback) == [(run, "second\nthird", ["b"])]
    warpback.run("note", run, "")
    assert notes(warpback) == [(run, None, ["b"])]
    assert "has no tag 'c'" in warpback.run("note", run, "--untag", "b,c").stderr
    assert query(warpback, "SELECT * FROM notes") == []


@pytest.mark.parametrize(
    "words, cause",
    [
        ([":ref", "x"], "takes no note"),
        ([":k9", "x"], "has no k9"),
        (["", "x", "--tag", "-"], "stands for none"),
        (["", "x", "--tag", ""], "needs a name"),
        (["", "x", "--tag", "a\033b"], "control character"),
        (["", "x", "--tag", "x" * 65], "longer than 64"),
    ],
)
def test_a_wrong_note_changes_nothing(warpback, run, words, cause):
    assert cause in warpback.run("note", run + words[0], *words[1:], status=2).stderr
    assert notes(warpback) == []


def test_filters_search_and_groups(warpback, run):
    annotate(warpback, run)
    for word in ("tag=trick", "tag=FAST", "tag=none,paper", "note:shuffle", "trick", "tag=#trick"):
        assert ids(warpback, word) == [run], word
    assert ids(warpback, "tag=tri") == []
    assert run not in ids(warpback, "tag=-") + ids(warpback, "tag!=trick")
    assert [note[0] for note in notes(warpback, "tag=trick")] == [f"{run}:k2"]
    assert len(notes(warpback, "tag=paper")) == 3
    warpback.run("notes", "tag=none", status=1)

    for text, address in [("misreads", ":t1"), ("#trick", ":k2"), ("worth a", "")]:
        assert [(h["address"], h["in"]) for h in warpback.json("grep", text)] == [
            (run + address, "note")
        ]
    warpback.run("grep", "misreads", "--in", "code,task", status=1)
    groups = {row["group"]: row["runs"] for row in warpback.json("stats", "--by", "tag")}
    assert groups == {"Fast": 1, "paper": 1, "trick": 1, None: len(ids(warpback)) - 1}


def test_a_note_is_found_among_so_many_runs_that_texts_are_scanned(warpback):
    folder = write_run(warpback, "many", [1.0] * 250)
    write(warpback, "many/level_1_problem_1_sample_0_kernel.py", KERNEL.format("a"))
    warpback.run("import", folder)
    run = ids(warpback)[200]
    warpback.run("note", run, "a needle")
    assert warpback.run("grep", "-l", "needle").stdout.split() == [run]


def session(*names):
    log = Claude("Write kernels.")
    for name in names:
        log.write(KERNEL.format(name), f"/project/{name}.cu")
    return json_lines(log.records)


def test_a_note_follows_its_version_through_a_new_import(warpback):
    log = write(warpback, "session.jsonl", session("b"))
    warpback.run("import", log)
    (run,) = ids(warpback)
    warpback.run("note", f"{run}:k1", "on b")
    log.write_text(session("a", "b"))
    warpback.run("import", log)
    assert notes(warpback) == [(f"{run}:k2", "on b", [])]
    log.write_text(session("a", "c"))
    warpback.run("import", log)
    assert notes(warpback) == [(run, "on b", [])]
    assert "version gone" in warpback.run("notes").stdout


def send(warpback):
    sent = write(warpback, "sent.jsonl", warpback.run("notes", "--json").stdout)
    warpback.env["WARPBACK_DB"] = str(warpback.folder / "colleague.db")
    return sent


def test_a_colleague_merges_them_and_loses_none_of_their_own(warpback, run):
    expected = annotate(warpback, run)
    sent = send(warpback)
    warpback.run("import", TRAJECTORY)
    warpback.run("note", run, "not worth a figure", "--tag", "mine")
    assert warpback.json("import", sent)[0]["notes"] == 3
    assert warpback.json("import", sent)[0]["notes"] == 0
    merged = (run, "not worth a figure\nworth a figure", ["mine", "paper"])
    assert notes(warpback) == [merged, *expected[1:]]


@pytest.mark.parametrize("own", [None, "mine"])
def test_blank_lines_do_not_make_a_note_new_again(warpback, run, own):
    text = "\nfirst\n\nsecond\n\n"
    sent = warpback.folder / "sent.json"
    sent.write_text(json.dumps({"address": run, "text": text, "tags": []}))
    if own:
        warpback.run("note", run, own)
    assert [warpback.json("import", sent)[0]["notes"] for _ in range(2)] == [1, 0]
    assert notes(warpback) == [(run, "mine\nfirst\nsecond" if own else text, [])]


def test_notes_that_come_first_wait_for_their_log(warpback, run):
    expected = annotate(warpback, run)
    said = warpback.run("import", send(warpback)).stderr
    assert "not in this database: 3" in said and TRAJECTORY.name in said
    assert "not listed: 3 notes" in warpback.run("notes").stderr
    warpback.run("import", TRAJECTORY)
    assert notes(warpback) == expected


def test_a_folder_of_logs_and_notes_does_not_undo_later_changes(warpback, run):
    annotate(warpback, run)
    write(warpback, "parcel/a.jsonl", send(warpback).read_text())
    folder = write(warpback, "parcel/z.json", TRAJECTORY.read_text()).parent
    time.sleep(0.03)  # a file that has only just changed is always read again
    assert "not in this database" not in warpback.run("import", folder).stderr
    warpback.run("note", f"{run}:t1", "")
    warpback.run("import", folder)
    assert len(notes(warpback)) == 2
    warpback.run("import", folder / "a.jsonl")
    assert len(notes(warpback)) == 3


def test_bad_records_are_named_and_the_rest_go_on(warpback, run):
    records = [
        {"address": f"{run[:6]}:k1", "text": "typed by hand"},
        {"address": "nothing:k1", "text": "x", "tags": []},
        {"address": run, "text": 5, "tags": []},
        {"address": run, "text": "x", "tags": [1]},
        {"address": run, "text": "x", "tags": [], "sha256": "abc"},
        {"address": f"{run}:t0", "text": None, "tags": "a, b"},
    ]
    said = warpback.run("import", write(warpback, "n.jsonl", json_lines(records))).stderr
    assert [f"n.jsonl: line {line}: " in said for line in range(1, 7)] == [0, 1, 1, 1, 1, 0]
    assert notes(warpback) == [(f"{run}:t0", None, ["a", "b"]), (f"{run}:k1", "typed by hand", [])]


def test_other_records_with_an_address_are_no_notes(warpback, run):
    for words in (["grep", "ModelNew"], ["kernels", run]):
        printed = write(warpback, "printed.jsonl", warpback.run(*words, "--json").stdout)
        warpback.run("import", printed, status=1)
    assert notes(warpback) == []


def test_a_note_reaches_no_terminal_and_no_spreadsheet(warpback, run):
    record = {"address": run, "text": "=cmd()\033[2J", "tags": ["\u202e"]}
    warpback.run("import", write(warpback, "n.jsonl", json.dumps(record)))
    for words in (["notes"], ["ls"], ["show", run], ["note", run], ["notes", "--latex"]):
        shown = warpback.run(*words).stdout
        assert "=cmd()" in shown and "\033" not in shown and "\u202e" not in shown
    assert ",'=cmd()" in warpback.run("notes", "--csv").stdout


def test_rm_says_how_many_notes_go(warpback, run):
    annotate(warpback, run)
    assert "would remove" in (said := warpback.run("rm", "-n", run).stdout) and "3 notes" in said
    assert len(notes(warpback)) == 3
    assert "and its 3 notes" in warpback.run("rm", run).stdout
    assert query(warpback, "SELECT * FROM notes") == []
