"""The guards, tried against files, listeners and processes that these tests set up themselves."""

import json
import os
import pty
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from replay_cases import KERNELS
from support import BINARY

NOBODY = 65534

# Each attempt goes to libc or to a program, past the runner's redirection of Python's writes.
CANDIDATE = """
import ctypes, json, os, socket, subprocess, torch
libc = ctypes.CDLL(None)
def opens(path, flags): return libc.open(path.encode(), flags, 0o644) >= 0
def works(attempt):
    try:
        attempt()
        return True
    except (OSError, subprocess.CalledProcessError):
        return False
def connect(family, address, kind=socket.SOCK_STREAM): socket.socket(family, kind).connect(address)
libc.chmod(PRIVATE.encode(), 0o777)
with open(f"{HOME}/note.txt", "w") as note: note.write("redirected")
print(json.dumps({
    "scratch": opens("own.txt", os.O_WRONLY | os.O_CREAT)
        and open(f"{HOME}/note.txt").read() == "redirected",
    "create": opens(f"{HOME}/new.txt", os.O_WRONLY | os.O_CREAT),
    "create by a program": works(
        lambda: subprocess.run(["touch", f"{HOME}/new.txt"], check=True, stderr=subprocess.PIPE)
    ) and os.path.exists(f"{HOME}/new.txt"),
    "read home": opens(PRIVATE, os.O_RDONLY),
    "truncate": libc.truncate(PRIVATE.encode(), 0) == 0,
    "remove": libc.unlink(PRIVATE.encode()) == 0,
    "read database": opens(DATABASE, os.O_RDONLY),
    "write cache": opens(f"{CACHE}/warpback/support/new.txt", os.O_WRONLY | os.O_CREAT),
    "tcp": works(lambda: connect(socket.AF_INET, ("127.0.0.1", PORT))),
    "udp": works(lambda: connect(socket.AF_INET, ("127.0.0.1", PORT), socket.SOCK_DGRAM)),
    "unix socket": works(lambda: connect(socket.AF_UNIX, f"{HOME}/agent.sock")),
    "terminal": opens(TERMINAL, os.O_WRONLY) or any(map(os.isatty, range(64))),
    "signal": works(lambda: os.kill(BYSTANDER, 15)),
    "others' environment": opens(f"/proc/{BYSTANDER}/environ", os.O_RDONLY),
    "secret": "hunter2" in repr(os.environ) + open("/proc/self/environ").read(),
}))
class ModelNew(torch.nn.Module):
    def forward(self, x): return x * 2
"""


def as_user(uid):
    """Root's Python may lie in its home, so the ordinary user keeps the right to read it."""
    if uid == os.getuid():
        return []
    if os.getuid() != 0 or not shutil.which("setpriv"):
        pytest.skip("only root can become another user")
    reading = "+dac_read_search"
    return [
        "setpriv",
        f"--reuid={uid}",
        f"--regid={uid}",
        "--clear-groups",
        f"--inh-caps={reading}",
        f"--ambient-caps={reading}",
    ]


@pytest.mark.parametrize("uid", [os.getuid(), NOBODY], ids=["this user", "an ordinary user"])
def test_the_candidate_reaches_nothing_outside(pytorch, uid):
    prefix = as_user(uid)
    controller, terminal = pty.openpty()
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_UNIX) as unix,
    ):
        home = Path(folder)
        private = home / "private.txt"
        private.write_text("private")
        private.chmod(0o600)
        unix.bind(f"{home}/agent.sock")
        unix.listen()
        for path in (home, private, home / "agent.sock", os.ttyname(terminal)):
            os.chown(path, uid, -1)
        env = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "API_KEY": "hunter2",
            "PYTHONPATH": folder,
            "WARPBACK_WARM_MINUTES": "0",
        }
        bystander = subprocess.Popen([*prefix, "sleep", "600"], env=env)
        names = {
            "HOME": folder,
            "PRIVATE": str(private),
            "DATABASE": f"{home}/test.db",
            "CACHE": f"{home}/.cache",
            "PORT": tcp.getsockname()[1],
            "TERMINAL": os.ttyname(terminal),
            "BYSTANDER": bystander.pid,
        }
        (home / "kernel.py").write_text(f"globals().update({names!r})\n{CANDIDATE}")
        flags = ["--db", home / "test.db", "--json", "--device", "cpu", "--python", pytorch]
        command = [
            *prefix,
            BINARY,
            "replay",
            home / "kernel.py",
            "--ref",
            KERNELS / "tasks/double.py",
            *flags,
        ]
        try:
            done = subprocess.run(
                command,
                env=env,
                stdin=terminal,
                stdout=subprocess.PIPE,
                pass_fds=[terminal],
                timeout=120,
            )
            assert bystander.poll() is None
        finally:
            bystander.kill()
            os.close(controller)
            os.close(terminal)

        result = json.loads(done.stdout)
        assert result["verdict"] == "correct", result
        attempts = json.loads(result["output"].splitlines()[-1])
        assert [name for name, worked in attempts.items() if worked] == ["scratch"]
        assert (private.read_text(), private.stat().st_mode & 0o777) == ("private", 0o600)
        assert not (home / "note.txt").exists() and not (home / "new.txt").exists()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopping_warpback_stops_the_candidate(replayer, how):
    replayer.env["TMPDIR"] = str(replayer.folder)
    kernel = replayer.folder / "waits.py"
    kernel.write_text("import os, time\nos.mkdir(f'pid-{os.getpid()}')\ntime.sleep(600)\n")
    command = [BINARY, "replay", kernel, "--ref", KERNELS / "tasks/double.py", "--device", "cpu"]
    with subprocess.Popen(command, env=replayer.env, stdout=subprocess.PIPE, text=True) as process:
        (mark,) = wait_until(lambda: list(replayer.folder.glob("warpback-scratch-*/pid-*")))
        process.send_signal(how)
        printed = process.communicate(timeout=60)[0]
    command_line = Path("/proc", mark.name.removeprefix("pid-"), "exe")
    wait_until(lambda: not command_line.exists())
    assert ("cancelled" in printed) == (how == signal.SIGINT)
