"""Finds, reads and writes the person's own files, keeping their encoding, links and permissions."""

import glob
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.store.files import refuse_pipe, remove_temporary_files, write_atomically
from moodloop.store.home import Home


def read_exactly(path: Path) -> str:
    """The file's text with its byte order mark and line ends. Empty if the file is missing."""
    try:
        refuse_pipe(path)
        data = path.read_bytes()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise MoodloopError(f"{path}: {error.strerror}") from error
    if b"\0" in data:
        raise MoodloopError(f"{path}: not UTF-8 text; save the file as UTF-8")
    return data.decode(errors="surrogateescape")


def check_writable(path: Path) -> None:
    target = path.resolve()
    folder = next(parent for parent in target.parents if parent.exists())
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise MoodloopError(f"{target}: read-only")


def write_in_place(path: Path, text: str) -> None:
    """Replaces the file atomically, through any symlink, and with the permissions that the file had."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    write_atomically(target, text.encode(errors="surrogateescape"), 0o666 if mode is None else mode)
    if mode is not None:
        target.chmod(mode)  # the umask has narrowed it


def remove_leftovers(home: Home, paths: Iterable[Path]) -> None:
    """Deletes the temporary files that a killed run left beside these files, and anywhere in the state folder."""
    for target in map(Path, map(os.path.realpath, paths)):
        remove_temporary_files(target.parent, glob.escape(target.name))
    for folder, inner, _ in os.walk(home.root):
        inner[:] = [name for name in inner if not name.startswith(".")]  # such as .git
        remove_temporary_files(Path(folder))


def refuse_override(project: Path) -> None:
    if (project / "AGENTS.override.md").is_file():
        raise MoodloopError("it reads AGENTS.override.md here, which is not meant to be committed")
