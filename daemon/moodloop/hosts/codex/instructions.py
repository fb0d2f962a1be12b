"""Codex loads one file from each folder between the top of the checkout and the session's, up to a size in all."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from moodloop.errors import MoodloopError
from moodloop.hosts.codex import HOST
from moodloop.hosts.instructions import Loader, file_names, first_present
from moodloop.store.files import read_text
from moodloop_hook.hosts.codex import INSTRUCTION_LIMIT_BYTES
from moodloop_hook.project import checkout_of

_NAMES = ("AGENTS.override.md", "AGENTS.md")


def _own_files(project: Path) -> list[Path]:
    return [first_present(HOST.folder(), *_NAMES) or HOST.folder() / "AGENTS.md"]


def _files_in(folder: Path, project: Path) -> list[Path]:
    if folder in project.parents and not folder.is_relative_to(checkout_of(str(project)) or project):
        return []
    return [first_present(folder, *_NAMES) or first_present(folder, *_names(project)) or folder / "AGENTS.md"]


def _names(project: Path) -> list[str]:
    return [*_NAMES, *file_names(_setting("project_doc_fallback_filenames", project))]


def _room(folder: Path, project: Path) -> int:
    limit = _setting("project_doc_max_bytes", project)
    before = (file for above in folder.parents for file in _files_in(above, project) if os.path.isfile(file))
    return (limit if isinstance(limit, int) else INSTRUCTION_LIMIT_BYTES) - sum(file.stat().st_size for file in before)


def _setting(key: str, project: Path) -> Any:
    for file in (project / ".codex/config.toml", HOST.folder() / "config.toml"):
        with suppress(MoodloopError, ValueError, KeyError, RecursionError):
            if key in (text := read_text(file)):  # it is long, and seldom has the key
                return tomllib.loads(text)[key]
    return None


LOADER = Loader(_own_files, _files_in, _names, room=_room)
