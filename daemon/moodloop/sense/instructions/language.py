"""The words with which each language gives an instruction. languages/en.toml explains the lists."""

import re
import tomllib
from functools import cache, cached_property
from pathlib import Path

from moodloop.sense.instructions.phrases import LETTER, START, expression, fold, keys_of, needed_keys, telling_keys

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
        self.common = self._words("common")
        self.routine = self._words("routine")
        self.ordinary = self._words("ordinary")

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

    def has_rider(self, folded: str) -> bool:
        return any(self.has(clause, "riders") for _, clause in self.clauses(folded)[1:])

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

    @cached_property
    def subjects(self) -> re.Pattern[str]:
        """Matches a known subject in any of its spellings, as a group with the subject's name."""
        groups = "|".join(f"(?P<{name}>{expression(ways)})" for name, ways in self._subjects.items())
        return re.compile(f"{START}(?:{groups})", self.flags)

    def may_name_a_subject(self, folded: str) -> bool:
        """Far cheaper than looking for one."""
        return self._subject_keys is None or not self._subject_keys.isdisjoint(keys_of(folded))

    @cached_property
    def _subjects(self) -> dict[str, list[str]]:
        """Developers use the English terms in every language."""
        tables = [language._data.get("subjects", {}) for language in dict.fromkeys([languages()[0], self])]
        names = dict.fromkeys(name for table in tables for name in table)
        return {name: [way for table in tables for way in table.get(name, ())] for name in names}

    @cached_property
    def _subject_keys(self) -> frozenset[str] | None:
        needs = [telling_keys(needed_keys(way)) for ways in self._subjects.values() for way in ways]
        return frozenset().union(*needs) if all(needs) else None

    def in_english(self, folded: str) -> str:
        """Word for word, as far as the glossary goes. That is enough for the catalogue's phrases to match."""
        english = list(self._data.get("glossary", {}))
        return self._glossary.sub(lambda word: f" {english[(word.lastindex or 1) - 1]} ", folded)

    @cached_property
    def _glossary(self) -> re.Pattern[str]:
        groups = "|".join(f"({expression([ways])})" for ways in self._data.get("glossary", {}).values())
        return re.compile(f"{START}(?:{groups or '(?!)'})", self.flags)

    @cached_property
    def rewrites(self) -> list[tuple[re.Pattern[str], str]]:
        return self._replacements("rewrites")

    @cached_property
    def tidying(self) -> list[tuple[re.Pattern[str], str]]:
        return self._replacements("tidying")

    def _replacements(self, name: str) -> list[tuple[re.Pattern[str], str]]:
        table = self._data.get(name, {})
        return [(re.compile(START + expression([old]), self.flags), new) for old, new in table.items()]

    def _words(self, name: str) -> frozenset[str]:
        return frozenset(fold(self._data.get(name, "")).split())


@cache
def languages() -> tuple[Language, ...]:
    """English first, since it wins a tie."""
    return tuple(Language(path) for path in sorted(_FOLDER.glob("*.toml"), key=lambda path: (path.stem != "en", path)))


@cache
def tools() -> frozenset[str]:
    kinds = tomllib.loads(_FOLDER.with_name("tools.toml").read_text(encoding="utf-8"))
    return frozenset(name for names in kinds.values() for name in names.split())


def names_a_tool(folded: str) -> bool:
    return not tools().isdisjoint(_WORD.findall(folded))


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
