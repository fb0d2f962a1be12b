"""Copilot CLI: a file of hooks, the status line in settings.json, and two skills that serve as commands."""

from pathlib import Path

from moodloop.hosts.copilot_cli import HOST
from moodloop.install import status_line
from moodloop.install.edits import InstallEdit, hooks_edit, own_file, read_settings
from moodloop.store.files import read_text
from moodloop_hook.hosts.copilot_cli import INSTRUCTION_FILES

NEXT_STEP = "start a session. The footer appears after the first reply."
AFTER_NEW_HOOK = "restart Copilot CLI"


def edits(blocking: bool = False) -> list[InstallEdit]:
    skills = [
        own_file(HOST.folder() / "skills" / file.parent.name / file.name, what, read_text(file), essential=False)
        for file in sorted(Path(__file__).parent.glob("skills/*/SKILL.md"))
        for what in [f"the /{file.parent.name} command"]
    ]
    footer = status_line.edit(HOST.folder() / "settings.json", HOST.name)
    return [hooks_edit(_hooks_file(), HOST.name, blocking), footer, *skills]


def obstacles() -> list[tuple[str, str]]:
    files = (HOST.folder() / "settings.json", _hooks_file())
    off = (file for file in files if read_settings(file).get("disableAllHooks"))
    return [("its hooks are switched off", f'remove "disableAllHooks" from {file}') for file in off]


def rule_file(project: Path) -> Path:
    return project / INSTRUCTION_FILES[0]


def _hooks_file() -> Path:
    return HOST.folder() / "hooks/moodloop.json"
