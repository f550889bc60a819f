"""Versions and tasks of several files: read from disk, printed, compared and searched."""

import hashlib
import os
import random
import shutil
import subprocess
import time

import pytest
from agent_logs import HEADER, KERNEL, LOADER, TASK, THREE_FILES, packed, with_tile

SUBMISSION = "import task, utils\n\ndef custom_kernel(data): pass\n"


def save(warpback, name, files):
    """Writes the files to a folder, and returns the first one's path."""
    for path, text in files.items():
        file = warpback.folder / name / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    return warpback.folder / name / next(iter(files))


def whole(warpback, address):
    return warpback.run("cat", "--bundle", address, text=False).stdout.decode()


def imported(warpback, *words):
    warpback.run("import", *words)
    return warpback.json("ls")[-1]["id"]


def test_a_file_brings_what_it_uses_and_nothing_else(warpback):
    entry = save(warpback, "a", THREE_FILES | {"src/old.cu": KERNEL, "notes.py": ""})
    assert whole(warpback, entry) == packed(THREE_FILES)
    done = warpback.run("cat", "--bundle", "solution.py", cwd=entry.parent)
    assert done.stdout == packed(THREE_FILES)


def test_a_file_alone_keeps_its_hash(warpback):
    run = imported(warpback, save(warpback, "a", {"solution.py": LOADER, "other.cu": KERNEL}))
    (kernel,) = warpback.json("kernels", run)
    assert kernel["sha256"] == hashlib.sha256(LOADER.encode()).hexdigest()
    assert len(kernel["files"]) == 1
    assert warpback.run("cat", "--file", kernel["files"][0], run).stdout == LOADER


def test_nothing_comes_from_outside_the_folder(warpback):
    text = '#include "../up.h"\n#include "out.h"\n#include "dir/up.h"\n#include "pipe.h"\n'
    files = {"k.cu": text + '#include "in.h"\n', "real.h": HEADER, "../up.h": "secret"}
    entry = save(warpback, "a/b", files)
    (entry.parent / "out.h").symlink_to("../up.h")
    (entry.parent / "dir").symlink_to("..")
    (entry.parent / "in.h").symlink_to("real.h")
    os.mkfifo(entry.parent / "pipe.h")
    assert whole(warpback, entry) == packed({"k.cu": files["k.cu"], "in.h": HEADER})


def test_the_tasks_own_files_stay_out(warpback):
    files = {"s.py": SUBMISSION, "task.py": "", "utils.py": ""}
    assert whole(warpback, save(warpback, "a", files)) == packed(files)
    assert whole(warpback, save(warpback, "a", files | {"task.yml": ""})) == SUBMISSION


def test_a_published_name_becomes_a_safe_one(warpback):
    entry = save(warpback, "a", {"my X_solution.py.txt": SUBMISSION, "utils.py": ""})
    run = imported(warpback, entry)
    assert warpback.json("kernels", run)[0]["files"] == ["my_X_solution.py", "utils.py"]


@pytest.mark.parametrize("count, size", [(500, 1), (2, 9 << 20), (1, 17 << 20)])
def test_too_much_is_refused(warpback, count, size):
    text = "".join(f'#include "{n}.h"\n' for n in range(count)) + KERNEL
    entry = save(warpback, "a", {"k.cu": text} | {f"{n}.h": " " * size for n in range(count)})
    for command, status in ("cat", 2), ("import", 1):
        message = warpback.run(command, entry, status=status).stderr
        assert "500 files or 16 MB" in message or "0.h': it is larger than" in message


def test_import_stores_the_files_and_sees_a_header_change(warpback):
    entry = save(warpback, "a", THREE_FILES | {"solution.py": LOADER.replace("New", "")})
    for file in entry.parent.rglob("*.*"):
        os.utime(file, (time.time() - 60,) * 2)
    first = imported(warpback, entry)
    save(warpback, "a", {"src/tile.h": with_tile(32)["src/tile.h"]})
    warpback.run("import", entry)
    shutil.rmtree(entry.parent)
    (second,) = {run["id"] for run in warpback.json("ls")} - {first}
    assert "+constexpr int tile = 32;" in warpback.run("diff", first, second, status=1).stdout
    assert "3 files" in warpback.run("kernels", first).stdout


