"""Older versions of Gemini CLI save a chat as one JSON object. Newer ones resume it in a `.jsonl` of that name."""

import json
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from moodloop.read.jsonl import JsonlReader, Lines
from moodloop.text.decoding import decode

_END_OF_MESSAGE = "\n    }"  # as the client indents them


class ChatReader(JsonlReader):
    suffixes = (*JsonlReader.suffixes, ".json")

    def claims(self, name: str) -> bool:
        return super().claims(name) or fnmatch(name.lower(), "session-*.json")

    def lines(self, path: Path, offset: int = 0) -> Lines:
        if path.suffix.lower() == ".json" and (records := _chat_lines(decode(path.read_bytes(), "replace"))):
            yield from enumerate(records[offset:], offset)
        else:
            yield from super().lines(path, offset)


def _chat_lines(text: str) -> list[bytes]:
    """The header and the messages as lines, or as many as are whole. Nothing if the text is no chat."""
    if records := _records(text):
        return records
    records = _records(text.rpartition(_END_OF_MESSAGE)[0] + "}]}")
    return [*records, b""] if records else []


def _records(text: str) -> list[bytes]:
    with suppress(ValueError, RecursionError):
        chat = json.loads(text, strict=False)
        if isinstance(chat, dict) and isinstance(messages := chat.pop("messages", None), list):
            return [json.dumps(record).encode() + b"\n" for record in (chat, *messages)]
    return []
