"""Reads and rewrites our JSONL files, whatever state a crash or an editor has left them in."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from moodloop.store.files import read_bytes, write_atomically
from moodloop.store.lock import holding
from moodloop.store.records import FORMAT_VERSION, KIND_BY_FIELD, Event, Instruction, Record, Signal
from moodloop.text.decoding import decode, is_utf8, utf8_lines

MAX_RECORD_BYTES = 1024 * 1024
MAX_UTF16_BYTES = 256 * 1024 * 1024  # such a file is read whole

_LONE_CR = re.compile(rb"\r(?!\n)")
_EVENT = msgspec.json.Decoder(Event)

R = TypeVar("R", bound=Record)


class _AnyLineEnds(io.FileIO):
    """A file in which a CR alone reads as LF, so that every offset holds. JSON has none inside a text."""

    def readinto(self, buffer: Any) -> int:
        data = _LONE_CR.sub(b"\n", self.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)


def lines_from(path: Path, offset: int = 0) -> Iterator[tuple[bytes, int]]:
    """Each line that is not blank, as UTF-8, with the offset after it. One over the limit is cut short."""
    with io.BufferedReader(_AnyLineEnds(path) if _is_utf8(path) else io.BytesIO(_as_utf8(path))) as file:
        yield from ((line, end) for _, end, line in utf8_lines(file, MAX_RECORD_BYTES, offset))


def all_lines(path: Path) -> Iterator[bytes]:
    """Each line that is not blank, as UTF-8 and without its line end."""
    return (line.strip() for line, _ in lines_from(path))


def parse(decoder: msgspec.json.Decoder[R], line: bytes) -> R | None:
    """The line's record. None if it is damaged, of another kind, or of a newer format."""
    try:
        record = decoder.decode(line)
    except (ValueError, RecursionError):
        return None
    return record if record.v <= FORMAT_VERSION else None


def parse_event(line: bytes) -> Event | None:
    return parse(_EVENT, line)


def parse_signal(line: bytes) -> Signal | None:
    """The signal on a line of a file whose name does not say which kind it holds. None for anything else."""
    try:
        fields = msgspec.json.decode(line, type=dict[str, Any])
    except (ValueError, RecursionError):
        return None
    kind = next((kind for key, kind in KIND_BY_FIELD.items() if key in fields), Instruction)
    return parse(msgspec.json.Decoder(kind), line)


def is_newer(line: bytes) -> bool:
    """Whether a later release wrote the line, in a format that this one cannot read."""
    try:
        return msgspec.json.decode(line, type=Record).v > FORMAT_VERSION
    except (ValueError, RecursionError):
        return False


def convert_to_utf8(path: Path) -> None:
    """Rewrites one of our own files that an editor saved as UTF-16, so that it can be appended to."""
    if path.exists() and not _is_utf8(path):
        with holding(path):
            write_atomically(path.resolve(), _as_utf8(path))


def keep_lines(path: Path, keep: Callable[[bytes], bool]) -> int:
    """Rewrites the file with only the lines to keep, and returns how many went. With none to go, it is untouched."""
    if not path.exists():
        return 0
    with holding(path):  # the lock that appenders take
        lines = [line for line in _as_utf8(path).splitlines() if line.strip()]
        kept = [line for line in lines if keep(line)]
        if len(kept) < len(lines):
            write_atomically(path.resolve(), b"".join(line + b"\n" for line in kept))
    return len(lines) - len(kept)


def _is_utf8(path: Path) -> bool:
    with path.open("rb") as file:
        return is_utf8(file.read(4))


def _as_utf8(path: Path) -> bytes:
    """The whole file as UTF-8. What already is UTF-8 stays byte for byte."""
    if _is_utf8(path):
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)
    # The hook appends UTF-8 without looking at how an editor has saved the file.
    saved, *appended = read_bytes(path, MAX_UTF16_BYTES).partition(b'{"v":')
    return decode(saved, "ignore").removesuffix("\n").encode() + b"\n" + b"".join(appended)
