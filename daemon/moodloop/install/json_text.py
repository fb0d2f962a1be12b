"""Changes one value in the text of a JSON file.

Loading and dumping would lose the person's comments, layout and spelling of numbers and strings. Here the standard
decoder only finds where values stand, and every other character stays.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Key = str | int

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?\*/|\A\ufeff', re.S)
_STRING_OR_TRAILING_COMMA = re.compile(r'"(?:[^"\\]|\\.)*"|,(?=\s*[\]}])')
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    start: int  # of its key, in an object
    value: int
    end: int


def parse(text: str, *, comments: bool = True) -> Any:
    """The value. Raises json.JSONDecodeError, with the line in `text`."""
    return json.loads(_without_comments(text) if comments else text.removeprefix("\ufeff"))


def without_trailing_commas(text: str) -> str:
    """The text as `parse` takes it, for a host that allows a comma after the last member."""
    found = _STRING_OR_TRAILING_COMMA.finditer(_without_comments(text))
    commas = {match.start() for match in found if match[0] == ","}
    return "".join(character for at, character in enumerate(text) if at not in commas) if commas else text


def put(text: str, path: Sequence[Key], value: object) -> str:
    """Sets the value at `path`, making what leads to it. An index one past the end of an array appends."""
    code = _without_comments(text)
    start, end = len(code) - len(code.lstrip()), len(code.rstrip())
    for depth, key in enumerate(path):
        if not (member := _members(code, start).get(key)):
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value} if isinstance(inner, str) else [value]
            return _append(text, start, end, key, value)
        start, end = member.value, member.end
    if json.loads(code[start:end]) == value:
        return text
    return text[:start] + _render(text, value, _indent_at(text, start)) + text[end:]


def drop(text: str, path: Sequence[Key]) -> str:
    """Removes the member at `path`, which must exist, and keeps the comments around it."""
    code = _without_comments(text)
    value = len(code) - len(code.lstrip())
    for key in path:
        start, value, end = _members(code, value)[key]
    before, after = len(code[:start].rstrip()) - 1, len(code) - len(code[end:].lstrip())  # each a comma or a bracket
    if code[after] == ",":
        return _join(text[:start], text[end:after] + text[after + 1 :])
    if code[before] == ",":
        return _join(text[:before] + text[before + 1 : start], text[end:])
    inside = _join(text[before + 1 : start], text[end:after])
    return text[: before + 1] + (inside if inside.strip() else "") + text[after:]


def _join(head: str, tail: str) -> str:
    """Closes the gap that a member has left, unless a line comment before it would swallow what follows."""
    starts_new_line = tail.lstrip(" \t").startswith(("\r", "\n"))
    ends_in_comment = _without_comments(head).rstrip() != head.rstrip().replace("\ufeff", " ")
    return (head if ends_in_comment and not starts_new_line else head.rstrip()) + tail


def _append(text: str, start: int, end: int, key: Key, value: object) -> str:
    outer = _indent_at(text, start)
    indent = outer + _indent_unit(text)
    entry = (f"{json.dumps(key)}: " if isinstance(key, str) else "") + _render(text, value, indent)
    head = text[: end - 1].rstrip()  # after any comment on the last member
    tail = text[len(head) :]
    if (last := len(_without_comments(head).rstrip())) > start + 1:  # the end of the last member, if there is one
        head = f"{head[:last]},{head[last:]}"
    elif tail[0] in "]}":
        tail = _newline(text) + outer + tail
    return head + _newline(text) + indent + entry + tail


def _render(text: str, value: object, indent: str) -> str:
    rendered = json.dumps(value, indent=_indent_unit(text), ensure_ascii=False)
    return rendered.replace("\n", _newline(text) + indent)


def _without_comments(text: str) -> str:
    """The text with spaces for comments and the byte order mark, so that positions and line numbers still hold."""
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def _members(code: str, opening: int) -> dict[Key, _Member]:
    """Those of the object or array that opens there. Of two with one key, the last one counts."""
    members: dict[Key, _Member] = {}
    start = _next_value(code, opening + 1)
    while code[start] not in "]}":
        key, after_key = _DECODER.raw_decode(code, start) if code[opening] == "{" else (len(members), start)
        value = _next_value(code, after_key)
        members[key] = _Member(start, value, _DECODER.raw_decode(code, value)[1])
        start = _next_value(code, members[key].end)
    return members


def _next_value(code: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(code, position)
    assert gap
    return gap.end()


def _indent_at(text: str, position: int) -> str:
    line = text[:position].rpartition("\n")[2]
    return line.removesuffix(line.lstrip(" \t"))


def _indent_unit(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
