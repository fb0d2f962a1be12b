"""Which lenses are asked, and through which model. A lens is one prompt file, bundled or the person's own."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from moodloop.backends import BACKENDS
from moodloop.errors import MoodloopError
from moodloop.hosts import CLIENT_BACKENDS, listed
from moodloop.resources import bundled
from moodloop.store.config import ModelSettings, load_config
from moodloop.store.files import markdown_files
from moodloop.store.home import Home
from moodloop_hook.commands import HOST_VARIABLE, MODEL_VARIABLE

ALL = "all"
DEFAULT = ("joy", "fear")

_ORDER = ("joy", "fear", "anger", "disgust", "sadness")
_NO_MODEL = f"""\
the lenses need a model, and none is set up. Add this to {{config}}:

  [model]
  backend = "{BACKENDS[0]}"  # or {", ".join(BACKENDS[1:])}

{listed(CLIENT_BACKENDS, "and")} use that program's own login, and need no key.
[model] also reads all that you say to your agents, to rate it and to word proposals."""


def choose_lenses(home: Home, names: Sequence[str]) -> dict[str, Path]:
    """The prompt file of each lens that was asked for, in the order asked."""
    lenses = _available(home)
    asked = re.findall(r"[^\s,]+", " ".join(names).lower()) or list(DEFAULT)
    if unknown := [name for name in asked if name not in (*lenses, ALL)]:
        raise MoodloopError(f"no lens is called {unknown[0]!r}; choose from {', '.join(lenses)} or {ALL}")
    return lenses if ALL in asked else {name: lenses[name] for name in asked}


def choose_model(home: Home) -> ModelSettings:
    """The light model, or else the main one, or else that of the host in which `/feelings` was typed."""
    config = load_config(home)
    for settings in (config.light, config.model):
        if settings.backend != "none":
            return settings
    if (host := os.environ.get(HOST_VARIABLE)) in CLIENT_BACKENDS:
        name = os.environ.get(MODEL_VARIABLE, "")
        return config.light.model_copy(update={"backend": host, "name": name, "command": ()})
    raise MoodloopError(_NO_MODEL.format(config=home.config))


def _available(home: Home) -> dict[str, Path]:
    """Every lens's file, by name. A person's own takes the place of a bundled one with the same name."""
    files = markdown_files(bundled("proposals/lenses")) + markdown_files(home.root / "lenses")
    lenses = {re.sub(r"[\s,]+", "-", path.stem.lower()): path for path in files}
    return {name: lenses[name] for name in (*_ORDER, *lenses)}
