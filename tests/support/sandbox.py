"""A throw-away home in which to run moodloop as its user would."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent
ROOT = Path(__file__).resolve().parents[2]


class Sandbox:
    def __init__(self, root):
        self.root = root
        self.home = root / "home"
        self.state = self.home / ".local/share/moodloop"
        self.project = self.home / "shop"
        (self.project / ".git").mkdir(parents=True)
        (root / "tmp").mkdir()
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{BIN}{os.pathsep}{os.defpath}",
            "LANG": "C.UTF-8",
            "TMPDIR": str(root / "tmp"),
        }

    def run(self, *args, stdin="", expect=0, env=None, cwd=None, program="moodloop"):
        """Run a program to its end. `expect=None` accepts any exit status."""
        done = subprocess.run(
            [BIN / program, *map(str, args)],
            input=stdin,
            env=self.env | (env or {}),
            cwd=cwd or self.project,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def sh(self, script, stdin=""):
        """Run a line of shell, as a host runs a hook. Any exit status will do."""
        return self.run("-c", script, stdin=stdin, expect=None, program="/bin/sh")

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def signals(self, name):
        """The records of signals/<name>.jsonl, as they stand in the file."""
        return read_jsonl(self.state / "signals" / f"{name}.jsonl")

    def events(self):
        return read_jsonl(self.state / "events.jsonl")

    def configure(self, text):
        self.state.mkdir(parents=True, exist_ok=True, mode=0o700)
        (self.state / "config.toml").write_text(text)

    def stored_bytes(self):
        """Everything in the state folder, caches included."""
        return b"".join(path.read_bytes() for path in self.state.rglob("*") if path.is_file())


def read_jsonl(path):
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines if line.strip()]


def wait_until(condition, what="the condition", seconds=60):
    """Poll until `condition` returns something true. The limit only ends a hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.05)
    return result
