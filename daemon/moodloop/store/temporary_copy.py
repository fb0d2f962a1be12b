"""A throw-away copy of the state folder, for a run that must store nothing."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from moodloop.store.home import Home
from moodloop.store.index import INDEX
from moodloop_hook.paths import make_folder


@contextmanager
def temporary_copy(home: Home) -> Iterator[Home]:
    """Yield the copy, and delete it afterwards. Hooks and workers may go on writing while it is made."""
    with tempfile.TemporaryDirectory(prefix="moodloop-") as folder:
        copy = Home(Path(folder))
        if home.root.is_dir():
            ignored = shutil.ignore_patterns("inbox", f"{INDEX}*")
            shutil.copytree(home.root, folder, dirs_exist_ok=True, ignore=ignored, copy_function=_copy_if_there)
            _copy_index(home, copy)
        yield copy


def _copy_if_there(source: str, target: str) -> None:
    with suppress(FileNotFoundError):  # renamed since it was listed, or a link to nowhere, as Emacs's lock is
        shutil.copy2(source, target)


def _copy_index(home: Home, copy: Home) -> None:
    """Copy the index through SQLite, since its file may be half written. If that fails, the copy builds its own."""
    make_folder(str(copy.cache))
    with (
        suppress(sqlite3.DatabaseError),
        closing(sqlite3.connect(f"{(home.cache / INDEX).as_uri()}?mode=ro", uri=True)) as source,
        closing(sqlite3.connect(copy.cache / INDEX)) as target,
    ):
        source.backup(target)
