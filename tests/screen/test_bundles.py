"""Versions of several files in the browser."""

import pytest
from agent_logs import THREE_FILES, Claude, load, packed, with_tile


@pytest.fixture
def run(warpback):
    log = Claude().write_all(THREE_FILES).edit(16, 32, "/project/src/tile.h")
    return load(warpback, log)[0]["id"]


def status_row(terminal, text):
    terminal.wait(lambda screen: text in screen.splitlines()[0], f"{text!r} in the top row")


def test_the_source_goes_file_by_file(terminal, run):
    terminal.start()
    terminal.press("v")
    terminal.see("src/k.cu, src/tile.h", "in 3 files")
    terminal.press("]", "]")
    terminal.see_cursor_on("=== file src/k.cu ===")
    terminal.press("]", "j", "j")
    terminal.see_cursor_on("2 constexpr int tile = 32;")
    status_row(terminal, "src/tile.h")
    terminal.press("[", "[")
    status_row(terminal, "src/k.cu")


def test_a_hunk_names_its_file(terminal, run):
    terminal.start()
    terminal.press("d")
    terminal.see("Diff k1 → k2", "+1 -1")
    terminal.see_row("unchanged lines ── src/tile.h")
    terminal.see_row(" 2 + constexpr int tile = 32;")
    status_row(terminal, "src/tile.h")


def test_a_hit_names_its_file_and_opens_there(terminal, run):
    terminal.start()
    terminal.ask("F", "tile = 32")
    terminal.see("k2 src/tile.h", "src/tile.h, line 2")
    terminal.press("Enter")
    terminal.see_cursor_on("2 constexpr int tile = 32;")


def test_an_edited_copy_stays_a_bundle(warpback, small, run):
    small.start("--python", "/no/such/python", env="VISUAL='sed -i s/32/64/'")
    small.press("o")
    small.see("Replay k2, edited")
    small.press("d")
    small.see("── src/tile.h", "+ constexpr int tile = 64;", "+1 -1")
    (copy,) = (warpback.folder / "home").glob("**/edits/*")
    assert warpback.run("cat", "--bundle", copy).stdout == packed(with_tile(64))


def test_a_copy_that_lost_its_first_line_is_not_replayed(small, run):
    small.start(env="VISUAL='sed -i 1d'")
    small.press("o")
    small.see("the copy must still start with", but_not=["Replay"])
