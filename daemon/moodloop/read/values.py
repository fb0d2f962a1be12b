"""Takes the loosely typed values of a transcript leniently."""

import hashlib
import re
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from moodloop.read.turns import UNKNOWN_TIME
from moodloop.text.decoding import decode

T = TypeVar("T")

_ANY_JSON: msgspec.json.Decoder[Any] = msgspec.json.Decoder()
_LAST_YEAR = 9000  # later dates overflow when days are added to them
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)  # msgspec honours the recursion limit
_SURROGATE_ESCAPE = re.compile(
    rb"""( \\\\                                       # an escaped backslash
         | \\ud[89ab][0-9a-f]{2} \\ud[c-f][0-9a-f]{2}  # a whole pair
         ) | \\ud[89a-f][0-9a-f]{2}""",
    re.VERBOSE | re.IGNORECASE,
)

# Programs name their wrappers in several words, as in <system-reminder> or <ide_selection>; HTML does not.
_OPENING = re.compile(r"\s*<([a-zA-Z]{1,30}[-_][\w-]{1,60})(?:\s[^<>]{0,2000})?>")
_CLOSING = re.compile(r"</([a-zA-Z]{1,30}[-_][\w-]{1,60})>\Z")
_MOST_WRAPPERS = 100
_IMAGE_PLACEHOLDER = re.compile(r"\[Image #\d+\] ?")


def parse_json(decoder: msgspec.json.Decoder[T], line: bytes) -> T | None:
    """The line's record, mended if its only fault is its encoding. None if it cannot be read."""
    try:
        return decoder.decode(line)
    except _UNREADABLE:
        mended = decode(line.lstrip(b"\0"), "replace").encode()
    # A host that cuts a string inside an emoji writes half of a surrogate pair.
    if b"\\ud" in mended or b"\\uD" in mended:
        mended = _SURROGATE_ESCAPE.sub(lambda match: match[1] or rb"\ufffd", mended)
    try:
        return None if mended == line else decoder.decode(mended)
    except _UNREADABLE:
        return None


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def json_object(value: object) -> dict[str, Any]:
    """An object, whether it is stored as one or as JSON inside a string."""
    if isinstance(value, str):
        value = value.encode()
    return mapping(parse_json(_ANY_JSON, value) if isinstance(value, bytes) else value)


def text_of(content: object) -> str:
    """The text of a string, or of a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(text for part in mappings(content) if (text := string(part.get("text"))))


def has_image(content: object) -> bool:
    return any("image" in string(part.get("type")).lower() or "inlineData" in part for part in mappings(content))


def moment(value: object) -> datetime:
    """A time, from ISO 8601 (where no offset means UTC), or from seconds or milliseconds since the epoch."""
    try:
        if isinstance(value, int | float):
            time = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            time = datetime.fromisoformat(string(value))
    except (ValueError, OverflowError, OSError):
        return UNKNOWN_TIME
    if not UNKNOWN_TIME.year <= time.year < _LAST_YEAR:
        return UNKNOWN_TIME
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def digest(*parts: object) -> str:
    """An id for something that its host gives none."""
    return hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=8).hexdigest()


def truncate(text: str, limit: int) -> str:
    """The head and tail of a long text. Cuts fall between words, so that no secret is left half recognisable."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-(limit // 2) :]
    end = max(head.rfind(" "), head.rfind("\n"), 0)
    start = min((at + 1 for at in (tail.find(" "), tail.find("\n")) if at >= 0), default=len(tail))
    return f"{head[:end]}\n[…]\n{tail[start:]}"


def inside(text: str, tag: str) -> str:
    """What stands between `<tag>` and `</tag>`."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def unwrapped(text: str) -> str:
    """A prompt without the blocks that editors, front ends and hooks put before and after the person's words."""
    text = _IMAGE_PLACEHOLDER.sub("", text).strip()
    for _ in range(_MOST_WRAPPERS):
        if (tag := _OPENING.match(text)) and f"</{tag[1]}>" in text:
            text = text.partition(f"</{tag[1]}>")[2].lstrip()
        elif (tag := _CLOSING.search(text[-100:])) and f"\n<{tag[1]}" in text:
            text = text.rpartition(f"\n<{tag[1]}")[0].rstrip()
        else:
            break
    return text
