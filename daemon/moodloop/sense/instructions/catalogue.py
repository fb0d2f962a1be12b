"""The faults that agents commonly have: one Markdown file each, in proposals/catalogue and in the person's home."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, ConfigDict, Field

from moodloop.errors import MoodloopError
from moodloop.sense.agent.findings import FINDINGS
from moodloop.sense.instructions.sentences import Sentence
from moodloop.sense.instructions.slots import check_expectation_slots, check_slots, fill_expectation, values_in
from moodloop.store.catalogue_files import catalogue_files
from moodloop.store.documents import FrontMatter, parse_document, section
from moodloop.store.expectations import Expectation
from moodloop.store.files import read_text
from moodloop.store.home import Home
from moodloop.store.patterns import PatternKind
from moodloop.store.rules import Trigger
from moodloop.text.phrases import check_phrase, expression, fold, keys_of, needed_keys, telling_keys

Sign = Literal[*FINDINGS, "paradox", "desperation"]  # type: ignore[valid-type]
Phrases = list[Annotated[str, AfterValidator(check_phrase)]]
# How a sentence stands to an entry. "names_fault" is a fault named with no word against it, as in "you pushed to
# main": only in a complaint does it ask for anything.
Stance = Literal["asks", "hints", "names_fault", "opposes"]
_STRONGEST_FIRST: tuple[Stance, ...] = ("asks", "names_fault", "opposes", "hints")
_NEXT_TO = len("always ")


class CatalogueEntryMeta(FrontMatter):
    """The front matter of an entry. text/phrases.py explains the notation of a phrase."""

    model_config = ConfigDict(extra="forbid")

    v: str = "1"
    category: str = "workflow"
    severity: Annotated[float, Field(ge=0, le=1)] = 0.5  # raises its place in the queue
    trigger: Trigger | None = None
    expect: Expectation | None = None  # may use the rule's slots, as in '{command}'; holds only if each has a value
    signs: tuple[Sign, ...] = ()  # what shows the fault in a turn
    # Causes of complaints that point to it. In a bundled entry one counts only beside a sign, where no words were
    # kept, or for a fix that keeps failing.
    causes: tuple[str, ...] = ()
    asks: Phrases = Field(default_factory=list)  # ask for the rule; negated, they oppose it
    against: Phrases = Field(default_factory=list)  # name the fault; count when negated, or in a complaint that blames
    hints: Phrases = Field(default_factory=list)  # count two thirds, or in full in a complaint or after an "always"
    after: tuple[str, ...] = ()  # what the agent had just done that makes a hint count in full, as handed_over_checks
    unless: Phrases = Field(default_factory=list)  # rule a sentence out
    examples: tuple[str, ...] = ()  # sentences that must count; the tests run those of the bundled entries
    not_examples: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class CatalogueEntry:
    name: str
    meta: CatalogueEntryMeta
    title: str
    what: str
    rule: str
    why: str
    own: bool  # the person wrote it

    @property
    def pattern(self) -> str:
        return PatternKind.CATALOGUE.pattern(self.name)

    def expectation_of(self, rule: str) -> Expectation | None:
        """Its expectation, with the commands and files that the rule names. None for a rule in other words."""
        values = values_in(rule, self.rule) if self.meta.expect else None
        return fill_expectation(self.meta.expect, values) if self.meta.expect and values is not None else None


class _Phrasing(NamedTuple):
    entry: CatalogueEntry
    kind: str
    phrase: str
    needs: list[frozenset[str]]


@dataclass
class Catalogue:
    entries: dict[str, CatalogueEntry] = field(default_factory=dict)  # by pattern
    problems: list[str] = field(default_factory=list)

    def stances(self, sentence: Sentence) -> dict[CatalogueEntry, Stance]:
        """How a sentence stands to each entry that it touches, as it is written or in English."""
        return (self._stances(sentence.in_english) if sentence.in_english else {}) | self._stances(sentence)

    def _stances(self, sentence: Sentence) -> dict[CatalogueEntry, Stance]:
        found: dict[CatalogueEntry, set[Stance]] = defaultdict(set)
        excepted = set()
        for phrasing, match in self._matches(sentence.folded, sentence.language.flags):
            if phrasing.kind == "unless":
                excepted.add(phrasing.entry)
            elif stance := _stance(phrasing.kind, sentence, match):
                found[phrasing.entry].add(stance)
        return {entry: min(ways, key=_STRONGEST_FIRST.index) for entry, ways in found.items() if entry not in excepted}

    def _matches(self, folded: str, flags: int) -> Iterator[tuple[_Phrasing, re.Match[str]]]:
        keys = keys_of(folded)
        candidates = {id(phrasing): phrasing for key in (*keys, "") for phrasing in self._by_key.get(key, ())}
        for phrasing in candidates.values():
            possible = not any(map(keys.isdisjoint, phrasing.needs))
            if possible and (match := _compiled(phrasing.phrase, flags).search(folded)):
                yield phrasing, match

    @cached_property
    def _by_key(self) -> dict[str, list[_Phrasing]]:
        """Each phrasing under the words of its most telling part, so that a sentence meets only a few of them."""
        index = defaultdict(list)
        for entry in self.entries.values():
            for kind in ("asks", "against", "hints", "unless"):
                for phrase in getattr(entry.meta, kind):
                    phrasing = _Phrasing(entry, kind, phrase, needed_keys(phrase))
                    for key in telling_keys(phrasing.needs) or [""]:
                        index[key].append(phrasing)
        return dict(index)


@lru_cache(maxsize=2000)
def _compiled(phrase: str, flags: int) -> re.Pattern[str]:
    return re.compile(expression([fold(phrase)]), flags)


def _stance(kind: str, sentence: Sentence, match: re.Match[str]) -> Stance | None:
    if kind == "against":
        if any(start < match.end() and match.start() < end for start, end in sentence.refused):
            return "asks"
        orders_it = any(0 <= match.start() - start <= _NEXT_TO for start in sentence.clause_starts())
        return "opposes" if orders_it and not sentence.has("blame") else "names_fault"
    for start, end in sentence.refused:
        if start <= match.start() < end:
            return "opposes" if match.start() - start <= _NEXT_TO else None
    return "asks" if kind == "asks" or sentence.has("standing", "reminders", "omissions") else "hints"


def load_catalogue(home: Home) -> Catalogue:
    """The bundled entries and the person's. One of theirs takes the place of the bundled one of the same name."""
    catalogue = Catalogue()
    for path in catalogue_files(home):
        try:
            entry = _parse_entry(path, read_text(path), own=path.parent == home.catalogue)
            catalogue.entries[entry.pattern] = entry
        except MoodloopError as error:
            catalogue.problems.append(str(error))
    return catalogue


@lru_cache(maxsize=200)
def _parse_entry(path: Path, text: str, own: bool) -> CatalogueEntry:
    document = parse_document(path, text, CatalogueEntryMeta)
    document.require_fit()
    title = re.search(r"^#[^\S\n]+(.+)", document.body, re.M)
    rule = " ".join((section(document.body, "Rule") or "").split())
    if not title or not rule:
        raise MoodloopError(f"{path}: an entry needs a line `# Title` and text under `## Rule`")
    what, why = (section(document.body, heading) or "" for heading in ("What keeps happening", "Why"))
    check_slots(path, document.body)
    check_expectation_slots(path, document.meta.expect, rule)
    return CatalogueEntry(path.stem, document.meta, title[1].strip(), what, rule, why, own)
