"""The reader of every host that appends one session to one JSONL file. A bad line costs only itself."""

import errno
import io
import os
import zlib
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from moodloop.read.parser import Bookmark, HistoryNeeded, Parser
from moodloop.read.reader import Omissions, SessionHeader, StaleBookmark, Transcript, whole_file
from moodloop.read.turns import Turn
from moodloop.read.values import json_object, moment, parse_json, string
from moodloop.text.decoding import utf8_lines

MAX_LINE = 32 * 2**20  # room for a few pasted screenshots
_COMPRESSED = ".jsonl.zst"  # Codex compresses a rollout that has lain idle, and unpacks it again to resume it
_HEAD_LINES = 1000  # how far to look for the working folder

Lines = Generator[tuple[int, bytes], None, None]  # each with its offset; an empty one stands for damage


@dataclass(frozen=True)
class JsonlReader:
    parser: type[Parser]
    folders: Callable[[], list[Path]]
    suffixes: ClassVar[tuple[str, ...]] = (".jsonl", _COMPRESSED)  # where several exist, the first is the most complete

    def claims(self, name: str) -> bool:
        return name.lower().endswith(JsonlReader.suffixes)

    def transcripts(self, path: str, session_id: str) -> list[Transcript]:
        if path.endswith(self.suffixes[0]) and (found := whole_file(path)):  # as nearly always
            return found
        return next(filter(None, map(whole_file, self._forms(path))), [])

    def header(self, path: Path, part: str, reach: int) -> SessionHeader | None:
        if part:  # of a database
            return None
        with closing(self.lines(path)) as lines:
            ours = (line for line in islice(lines, reach) if self.parser.recognises(json_object(line[1])))
            if not (first := next(ours, None)):
                return None
            parser = self.parser(path, Bookmark(), Omissions())
            for _, line in chain([first], islice(lines, _HEAD_LINES)):
                if (record := parse_json(parser.decoder, line)) is not None:
                    parser.feed(record)
                if parser.context.cwd or parser.closed:
                    break
        found, session_id = parser.context, parser.context.session_id or parser.name
        others = tuple(form for form in self._forms(str(path)) if form != str(path))
        began = moment(parser.now)
        return SessionHeader(parser.host, session_id, found.cwd, found.remote, found.subagent, others, began)

    def turns(self, path: Path, part: str, bookmark: object, omissions: Omissions) -> Iterator[Turn]:
        start = msgspec.convert(bookmark or {}, Bookmark, from_attributes=True)
        with io.FileIO(path) as file:
            size = os.fstat(file.fileno()).st_size
            if start.size > size or start.checksum != _checksum(file, start):
                raise StaleBookmark
            for turn in self._turns_from(path, start, omissions):
                mark = turn.bookmark
                mark.size, mark.bad_before = size, omissions.bad_before + bisect_left(omissions.bad_lines, mark.offset)
                mark.checksum = _checksum(file, mark)
                yield turn

    def lines(self, path: Path, offset: int = 0) -> Lines:
        """The records from `offset` on, each as a line of JSON."""
        if path.name.lower().endswith(_COMPRESSED):
            yield from (line for line in _unpacked_lines(path) if line[0] >= offset)
        else:
            yield from _stream_lines(io.BufferedReader(io.FileIO(path), 2**18), offset)

    def _turns_from(self, path: Path, start: Bookmark, omissions: Omissions) -> Iterator[Turn]:
        """The turns from `start` on, even if one of them needs what came before."""
        wanted = start.offset
        with suppress(HistoryNeeded):
            for turn in self._parse(path, start, omissions):
                wanted = turn.bookmark.offset + 1
                yield turn
            return
        yield from (turn for turn in self._parse(path, Bookmark(), omissions) if turn.bookmark.offset >= wanted)

    def _parse(self, path: Path, start: Bookmark, omissions: Omissions) -> Iterator[Turn]:
        parser, cut = self.parser(path, start, omissions), False
        omissions.bad_before, omissions.bad_lines = start.bad_before, []
        with closing(self.lines(path, start.offset)) as lines:
            for parser.offset, line in lines:
                if (record := parse_json(parser.decoder, line)) is not None:
                    parser.feed(record)
                    if parser.context.subagent:  # its file has no turns
                        return
                    if parser.closed:
                        yield from parser.closed
                        parser.closed.clear()
                elif _is_bad(line, parser):
                    omissions.bad_lines.append(parser.offset)
                    cut = not line.endswith(b"\n")
        parser.end_of_file(cut)
        yield from parser.closed

    def _forms(self, path: str) -> list[str]:
        """Every name that this transcript may be saved under."""
        stems = (path.removesuffix(suffix) for suffix in self.suffixes if path.endswith(suffix))
        return [stem + suffix for stem in stems for suffix in self.suffixes] or [path]


def _stream_lines(file: "io.BufferedReader[Any]", offset: int = 0) -> Lines:
    with file:
        for start, _, line in utf8_lines(file, MAX_LINE, offset):
            yield start, line if len(line) < MAX_LINE else b""


def _unpacked_lines(path: Path) -> Lines:
    import zstandard  # most runs meet no such file

    offset = None
    stream: Any = zstandard.ZstdDecompressor().stream_reader(path.open("rb"), read_across_frames=True)
    try:
        for offset, line in _stream_lines(io.BufferedReader(stream)):
            yield offset, line
    except zstandard.ZstdError:
        if offset is not None:
            yield offset + 1, b""
    if offset is None:
        raise OSError(errno.EILSEQ, "its compressed data is cut short or damaged")


def _is_bad(line: bytes, parser: Parser) -> bool:
    """Whether a line that did not parse is a loss. A record of an unknown type may hold anything."""
    kind = string(json_object(line).get("type"))
    return not kind or kind in parser.record_types


def _checksum(file: io.FileIO, mark: Bookmark) -> int:
    """A checksum of the file's head, and of the bytes before the bookmark and before the end of what was read."""
    ends = (min(512, mark.size), mark.offset, mark.size)
    return zlib.crc32(b"".join(os.pread(file.fileno(), min(end, 512), max(end - 512, 0)) for end in ends))
