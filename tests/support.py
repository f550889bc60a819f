"""Runs the real binary."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"
BINARY = Path(os.environ.get("WARPBACK", ROOT / "build/warpback")).resolve()


class Warpback:
    def __init__(self, folder):
        self.folder = folder
        self.db = folder / "test.db"
        home = folder / "home"
        home.mkdir(exist_ok=True)
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("XDG_", "WARPBACK", "NO_COLOR", "TMUX"))
        }
        self.env.update(HOME=str(home), WARPBACK_DB=str(self.db), LC_ALL="C.UTF-8")
        self.env["WARPBACK_WARM_MINUTES"] = "0"  # no Python may outlive its test

    def run(self, *args, status=0, timeout=60, text=True, **options):
        """Runs a command and checks its exit status, unless `status` is None."""
        options.setdefault("cwd", self.folder)
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            [BINARY, *map(str, args)],
            env=self.env,
            capture_output=True,
            text=text,
            timeout=timeout,
            **options,
        )
        assert status is None or done.returncode == status, (done.stdout, done.stderr)
        return done

    def json(self, *args, **options):
        """The objects that a command prints with --json."""
        lines = self.run(args[0], "--json", *args[1:], **options).stdout.splitlines()
        return [json.loads(line) for line in lines]
