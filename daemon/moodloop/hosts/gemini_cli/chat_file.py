"""Older versions of Gemini CLI save a chat as one JSON object. Newer ones resume it in a `.jsonl` of that name."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from moodloop.read.jsonl import Lines, file_lines
from moodloop.text.decoding import decode

_END_OF_MESSAGE = "\n    }"  # as the client indents them


def chat_lines(path: Path) -> Lines:
    """The header and the messages as lines, or as many as are whole."""
    text = decode(path.read_bytes(), "replace")
    if records := _records(text):
        yield from enumerate(records)
    elif records := _records(text.rpartition(_END_OF_MESSAGE)[0] + "}]}"):
        yield from enumerate([*records, b""])
    else:
        yield from file_lines(path)


def _records(text: str) -> list[bytes]:
    with suppress(ValueError, RecursionError):
        chat: Any = json.loads(text, strict=False)
        if isinstance(chat, dict) and isinstance(messages := chat.pop("messages", None), list):
            return [json.dumps(record).encode() + b"\n" for record in (chat, *messages)]
    return []
