"""What the drivers of all real clients share."""

import contextlib
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from support.files import put
from support.model_server import Reply
from support.sandbox import ROOT, wait_until
from support.terminal import TMUX, Terminal

# Read now, because the `box` fixture empties the environment.
FOLDER = Path(os.environ.get("MOODLOOP_TEST_CLIENTS") or ROOT / ".clients").absolute()
REQUIRED = os.environ.get("MOODLOOP_REQUIRE_CLIENTS") == "1"

KEY = "scripted-model-takes-any-key"


class Client:
    host: str
    folder: str  # under FOLDER
    program: str
    headless: tuple[str, ...]  # the arguments before the prompt
    interactive: tuple[str, ...] = ()
    ready: str  # on the screen once a prompt can be typed
    shell_tool: tuple[str, str]  # the tool's name, and that of its argument
    write_tool: tuple[str, str]  # the same for the tool that writes a file, and its path

    def __init__(self, box, server):
        self.box, self.server = box, server

    @classmethod
    def executable(cls):
        return FOLDER / cls.folder / "node_modules/.bin" / cls.program

    def shell(self, command, text=""):
        """The reply with which the model runs a shell command."""
        name, argument = self.shell_tool
        return Reply(text, name, {argument: command})

    def write_file(self, name, text):
        """The reply with which the model writes a file of the project."""
        tool, argument = self.write_tool
        return Reply("", tool, {argument: str(self.box.project / name), "content": text})

    def ask(self, prompt, *options, cwd=None):
        """One headless session, from start to end."""
        return self.run(*self.headless[:-1], *options, self.headless[-1], prompt, cwd=cwd)

    def run(self, *args, cwd=None):
        """Unlike `box.run`, this allows a traceback: Codex echoes the output of a failing test."""
        place = {"env": self.box.env, "cwd": cwd or self.box.project}
        done = subprocess.run(
            [self.executable(), *args], input="", capture_output=True, text=True, timeout=180, **place
        )
        assert done.returncode == 0, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    @contextlib.contextmanager
    def terminal(self, *options, columns=120, rows=60):
        if not TMUX:
            missing("tmux is not installed")
        command = [self.executable(), *self.interactive, *options]
        with Terminal(command, self.box.env, self.box.project, columns, rows) as terminal:
            terminal.wait_for(self.ready)
            yield terminal

    def say(self, terminal, text):
        """Type one line and send it."""
        before = terminal.screen().count(text[-30:])
        terminal.type(text)
        wait_until(lambda: terminal.screen().count(text[-30:]) > before, lambda: f"{text!r} in\n{terminal.screen()}")
        time.sleep(0.5)  # clients take an Enter that closely follows the text for part of a paste
        terminal.press("Enter")

    def command(self, terminal, text, answer):
        """Type a command, and return the match of the pattern `answer`, which must not be on the screen yet."""
        assert not re.search(answer, terminal.words()), terminal.screen()
        self.say(terminal, text)
        return terminal.wait_for_words(answer)

    def write(self, relative, content):
        put(self.box.home, {relative: content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"})


def missing(reason):
    (pytest.fail if REQUIRED else pytest.skip)(reason)
