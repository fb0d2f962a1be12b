"""Finds the words of forgotten messages in text that a person has edited, or that has no known shape."""

import re
from collections.abc import Iterable, Iterator

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where each character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}](?:['’]{{0,2}}[^\W_{_UNSPACED}])*")
_CLAUSE_END = re.compile(r"[.,;:!?\n]\s")
_RUN = 3  # fewer words in a row are no sign of a quotation, unless they were all of a clause
CUT = "(forgotten)"


def words(text: str) -> list[str]:
    return [re.sub("['’]", "", word).casefold() for word in _WORD.findall(text)]


class Quotations:
    def __init__(self, gone: Iterable[str], kept: Iterable[str]) -> None:
        """What the person has also said in a session that is `kept` is no trace of one that is `gone`."""
        self._runs: set[tuple[str, ...]] = set()
        for text in gone:
            self._runs.update(_runs(words(text), _RUN))
            self._runs.update(tuple(short) for clause in _CLAUSE_END.split(text) if len(short := words(clause)) == 2)
        for said in map(words, kept) if self._runs else ():
            self._runs.difference_update(_runs(said, _RUN), _runs(said, 2))

    def are_in(self, text: str) -> bool:
        return any(True for _ in self._places(words(text)))

    def cut_from(self, text: str) -> str:
        """The text with a mark for each quotation. Its lines stay lines."""
        found = list(_WORD.finditer(text))
        quoted = set(self._places(words(text)))
        pieces, position = [], 0
        for place in sorted(quoted):
            gap = text[position : found[place].start()]
            if place - 1 not in quoted or "\n" in gap:
                pieces += [gap, CUT]
            position = found[place].end()
        return "".join([*pieces, text[position:]])

    def _places(self, said: list[str]) -> Iterator[int]:
        for length in (2, _RUN) if self._runs else ():
            for start, run in enumerate(_runs(said, length)):
                if run in self._runs:
                    yield from range(start, start + length)


def _runs(said: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(said[start:] for start in range(length)), strict=False)
