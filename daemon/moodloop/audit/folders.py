"""Tells from a project's folders what a heading or a path in its instructions means."""

import re
from functools import lru_cache
from os.path import isdir
from pathlib import Path

from moodloop.sense.instructions.conditions import own_words
from moodloop_hook.globs import TOP

_MADE_BY_TOOLS = re.compile(r"\..*|dist|build|out|_*gen(?:erated)?_*|vendor|node_modules|target|coverage|migrations")


def names_a_folder(heading: str, text: str, base: Path) -> bool:
    """Whether a word of the heading is the name of a part of the project, on disk or in a path of the file's text."""
    paths = " ".join([_parts(base), *(word for word in text.split() if "/" in word and "`" in word)])
    return not own_words(heading).isdisjoint(re.findall(r"[a-z]+", re.sub(r"[\w-]+\.\w+", "", paths.lower())))


def anchored(glob: str, base: Path) -> str:
    """The glob, tied to the project's top if it means a folder there: `lib/**` would match `src/lib/` too."""
    name, slash, _ = glob.partition("/")
    if name == ".":
        return TOP + glob.removeprefix("./")
    if not slash or not re.fullmatch(r"[\w.-]+", name) or _MADE_BY_TOOLS.fullmatch(name):  # each package has a `dist/`
        return glob
    return TOP + glob if isdir(base / name) or not isdir(base) else glob


@lru_cache(maxsize=8)
def _parts(base: Path) -> str:
    """The names of its folders, as deep as `packages/billing`."""
    outer = [folder for folder in base.glob("*/") if not _MADE_BY_TOOLS.fullmatch(folder.name)]
    return " ".join(each.name for folder in outer for each in (folder, *folder.glob("*/")))
