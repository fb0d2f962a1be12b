"""Finds transcripts, tells whose they are, and streams them as turns."""

import os
import stat
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from moodloop.hosts.claude_code.transcript import ClaudeCode
from moodloop.hosts.codex.transcript import Codex
from moodloop.hosts.gemini_cli.transcript import GeminiCli
from moodloop.hosts.pi.transcript import Pi
from moodloop.read.forms import current_form, is_appended_to, is_transcript_name, lines_of
from moodloop.read.lines import decode, is_blank
from moodloop.read.reader import HistoryNeeded, Reader
from moodloop.read.turns import Bookmark, Turn
from moodloop.read.values import json_object, string

_READERS: tuple[type[Reader[Any]], ...] = (ClaudeCode, Codex, Pi, GeminiCli)
HOSTS = {reader.host: reader for reader in _READERS}

# Raise this when the readers come to see something else in the same file. Every transcript is then read again.
EDITION = 1

_HEAD_LINES = 1000  # bookkeeping can come before the first record that shows the host
_SKIPPED_FOLDERS = (".git", "node_modules")


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a transcript comes from."""

    host: str
    session_id: str
    cwd: str
    remote: str = ""
    subagent: bool = False


@dataclass(slots=True)
class Tally:
    """What a reading left out."""

    bad_lines: list[int] = field(default_factory=list)  # their offsets; a half-written last line is one until whole
    disowned: set[str] = field(default_factory=set)  # ids of records in the person's role that are not all theirs


def default_folders() -> list[Path]:
    """Each host's own folders, whether or not they exist."""
    return [folder for reader in _READERS for folder in reader.folders()]


def find_files(path: Path) -> Iterator[tuple[str, os.stat_result]]:
    """The file itself, or the transcripts below the folder. Links are followed, each folder once."""
    visited = set()
    waiting = [str(path)]
    while waiting:
        name = waiting.pop()
        with suppress(OSError):  # hosts delete old transcripts at any time
            status = os.stat(name)
            if stat.S_ISREG(status.st_mode):
                yield name, status
            elif stat.S_ISDIR(status.st_mode) and (status.st_dev, status.st_ino) not in visited:
                visited.add((status.st_dev, status.st_ino))
                with os.scandir(name) as entries:
                    waiting += sorted((entry.path for entry in entries if _is_wanted(entry)), reverse=True)


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    if is_transcript_name(entry.name):
        return entry.name.endswith(".jsonl") or current_form(entry.path) == entry.path
    return entry.name not in _SKIPPED_FOLDERS and os.path.isdir(entry)


def inspect(path: Path) -> Origin | None:
    """Looks at the head of a file. None if it is no transcript, or holds no conversation yet."""
    with closing(lines_of(path)) as lines:
        head = islice(lines, _HEAD_LINES)
        for first in head:
            record = json_object(first[1])
            if kind := next((reader for reader in _READERS if reader.recognises(record)), None):
                break
        else:
            return None
        reader = kind(path, Bookmark())
        context = reader.context
        for _, line in chain([first], head):
            if (decoded := decode(reader.decoder, line)) is not None:
                reader.feed(decoded)
            if context.cwd or reader.closed:
                break
    return Origin(kind.host, context.session_id or reader.name, context.cwd, context.remote, context.subagent)


def read_turns(path: Path, host: str, start: Bookmark | None = None, tally: Tally | None = None) -> Iterator[Turn]:
    """The turns from `start` on, just as a reading of the whole file gives them. A subagent's file has none."""
    start, tally = start or Bookmark(), tally or Tally()
    counted, wanted = len(tally.bad_lines), start.offset
    try:
        for turn in _read(path, host, start, tally):
            wanted = turn.bookmark.offset + 1
            yield turn if is_appended_to(path) else replace(turn, bookmark=Bookmark())
    except HistoryNeeded:
        whole = Tally()
        yield from (turn for turn in _read(path, host, Bookmark(), whole) if turn.bookmark.offset >= wanted)
        tally.bad_lines[counted:] = [offset for offset in whole.bad_lines if offset >= start.offset]


def _read(path: Path, host: str, start: Bookmark, tally: Tally) -> Iterator[Turn]:
    reader = HOSTS[host](path, start)
    reader.disowned = tally.disowned
    cut = False
    with closing(lines_of(path, start.offset)) as lines:
        for reader.offset, line in lines:
            record = decode(reader.decoder, line)
            if record is not None:
                reader.feed(record)
                if reader.context.subagent:
                    return
                if reader.closed:
                    yield from reader.closed
                    reader.closed.clear()
            elif _is_bad(line, reader):
                tally.bad_lines.append(reader.offset)
                cut = not line.endswith(b"\n")
    reader.end_of_file(cut)
    yield from reader.closed


def _is_bad(line: bytes, reader: Reader[Any]) -> bool:
    """A record of an unknown type is free to use a known field's name for something else."""
    kind = string(json_object(line).get("type"))
    return kind in reader.record_types if kind else not is_blank(line)
