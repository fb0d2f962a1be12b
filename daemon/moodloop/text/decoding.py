"""The one place where bytes become text: UTF-8 or UTF-16, with or without a byte order mark, and never a guess."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import Any

from moodloop.errors import MoodloopError


def _encoding(data: bytes) -> str:
    # A crash can leave zeros at the start of a file. They are damage to one line, and no sign of UTF-32.
    return "utf-8" if data.startswith(b"\0\0") else json.detect_encoding(data)


def is_utf8(head: bytes) -> bool:
    """Whether a file that begins with these four or more bytes is read as UTF-8."""
    return _encoding(head).startswith("utf-8")


def decode(data: bytes, errors: str = "strict") -> str:
    """The text, with LF line ends. `errors` is that of `bytes.decode`."""
    return data.decode(_encoding(data), errors).replace("\r\n", "\n").replace("\r", "\n")


def decode_or_refuse(data: bytes, name: str) -> str:
    """The text, or an error that names the first line which is not text."""
    try:
        return decode(data)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1  # `start` does not count a byte order mark
        raise MoodloopError(f"{name}, line {line}: not UTF-8 text; save the file as UTF-8") from error


def utf8_lines(file: "io.BufferedReader[Any]", limit: int, offset: int = 0) -> Iterator[tuple[int, int, bytes]]:
    """Where each line from `offset` on starts and ends, and the line as UTF-8. Blank lines are left out.

    A line that passes `limit` is cut there, and keeps its newline if it has one.
    """
    pieces = _pieces(file, limit, offset)
    for size, line in pieces:
        start, offset = offset, offset + size
        if len(line) >= limit and not line.endswith(b"\n"):
            for size, rest in pieces:
                offset += size
                if rest.endswith(b"\n"):
                    line += b"\n"
                    break
        if (line := line.removeprefix(codecs.BOM_UTF8)) and not line.isspace():
            yield start, offset, line


def _pieces(file: "io.BufferedReader[Any]", limit: int, offset: int) -> Iterator[tuple[int, bytes]]:
    """Each line, or each `limit` of a longer one, with the bytes that it takes in the file."""
    if is_utf8(head := file.peek(4)):
        if offset:  # a stream that is being unpacked cannot seek
            file.seek(offset)
        while piece := file.readline(limit):
            yield len(piece), piece
    else:  # only its start tells the byte order
        encode = codecs.getincrementalencoder(_encoding(head))().encode
        with io.TextIOWrapper(file, _encoding(head), "replace", newline="\n") as text:
            while line := text.readline(limit):
                offset -= (size := len(encode(line)))
                if offset < 0:
                    yield size, line.encode()
