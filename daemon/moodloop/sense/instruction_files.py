"""The files from which an agent already gets instructions. Quick to import, since every `learn` looks at them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from moodloop.errors import MoodloopError
from moodloop.hosts import HOSTS
from moodloop.store.files import imports_in, read_text
from moodloop_hook.project import USER_SCOPE

MAIN_FILES = list(dict.fromkeys(host.project_files[0] for host in HOSTS.values()))
_PROJECT_FILES = [*MAIN_FILES, *(name for host in HOSTS.values() for name in host.project_files[1:])]
_SIZE_LIMIT = 256 * 1024
# Lines of these files are quoted and sent, so an import is followed only from the file's folder down.
_BELOW = re.compile(r"(?:\./)?(?:\.?\w[\w.-]*/){0,9}\w[\w.-]*\.md")


class InstructionFile(NamedTuple):
    path: Path  # absolute
    name: str  # to show
    text: str  # not redacted
    hosts: frozenset[str]  # those that load it
    folder: str = ""  # within the project, if it is loaded only for work there
    paths: tuple[str, ...] = ()  # globs from the project's top, if it is loaded only for such files
    is_own: bool = False  # not this project's alone: the person's own, or one above the project


def loaded_files(project: str | Path) -> list[InstructionFile]:
    """The files that the hosts load for the project."""
    return [file for scope in (str(project), USER_SCOPE) for file in files_in(scope)]


def named_files(paths: Iterable[str | Path], project: str | Path) -> list[InstructionFile]:
    """These files, under the names given, with the limits that they have in the project."""
    known = {file.path: file for file in loaded_files(project)}
    found = {Path(path).resolve(): str(path) for path in paths}
    return [
        known[path]._replace(name=name)
        if path in known
        else InstructionFile(path, name, read_text(path, _SIZE_LIMIT), frozenset(HOSTS))
        for path, name in found.items()
    ]


def files_in(scope: str) -> list[InstructionFile]:
    is_own = scope == USER_SCOPE
    return [
        InstructionFile(Path(scope, os.path.expanduser(name)).resolve(), name, text, frozenset(HOSTS), is_own=is_own)
        for name, text in instruction_files(scope).items()
    ]


def instruction_files(scope: str) -> dict[str, str]:
    """The text of each, by the name to show. A project's own, or for the user scope those in the hosts' folders."""
    if scope == USER_SCOPE:
        folder, prefix = Path.home(), "~/"
        places = [(host.folder(), name) for host in HOSTS.values() for name in host.user_files]
    else:
        folder, prefix = Path(scope), ""
        places = [(folder, name) for name in _PROJECT_FILES if folder.is_absolute()]
    texts = dict(found for place in places for found in _read(*place))
    for path, text in list(texts.items()):
        texts.update(found for name in filter(_BELOW.fullmatch, imports_in(text)) for found in _read(path.parent, name))
    return {
        f"{prefix}{path.relative_to(folder)}" if path.is_relative_to(folder) else str(path): text
        for path, text in texts.items()
    }


def _read(folder: Path, glob: str) -> Iterator[tuple[Path, str]]:
    """Each readable Markdown file that matches, with its text. A link to another kind, such as a key, is skipped."""
    with suppress(OSError, ValueError):
        for path in sorted(folder.glob(glob)):
            with suppress(MoodloopError, OSError):
                if path.is_file() and path.resolve().suffix in (".md", ".mdc"):
                    yield path, read_text(path, _SIZE_LIMIT)
