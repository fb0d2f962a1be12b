"""Finds plain words that a pattern or a glob cannot match without, so that the hook seldom has to compile one.

Each function returns lists of lower-case ASCII words. Any match holds every word of at least one list. EDGE at an end
of a word says that no letter or digit adjoins it there, so that `pnpm` is not taken for `npm`.
Python has no public parser of patterns, and without the words the hook takes half as long again on a shell command
(`benchmarks/hooks.py --shortcuts`).
"""

import re
from collections.abc import Iterable
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from moodloop_hook.globs import TOP
from moodloop_hook.reminders import EDGE

Words = list[list[str]]

_GAP = "G"  # in a spelling, any text at all. To take a part as one is always safe
_BREAK = EDGE + _GAP + EDGE
_MOST_SPELLINGS = 16


def command_words(pattern: str) -> Words:
    """For a shell line, whose quotes, blanks and options may differ from those of the command that is tested."""
    spaced = (re.sub(r"[\s|&<>;]", _BREAK, spelling) for spelling in _spellings(_parser.parse(pattern)))
    return _words(re.sub(r"""['"\\]""", _GAP, spelling) for spelling in spaced)


def line_words(pattern: str) -> Words:
    return _words(_spellings(_parser.parse(pattern)))


def path_words(glob: str) -> Words:
    parts = []
    for part in re.findall(r"\{[^{}\[]*,[^{}\[]*\}|[{\[].*|.", f"/{glob.replace(TOP, '/')}/", re.DOTALL):
        is_choice = part.endswith("}")  # anything else in brackets takes the rest of the glob, and its last "/"
        choices = part[1:-1].split(",") if is_choice and len(part) > 1 else [part if len(part) == 1 else "*"]
        parts.append(["".join(_GAP if sign in "*?\\" else _plain(ord(sign)) for sign in each) for each in choices])
    return _words(re.sub(r"/(?:[.~]+/)*", _BREAK, spelling) for spelling in _in_a_row(parts))


def words_of(condition: dict[str, str]) -> dict[str, Words]:
    """The lists for each part of a condition, as the hook's `may_match` takes them."""
    find = {"command": command_words, "added": line_words, "path": path_words}
    return {part: find[part](pattern) for part, pattern in condition.items()}


def trigger_words(trigger: dict[str, Any]) -> list[dict[str, Words]]:
    """Those of a trigger, of which either part will do."""
    return [words_of({part: trigger[part]}) for part in ("command", "path") if trigger[part]]


def _words(spellings: Iterable[str]) -> Words:
    lists = {tuple(dict.fromkeys(filter(None, map(_word, spelling.split(_GAP))))) for spelling in spellings}
    return [sorted(words, key=len, reverse=True) for words in sorted(lists)]  # the longest is the soonest missed


def _word(piece: str) -> str:
    """The piece with EDGE only where it is next to a letter or a digit at one end."""
    word = piece.replace(EDGE, "")
    before = EDGE if piece.startswith(EDGE) and word[:1].isalnum() else ""
    return before + word + (EDGE if piece.endswith(EDGE) and word[-1:].isalnum() else "")


def _spellings(sequence: Any) -> list[str]:
    """Texts, with gaps, of which any match is one."""
    return _in_a_row(_spellings_of_part(str(kind), value) for kind, value in sequence)


def _spellings_of_part(kind: str, value: Any) -> list[str]:
    if kind == "LITERAL":
        return [_plain(value)]
    if kind == "AT" and str(value) != "AT_NON_BOUNDARY":
        return [EDGE]
    if kind == "CATEGORY" and str(value) == "CATEGORY_SPACE":
        return [_BREAK]
    if kind == "IN" and str(value[0][0]) != "NEGATE":
        return [spelling for member in value for spelling in _spellings([member])]
    if kind == "BRANCH":
        return [spelling for branch in value[1] for spelling in _spellings(branch)]
    if kind == "SUBPATTERN":
        return _spellings(value[-1])
    if kind in ("MAX_REPEAT", "MIN_REPEAT") and value[0] > 0:
        once = _spellings(value[-1])
        return _in_a_row([once, [_GAP], once])  # the first time and the last, which may be the same
    return [_GAP]


def _in_a_row(parts: Iterable[list[str]]) -> list[str]:
    """Each way to take one spelling of every part. A part that would make them too many is left as a gap."""
    found = [""]
    for part in parts:
        choices = [_GAP] if _GAP in part or len(found) * len(part) > _MOST_SPELLINGS else part
        found = [start + choice for start in found for choice in choices]
    return found


def _plain(code: int) -> str:
    return chr(code).lower() if code < 128 else _GAP
