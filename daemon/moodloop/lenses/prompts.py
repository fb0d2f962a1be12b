"""The lenses: one prompt file each, bundled or the person's own."""

import re
from collections.abc import Sequence
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.resources import bundled
from moodloop.store.files import markdown_files
from moodloop.store.home import Home

ALL = "all"
DEFAULT = ("joy", "fear")

_ORDER = ("joy", "fear", "anger", "disgust", "sadness")


def choose_lenses(home: Home, names: Sequence[str]) -> dict[str, Path]:
    """The prompt file of each lens that was asked for, in the order asked."""
    lenses = _available(home)
    asked = re.findall(r"[^\s,]+", " ".join(names).lower()) or list(DEFAULT)
    if unknown := [name for name in asked if name not in (*lenses, ALL)]:
        raise MoodloopError(f"no lens is called {unknown[0]!r}; choose from {', '.join(lenses)} or {ALL}")
    return lenses if ALL in asked else {name: lenses[name] for name in asked}


def _available(home: Home) -> dict[str, Path]:
    """Every lens's file, by name. A person's own takes the place of a bundled one with the same name."""
    files = markdown_files(bundled("proposals/lenses")) + markdown_files(home.root / "lenses")
    lenses = {re.sub(r"[\s,]+", "-", path.stem.lower()): path for path in files}
    return {name: lenses[name] for name in (*_ORDER, *lenses)}
