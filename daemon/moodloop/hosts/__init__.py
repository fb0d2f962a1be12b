"""The hosts: one folder each, with all that the library knows of that coding agent's client.

To add one, write its folder here, its adapter in `hooks/moodloop_hook/hosts/`, and its line in `MODULES` beside the
adapters. `tests/hosts/test_contract.py` then tests it. The folder holds:

    __init__.py      `HOST`, a `Host`. Every command loads this file, so it imports nothing but `Host`.
    transcript.py    `READER`, which finds its transcripts and reads them as turns: see `moodloop.read.reader`.
    install.py       What `Installer` lists, for `install`, `uninstall`, `doctor` and `export`.
    instructions.py  `LOADER`, which says which instruction files it loads: see `moodloop.hosts.instructions`.
    backend.py       Only if its client can serve as a model: what `moodloop.backends.contract.ClientBackend` lists.

Any code may look at `HOSTS`. The other files are loaded on demand, by code that comes later in the import order.
"""

import os
import shutil
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, cast

from moodloop_hook.hosts import MODULES


class Host(NamedTuple):
    name: str  # as in `MODULES`, on the command line and in signals
    title: str  # as in messages
    program: str
    folder_variables: tuple[str, ...]  # the first stands in for `usual_folder`; any others move only a part of it
    usual_folder: str
    main_file: str = "AGENTS.md"  # the instruction file that people usually write for it
    subfolder: str = ""  # where the settings are, if the variable names the folder above them
    has_footer: bool = False  # whether it can keep the reading on the screen
    has_backend: bool = False
    program_folders: tuple[str, ...] = ()  # under the home folder, where only its own installer puts the program
    session_variables: tuple[str, ...] = ()  # would make a client that we start take itself for a part of a session

    def folder(self) -> Path:
        """Where the host keeps the person's settings."""
        return chosen_folder(self.folder_variables[0], self.usual_folder) / self.subfolder


class Installer(Protocol):
    NEXT_STEP: str  # what the person does after install
    AFTER_NEW_HOOK: str  # what they do, if anything, for a hook that was added later to run

    def edits(self, blocking: bool = False) -> list[Any]:
        """The changes to the host's files that connect it: from `moodloop.install.edits`, and one of them essential.

        With `blocking`, they include the adapter's `BLOCKING_EVENT`.
        """

    def obstacles(self) -> list[tuple[str, str]]:
        """Whatever keeps the installed hooks from running, each with its fix."""

    def rule_file(self, project: Path) -> Path:
        """Where exported rules go. Raises MoodloopError if they would not be read, or would hide another file."""


def chosen_folder(variable: str, default: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or default)))


def load_part(host: Host, part: Literal["transcript", "install", "instructions", "backend"]) -> Any:
    return import_module(f"{__name__}.{MODULES[host.name]}.{part}")


def installer(host: Host) -> Installer:
    return cast(Installer, load_part(host, "install"))


def detected_hosts() -> list[Host]:
    return [host for host in INSTALL_ORDER if host.folder().is_dir() or shutil.which(host.program)]


def listed(words: Sequence[str], conjunction: str) -> str:
    """As in "a, b or c"."""
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else words[0]


def titles(conjunction: str) -> str:
    return listed([host.title for host in HOSTS.values()], conjunction)


HOSTS: dict[str, Host] = {name: import_module(f"{__name__}.{folder}").HOST for name, folder in MODULES.items()}
INSTALL_ORDER = sorted(HOSTS.values(), key=lambda host: not host.has_footer)  # also that of doctor and export
CLIENT_BACKENDS = [name for name, host in HOSTS.items() if host.has_backend]
FOLDER_VARIABLES = [variable for host in HOSTS.values() for variable in host.folder_variables]
