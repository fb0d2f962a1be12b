"""What Pi's own files say about its sessions: where they are kept, and which prompts came from a template."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import iglob
from pathlib import Path
from typing import Any

from moodloop.errors import MoodloopError
from moodloop.hosts import chosen_folder
from moodloop.hosts.pi import HOST
from moodloop.read.values import json_object, string
from moodloop.store.files import markdown_files, read_text

_SESSION_FILES = "[0-9]*T*_*.jsonl"
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---", re.DOTALL)
_PLACEHOLDER = re.compile(r"(\$(?:\d+|@|ARGUMENTS|\{(?:\d+|@|ARGUMENTS)(?::[^}]*)?\}))")
_SHORTEST_TEMPLATE = 20  # characters of its own; a person could type a shorter one by chance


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
    found = {}
    for folder in (HOST.folder() / "prompts", Path(cwd or "/", ".pi/prompts")):
        with suppress(OSError, ValueError):
            for path in markdown_files(folder):
                with suppress(MoodloopError):
                    found[path.stem] = _FRONT_MATTER.sub("", read_text(path)).strip()
    return found


def as_command(text: str, templates: dict[str, str]) -> str:
    """`/name arguments` for an expanded template, nothing if it had no arguments, and any other text as it is."""
    for name, template in templates.items():
        if (arguments := _arguments(text.strip(), template)) is not None:
            return f"/{name} {' '.join(arguments)}" if arguments else ""
    return text


def _arguments(text: str, template: str) -> list[str] | None:
    """What the person put in the template's gaps. None if the text is not of this template."""
    parts = _PLACEHOLDER.split(template)
    fixed, gaps = [part.strip() for part in parts[::2]], parts[1::2]
    if sum(map(len, fixed)) < _SHORTEST_TEMPLATE or not (text.startswith(fixed[0]) and text.endswith(fixed[-1])):
        return None
    if not gaps:
        return [] if text == fixed[0] else None
    rest, arguments = text.removeprefix(fixed[0]).removesuffix(fixed[-1]), []
    for gap, following in zip(gaps[:-1], fixed[1:-1], strict=True):
        if following:
            argument, found, rest = rest.partition(following)
            if not found:
                return None
            arguments.append((gap, argument.strip()))
    arguments.append((gaps[-1], rest.strip()))
    return list(dict.fromkeys(words for gap, words in arguments if words and not gap.endswith(f":-{words}}}")))
