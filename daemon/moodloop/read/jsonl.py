"""The reader of every host that appends one session to one JSONL file. A bad line costs only itself."""

import io
import os
import zlib
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from moodloop.read.parser import Bookmark, HistoryNeeded, Parser
from moodloop.read.reader import Omissions, SessionHeader, StaleBookmark, Transcript, whole_file
from moodloop.read.turns import Turn
from moodloop.read.values import json_object, parse_json, string
from moodloop.text.decoding import utf8_lines

MAX_LINE = 32 * 2**20  # room for a few pasted screenshots
_SUFFIX = ".jsonl"
_HEAD_LINES = 1000  # how far to look for the working folder

Lines = Generator[tuple[int, bytes], None, None]  # each with its offset; an empty one stands for damage


class PackedForm(NamedTuple):
    """A second form in which a host saves a transcript, and which can only be read from its start."""

    suffix: str
    lines: Callable[[Path], Lines]
    prefix: str = ""


@dataclass(frozen=True)
class JsonlReader:
    parser: type[Parser[Any]]
    folders: Callable[[], list[Path]]
    packed: PackedForm | None = None

    def claims(self, name: str) -> bool:
        name, packed = name.lower(), self.packed
        if packed and name.endswith(packed.suffix):
            return name.startswith(packed.prefix)
        return name.endswith(_SUFFIX)

    def transcripts(self, path: str, session_id: str) -> list[Transcript]:
        return next(filter(None, map(whole_file, self._forms(path))), [])

    def header(self, path: Path, part: str, reach: int) -> SessionHeader | None:
        with closing(self.lines(path)) as lines:
            ours = (line for line in islice(lines, reach) if self.parser.recognises(json_object(line[1])))
            if part or not (first := next(ours, None)):
                return None
            parser = self._parser(path, Bookmark(), Omissions())
            for _, line in chain([first], islice(lines, _HEAD_LINES)):
                if (record := parse_json(parser.decoder, line)) is not None:
                    parser.feed(record)
                if parser.context.cwd or parser.closed:
                    break
        found, session_id = parser.context, parser.context.session_id or parser.name
        others = tuple(form for form in self._forms(str(path)) if form != str(path))
        return SessionHeader(parser.host, session_id, found.cwd, found.remote, found.subagent, others)

    def turns(self, path: Path, part: str, bookmark: object, omissions: Omissions) -> Iterator[Turn]:
        start = msgspec.convert(bookmark or {}, Bookmark, from_attributes=True)
        with io.FileIO(path) as file:
            size, omissions.bad_before = os.fstat(file.fileno()).st_size, start.bad_before
            if start.size > size or start.checksum != _checksum(file, start):
                raise StaleBookmark
            for turn in self._turns_from(path, start, omissions):
                mark = turn.bookmark
                mark.size, mark.bad_before = size, start.bad_before + bisect_left(omissions.bad_lines, mark.offset)
                mark.checksum = _checksum(file, mark)
                yield turn

    def lines(self, path: Path, offset: int = 0) -> Lines:
        return packed.lines(path) if (packed := self._packed(path.name)) else file_lines(path, offset)

    def _turns_from(self, path: Path, start: Bookmark, omissions: Omissions) -> Iterator[Turn]:
        wanted = start.offset
        if not self._packed(path.name):
            with suppress(HistoryNeeded):
                for turn in self._parse(path, start, omissions, start.offset):
                    wanted = turn.bookmark.offset + 1
                    yield turn
                return
        omissions.bad_lines.clear()
        yield from (t for t in self._parse(path, Bookmark(), omissions, start.offset) if t.bookmark.offset >= wanted)

    def _parse(self, path: Path, start: Bookmark, omissions: Omissions, count_from: int) -> Iterator[Turn]:
        """The turns from `start` on. A subagent's file has none. Bad lines before `count_from` are known already."""
        parser, cut = self._parser(path, start, omissions), False
        with closing(self.lines(path, start.offset)) as lines:
            for parser.offset, line in lines:
                if (record := parse_json(parser.decoder, line)) is not None:
                    parser.feed(record)
                    if parser.context.subagent:
                        return
                    if parser.closed:
                        yield from parser.closed
                        parser.closed.clear()
                elif parser.offset >= count_from and _is_bad(line, parser):
                    omissions.bad_lines.append(parser.offset)
                    cut = not line.endswith(b"\n")
        parser.end_of_file(cut)
        yield from parser.closed

    def _parser(self, path: Path, start: Bookmark, omissions: Omissions) -> Parser[Any]:
        return self.parser(path, Path(self._forms(path.name)[0]).stem, start, omissions)

    def _packed(self, name: str) -> PackedForm | None:
        return self.packed if self.packed and name.lower().endswith(self.packed.suffix) else None

    def _forms(self, path: str) -> list[str]:
        """Every name that this transcript may be saved under. Where both exist, the first is the more complete."""
        suffixes = (_SUFFIX, self.packed.suffix) if self.packed else ()
        return [path.removesuffix(old) + new for old in suffixes if path.endswith(old) for new in suffixes] or [path]


def file_lines(path: Path, offset: int = 0) -> Lines:
    with io.BufferedReader(io.FileIO(path), 2**18) as file:
        yield from stream_lines(file, offset)


def stream_lines(file: "io.BufferedReader[Any]", offset: int = 0) -> Lines:
    for start, _, line in utf8_lines(file, MAX_LINE, offset):
        yield start, line if len(line) < MAX_LINE else b""


def _is_bad(line: bytes, parser: Parser[Any]) -> bool:
    """Whether a line that did not parse is a loss. A record of an unknown type may hold anything."""
    kind = string(json_object(line).get("type"))
    return not kind or kind in parser.record_types


def _checksum(file: io.FileIO, mark: Bookmark) -> int:
    """A checksum of the file's head, and of the bytes before the bookmark and before the end of what was read."""
    ends = (min(512, mark.size), mark.offset, mark.size)
    return zlib.crc32(b"".join(os.pread(file.fileno(), min(end, 512), max(end - 512, 0)) for end in ends))
