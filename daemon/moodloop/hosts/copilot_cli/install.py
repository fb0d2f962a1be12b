"""Copilot CLI: a file of hooks, the status line in settings.json, and two skills that serve as commands."""

import os
from pathlib import Path

from moodloop.hosts.copilot_cli import HOST
from moodloop.hosts.instructions import json_setting
from moodloop.install import status_line
from moodloop.install.edits import InstallEdit, allowing_trailing_commas, hooks_edit, own_file
from moodloop.store.files import read_text
from moodloop_hook.hosts.copilot_cli import INSTRUCTION_FILES
from moodloop_hook.project import checkout_of

NEXT_STEP = "start a session. The footer appears after the first reply."
AFTER_NEW_HOOK = "restart Copilot CLI"

_SWITCH = "disableAllHooks"  # in the person's settings.json it has no effect


def edits(blocking: bool = False) -> list[InstallEdit]:
    footer = allowing_trailing_commas(status_line.edit(HOST.folder() / "settings.json", HOST.name))
    return [hooks_edit(_hooks_file(), HOST.name, blocking), footer, _skill("mood"), _skill("feelings")]


def obstacles() -> list[tuple[str, str]]:
    top = checkout_of(os.getcwd())
    names = (f"{folder}/settings{kind}.json" for folder in (".github/copilot", ".claude") for kind in (".local", ""))
    # Of a repository's settings, the first that has the switch decides.
    deciding = [Path(top, name) for name in names if top and json_setting(Path(top, name), _SWITCH) is not None][:1]
    files = (file for file in (_hooks_file(), *deciding) if json_setting(file, _SWITCH))
    return [("its hooks are switched off", f'remove "{_SWITCH}" from {file}') for file in files]


def rule_file(project: Path) -> Path:
    return project / INSTRUCTION_FILES[0]


def _skill(name: str) -> InstallEdit:
    file = f"skills/{name}/SKILL.md"
    return own_file(
        HOST.folder() / file, f"the /{name} command", read_text(Path(__file__).parent / file), essential=False
    )


def _hooks_file() -> Path:
    return HOST.folder() / "hooks/moodloop.json"
