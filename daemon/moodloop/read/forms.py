"""The forms in which hosts save a transcript: JSONL, compressed JSONL, and one JSON object."""

import errno
import io
import json
import os
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

from moodloop.read.lines import lines

# Codex compresses a rollout that has lain idle, and unpacks it to resume. Gemini CLI resumes a `.json` in a `.jsonl`.
PLAIN, COMPRESSED, WHOLE = ".jsonl", ".jsonl.zst", ".json"
_PREFERRED_FIRST = (PLAIN, COMPRESSED, WHOLE)

_END_OF_MESSAGE = "\n    }"  # as Gemini CLI indents them

Lines = Generator[tuple[int, bytes], None, None]


def is_transcript_name(name: str) -> bool:
    name = name.lower()
    return name.endswith((PLAIN, COMPRESSED)) or (name.startswith("session-") and name.endswith(WHOLE))


def forms_of(path: str) -> list[str]:
    """Every name that this transcript may be saved under. Where several exist, the first is the most complete."""
    suffix = next((suffix for suffix in _PREFERRED_FIRST if path.endswith(suffix)), None)
    return [path.removesuffix(suffix) + other for other in _PREFERRED_FIRST] if suffix else [path]


def current_form(path: str) -> str:
    """The name to read the transcript from now."""
    return next(filter(os.path.isfile, forms_of(path)), path)


def is_appended_to(path: Path) -> bool:
    """Whether a reading can start in the middle of the file."""
    return not path.name.lower().endswith((COMPRESSED, WHOLE))


def lines_of(path: Path, offset: int = 0) -> Lines:
    """Each record as a line of JSON, with its offset. What follows damage is one empty line, which no reader takes."""
    name = path.name.lower()
    with io.BufferedReader(io.FileIO(path), 2**18) as file:
        if name.endswith(COMPRESSED):
            yield from _unpacked(file)
        elif name.endswith(WHOLE) and (chat := _chat(path.read_bytes())):
            yield from enumerate(chat)
        else:
            yield from lines(file, offset)


def _unpacked(file: "io.BufferedReader[Any]") -> Lines:
    import zstandard  # most runs meet no such file

    offset = None
    unpacking: Any = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    with io.BufferedReader(unpacking) as stream:
        try:
            for offset, line in lines(stream):
                yield offset, line
        except zstandard.ZstdError:
            if offset is not None:
                yield offset + 1, b""
    if offset is None:
        raise OSError(errno.EILSEQ, "its compressed data is cut short or damaged")


def _chat(data: bytes) -> list[bytes]:
    """The header and the messages of an object that has `messages`, or as many as are whole. Else nothing."""
    text = data.decode(json.detect_encoding(data), "replace")
    if records := _records(text):
        return records
    records = _records(text.rpartition(_END_OF_MESSAGE)[0] + "}]}")
    return [*records, b""] if records else []


def _records(text: str) -> list[bytes]:
    with suppress(ValueError, RecursionError):
        chat: Any = json.loads(text, strict=False)
        if isinstance(chat, dict) and isinstance(messages := chat.pop("messages", None), list):
            return [json.dumps(record).encode() + b"\n" for record in (chat, *messages)]
    return []