def test_cat_prints_one_file_and_names_the_others(warpback):
    run = imported(warpback, save(warpback, "a", THREE_FILES))
    done = warpback.run("cat", run)
    assert done.stdout == LOADER and "also has src/k.cu, src/tile.h" in done.stderr
    done = warpback.run("cat", "--file", "./src/tile.h", run)
    assert (done.stdout, done.stderr) == (HEADER, "")
    assert "it has solution.py, src/" in warpback.run("cat", "--file", "x", run, status=2).stderr
    warpback.run("cat", "--file", "x", "--bundle", run, status=2)


@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", "\r\n")])
def test_a_saved_bundle_is_a_source(warpback, start, line_end):
    saved = save(warpback, "a", {"k": start + packed(THREE_FILES).replace("\n", line_end)})
    files = {path: text.replace("\n", line_end) for path, text in THREE_FILES.items()}
    assert whole(warpback, saved) == whole(warpback, imported(warpback, saved)) == packed(files)


def test_a_task_of_several_files(warpback):
    task = save(warpback, "t", {"task.py": packed({"reference.py": TASK, "task.yml": "a: 1\n"})})
    run = imported(warpback, save(warpback, "a", THREE_FILES), "--ref", task)
    assert warpback.run("cat", run + ":ref").stdout == TASK
    assert warpback.run("cat", "--file", "task.yml", run + ":ref").stdout == "a: 1\n"
    shown = warpback.run("show", run).stdout
    assert "also has task.yml" in shown and "a: 1" not in shown
    assert "=== file task.yml ===\n       1  a: 1\n" in warpback.run("show", run + ":ref").stdout


def test_a_hit_has_its_file_and_its_line_there(warpback):
    run = imported(warpback, save(warpback, "a", THREE_FILES))
    hits = [(hit["file"], hit["line"]) for hit in warpback.json("grep", "tile")]
    assert hits == [("src/k.cu", 1), ("src/tile.h", 2)]
    assert warpback.run("grep", "= 16").stdout.startswith(f"{run}:k1 code src/tile.h:2: const")
    warpback.run("grep", "=== file", status=1)


def test_a_hunk_has_its_file_and_its_lines_there(warpback):
    renamed = {"other.py": LOADER} | dict(list(THREE_FILES.items())[1:])
    left, right = save(warpback, "a", renamed), save(warpback, "b", with_tile(32))
    lines = warpback.run("diff", "-y", left, right, status=1).stdout.splitlines()
    assert [line for line in lines if line.startswith("@@")] == ["@@ src/tile.h"]
    assert lines[-2].split()[:2] == ["2~", "constexpr"] and lines[-1] == "+1 -1"
    assert warpback.run("diff", left, save(warpback, "c", THREE_FILES)).stdout == ""


def test_a_plain_source_is_compared_with_its_namesake(warpback):
    left = save(warpback, "a", {"k.cu": THREE_FILES["src/k.cu"]})
    patch = warpback.run("diff", left, save(warpback, "b", THREE_FILES), status=1).stdout
    assert [line[4:] for line in patch.splitlines() if line.startswith("+++")] == [
        "b/solution.py",
        "b/src/tile.h",
    ]


def test_ignored_changes_stay_ignored_in_any_file(warpback):
    left = save(warpback, "a", {"k": packed(THREE_FILES)})
    other = THREE_FILES | {"src/tile.h": HEADER + "// new\n", "more.py": "# new\n"}
    right = save(warpback, "b", {"k": packed(other)})
    assert warpback.run("diff", "--ignore-comments", left, right).stdout == ""
    assert "more.py" not in warpback.run("diff", "--cuda-only", left, right, status=1).stdout


@pytest.mark.parametrize("seed", range(20))
def test_the_patch_turns_one_folder_into_the_other(warpback, seed):
    rng = random.Random(seed)

    def draw():
        names = ["k.py", *rng.sample(["a.h", "b.h", "src/c.cu", "src/d.cu"], rng.randrange(1, 4))]
        lines = ["x\n", "y\n", "\n", "z"]
        return {name: "".join(rng.choices(lines, k=rng.randrange(4) ** 2)) for name in names}

    sides = draw(), draw()
    left, right = (save(warpback, str(n), {"k": packed(files)}) for n, files in enumerate(sides))
    folder = save(warpback, "work", sides[0]).parent
    patch = warpback.run("diff", left, right, status=int(sides[0] != sides[1])).stdout
    subprocess.run(["patch", "-s", "-p1"], input=patch, text=True, cwd=folder, check=True)
    files = {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*.*")}
    assert files == sides[1]
