"""What `moodloop install` puts into each host. The hook itself never imports this module.

Codex withdraws its trust from a handler that changes, and nobody reinstalls after an upgrade. So the text made
here is a promise: every event runs the same command, and all behaviour is on our side of it.
"""

import json
import os
import shlex
import sys
from dataclasses import dataclass

from moodloop_hook import paths
from moodloop_hook.hosts.pi import bundled_folder

MARKER = "moodloop_hook"  # in every command and file made here, so that install can recognise its own

_LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "launch.py")
_REVIEW_SECONDS = 600  # the prompt hook answers /feelings, which waits for a model


@dataclass(frozen=True)
class Subscription:
    event: str
    matcher: str = ""
    timeout_seconds: int = 10


_CLAUDE_TOOLS = "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"
EVENTS = {
    "claude-code": (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit", timeout_seconds=_REVIEW_SECONDS),
        Subscription("UserPromptExpansion", "mood|feelings", _REVIEW_SECONDS),
        Subscription("SubagentStart"),
        Subscription("PostToolUse", _CLAUDE_TOOLS),
        Subscription("PostToolUseFailure", _CLAUDE_TOOLS),
        Subscription("MessageDisplay"),
        Subscription("Stop"),
        Subscription("SessionEnd"),
    ),
    "codex": (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit", timeout_seconds=_REVIEW_SECONDS),
        Subscription("SubagentStart"),
        Subscription("PreToolUse", "Bash"),  # a command that keeps running gets no PostToolUse
        Subscription("PostToolUse", "Bash|apply_patch"),
        Subscription("Stop"),
        Subscription("SessionEnd", timeout_seconds=3),
    ),
    "gemini-cli": (
        Subscription("SessionStart"),
        Subscription("BeforeAgent", timeout_seconds=_REVIEW_SECONDS),
        Subscription("BeforeTool", "invoke_agent"),
        Subscription("AfterTool", "run_shell_command|replace|write_file"),
        Subscription("AfterAgent"),
        Subscription("SessionEnd"),
    ),
}


def hook_groups(host: str) -> dict[str, dict[str, object]]:
    """For each event, the group to append to its list under "hooks" in the host's settings."""
    unit = 1000 if host == "gemini-cli" else 1
    name = {"name": "moodloop"} if host == "gemini-cli" else {}
    groups: dict[str, dict[str, object]] = {}
    for each in EVENTS[host]:
        handler = {**name, "type": "command", "command": hook_command(host), "timeout": each.timeout_seconds * unit}
        groups[each.event] = {**({"matcher": each.matcher} if each.matcher else {}), "hooks": [handler]}
    return groups


def hook_command(host: str) -> str:
    """A shell command that takes a payload on stdin and always succeeds.

    The first way is the fastest. The second finds the package after an upgrade has moved it. The last is for when
    it has been removed: Python's exit status 2 and the shell's 127 would make a host block the prompt or the tool.
    """
    fast = shlex.join([sys.executable, "-I", "-S", _LAUNCHER, host])
    moved = shlex.join([sys.executable, "-E", "-P", "-m", MARKER, host])
    command = f"{fast} 2>/dev/null || {moved} 2>/dev/null || true"
    if paths.home() == os.path.expanduser("~/.local/share/moodloop"):
        return command
    return f"export MOODLOOP_HOME={shlex.quote(paths.home())}; {command}"  # a host may not have this shell's variables


def pi_loader() -> str:
    """The text of extensions/moodloop.js in Pi's folder."""
    with open(os.path.join(bundled_folder(), "loader.js"), encoding="utf-8") as file:
        return file.read().replace('"HOOK_COMMAND"', json.dumps(hook_command("pi")))
