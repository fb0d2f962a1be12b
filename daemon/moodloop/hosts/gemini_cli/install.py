"""Gemini CLI: hooks in settings.json, which may hold comments, and two command files."""

from pathlib import Path
from typing import Any

from moodloop.hosts.gemini_cli import HOST
from moodloop.install.edits import InstallEdit, add_hooks, command_files, read_settings, remove_hooks, settings_edit
from moodloop.install.their_files import with_imports

NEXT_STEP = "start a session. Hooks run only in folders that you have trusted."


def edits() -> list[InstallEdit]:
    hooks = settings_edit(_settings(), "hooks", lambda text: add_hooks(text, HOST.name), remove_hooks, comments=True)
    return [hooks, *command_files(Path(__file__).with_name("commands"), HOST.folder() / "commands")]


def obstacles() -> list[tuple[str, str]]:
    switches = _section(_settings(), "hooksConfig")
    if switches.get("enabled") is False or "moodloop" in _names(switches.get("disabled")):
        return [("the hooks are switched off", f'change "hooksConfig" in {_settings()}')]
    return []


def loaded_files(project: Path) -> list[Path]:
    return with_imports(project / name for name in _context_names(project))


def rule_file(project: Path) -> Path:
    return project / _context_names(project)[0]


def _context_names(project: Path) -> list[str]:
    """The names of the instruction files that it is set to read. Many people point it at AGENTS.md."""
    chosen = (_section(file, "context").get("fileName") for file in (project / ".gemini/settings.json", _settings()))
    return next(filter(None, map(_names, chosen)), ["GEMINI.md"])


def _settings() -> Path:
    return HOST.folder() / "settings.json"


def _section(file: Path, name: str) -> dict[str, Any]:
    section = read_settings(file).get(name)
    return section if isinstance(section, dict) else {}


def _names(value: object) -> list[str]:
    return [name for name in (value if isinstance(value, list) else [value]) if name and isinstance(name, str)]
