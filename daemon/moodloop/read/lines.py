"""Streams a JSONL file, however it was saved, so that a bad line costs only itself."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, TypeVar

import msgspec

T = TypeVar("T")

MAX_LINE = 32 * 2**20  # room for a few pasted screenshots

# Nesting is limited by the interpreter's recursion limit, which msgspec honours.
UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", b"{\0": "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"\0{": "utf-16-be"}
_SURROGATE_ESCAPE = re.compile(
    rb"""( \\\\                                       # an escaped backslash
         | \\ud[89ab][0-9a-f]{2} \\ud[c-f][0-9a-f]{2}  # a whole pair
         ) | \\ud[89a-f][0-9a-f]{2}""",
    re.VERBOSE | re.IGNORECASE,
)


def lines(file: "io.BufferedReader[Any]", offset: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each line as UTF-8, with its byte offset. A line that passes the limit is given empty."""
    encoding = _UTF16.get(file.peek(2)[:2])
    if offset:
        file.seek(offset)
    return _utf16_lines(file, offset, encoding) if encoding else _utf8_lines(file, offset)


def _utf8_lines(file: BinaryIO, offset: int) -> Iterator[tuple[int, bytes]]:
    while line := file.readline(MAX_LINE):
        start = offset
        offset += len(line)
        if len(line) == MAX_LINE:
            while line and not line.endswith(b"\n"):
                line = file.readline(2**20)
                offset += len(line)
            line = b""
        yield start, line


def _utf16_lines(file: BinaryIO, offset: int, encoding: str) -> Iterator[tuple[int, bytes]]:
    with io.TextIOWrapper(file, encoding, errors="replace", newline="\n") as text:
        while line := text.readline(MAX_LINE):
            start = offset
            offset += len(line.encode(encoding))
            if len(line) == MAX_LINE:
                while line and not line.endswith("\n"):
                    line = text.readline(2**20)
                    offset += len(line.encode(encoding))
                line = ""
            yield start, line.encode()


def decode(decoder: msgspec.json.Decoder[T], line: bytes) -> T | None:
    """The line's record, mended if its only fault is its encoding. None if it cannot be read."""
    try:
        return decoder.decode(line)
    except UNREADABLE:
        mended = line.lstrip(b"\0").removeprefix(codecs.BOM_UTF8).decode(errors="replace").encode()
    # A host that cuts a string inside an emoji writes half of a surrogate pair.
    if b"\\ud" in mended or b"\\uD" in mended:
        mended = _SURROGATE_ESCAPE.sub(lambda match: match[1] or rb"\ufffd", mended)
    try:
        return None if mended == line else decoder.decode(mended)
    except UNREADABLE:
        return None


def is_blank(line: bytes) -> bool:
    return bool(line) and not line.removeprefix(codecs.BOM_UTF8).strip()
