"""Versions of several files, rebuilt from transcripts."""

import sqlite3
from contextlib import closing

import pytest
from agent_logs import (
    HEADER,
    INCLUDER,
    KERNEL,
    LOADER,
    THREE_FILES,
    Claude,
    Codex,
    history,
    load,
    packed,
    with_block,
    with_tile,
)
from importing import query

FIRST, SECOND = packed(THREE_FILES), packed(with_tile(32))
TILE, SOURCE, ENTRY = "/project/src/tile.h", "/project/src/k.cu", "/project/solution.py"


def started(prompt="Make it faster."):
    return Claude(prompt).write_all(dict(reversed(THREE_FILES.items())))


def test_an_edit_to_a_header_makes_one_version_of_the_entry(warpback):
    assert history(warpback, started().edit(16, 32, TILE)) == [FIRST, SECOND]
    uses = query(warpback, "SELECT kernel, previous, path FROM uses")
    assert uses == [(1, None, ENTRY), (2, 1, ENTRY)]
    kernel = warpback.json("kernels", warpback.json("ls")[0]["id"])[1]
    assert (kernel["files"], kernel["lineage"]) == (list(THREE_FILES), "k1 +1 -1")
    assert kernel["final"] and kernel["lines"] == "".join(THREE_FILES.values()).count("\n")


def test_files_join_as_they_are_written_and_the_whole_is_final(warpback):
    log = Claude("Tune k.cu.").write(INCLUDER, SOURCE).write(HEADER, TILE).write(LOADER, ENTRY)
    assert history(warpback, log) == [INCLUDER, packed({"k.cu": INCLUDER, "tile.h": HEADER}), FIRST]
    assert query(warpback, "SELECT final_kernel FROM runs") == [(3,)]


def test_a_patch_of_two_files_makes_one_version(warpback):
    added = "".join(
        f"*** Add File: {path}\n" + "".join("+" + line for line in text.splitlines(True))
        for path, text in THREE_FILES.items()
    )
    changed = (
        "*** Update File: src/tile.h\n@@\n-constexpr int tile = 16;\n+constexpr int tile = 32;\n"
        "*** Update File: src/k.cu\n@@\n-    x[0] *= 2;\n+    x[0] *= 3;\n"
    )
    log = Codex()
    for body in added, changed:
        log.call("apply_patch", f"*** Begin Patch\n{body}*** End Patch\n", "Success.")
    assert history(warpback, log) == [FIRST, SECOND.replace("*= 2", "*= 3")]
    assert query(warpback, "SELECT previous FROM uses") == [(None,), (1,)]


def test_files_that_were_only_read_are_where_the_run_starts(warpback):
    log = Claude().read(LOADER, ENTRY).read(INCLUDER, SOURCE).read(HEADER, TILE)
    assert history(warpback, log) == []
    assert history(warpback, log.edit(16, 32, TILE)) == [FIRST, SECOND]


def test_a_header_that_is_read_later_completes_the_version(warpback):
    log = Claude().write(INCLUDER, SOURCE).read(HEADER, TILE).read(HEADER, TILE)
    assert history(warpback, log) == [INCLUDER, packed({"k.cu": INCLUDER, "tile.h": HEADER})]


@pytest.mark.parametrize("command", ["sed -i 's/1/2/' src/tile.h", "git stash"])
def test_doubt_about_a_part_is_doubt_about_the_whole(warpback, command):
    log = started().bash(command).write(LOADER + "x = 1\n", ENTRY)
    after = packed(THREE_FILES | {"solution.py": LOADER + "x = 1\n"})
    assert history(warpback, log) == [FIRST, "gap", ("doubtful", after)]
    assert query(warpback, "SELECT note FROM kernels")[1][0].startswith("src/")
    log.read(INCLUDER, SOURCE).read(HEADER, TILE)
    assert history(warpback, log)[-1] == after


