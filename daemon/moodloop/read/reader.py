"""What each host's `READER` provides. Only the reader knows how its host stores a conversation.

A host that writes JSONL uses `moodloop.read.jsonl`. OpenCode's reader shows how to read a database.
"""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from moodloop.read.turns import UNKNOWN_TIME, Turn


class Transcript(NamedTuple):
    """One session's conversation as it stands. It is read again when its `size` or `modified_ns` changes."""

    path: str
    size: int  # about how many bytes there are to read
    modified_ns: int
    part: str = ""  # the session's id, if the file holds many sessions

    @property
    def key(self) -> str:
        return f"{self.path}#{self.part}" if self.part else self.path


@dataclass(frozen=True, slots=True)
class SessionHeader:
    """Whose a transcript is."""

    host: str
    session_id: str
    cwd: str
    remote: str = ""  # the git remote, where the transcript records one
    subagent: bool = False
    other_keys: tuple[str, ...] = field(default=(), compare=False)  # those that the transcript may have had before
    began: datetime = field(default=UNKNOWN_TIME, compare=False)  # where its first records tell


@dataclass(slots=True)
class Omissions:
    """What a reader left out of the turns."""

    bad_lines: list[int] = field(default_factory=list)  # where each is; a half-written last line is one until whole
    bad_before: int = 0  # how many more there are, in the part that was not read again
    machine_written: set[str] = field(default_factory=set)  # ids of records in the person's role, not all typed


class StaleBookmark(Exception):
    """Reading cannot go on from this bookmark, and must start again from the beginning."""


class Reader(Protocol):
    """A transcript that is gone or cannot be read raises OSError, with the cause as its `strerror`."""

    def folders(self) -> list[Path]:
        """Where the host keeps its transcripts, whether or not they exist. One may be a file that it `claims`."""

    def claims(self, name: str) -> bool:
        """Whether a file of this name may hold the host's transcripts, or change when they do."""

    def transcripts(self, path: str, session_id: str) -> list[Transcript]:
        """Those that a claimed file stands for now. Of many, only that of `session_id`, if it is given.

        Every `learn` asks this of every file, so it must be quick. A transcript may yet turn out to be another host's.
        """

    def header(self, path: Path, part: str, reach: int) -> SessionHeader | None:
        """Whose it is. None unless its first `reach` records show that it is this host's: every reader is asked."""

    def turns(self, path: Path, part: str, bookmark: object, omissions: Omissions) -> Iterator[Turn]:
        """The turns from the one that had this `bookmark` on, just as they come with None, which gives them all."""


def whole_file(path: str) -> list[Transcript]:
    """The file as one transcript, or nothing if it is gone or is no regular file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):  # hosts delete old transcripts at any time
        return []
    return [Transcript(path, status.st_size, status.st_mtime_ns)] if stat.S_ISREG(status.st_mode) else []
