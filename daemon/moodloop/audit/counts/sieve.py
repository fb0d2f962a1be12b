"""Finds the few acts that a condition may match, by the words that it needs, so that the rest are never tried."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from moodloop.store.expectations import Condition
from moodloop_hook.expectations.acts import Act
from moodloop_hook.expectations.spellings import LONGEST_CHAIN
from moodloop_hook.globs import alternatives

Word = tuple[str, str]  # the condition's key, and some letters and digits in lower case
Needs = list[set[Word]]  # a word of each set

_WORD = re.compile(r"[a-z0-9]+")
_ALSO_ASCII = str.maketrans("İıſ", "iis")  # to a pattern that ignores case


class Sieve:
    """It may let through an act that does not match, and never holds back one that does."""

    def __init__(self, conditions: Iterable[Condition]) -> None:
        self._needs = {_name(condition): _needs(condition) for condition in conditions}
        self._wanted: dict[str, set[str]] = defaultdict(set)
        for key, word in (word for needs in self._needs.values() for words in needs for word in words):
            self._wanted[key].add(word)
        self._parts_of = lru_cache(20_000)(self._wanted_parts)
        self._having: dict[Word, set[int]] = {}

    def fill(self, acts: Sequence[Act]) -> None:
        """Takes these acts in place of the last."""
        self._having = defaultdict(set)
        for at, act in enumerate(acts):
            for key, text in _texts(act):
                self._having[key, ""].add(at)
                for word in set(_words(text)) if key in self._wanted else ():
                    for part in self._parts_of(key, word):
                        self._having[part].add(at)

    def passing(self, condition: Condition, *, but_added: bool = False) -> set[int]:
        """The places of the acts that may match one of the conditions that it was made for."""
        found = []
        for words in self._needs[_name(condition)]:
            if but_added and any(key == "added" for key, _ in words):
                continue
            if not (some := [self._having[word] for word in words if word in self._having]):
                return set()
            found.append(some[0] if len(some) == 1 else set().union(*some))
        return set.intersection(*sorted(found, key=len))

    def _wanted_parts(self, key: str, word: str) -> tuple[Word, ...]:
        return tuple((key, part) for part in self._wanted[key] if part in word)


def _name(condition: Condition) -> tuple[str | None, ...]:
    return condition.command, condition.path, condition.added


def _words(text: str) -> list[str]:
    return _WORD.findall((text if text.isascii() else text.translate(_ALSO_ASCII)).lower())


def _texts(act: Act) -> Iterator[tuple[str, str]]:
    """All that a condition can see of it, by key. A pattern may go on into the commands that are joined to one."""
    if act.path:
        yield from (("path", act.path), ("added", act.added))
    run = act.run
    for _ in range(LONGEST_CHAIN + 1):
        if not run:
            break
        yield "command", " ".join([run.bare.name, *run.bare.written, *run.command.redirections])
        run = run.next if run.command.joiner in ("|", "&&") else None


def _needs(condition: Condition) -> Needs:
    needs = [{("command" if condition.command else "path", "")}]
    for key, pattern in (("command", condition.command), ("added", condition.added)):
        needs += [{(key, word) for word in words} for words in _needed_by(_parser.parse(pattern or ""))]
    if condition.path:
        globs = (re.sub(r"\[.*\]", "*", glob) for glob in alternatives(condition.path))
        needs += [{("path", word) for word in words} for words in _either([[{w} for w in _words(g)] for g in globs])]
    return needs


def _needed_by(parts: Iterable[tuple[Any, Any]]) -> list[set[str]]:
    """Sets of words such that a text which the parsed pattern matches holds one of each."""
    needs, text = [], ""
    for kind, value in parts:
        text += chr(value) if kind is _parser.LITERAL else " "
        if kind is _parser.BRANCH:
            needs += _either([_needed_by(branch) for branch in value[1]])
        elif kind is _parser.SUBPATTERN or kind is _parser.ASSERT or (kind is _parser.MAX_REPEAT and value[0]):
            needs += _needed_by(value[-1])
    return needs + [{word} for word in _words(text)]


def _either(choices: list[list[set[str]]]) -> list[set[str]]:
    """What is needed if any one of these will do: what they share, and the longest of the others' own words."""
    shared = [words for words in choices[0] if all(words in needs for needs in choices)]
    own = [[words for words in needs if words not in shared] for needs in choices]
    longest = (max(needs, key=lambda words: min(map(len, words))) for needs in own)
    return [*shared, set().union(*longest)] if all(own) else shared
