"""Drives the real agent clients against the scripted model.

    with running("pi", box) as client:
        client.server.script(client.shell("pytest"), "All tests pass.")
        client.ask("Fix the tests.")
        with client.terminal() as terminal:
            client.say(terminal, "/mood why")

From then on `box.env` holds the client's settings and has it on the PATH, so moodloop can start it too.
"""

import contextlib
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from support.files import put
from support.model_server import ModelServer, Reply
from support.network import loopback_only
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
            _missing("tmux is not installed")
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


class ClaudeCode(Client):
    host = folder = "claude-code"
    program = "claude"
    interactive = ("--allowedTools", "Bash", "--permission-mode", "acceptEdits")
    headless = (*interactive, "-p")
    ready = "accept edits on"
    shell_tool = ("Bash", "command")
    write_tool = ("Write", "file_path")

    def configure(self):
        quiet = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING")
        self.box.env |= dict.fromkeys((*quiet, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"), "1")
        self.box.env |= {"ANTHROPIC_BASE_URL": self.server.url, "ANTHROPIC_API_KEY": KEY}
        answered_dialogs = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(self.box.project): {"hasTrustDialogAccepted": True}},
        }
        self.write(".claude.json", answered_dialogs)
        self.write(".claude/settings.json", {"theme": "dark"})


class Codex(Client):
    host = folder = program = "codex"
    interactive = ("--dangerously-bypass-hook-trust",)  # the throw-away home's hooks are the test's own
    headless = ("exec", *interactive, "--")
    ready = "· ~/"

    def shell(self, command, text=""):
        """The default model reaches its tools through JavaScript."""
        return Reply(text, "exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))")

    def write_file(self, name, text):
        lines = [
            "*** Begin Patch",
            f"*** Add File: {name}",
            *(f"+{line}" for line in text.splitlines()),
            "*** End Patch",
        ]
        patch = json.dumps("\n".join(lines))
        return Reply("", "exec", f"text(await tools.apply_patch({patch}))")

    def configure(self):
        self.box.env["SCRIPTED_KEY"] = KEY
        settings = [
            'model_provider = "scripted"',
            'sandbox_mode = "workspace-write"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "feedback.enabled = false",
            "tui.show_tooltips = false",  # a tip is picked at random, and stays on the screen that tests read
            "features = { daemon_auto_start = false, daemon_updates = false }",
            f'projects."{self.box.project}".trust_level = "trusted"',
            "[model_providers.scripted]",
            'name = "scripted"',
            'wire_api = "responses"',
            'env_key = "SCRIPTED_KEY"',
            f'base_url = "{self.server.url}/v1"',
        ]
        self.write(".codex/config.toml", "\n".join(settings) + "\n")


class Pi(Client):
    host = folder = program = "pi"
    headless = ("-p",)
    ready = "scripted-1"
    shell_tool = ("bash", "command")
    write_tool = ("write", "path")

    def configure(self):
        self.box.env |= {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}
        provider = {"api": "openai-completions", "baseUrl": f"{self.server.url}/v1", "apiKey": KEY}
        self.write(".pi/agent/models.json", {"providers": {"scripted": provider | {"models": [{"id": "scripted-1"}]}}})
        settings = {"defaultProvider": "scripted", "defaultModel": "scripted-1", "quietStartup": True}
        self.write(".pi/agent/settings.json", settings | {"enableInstallTelemetry": False, "enableAnalytics": False})


class GeminiCli(Client):
    host = "gemini-cli"
    folder = program = "gemini"
    interactive = ("--approval-mode=yolo",)
    headless = (*interactive, "-p")
    ready = "Type your message"
    shell_tool = ("run_shell_command", "command")
    write_tool = ("write_file", "file_path")

    def configure(self):
        self.box.env |= {"GOOGLE_GEMINI_BASE_URL": self.server.url, "GEMINI_API_KEY": KEY}
        self.box.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        settings = {
            "model": {"name": "gemini-2.5-flash"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(".gemini/settings.json", settings)


CLIENTS = {client.host: client for client in (ClaudeCode, Codex, Pi, GeminiCli)}


@contextlib.contextmanager
def running(host, box):
    """A client that is set up in the box's home, with a scripted model of its own."""
    kind = CLIENTS[host]
    if not kind.executable().exists():
        _missing(f"{host} is not in {FOLDER}; .ci/install-clients puts it there")
    folders = [FOLDER / "node/node_modules/.bin", kind.executable().parent, box.env["PATH"]]
    box.env |= {"PATH": os.pathsep.join(map(str, folders)), "SHELL": "/bin/bash"}
    subprocess.run(["git", "init", "--quiet"], cwd=box.project, env=box.env, check=True)
    with loopback_only(), ModelServer() as server:
        client = kind(box, server)
        client.configure()
        yield client


def _missing(reason):
    (pytest.fail if REQUIRED else pytest.skip)(reason)
