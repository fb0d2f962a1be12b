"""What Pi's own files say about its sessions: where they are kept, and which prompts came from a template."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import iglob
from pathlib import Path
from typing import Any

from moodloop.errors import MoodloopError
from moodloop.hosts import chosen_folder
from moodloop.hosts.pi import HOST
from moodloop.read.templates import templates_in
from moodloop.read.values import json_object, string
from moodloop.store.files import read_text

_SESSION_FILES = "[0-9]*T*_*.jsonl"


def session_folders() -> list[Path]:
    """The usual folder, and each that the environment or a `sessionDir` setting names."""
    usual = HOST.folder() / "sessions"
    folders = [usual, chosen_folder("PI_CODING_AGENT_SESSION_DIR", str(usual))]
    everywhere = string(_settings(HOST.folder() / "settings.json").get("sessionDir"))
    for project in dict.fromkeys(["/", *_projects(usual)]):
        chosen = string(_settings(Path(project, ".pi/settings.json")).get("sessionDir")) or everywhere
        if chosen and "\0" not in chosen:
            folder = Path(os.path.normpath(os.path.join(project, os.path.expanduser(chosen))))
            if _first_session(folder):  # a repository's setting could name any folder, such as the root
                folders.append(folder)
    return list(dict.fromkeys(folders))


def _projects(usual: Path) -> Iterator[str]:
    """The folders around the working one, those that Pi has asked about trusting, and those it has worked in."""
    with suppress(OSError):
        yield from map(str, (Path.cwd(), *Path.cwd().parents))
    yield from _settings(HOST.folder() / "trust.json")
    for session in filter(None, map(_first_session, usual.glob("*"))):
        with suppress(OSError), session.open("rb") as file:
            yield string(json_object(file.readline(10_000)).get("cwd")) or "/"


def _first_session(folder: Path) -> Path | None:
    with suppress(ValueError):  # a name that this system cannot spell
        return next((folder / name for name in iglob(_SESSION_FILES, root_dir=folder)), None)
    return None


def _settings(path: Path) -> dict[str, Any]:
    with suppress(MoodloopError, OSError, ValueError):
        return json_object(read_text(path)) if path.is_file() else {}
    return {}


def templates(cwd: str) -> dict[str, str]:
    """The person's and the project's prompt templates, by name."""
    return templates_in([HOST.folder() / "prompts", Path(cwd or "/", ".pi/prompts")])
