"""A database that others read, and output files that are not plain files."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from importing import LOGS, TRAJECTORY, write
from support import BINARY

NOBODY = 65534


class Shared:
    """A copy of the database, in a folder that a user who cannot write the file may enter."""

    def __init__(self, warpback, top):
        top.chmod(0o755)
        self.binary = shutil.copy(BINARY, top)
        self.folder = top / "shared ?#%"
        self.folder.mkdir()
        self.db = Path(shutil.copy(warpback.db, self.folder))

    def protect(self, folder_mode):
        self.db.chmod(0o444)
        self.folder.chmod(folder_mode)

    def ask(self, *words):
        user = NOBODY if os.geteuid() == 0 else None  # root could write
        command = [self.binary, *words, "--db", self.db]
        return subprocess.run(command, user=user, capture_output=True, text=True)


@pytest.fixture
def shared(warpback):
    warpback.run("import", LOGS)
    warpback.run("note", warpback.json("ls")[0]["id"], "read this")
    with tempfile.TemporaryDirectory() as top:
        yield Shared(warpback, Path(top))


@pytest.mark.parametrize("folder_mode", [0o555, 0o777], ids=["read-only", "writable"])
def test_a_reader_leaves_nothing_behind(warpback, shared, folder_mode):
    shared.protect(folder_mode)
    for words in (["ls"], ["notes"], ["stats"], ["grep", "ModelNew"], ["report"]):
        done = shared.ask(*words)
        assert (done.returncode, done.stdout) == (0, warpback.run(*words).stdout), done.stderr
    refused = shared.ask("note", warpback.json("ls")[0]["id"], "mine")
    assert refused.returncode == 2 and "copy it" in refused.stderr
    assert list(shared.folder.iterdir()) == [shared.db]


@pytest.mark.parametrize("has_index", [True, False], ids=["owner at work", "copied with its log"])
def test_a_reader_sees_what_is_still_in_the_log(shared, has_index):
    with closing(sqlite3.connect(shared.db, isolation_level=None)) as owner:
        owner.execute("UPDATE notes SET text = 'newer'")
        if not has_index:
            Path(f"{shared.db}-shm").unlink()
        files = set(shared.folder.iterdir())
        shared.protect(0o777)
        assert "newer" in shared.ask("notes").stdout
        assert set(shared.folder.iterdir()) == files


def test_a_page_is_written_through_a_link_and_keeps_its_mode(warpback):
    page = write(warpback, "page.html", "old" * 9999)
    page.chmod(0o640)
    (warpback.folder / "link").symlink_to(page)
    warpback.run("report", "--html", "link")
    assert (warpback.folder / "link").is_symlink()
    assert page.read_text() == warpback.run("report", "--html", "-").stdout
    assert page.stat().st_mode & 0o777 == 0o640


def test_a_page_is_written_into_a_pipe(warpback):
    pipe = warpback.folder / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    warpback.run("report", "--html", pipe)
    assert os.read(reader, 1 << 16).decode() == warpback.run("report", "--html", "-").stdout
    os.close(reader)
    assert pipe.is_fifo()


@pytest.mark.parametrize("name", ["test.db", "test.db-wal", "soft", "hard"])
def test_a_page_is_never_the_database(warpback, name):
    warpback.run("import", TRAJECTORY)
    (warpback.folder / "soft").symlink_to(warpback.db)
    os.link(warpback.db, warpback.folder / "hard")
    assert "is the database" in warpback.run("report", "--html", name, status=2).stderr
    assert len(warpback.json("ls")) == 1


@pytest.mark.parametrize("command", ["import", "replay"])
@pytest.mark.parametrize("ref", ["", "blank.py"])
def test_an_empty_ref_is_refused(warpback, command, ref):
    write(warpback, "blank.py", " \n")
    kernel = write(warpback, "kernel.py", "class ModelNew: pass\n")
    assert "is empty" in warpback.run(command, kernel, "--ref", ref, status=2).stderr
    assert warpback.json("ls") == []
