"""Finds plain words that a trigger cannot match without, so that the hook seldom has to compile one.

Each function returns lists of lower-case ASCII words. Any match holds at least one word of every list.
Python has no public parser of patterns, and without the words the hook takes half as long again on a shell command
(`benchmarks/hooks.py --shortcuts`).
"""

import re
from itertools import groupby
from re import _parser  # type: ignore[attr-defined]
from typing import Any

Words = list[list[str]]


def command_words(pattern: str) -> Words:
    return _needed(_parser.parse(pattern))


def path_words(glob: str) -> Words:
    before_any_set = glob.partition("[")[0]
    return [[word.lower()] for word in re.split(r"[*?/]|[^\0-\x7f]", before_any_set) if word not in ("", ".")]


def _needed(sequence: Any) -> Words:
    needed = []
    for plain, parts in groupby(sequence, lambda part: str(part[0]) == "LITERAL" and part[1] < 128):
        if plain:
            needed.append(["".join(chr(code) for _, code in parts).lower()])
        else:
            needed += [choice for kind, value in parts for choice in _needed_inside(str(kind), value)]
    return needed


def _needed_inside(kind: str, value: Any) -> Words:
    """The words that a group, a repetition or a choice needs. For anything else none, which is always safe."""
    if kind == "SUBPATTERN" or (kind in ("MAX_REPEAT", "MIN_REPEAT") and value[0] > 0):
        return _needed(value[-1])
    if kind == "BRANCH" and all(branches := [_needed(branch) for branch in value[1]]):
        rarest = (max(branch, key=lambda choice: min(map(len, choice))) for branch in branches)
        return [[word for choice in rarest for word in choice]]
    return []
