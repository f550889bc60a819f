"""warpback diff."""

import subprocess

import pytest
from example_runs import PASSED, WRONG, add_run, kernel, on_terminal, turn


def files(warpback, left, right):
    paths = warpback.folder / "left.py", warpback.folder / "right.py"
    for path, text in zip(paths, (left, right)):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return paths


@pytest.mark.parametrize("context", [0, 3])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        (b"a\nb\n", b"a\nb"),
        (b"a\nb", b"a\nb\nc\n"),
        (b"a\r\nb\r\nc\r\n", b"a\r\nB\r\nc\r\n"),
        (b"a\r\nb\n", b"a\nb\r\n"),
        (b"", b"a\n"),
        (b"a\n", b""),
        (b"-- a\n\xff\x1b\n", b"++ a\n\xfe\x1b\n\\ b\n"),
        (b"a\n" + b"same\n" * 20 + b"z", b"same\n" * 20 + b"y"),
    ],
)
def test_patch_gives_the_right_side_exactly(warpback, left, right, context):
    paths = files(warpback, left, right)
    patch = warpback.run("diff", "-u", "-U", context, *paths, status=1, text=False).stdout
    subprocess.run(["patch", "--quiet", "--fuzz=0", paths[0]], input=patch, check=True)
    assert paths[0].read_bytes() == right


def test_versions_by_address(warpback):
    turns = [
        turn("run_correctness", kernel(), WRONG),
        turn("run_correctness", kernel("y[i] = -x[i];"), PASSED),
    ]
    run = add_run(warpback, "copy.py", turns)
    assert warpback.run("diff", "copy:k2", "copy:best").stdout == ""
    patch = warpback.run("diff", "copy:k1", "k2", status=1).stdout
    assert patch.startswith(f"--- {run}:k1\n+++ {run}:k2\n@@ -1,7 +1,7 @@ copy\n")
    columns = on_terminal(warpback, "diff", "copy:k1", "k2", width=120, NO_COLOR="1")
    rows = [[half.strip() for half in line.split("|")] for line in columns.splitlines()]
    assert rows[0] == [f"{run}:k1  logged wrong", f"{run}:k2  logged correct"]
    assert ["4~     y[i] = x[i];", "4~     y[i] = -x[i];"] in rows
    assert "k3" in warpback.run("diff", "copy:k1", "k3", status=2).stderr


def test_columns_wrap_and_lose_nothing(warpback):
    paths = files(warpback, "x" * 100 + "\n", "\u6f22" * 50 + "\n")
    text = warpback.run("diff", "-y", "-W", 40, *(path.name for path in paths), status=1).stdout
    assert (text.count("x"), text.count("\u6f22")) == (100, 50)
    assert max(len(line) + line.count("\u6f22") for line in text.splitlines()) <= 40


def test_columns_show_a_changed_line_ending(warpback):
    text = warpback.run("diff", "-y", *files(warpback, "a\r\nb", "a\nb\n"), status=1).stdout
    assert "a^M" in text
    assert "b [no newline]" in text


@pytest.mark.parametrize(
    ("flag", "right"),
    [
        ("-w", kernel("y[i]=x[i];\n")),
        ("--ignore-comments", "# note\n" + kernel("y[i] = x[i]; // copy")),
        ("--cuda-only", kernel() + "extra = 1\n"),
    ],
)
def test_what_is_ignored_is_no_difference(warpback, flag, right):
    paths = files(warpback, kernel(), right)
    warpback.run("diff", *paths, status=1)
    assert warpback.run("diff", flag, *paths).stdout == ""
    paths[1].write_text(right.replace("int i", "long i"))
    patch = warpback.run("diff", flag, *paths, status=1).stdout
    subprocess.run(["patch", "--quiet", paths[0]], input=patch, text=True, check=True)
    assert paths[0].read_text() == kernel().replace("int i", "long i")


def test_layout_shows_only_the_statement_that_changed(warpback):
    crammed = "__global__ void k(int*x){int i=0;if(i<2){x[i]=%d;}}\n"
    for name, value in (("a.cu", 1), ("b.cu", 2)):
        (warpback.folder / name).write_text(crammed % value)
    done = warpback.run("diff", "-u", "--layout", "a.cu", "b.cu", status=1)
    changes = [line for line in done.stdout.splitlines()[2:] if line[0] in "+-"]
    assert changes == ["-        x[i] = 1;", "+        x[i] = 2;"]
    assert "does not apply" in done.stderr
