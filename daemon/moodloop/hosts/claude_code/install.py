"""Claude Code: hooks and the status line in settings.json, and two command files."""

import shlex
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.hosts.claude_code import status_line
from moodloop.install import json_text
from moodloop.install.edits import Edit, add_hooks, command_files, read_settings, remove_hooks, settings_edit
from moodloop.install.places import with_imports
from moodloop.install.receipts import load_receipt
from moodloop.store.home import Home, chosen_folder
from moodloop_hook import wiring

NAME = "claude-code"
TITLE = "Claude Code"
PROGRAM = "claude"
NEXT_STEP = "start a session. The footer appears after the first reply."

_INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def folder() -> Path:
    return chosen_folder("CLAUDE_CONFIG_DIR", "~/.claude")


def edits() -> list[Edit]:
    settings = settings_edit(
        folder() / "settings.json",
        f"hooks, and {_status_line_change()}",
        lambda text: _add_status_line(add_hooks(text, NAME)),
        lambda text: remove_hooks(_remove_status_line(text)),
    )
    commands = command_files(NAME, folder() / "commands")
    skills = {skill.name for skill in folder().glob("skills/*")}  # a skill of the person's is a command too
    return [settings, *(edit for edit in commands if edit.path.exists() or edit.path.stem not in skills)]


def obstacles() -> list[tuple[str, str]]:
    settings = folder() / "settings.json"
    if read_settings(settings).get("disableAllHooks"):
        return [("all its hooks are switched off", f'remove "disableAllHooks" from {settings}')]
    if _has_our_timer(read_settings(settings).get("statusLine")):
        return [("an earlier install runs your own status line every 2 seconds", f"moodloop install {NAME}")]
    return []


def loaded_files(project: Path) -> list[Path]:
    """AGENTS.md is read only if there is no CLAUDE.md here or above, the person's own apart."""
    rivals = {place / name for place in (project, *project.parents) for name in _INSTRUCTIONS}
    has_rival = any(file.is_file() for file in rivals - {folder().resolve() / "CLAUDE.md"})
    instructions = _INSTRUCTIONS if has_rival else ("AGENTS.md",)
    return with_imports([rule_file(project), *(project / name for name in instructions)])


def rule_file(project: Path) -> Path:
    """Not CLAUDE.md, since making one switches off AGENTS.md."""
    return project / ".claude/rules/moodloop.md"


def _add_status_line(text: str) -> str:
    line = json_text.parse(text).get("statusLine", {})
    if not (isinstance(line, dict) and isinstance(line.get("command", ""), str)):
        raise MoodloopError('"statusLine" must be an object with a "command"')
    if _is_reworked(command := line.get("command", "")):
        return text
    own, variable = status_line.own_status_command(command), status_line.variable_in(command)
    if _has_our_timer(line):
        text, variable = json_text.drop(text, ("statusLine", "refreshInterval")), status_line.OWN
    ours: dict[str, object] = {"type": "command", "command": status_line.status_command(own, variable)}
    if not command:  # afterwards the interval is the person's to change
        ours["refreshInterval"] = line.get("refreshInterval", status_line.STATUS_REFRESH_SECONDS)
    for key, value in ours.items():
        text = json_text.put(text, ("statusLine", key), value)
    return text


def _remove_status_line(text: str) -> str:
    line = json_text.parse(text).get("statusLine")
    if not (isinstance(line, dict) and wiring.MARKER in str(line.get("command"))) or _is_reworked(line["command"]):
        return text
    own = status_line.own_status_command(line["command"])
    if not own:
        return json_text.drop(text, ("statusLine",))
    if _has_our_timer(line):
        text = json_text.drop(text, ("statusLine", "refreshInterval"))
    return json_text.put(text, ("statusLine", "command"), own)


def _status_line_change() -> str:
    line = read_settings(folder() / "settings.json").get("statusLine", {})
    if _has_our_timer(line):
        return "your own status line is taken off the 2-second timer that an earlier install gave it"
    if isinstance(line, dict) and not line.get("command") and "refreshInterval" not in line:
        return f"a status line that is redrawn every {status_line.STATUS_REFRESH_SECONDS} seconds"
    return "a row in the status line"


def _has_our_timer(line: object) -> bool:
    """Whether an install put the person's command on a timer. One that they had set before is in its receipt."""
    if not (isinstance(line, dict) and line.get("refreshInterval") == status_line.STATUS_REFRESH_SECONDS):
        return False
    command = str(line.get("command"))
    if status_line.variable_in(command) != status_line.OWN_ON_TIMER or _is_reworked(command):
        return False
    receipt = load_receipt(Home.from_environment(), (folder() / "settings.json").resolve())
    return not (receipt and any('"refreshInterval"' in original for *_, original in receipt.repairs))


def _is_reworked(command: str) -> bool:
    """Whether the person has built on our command, so that replacing it would lose their part."""
    try:
        own = status_line.own_status_command(command)
        as_installed = status_line.status_command(own, status_line.variable_in(command))
        return wiring.MARKER in command and _outline(command) != _outline(as_installed)
    except ValueError:  # quotes that do not pair up
        return wiring.MARKER in command


def _outline(command: str) -> list[str]:
    """Its words, apart from the places that differ between installations."""
    words = (word for word in shlex.split(command) if not word.startswith(("export", "MOODLOOP_HOME=")))
    return ["/" if "/" in word else word for word in words]
