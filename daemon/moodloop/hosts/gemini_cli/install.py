"""Gemini CLI: hooks in settings.json, which may hold comments, and two command files."""

from pathlib import Path

from moodloop.hosts.gemini_cli import HOST
from moodloop.hosts.gemini_cli.instructions import context_names
from moodloop.install.edits import InstallEdit, command_files, hooks_edit, read_settings
from moodloop.read.values import mapping

NEXT_STEP = "start a session. Hooks run only in folders that you have trusted."
AFTER_NEW_HOOK = "restart Gemini CLI"


def edits(blocking: bool = False) -> list[InstallEdit]:
    hooks = hooks_edit(_settings(), HOST.name, blocking, comments=True)
    return [hooks, *command_files(Path(__file__).with_name("commands"), HOST.folder() / "commands")]


def obstacles() -> list[tuple[str, str]]:
    switches = mapping(read_settings(_settings()).get("hooksConfig"))
    if switches.get("enabled") is False or "moodloop" in _names(switches.get("disabled")):
        return [("the hooks are switched off", f'change "hooksConfig" in {_settings()}')]
    return []


def rule_file(project: Path) -> Path:
    return project / context_names(project)[0]


def _settings() -> Path:
    return HOST.folder() / "settings.json"


def _names(value: object) -> list[str]:
    return [name for name in (value if isinstance(value, list) else [value]) if name and isinstance(name, str)]
