"""Changes one value in the text of a JSON file.

Loading and dumping would lose the person's comments, layout and spelling of numbers and strings. Here the standard
decoder only finds where values stand, and every other character stays.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Key = str | int

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?\*/|\A\ufeff', re.S)
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: Key
    start: int  # of its key, in an object
    value: int
    end: int


def parse(text: str, *, comments: bool = True) -> Any:
    """The value. Raises json.JSONDecodeError, with the line in `text`."""
    return json.loads(_without_comments(text) if comments else text.removeprefix("\ufeff"))


def put(text: str, path: Sequence[Key], value: object) -> str:
    """Sets the value at `path`, making what leads to it. An index one past the end of an array appends."""
    code = _without_comments(text)
    start, end = _root(code)
    for depth, key in enumerate(path):
        members = _members(code, start)
        member = _named(members, key)
        if member is None:
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value} if isinstance(inner, str) else [value]
            return _append(text, start, end, members, key, value)
        start, end = member.value, member.end
    if json.loads(code[start:end]) == value:
        return text
    return text[:start] + _render(text, value, _indent_at(text, start)) + text[end:]


def drop(text: str, path: Sequence[Key]) -> str:
    """Removes the member at `path`, which must exist, and keeps the comments around it."""
    code = _without_comments(text)
    start, end = _root(code)
    for key in path:
        opening, closing, members = start, end - 1, _members(code, start)
        member = _named(members, key)
        assert member
        start, end = member.value, member.end
    assert member
    if len(members) == 1:
        inside = _join(text[opening + 1 : member.start], text[member.end : closing])
        return text[: opening + 1] + (inside if inside.strip() else "") + text[closing:]
    head = text[: member.start]
    if member is members[-1]:
        comma = code.rindex(",", 0, member.start)
        return _join(head[:comma] + head[comma + 1 :], text[member.end :])
    comma = code.index(",", member.end)
    return _join(head, text[member.end : comma] + text[comma + 1 :])


def _join(head: str, tail: str) -> str:
    """Closes the gap that a member has left, unless a line comment before it would swallow what follows."""
    starts_new_line = tail.lstrip(" \t").startswith(("\r", "\n"))
    ends_in_comment = _without_comments(head).rstrip() != head.rstrip().replace("\ufeff", " ")
    return (head if ends_in_comment and not starts_new_line else head.rstrip()) + tail


def _append(text: str, start: int, end: int, members: list[_Member], key: Key, value: object) -> str:
    outer = _indent_at(text, start)
    indent = outer + _indent_unit(text)
    entry = (f"{json.dumps(key)}: " if isinstance(key, str) else "") + _render(text, value, indent)
    head = text[: end - 1].rstrip()  # after any comment on the last member
    tail = text[len(head) :]
    if members:
        head = f"{head[: members[-1].end]},{head[members[-1].end :]}"
    elif tail[0] in "]}":
        tail = _newline(text) + outer + tail
    return head + _newline(text) + indent + entry + tail


def _render(text: str, value: object, indent: str) -> str:
    rendered = json.dumps(value, indent=_indent_unit(text), ensure_ascii=False)
    return rendered.replace("\n", _newline(text) + indent)


def _without_comments(text: str) -> str:
    """The text with spaces for comments and the byte order mark, so that positions and line numbers still hold."""
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def _root(code: str) -> tuple[int, int]:
    return len(code) - len(code.lstrip()), len(code.rstrip())


def _members(code: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    start = _next_value(code, opening + 1)
    while code[start] not in "]}":
        key, after_key = _DECODER.raw_decode(code, start) if code[opening] == "{" else (len(members), start)
        value = _next_value(code, after_key)
        members.append(_Member(key, start, value, _DECODER.raw_decode(code, value)[1]))
        start = _next_value(code, members[-1].end)
    return members


def _named(members: list[_Member], key: Key) -> _Member | None:
    """The member with that key. Of two, the last one counts."""
    return next((member for member in reversed(members) if member.key == key), None)


def _next_value(code: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(code, position)
    assert gap
    return gap.end()


def _indent_at(text: str, position: int) -> str:
    indent = _INDENT.match(text, text.rfind("\n", 0, position) + 1)
    assert indent
    return indent[0]


def _indent_unit(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
