"""What a sentence is about, and which way round.

"Use pnpm, not npm" and "use npm, not pnpm" have the same words, so every term keeps its stance.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import filterfalse
from typing import Literal

from Stemmer import Stemmer

from moodloop.sense.instructions.language import Language, language_of, languages, tools
from moodloop.sense.instructions.phrases import LETTER, fold
from moodloop.sense.instructions.sentences import Name, names_in

Stance = Literal["wanted", "unwanted", "condition"]
Relation = Literal["same", "opposite"]

ALIKE = 0.5

_WORD = re.compile(rf"{LETTER}{{2,}}|[0-9]|[\u30a1-\u30ff]{{2,}}|[\u3400-\u9fff]+")
_HAN = re.compile("[\u3400-\u9fff]")
_LIST_ITEM = re.compile(r" [^ ,]+(?: [^ ,]+)?(?:,| n?or )| n?or ")
_NAME_MARK = "`"  # stands in for each character of a command or a file
_SIDE_WEIGHT = 0.5  # of a routine word, or one in a condition
_NAME_WEIGHT = 3.0
_MOST = 0.65
_SHORT = 4  # topical terms


@dataclass(frozen=True, slots=True)
class Gist:
    terms: frozenset[str]
    wanted: frozenset[str]
    unwanted: frozenset[str]
    topical: frozenset[str]  # the terms that everyday requests do not have
    names: frozenset[str] = frozenset()  # the terms that are commands or files
    commands: frozenset[str] = frozenset()
    head: str = ""  # the first topical term outside a condition, which is mostly what the sentence is about

    def narrowed_to(self, terms: frozenset[str]) -> "Gist":
        parts = (self.terms, self.wanted, self.unwanted, self.topical, self.names, self.commands)
        kept, wanted, unwanted, topical, names, commands = (part & terms for part in parts)
        return Gist(kept, wanted, unwanted, topical, names, commands, self.head if self.head in kept else "")

    def includes(self, other: "Gist") -> bool:
        """Whether it says all that the other does, among other things. One wanted word could be chance."""
        telling = other.unwanted & other.topical or len(other.topical) > 1
        forbids_as_much = other.unwanted & other.topical <= self.unwanted
        return bool(telling) and forbids_as_much and other.topical <= self.terms and not self.clashes_with(other)

    def clashes_with(self, other: "Gist") -> bool:
        crossed = [not self.wanted.isdisjoint(other.excluded), not other.wanted.isdisjoint(self.excluded)]
        # "No floats for money" forbids floats, not money, and so agrees with "money is in cents, not floats".
        return all(crossed) or (any(crossed) and {self.head, other.head}.isdisjoint(self.unwanted & other.unwanted))

    @property
    def excluded(self) -> frozenset[str]:
        """What it forbids, and what it rules out by choosing: Spanish, if it asks for English."""
        chosen = [term for term in self.wanted if term in _rivals()]
        return self.unwanted.union(*(_rivals()[term] - self.terms for term in chosen)) if chosen else self.unwanted


def stances(folded: str, language: Language) -> list[tuple[int, int, Stance]]:
    """The stretches between the turning words of a sentence, each with its stance."""
    stretches: list[tuple[int, int, Stance]] = []
    position = 0
    stance: Stance = "wanted"
    for turn in language.turns.finditer(folded):
        kind = turn.lastgroup
        if kind == "resumed" and stance != "condition":
            continue
        if turn[0] == "," and stance == "unwanted" and _goes_on_listing(folded[turn.end() :], language):
            continue
        stretches.append((position, turn.start(), stance))
        position = turn.start() if kind == "wanted" else turn.end()  # "warum ... nicht" has its subject inside
        if kind in ("pause", "wanted", "resumed"):
            stance = "wanted"
        elif language.negation_follows or (kind == "unwanted" and _ends_clause(folded, position, language)):
            stretches[-1] = (*stretches[-1][:2], "unwanted" if kind == "unwanted" else "condition")
            stance = "wanted"
        else:
            stance = "unwanted" if kind == "unwanted" else "condition"
    return [*stretches, (position, len(folded), stance)]


def _goes_on_listing(rest: str, language: Language) -> bool:
    """A comma ends a negation, except in "no mocks, stubs or fakes"."""
    item = _LIST_ITEM.match(rest)
    return item is not None and not language.has(item[0].strip(), "directions", "filler")


def _ends_clause(folded: str, position: int, language: Language) -> bool:
    """With nothing after it, a negation is about what came before: "benutze npm nicht", "mocks are banned"."""
    rest = re.split(r"[,;:.!?]", folded[position : position + 60], maxsplit=1)[0]
    return _NAME_MARK not in rest and all(word in language.common for word in _WORD.findall(rest))


def gist_of(text: str, language: Language | None = None) -> Gist:
    folded = fold(text)
    language = language or language_of(folded)
    # A tool's name splits into words like any other, unless it is one that would be dropped, as `any` would.
    names = [name for name in names_in(text) if name.kind != "tool" or name.text in language.common]
    for name in names:
        folded = folded[: name.start] + _NAME_MARK * (name.end - name.start) + folded[name.end :]
    said: dict[Stance, list[str]] = {"wanted": [], "unwanted": [], "condition": []}
    stated: list[str] = []
    for start, end, stance in stances(folded, language):
        if start == end:
            continue
        found = [term for name in names if start <= name.start < end for term in _name_terms(name)]
        found += _terms(folded[start:end], language)
        said[stance] += found
        stated += found if stance != "condition" else ()
    wanted, unwanted = frozenset(said["wanted"]), frozenset(said["unwanted"])
    terms = wanted.union(unwanted, said["condition"])
    named = {term: name.kind for name in names if name.kind != "tool" for term in _name_terms(name)[:1]}
    topical = frozenset(filterfalse(str.isdecimal, terms - _routine(language))).union(named)
    commands = frozenset(term for term, kind in named.items() if kind == "command")
    head = next((term for term in stated if term in topical), "")
    return Gist(terms, wanted - unwanted, unwanted - wanted, topical, frozenset(named), commands, head)


def _terms(folded: str, language: Language) -> list[str]:
    if not language.spaced:
        folded = _common_pattern(language).sub(" ", folded)
    if language.may_name_a_subject(folded):
        folded = language.subjects.sub(lambda subject: f" {subject.lastgroup} ", folded)
    return [term for word in _WORD.findall(folded) for term in _terms_of_word(word, language)]


@lru_cache(maxsize=50_000)
def _terms_of_word(word: str, language: Language) -> tuple[str, ...]:
    if _HAN.match(word):  # pairs of characters stand in for words
        return tuple(word[start : start + 2] for start in range(max(1, len(word) - 1)))
    if word in language.common:
        return ()
    if word in tools() or word in language.subjects.groupindex:  # one term in every language
        return (_stem(word, "english"),)
    stem = _stem(word, language.stemmer)
    return (_synonyms(language).get(stem, stem),)


def _name_terms(name: Name) -> list[str]:
    if name.kind == "command":
        words = [word for word in fold(name.text).split() if word not in ("run", "exec")] or ["run"]
        return ["_".join(word for word in words[:4] if not word.startswith("-")), _stem(words[0], "english")]
    if name.kind == "file":
        last = fold(name.text).rstrip("/*").rpartition("/")[2]
        return [_stem(last.rpartition(".")[0].strip("*") or last.lstrip("*."), "english")]
    return [name.text] if name.kind == "tool" else []


def _stem(word: str, algorithm: str) -> str:
    return str(_stemmer(algorithm or "english").stemWord(word))


@cache
def _stemmer(algorithm: str) -> Stemmer:
    return Stemmer(algorithm, 0)


@cache
def _common_pattern(language: Language) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(language.common, key=len, reverse=True))))


@cache
def _routine(language: Language) -> frozenset[str]:
    return frozenset(_terms(" ".join(language.routine), language))


def is_distinctive(term: str, language: Language) -> bool:
    """Whether it is a word that nobody repeats by chance. In Chinese or Japanese, any English one is."""
    ordinary = _ordinary(language if language.spaced else languages()[0])
    return (
        len(term) > 2 and term.isascii() and bool(ordinary) and term not in ordinary and term not in _routine(language)
    )


@cache
def _ordinary(language: Language) -> frozenset[str]:
    return frozenset(term for word in language.ordinary for term in _terms_of_word(word, language))


@cache
def _synonyms(language: Language) -> dict[str, str]:
    rows = ([_stem(word, language.stemmer) for word in fold(row).split()] for row in language.phrases("synonyms"))
    return {stem: row[0] for row in rows for stem in row}


@cache
def subject_terms() -> frozenset[str]:
    return frozenset(_stem(name, "english") for name in languages()[0].subjects.groupindex)


@cache
def tool_terms() -> frozenset[str]:
    return frozenset(_stem(name, "english") for name in tools())


def rivals_of(term: str) -> frozenset[str]:
    return _rivals().get(term, frozenset()) - {term}


@cache
def _rivals() -> dict[str, frozenset[str]]:
    rivals: dict[str, frozenset[str]] = {}
    for language in languages():
        for row in language.phrases("alternatives"):
            terms = frozenset(_terms(fold(row), language))
            rivals |= {term: terms | rivals.get(term, terms) for term in terms}
    return rivals


def likeness(a: Gist, b: Gist, rarity: Mapping[str, float] | None = None) -> float:
    """From 0 to 1, whatever the stance. Most of the shorter must be in the longer, and they must share a subject."""
    if a.topical.isdisjoint(b.terms) or _differ_in_kind(a, b):
        return 0.0
    # A file that is wanted is often just the task's. What a short order forbids is its whole point.
    heads = {a.head} & {b.head} if max(len(a.topical), len(b.topical)) <= _SHORT else set()
    named = (a.commands & b.commands) | (a.unwanted & b.unwanted & ((a.names & b.names) | heads))
    if not named and 3 * len(a.terms & b.terms) < min(len(a.terms), len(b.terms)):
        return 0.0  # no weighting would make up for that
    weights = {"a": 0.0, "b": 0.0, "both": 0.0}
    for term in a.terms | b.terms:
        weight = _NAME_WEIGHT if term in named else rarity[term] if rarity else 1.0
        side = "b" if term not in a.terms else "both" if term in b.terms else "a"
        stated = term in a.wanted or term in a.unwanted or term in b.wanted or term in b.unwanted
        weights[side] += weight if stated and (term in a.topical or term in b.topical) else weight * _SIDE_WEIGHT
    shared = weights["both"]
    if shared < _MOST * (shared + min(weights["a"], weights["b"])):
        return 0.0
    return 2 * shared / (2 * shared + weights["a"] + weights["b"])


def _differ_in_kind(a: Gist, b: Gist) -> bool:
    """Two sentences cut to one pattern, about different things, commands or numbers."""
    if a.head and b.head and a.head not in b.terms and b.head not in a.terms:
        return True
    if a.names and b.names and a.names.isdisjoint(b.names):
        return True
    return any(map(str.isdecimal, a.terms - b.terms)) and any(map(str.isdecimal, b.terms - a.terms))


def relation(a: Gist, b: Gist) -> Relation | None:
    if likeness(a, b) < ALIKE:
        return None
    return "opposite" if a.clashes_with(b) else "same"
