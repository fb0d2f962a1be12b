"""Reads and rewrites our JSONL files, whatever state a crash or an editor has left them in."""

import codecs
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Protocol, TypeVar

import msgspec

from moodloop.store.files import decode, read_text, write_atomically
from moodloop.store.lock import holding
from moodloop.store.records import FORMAT_VERSION
from moodloop_hook.append import append_lines

MAX_RECORD_BYTES = 1024 * 1024
MAX_UTF16_BYTES = 256 * 1024 * 1024  # such a file is read whole

_PATIENCE_SECONDS = 30


class _Versioned(Protocol):
    @property
    def v(self) -> int: ...


R = TypeVar("R", bound=_Versioned)


def lines_from(path: Path, offset: int = 0, *, unterminated: bool = False) -> Iterator[tuple[bytes, int]]:
    """Each line that is not blank, with the offset after it.

    A last line with no newline may still be being written, so it is left out unless `unterminated` is set.
    A line over the limit comes back cut, and so does not parse.
    """
    with path.open("rb") as file:
        file.seek(offset)
        while line := file.readline(MAX_RECORD_BYTES):
            if not (line.endswith(b"\n") or _skip_rest_of_line(file) or unterminated):
                return
            if record := line.removeprefix(codecs.BOM_UTF8).strip():
                yield record, file.tell()


def all_lines(path: Path) -> Iterator[bytes]:
    """Each line that is not blank, as UTF-8, of a file that nobody is writing."""
    if is_utf16(path):
        return (line.encode() for line in read_text(path, MAX_UTF16_BYTES).split("\n") if line.strip())
    return (line for line, _ in lines_from(path, unterminated=True))


def parse(decoder: msgspec.json.Decoder[R], line: bytes) -> R | None:
    """The line's record. None if it is damaged, of another kind, or of a newer format."""
    try:
        record = decoder.decode(line)
    except (ValueError, RecursionError):
        return None
    return record if record.v <= FORMAT_VERSION else None


def append(path: Path, lines: list[bytes]) -> None:
    append_lines(str(path), b"".join(line + b"\n" for line in lines), _PATIENCE_SECONDS)


def _skip_rest_of_line(file: BinaryIO) -> bool:
    while rest := file.readline(MAX_RECORD_BYTES):
        if rest.endswith(b"\n"):
            return True
    return False


def is_utf16(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"{\0", b"\0{")


def convert_to_utf8(path: Path) -> None:
    """Appending UTF-8 to a file that an editor saved as UTF-16 would spoil both halves."""
    with holding(path):
        data = path.read_bytes()
        try:
            text = decode(data)
        except UnicodeDecodeError:
            return
        write_atomically(path.resolve(), text)


def keep_lines(path: Path, keep: Callable[[bytes], bool]) -> int:
    """Rewrite the file with only the lines to keep, byte for byte. Returns how many went."""
    if not path.exists():
        return 0
    with holding(path):  # the lock that appenders take
        lines = [line for line in path.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n") if line.strip()]
        kept = [line for line in lines if keep(line)]
        if len(kept) < len(lines):
            write_atomically(path.resolve(), b"".join(line + b"\n" for line in kept))
    return len(lines) - len(kept)
