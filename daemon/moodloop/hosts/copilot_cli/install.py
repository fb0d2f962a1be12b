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
    footer = status_line.edit(HOST.folder() / "settings.json", HOST.name)
    return [hooks_edit(_hooks_file(), HOST.name, blocking), footer, _skill("mood"), _skill("feelings")]


def obstacles() -> list[tuple[str, str]]:
    if read_settings(_hooks_file()).get("disableAllHooks"):  # in the person's settings.json it has no effect
        return [("its hooks are switched off", f'remove "disableAllHooks" from {_hooks_file()}')]
    return []


def rule_file(project: Path) -> Path:
    return project / INSTRUCTION_FILES[0]


def _skill(name: str) -> InstallEdit:
    file = f"skills/{name}/SKILL.md"
    return own_file(
        HOST.folder() / file, f"the /{name} command", read_text(Path(__file__).parent / file), essential=False
    )


def _hooks_file() -> Path:
    return HOST.folder() / "hooks/moodloop.json"