def test_an_edit_to_a_header_that_the_log_never_shows_is_a_gap(warpback):
    log = Claude().write(INCLUDER, SOURCE).edit(16, 32, TILE).edit(128, 256, SOURCE)
    later = INCLUDER.replace("128", "256")
    assert history(warpback, log) == [INCLUDER, "gap", ("doubtful", later)]


def test_a_test_script_never_takes_the_kernels_place(warpback):
    script = '#include "k.cu"\nint main() {}\n'
    log = Claude().write().write(script, "/project/test_k.cu").edit(128, 256)
    both = packed({"test_k.cu": script, "k.cu": KERNEL})
    assert history(warpback, log) == [KERNEL, both, with_block(256)]


def test_a_binding_is_the_entry_of_the_sources_behind_its_header(warpback):
    files = {"main.cpp": '#include "k.h"\nPYBIND11_MODULE(a, m) {}\n', "k.h": "", "k.cu": KERNEL}
    log = Claude().write_all(files).edit(128, 256)
    assert history(warpback, log) == [packed(files), packed(files | {"k.cu": with_block(256)})]


@pytest.mark.parametrize(
    "path, text, old, new",
    [
        ("k.cu", KERNEL + '// #include "a.h"\n', "// ", ""),
        ("k.cu", KERNEL + '/* x\n#include "a.h"\n// */\n', "/* x", ""),
        ("k.py", LOADER + 'load(\n    "b.h",\n)\n', "b.h", "a.h"),
        ("k.py", LOADER + "from . import (\n    other,\n)\n", "other", "a"),
    ],
)
def test_a_small_edit_brings_a_file_and_its_undoing_drops_it(warpback, path, text, old, new):
    log = Claude().write_all({"a.h": HEADER, "a.py": "", path: text})
    log.edit(old, new, path).write(text, "/project/" + path)
    first, second, third = history(warpback, log)
    assert first == third == text and "=== file a." in second


def test_a_source_joins_once_the_entry_stops_defining_its_function(warpback):
    launch = "void launch() {}\n"
    files = {"k.cu": '#include "op.h"\n' + KERNEL + launch, "op.h": "void launch();\n"}
    log = Claude().write_all(files | {"op.cpp": launch}).edit(launch, "")
    moved = files | {"k.cu": files["k.cu"].replace(launch, ""), "op.cpp": launch}
    assert history(warpback, log) == [packed(files), packed(moved)]


def test_sibling_modules_join_but_the_tasks_files_do_not(warpback):
    entry = "from task import input_t\nfrom ops import fast\n\ndef custom_kernel(data): pass\n"
    files = {"submission.py": entry, "ops/__init__.py": "", "ops/fast.py": "x = 1\n"}
    log = Claude().read("input_t = int\n", "/project/task.py").write_all(files)
    log.edit(1, 2, "/project/ops/fast.py")
    assert history(warpback, log) == [packed(files), packed(files | {"ops/fast.py": "x = 2\n"})]


@pytest.mark.parametrize("path", ["../up.h", "/etc/up.h", "src/../../up.h", "$(x).h", ".hidden.h"])
def test_no_path_leads_out_of_the_bundle(warpback, path):
    text = f'#include "{path}"\n' + KERNEL
    log = Claude().write(HEADER, path if path[0] == "/" else "/project/" + path).write(text)
    assert history(warpback, log) == [text]


def test_importing_again_keeps_the_run_and_its_replays(warpback):
    log = Claude().write(INCLUDER, SOURCE)
    (run,) = load(warpback, log)
    with closing(sqlite3.connect(warpback.db)) as database, database:
        database.execute(
            """INSERT INTO replays (run, kernel_text, replayed_at, verdict, result)
               SELECT run, text, '2026-01-01T00:00:00Z', 'compiled', '{"verdict": "compiled"}'
               FROM kernels"""
        )
    assert [each["id"] for each in load(warpback, log.write(HEADER, TILE))] == [run["id"]]
    verdicts = [kernel["replayed_verdict"] for kernel in warpback.json("kernels", run["id"])]
    assert verdicts == ["compiled", None]
