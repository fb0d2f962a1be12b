"""What a host's `instructions.py` says about the files that it loads. `sense/instruction_files.py` reads them."""

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from moodloop.errors import MoodloopError
from moodloop.hosts import Host, load_part
from moodloop.store.files import read_text

_MOST_FOLDERS = 500  # a link may lead in a circle, or to the whole disk


class Loader(NamedTuple):
    """The lists may name files that are not there, and that the host would load if they were."""

    own_files: Callable[[Path], list[Path]]  # the person's, of which a project's settings may choose
    files_in: Callable[[Path, Path], list[Path]]  # of a folder, which is the project or lies above or below it
    names: Callable[[Path], list[str]]  # by which to know a folder of the project that has any
    imports: Callable[[Path, str], list[Path]] = lambda file, text: []
    import_depth: int = 0
    room: Callable[[Path, Path], int | None] = lambda folder, project: None  # the bytes it reads of a folder's file
    looks_below: bool = False  # whether it loads a subfolder's files as it works there, and not only if started there
    borrows: bool = False  # whether it loads the files of several other hosts side by side
    globs_key: Callable[[Path], str] = lambda file: "paths"  # the front matter that ties a file to some paths


def loader(host: Host) -> Loader:
    found: Loader = load_part(host, "instructions").LOADER
    return found


def first_present(folder: Path, *names: str) -> Path | None:
    return next((folder / name for name in names if os.path.isfile(folder / name)), None)


def files_below(folder: Path, ending: str) -> list[Path]:
    walk = islice(os.walk(folder, followlinks=True), _MOST_FOLDERS)
    return sorted(Path(above, name) for above, _, names in walk for name in names if name.endswith(ending))


def json_setting(file: Path, key: str) -> object:
    """One of the settings in a JSON file, or None. Every `learn` asks, so a file that lacks the key is not parsed."""
    with suppress(MoodloopError):
        if os.path.isfile(file) and f'"{key}"' in read_text(file):
            from moodloop.install.edits import read_settings

            return read_settings(file).get(key)
    return None


def file_names(setting: object) -> list[str]:
    """The names in a setting. A repository can set it, so none may lead out of its folder."""
    names = [name for name in (setting if isinstance(setting, list) else [setting]) if isinstance(name, str)]
    return [name for name in names if name.isprintable() and not {"", ".."} & set(name.split("/"))]
