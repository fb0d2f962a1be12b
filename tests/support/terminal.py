"""A real terminal, on a tmux server that belongs to one test."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import termios
from pathlib import Path

import pytest

from support.sandbox import wait_until

TMUX = shutil.which("tmux")
needs_terminal = pytest.mark.skipif(not TMUX, reason="tmux is not installed")
needs_pager = pytest.mark.skipif(not (TMUX and shutil.which("less")), reason="tmux or less is not installed")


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

    def words(self):
        """The screen as one line, in which a sentence is whole wherever it was wrapped."""
        return " ".join(self.screen().split())

    def wait_for_words(self, pattern):
        """The match of a regular expression in `words`. Its `string` is all of them."""
        return wait_until(
            lambda: re.search(pattern, self.words()), lambda: f"{pattern!r} on this screen:\n{self.screen()}"
        )

    def reads_single_keys(self):
        device = os.open(self.tmux("display-message", "-p", "#{pane_tty}").strip(), os.O_RDONLY | os.O_NOCTTY)
        try:
            _, _, _, local_modes, *_ = termios.tcgetattr(device)
        finally:
            os.close(device)
        return not local_modes & termios.ICANON

    def press(self, key):
        """A program that starts to read single keys throws away what was typed before, so this waits for it."""
        wait_until(self.reads_single_keys, lambda: f"a program that reads keys on this screen:\n{self.screen()}")
        self.tmux("send-keys", key)

    def press_until(self, key, text):
        """For a dialog that ignores keys just after it is drawn. The key must do no harm when it comes twice."""

        def took_effect():
            self.press(key)
            return text in self.screen()

        wait_until(took_effect, lambda: f"{text!r} on this screen:\n{self.screen()}")

    def type(self, text):
        self.tmux("send-keys", "-l", text)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        shutil.rmtree(self.folder)
