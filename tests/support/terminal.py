"""A real terminal, on a tmux server that belongs to one test."""

import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.sandbox import wait_until

TMUX = shutil.which("tmux")
needs_terminal = pytest.mark.skipif(not TMUX, reason="tmux is not installed")


class Terminal:
    def __init__(self, command, env, cwd, columns=80, rows=50):
        self.env = env | {"TERM": "xterm-256color"}
        self.folder = Path(tempfile.mkdtemp(dir="/tmp"))  # a socket's path must be short
        words = ["env", "-i", *(f"{name}={value}" for name, value in self.env.items()), *map(str, command)]
        script = f"{shlex.join(words)}; echo [exit $?]; exec sleep 600"
        self.tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), "-c", str(cwd), "sh", "-c", script)

    def tmux(self, *args):
        command = [TMUX, "-u", "-f", "/dev/null", "-S", self.folder / "socket", *args]
        return subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8").stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, text):
        wait_until(lambda: text in self.screen(), lambda: f"{text!r} on this screen:\n{self.screen()}")
        return self.screen()

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", text)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        shutil.rmtree(self.folder)
