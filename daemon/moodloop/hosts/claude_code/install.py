"""Claude Code: hooks and the status line in settings.json, and two command files."""

from pathlib import Path

from moodloop.hosts.claude_code import HOST
from moodloop.hosts.claude_code.instructions import RULE_FILE
from moodloop.install import status_line
from moodloop.install.edits import InstallEdit, command_files, hooks_edit, read_settings

NEXT_STEP = "start a session. The footer appears after the first reply."
AFTER_NEW_HOOK = ""  # a running session takes it up


def edits(blocking: bool = False) -> list[InstallEdit]:
    hooks, footer = hooks_edit(_settings(), HOST.name, blocking), status_line.edit(_settings(), HOST.name)
    settings = InstallEdit(
        hooks.path,
        f"{hooks.what}, and {footer.what}",
        lambda text: footer.add(hooks.add(text)),
        lambda text: hooks.remove(footer.remove(text)),
    )
    commands = command_files(Path(__file__).with_name("commands"), HOST.folder() / "commands")
    skills = {skill.name for skill in HOST.folder().glob("skills/*")}  # a skill of the person's is a command too
    return [settings, *(edit for edit in commands if edit.path.exists() or edit.path.stem not in skills)]


def obstacles() -> list[tuple[str, str]]:
    settings = read_settings(_settings())
    if settings.get("disableAllHooks"):
        return [("all its hooks are switched off", f'remove "disableAllHooks" from {_settings()}')]
    if status_line.has_our_timer(settings.get("statusLine"), _settings(), HOST.name):
        return [("an earlier install runs your own status line every 2 seconds", f"moodloop install {HOST.name}")]
    return []


def rule_file(project: Path) -> Path:
    return project / RULE_FILE


def _settings() -> Path:
    return HOST.folder() / "settings.json"
