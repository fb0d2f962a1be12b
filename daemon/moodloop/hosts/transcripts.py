"""Finds transcripts, tells whose they are, and streams them as turns, all by asking the hosts' readers."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from moodloop.hosts import HOSTS, load_part
from moodloop.read.reader import Omissions, Reader, SessionHeader, Transcript, whole_file
from moodloop.read.turns import Turn

READERS: dict[str, Reader] = {name: load_part(host, "transcript").READER for name, host in HOSTS.items()}

# Raise this when the readers come to see something else in the same file. Every transcript is then read again.
EDITION = 6

_REACHES = (1, 1000)  # the first record mostly shows the host, but bookkeeping can come before the one that does
_SKIPPED_FOLDERS = (".git", "node_modules")


def default_folders() -> list[Path]:
    """Each host's own folders or databases, whether or not they exist."""
    return [folder for reader in READERS.values() for folder in reader.folders()]


def is_claimed(path: str) -> bool:
    """Whether the file may hold transcripts, or change when they do."""
    name = path.rpartition("/")[2]
    return any(reader.claims(name) for reader in READERS.values())


def find_transcripts(path: Path) -> list[Transcript]:
    """What may be transcripts in the file, or below the folder. Links are followed, each folder once."""
    if not path.is_dir():
        return transcripts_in(str(path))
    found, visited = [], set()
    for folder, folders, names in os.walk(path, followlinks=True):
        with suppress(OSError):  # hosts delete old transcripts at any time
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in visited:
                folders.clear()
                continue
            visited.add((status.st_dev, status.st_ino))
        folders[:] = sorted(name for name in folders if name not in _SKIPPED_FOLDERS)
        for name in sorted(filter(is_claimed, names)):
            found += transcripts_in(os.path.join(folder, name))
    return list({transcript.key: transcript for transcript in found}.values())


def transcripts_in(path: str, session_id: str = "") -> list[Transcript]:
    """What may be transcripts in one file. Of a file that holds many, only that of `session_id`, if it is given."""
    name, found = path.rpartition("/")[2], None
    with suppress(OSError):  # `inspect` will give the cause
        for reader in READERS.values():
            if reader.claims(name) and (found := reader.transcripts(path, session_id)):
                break
    return whole_file(path) if found is None else found


def inspect(path: Path, part: str = "") -> SessionHeader | None:
    """Whose a transcript is. None if it is no transcript, or holds no conversation yet."""
    headers = (reader.header(path, part, reach) for reach in _REACHES for reader in READERS.values())
    return next(filter(None, headers), None)


def read_turns(
    path: Path, host: str, bookmark: object = None, omissions: Omissions | None = None, part: str = ""
) -> Iterator[Turn]:
    """The turns from a turn's `bookmark` on, or all of them."""
    return READERS[host].turns(path, part, bookmark, omissions or Omissions())
