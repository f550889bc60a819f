"""Each way of shipping gives a warpback that works away from the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import support
from replay_cases import KERNELS
from screen import terminal as terminals
from support import BINARY, FIXTURES, ROOT

PORTABLE = Path(f"{BINARY}-portable")
needs_dpkg = pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def make(*args, binary=BINARY):
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    return output_of("make", "-s", "-C", ROOT, f"WARPBACK={binary}", *args, env=env).strip()


def files_below(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def use(replayer, monkeypatch):
    """Imports, browses and replays with another binary."""

    def check(binary):
        monkeypatch.setattr(support, "BINARY", binary)
        monkeypatch.setattr(terminals, "BINARY", binary)
        replayer.run("import", FIXTURES / "logs/softmax_trajectory.json")
        (run,) = replayer.json("ls")
        terminal = terminals.Terminal(replayer, 120, 24)
        try:
            assert run["problem"] in terminal.start()
        finally:
            terminal.close()
        kernel, task = KERNELS / "strict/honest.py", KERNELS / "tasks/double_relu.py"
        (result,) = replayer.json("replay", kernel, "--ref", task, "--device", "cpu", timeout=300)
        assert result["verdict"] == "correct"

    return check


def test_install_and_uninstall(tmp_path, use):
    stage = tmp_path / "a stage"
    places = (f"DESTDIR={stage}", "PREFIX=/opt/tools")
    root = stage / "opt/tools"
    (root / "bin").mkdir(parents=True)
    (root / "bin/other").touch()
    make("install", *places)
    assert files_below(root) >= {
        "share/man/man1/warpback.1",
        "share/bash-completion/completions/warpback",
        "share/zsh/site-functions/_warpback",
        "share/doc/warpback/LICENSE",
        "share/doc/warpback/docs/install.md",
    }
    use(root / "bin/warpback")
    make("uninstall", *places)
    assert files_below(stage) == {"opt/tools/bin/other"}
    assert not (root / "share/doc/warpback").exists()


def test_a_tilde_in_the_prefix_is_the_home_folder(tmp_path):
    make("install", "PREFIX=~/.local", f"HOME={tmp_path}")
    assert (tmp_path / ".local/bin/warpback").exists()


@needs_dpkg
@pytest.mark.skipif(not PORTABLE.exists(), reason="needs 'make portable'")
def test_the_tarball_needs_only_glibc_and_carries_its_licences(tmp_path, use):
    root = tmp_path / "unpacked"
    root.mkdir()
    tarball = make("dist", f"DIST={tmp_path}", binary=PORTABLE)
    output_of("tar", "-xzf", tarball, "-C", root, "--strip-components=1")
    needed = re.findall(r"NEEDED +lib(\w+)\.", output_of("objdump", "-p", root / "bin/warpback"))
    assert {"c"} <= set(needed) <= {"c", "m", "dl", "pthread"}
    docs = root / "share/doc/warpback"
    sources = re.findall(r"apt-get source (\S+)=", (docs / "licenses/README").read_text())
    assert {"nettle", "libseccomp", "ncurses", "jansson", "libyaml"} <= set(sources)
    assert files_below(docs / "licenses") >= {*sources, "LGPL-2.1", "LGPL-3", "GPL-3"}
    output_of("tar", "-xzf", docs / "source.tar.gz", "-C", tmp_path)
    (source,) = tmp_path.glob("warpback-*/Makefile")
    assert "warpback-portable" in output_of("make", "-n", "-C", source.parent, "portable")
    use(root / "bin/warpback")


@needs_dpkg
def test_the_debian_package(tmp_path, use):
    root = tmp_path / "unpacked"
    package = make("deb", f"DIST={tmp_path}")
    assert "libsqlite3" in output_of("dpkg-deb", "--field", package, "Depends")
    output_of("dpkg-deb", "--extract", package, root)
    assert files_below(root) >= {
        "usr/share/man/man1/warpback.1.gz",
        "usr/share/zsh/vendor-completions/_warpback",
        "usr/share/doc/warpback/copyright",
    }
    use(root / "usr/bin/warpback")
