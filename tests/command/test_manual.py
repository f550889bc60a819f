"""The man page and completion know whatever --help knows."""

import json
import re
import shutil
import subprocess

import pytest
from screen.terminal import Terminal
from support import BINARY, FIXTURES, ROOT

LOG = FIXTURES / "logs/softmax_trajectory.json"


def commands(warpback):
    listed = warpback.run("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    return [line.split()[0] for line in listed.splitlines()]


def flags(warpback, command):
    listed = warpback.run(command, "--help").stdout.partition("\nOptions:\n")[2]
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", listed.partition("\n\n")[0], re.MULTILINE)


def offers(warpback, *words, files=False):
    printed = warpback.run("manual", "complete", "--", *words, status=int(files)).stdout
    return [line.partition("\t")[0] for line in printed.splitlines()]


def test_every_command_and_flag_is_in_the_man_page_and_is_completed(warpback):
    page = warpback.run("manual", "man").stdout.replace("\\-", "-")
    names = commands(warpback)
    assert offers(warpback, "") == names
    assert "export" in names
    assert ".SS manual" not in page
    for name in names:
        general = page.partition(".SH COMMANDS")[0]
        section = page.partition(f".SS {name}\n")[2].partition(".SS ")[0]
        assert all(f"\\fB{flag}\\fR" in general + section for flag in flags(warpback, name))
        assert offers(warpback, name, "--") == flags(warpback, name)


@pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")
def test_the_man_page_formats_without_warnings(warpback):
    page = warpback.run("manual", "man").stdout
    done = subprocess.run(
        ["groff", "-man", "-ww", "-Tutf8", "-P-cbou"], input=page, capture_output=True, text=True
    )
    assert done.stderr == ""
    assert "warpback cat --raw softmax:final" in done.stdout


def test_values_of_flags(warpback):
    assert offers(warpback, "replay", "--builder", "") == ["auto", "nvrtc", "stock"]
    assert offers(warpback, "ls", "--color=a") == ["--color=auto", "--color=always"]
    assert offers(warpback, "replay", "--device", "") == ["cpu"]
    assert offers(warpback, "replay", "--seed", "") == []
    assert offers(warpback, "replay", "--ref", "", files=True) == []
    assert offers(warpback, "--db", "absent.db", "exp", files=True) == ["export"]
    assert not (warpback.folder / "absent.db").exists()


def test_runs_and_their_versions(warpback):
    warpback.run("--db", "other.db", "import", LOG)
    (run,) = warpback.json("ls", "--db", "other.db")
    assert offers(warpback, "show", "") == []
    assert offers(warpback, "--db=other.db", "show", "") == [run["problem"]]
    assert offers(warpback, "rm", "--db", "other.db", run["id"][:4]) == [run["id"]]
    assert offers(warpback, "diff", "a:k1", "a:f") == ["a:final"]


def test_a_name_that_a_shell_would_read_is_not_offered(warpback):
    log = warpback.folder / "odd_trajectory.json"
    log.write_text(json.dumps({**json.loads(LOG.read_text()), "problem_name": "a; $(b)"}))
    warpback.run("import", log)
    assert "$(b)" in warpback.json("ls")[0]["problem"]
    assert offers(warpback, "show", "") == []


SHELLS = {
    "bash": ("bash --norc", ". ./completion.bash"),
    "zsh": ("zsh -f", "fpath=($PWD $fpath); autoload compinit; compinit -uD"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_real_shell(warpback, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    shutil.copy(ROOT / "cli/help/completion.bash", warpback.folder)
    shutil.copy(ROOT / "cli/help/completion.zsh", warpback.folder / "_warpback")
    (warpback.folder / "bin").mkdir()
    (warpback.folder / "bin/warpback").symlink_to(BINARY)
    (warpback.folder / "my task.py").touch()
    start, load = SHELLS[shell]
    terminal = Terminal(warpback, 160, 24)
    try:
        terminal.shell(f"PATH=$PWD/bin:$PATH PS1='in shell> ' {start}")
        terminal.see("\nin shell>")
        terminal.shell(f"{load}; echo ready-$((1 + 1))")
        terminal.see("ready-2\nin shell>")
        terminal.type("warpback repl\tx:fi\t--bui\tnv\t--color=ne\t--ref my\t--ref=my\t")
        terminal.see(
            r"warpback replay x:final --builder nvrtc --color=never --ref my\ task.py"
            r" --ref=my\ task.py"
        )
    finally:
        terminal.close()
