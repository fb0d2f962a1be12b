"""Tells the person's words from the prompt template around them, where a host stores only the expanded text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.store.files import markdown_files, read_text

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---", re.DOTALL)
_PLACEHOLDER = re.compile(r"(\$(?:\d+|@|ARGUMENTS|\{(?:\d+|@|ARGUMENTS)(?::[^}]*)?\}))")
SHORTEST_TEMPLATE = 20  # characters of its own; a person could type a shorter one by chance


def templates_in(folders: Iterable[Path]) -> dict[str, str]:
    """The text of each Markdown file, by its name."""
    found = {}
    for folder in folders:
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
    if sum(map(len, fixed)) < SHORTEST_TEMPLATE or not (text.startswith(fixed[0]) and text.endswith(fixed[-1])):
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
