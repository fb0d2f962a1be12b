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
import subprocess

from support.client import FOLDER, KEY, Client, missing
from support.copilot_cli import CopilotCli
from support.model_server import ModelServer, Reply
from support.network import loopback_only
from support.opencode import OpenCode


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


CLIENTS = {client.host: client for client in (ClaudeCode, Codex, Pi, GeminiCli, CopilotCli, OpenCode)}


@contextlib.contextmanager
def running(host, box):
    """A client that is set up in the box's home, with a scripted model of its own."""
    kind = CLIENTS[host]
    if not kind.executable().exists():
        missing(f"{host} is not in {FOLDER}; .ci/install-clients puts it there")
    folders = [FOLDER / "node/node_modules/.bin", kind.executable().parent, box.env["PATH"]]
    box.env |= {"PATH": os.pathsep.join(map(str, folders)), "SHELL": "/bin/bash"}
    subprocess.run(["git", "init", "--quiet"], cwd=box.project, env=box.env, check=True)
    with loopback_only(), ModelServer() as server:
        client = kind(box, server)
        client.configure()
        yield client
