"""Finds a model's program, also for a service, which has none of the shell's PATH."""

import os
import shutil
from pathlib import Path

from moodloop.model.request import ModelError
from moodloop.store.config import ModelSettings

_UNDER_HOME = (
    ".local/bin",
    ".claude/local",
    ".npm-global/bin",
    ".bun/bin",
    ".volta/bin",
    ".local/share/pnpm",
    "Library/pnpm",
    ".nvm/versions/node/*/bin",
    ".local/share/fnm/node-versions/*/installation/bin",
    ".local/share/mise/shims",
    ".asdf/shims",
    "bin",
)
_SYSTEM_WIDE = ("/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin", "/usr/bin")


def usual_folders() -> list[str]:
    """Where installers put programs. Of several Node versions, the one installed last comes first."""
    folders = []
    for pattern in _UNDER_HOME:
        folders += sorted(filter(Path.is_dir, Path.home().glob(pattern)), key=os.path.getmtime, reverse=True)
    return [*map(str, folders), *_SYSTEM_WIDE]


def locate(program: str) -> str | None:
    program = os.path.expanduser(program)
    found = shutil.which(program) or shutil.which(program, path=os.pathsep.join(usual_folders()))
    return found and os.path.abspath(found)


def command_line(settings: ModelSettings, default: str) -> list[str]:
    """The configured command, or else `default`, with the program's full path."""
    program, *arguments = settings.command or (default,)
    if not (path := locate(program)):
        raise ModelError(f"cannot find a program `{program}` to run; give its full path as `command` in config.toml")
    return [path, *arguments]


def search_path(program: str) -> str:
    """A PATH on which the program finds its interpreter, which for a Node script is often right beside it."""
    inherited = os.get_exec_path()
    beside = [] if os.path.dirname(program) in inherited else [os.path.dirname(program)]
    return os.pathsep.join(dict.fromkeys([*beside, *inherited, *usual_folders()]))
