"""Where two versions of a text differ."""

import re
from typing import AnyStr

_TOP_LEVEL = re.compile(r"\n\n(?=[\w@#/])")


def shared_ends(before: AnyStr, after: AnyStr) -> tuple[int, int]:
    """The lengths of the head and of the tail that both have. The two never overlap."""
    head = _shared_head(before, after)
    return head, _shared_head(before[head:][::-1], after[head:][::-1])


def touched_statements(before: str, after: str) -> tuple[str, str]:
    """Each version, cut to the top-level statements that differ. Layout alone decides where one begins."""
    head, tail = shared_ends(before, after)
    start = max(after.rfind("\n\n", 0, head), 0)
    while start and not _TOP_LEVEL.match(after, start, head):
        start = max(after.rfind("\n\n", 0, start), 0)
    boundary = _TOP_LEVEL.search(after, len(after) - tail)
    rest = len(after) - boundary.start() - 1 if boundary else 0
    return before[start : len(before) - rest], after[start : len(after) - rest]


def changed_lines(before: bytes, after: bytes) -> range:
    """The numbers of the lines of `after`, from the first that differs to the last."""
    head, tail = shared_ends(before, after)
    return range(after.count(b"\n", 0, head) + 1, after.count(b"\n", 0, len(after) - tail) + 2)


def _shared_head(one: AnyStr, other: AnyStr) -> int:
    """By halving, which leaves the comparing to C."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low
