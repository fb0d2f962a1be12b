"""The words with which each language gives an instruction. languages/en.toml explains the lists."""

import re
import tomllib
from functools import cache, cached_property
from pathlib import Path

from moodloop.sense.instructions.phrases import LETTER, START, expression, fold

_FOLDER = Path(__file__).parent / "languages"
_WORD = re.compile(rf"{LETTER}+")
_CODE = re.compile(r"`[^`]*`")


class Language:
    def __init__(self, path: Path) -> None:
        self._data = tomllib.loads(path.read_text(encoding="utf-8"))
        self._patterns: dict[tuple[str, ...], re.Pattern[str]] = {}
        self.code = path.stem
        self.stemmer: str = self._data.get("stemmer", "")
        self.spaced = bool(self.stemmer)
        self.flags = re.UNICODE if self.spaced else re.ASCII
        self.script = re.compile(self._data["script"]) if "script" in self._data else None
        self.negation_follows: bool = self._data.get("negation_follows", False)
        self.common = frozenset(fold(self._data.get("common", "")).split())

    def phrases(self, *lists: str) -> list[str]:
        return [phrase for name in lists for phrase in self._data.get(name, ())]

    def pattern(self, *lists: str) -> re.Pattern[str]:
        """Matches a phrase of any of the named lists, in folded text."""
        if lists not in self._patterns:
            self._patterns[lists] = re.compile(START + expression(self.phrases(*lists)), self.flags)
        return self._patterns[lists]

    def has(self, folded: str, *lists: str) -> bool:
        return self.pattern(*lists).search(folded) is not None

    def clauses(self, folded: str) -> list[tuple[int, str]]:
        """Each clause of a sentence from where it gets to the point, with that position."""
        found, position = [], 0
        while position < len(folded):
            filler = self._filler.match(folded, position)
            start = filler.end() if filler else position
            joint = self._joint.search(folded, start)
            end, position = joint.span() if joint else (len(folded), len(folded))
            if start < end:
                found.append((start, folded[start:end]))
        return found

    def opening(self, folded: str) -> int:
        """Where a sentence gets to the point."""
        return next((start for start, _ in self.clauses(folded)), len(folded))

    @cached_property
    def _filler(self) -> re.Pattern[str]:
        marks = r"[\s,;:!¡¿、>|]|[*•-]+ |\d\d?[.)] "
        return re.compile(rf"(?:{marks}|{expression(self.phrases('filler'))}(?![-']))++", self.flags)

    @cached_property
    def _joint(self) -> re.Pattern[str]:
        return re.compile(rf"[,;、]|: | \(| [-–—]+ |{START}{expression(self.phrases('joints', 'buts'))}", self.flags)

    @cached_property
    def turns(self) -> re.Pattern[str]:
        """The places where a sentence turns to what is wanted, to what is not, or to a condition."""
        lists = {
            "wanted": ("reminders", "omissions", "buts"),
            "unwanted": ("contrasts", "reproaches", "negations"),
            "condition": ("conditions",),
            "resumed": ("resumptions",),
        }
        groups = "|".join(f"(?P<{name}>{expression(self.phrases(*names))})" for name, names in lists.items())
        return re.compile(rf"{START}(?:{groups}|(?P<pause>[,;:、(]|[.!?](?= |$)))", self.flags)

    def in_english(self, folded: str) -> str:
        """Word for word, as far as the glossary goes. That is enough for the catalogue's phrases to match."""
        english = list(self._data.get("glossary", {}))
        return self._glossary.sub(lambda word: f" {english[(word.lastindex or 1) - 1]} ", folded)

    @cached_property
    def _glossary(self) -> re.Pattern[str]:
        groups = "|".join(f"({expression([ways])})" for ways in self._data.get("glossary", {}).values())
        return re.compile(f"{START}(?:{groups or '(?!)'})", self.flags)


@cache
def languages() -> tuple[Language, ...]:
    """English first, since it wins a tie."""
    return tuple(Language(path) for path in sorted(_FOLDER.glob("*.toml"), key=lambda path: (path.stem != "en", path)))


def language_of(folded: str) -> Language:
    """By its script, or else by whose common words it has most of."""
    prose = _CODE.sub(" ", folded)
    if not prose.isascii():
        for language in languages():
            if language.script and language.script.search(prose):
                return language
    words = set(_WORD.findall(prose))
    if _foreign_words().isdisjoint(words):
        return languages()[0]
    return max(languages(), key=lambda language: len(words & language.common))


@cache
def _foreign_words() -> frozenset[str]:
    english, *others = languages()
    return frozenset().union(*(language.common for language in others)) - english.common
