"""Loads the files in languages/, and tells which language a text is in. languages/en.toml explains them."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from moodloop.text.phrases import BARE, LETTER, LINES, PROSE, SENTENCE, UNSPACED_LINES, expression, fold, respell

Section = Literal["person", "orders", "agent"]
Signs = list[list[str]]  # for each frequent word or telling letter in a text, the languages that have it

FOLDER = Path(__file__).with_name("languages")

_UNRATED = FOLDER.with_name("unrated_languages.toml")
_LAYOUTS = {"person": LINES, "orders": SENTENCE, "agent": PROSE}
_UNTRANSLATED = ("tests", "build", "lint", "types", "complaints", "markers", "work")  # the names of tools, in [agent]
_ENOUGH = 250  # characters; more says nothing new about the language
_SURE = 1.5  # frequent words
_FOREIGN = 2  # frequent words, to rule out every language that has a file
_STEM = 5  # letters
_WORD = re.compile(r"[^\W\d_]+")
_TERM = re.compile(rf"{LETTER}+")
_NOT_LATIN = re.compile(r"[^\W\0-\u036f\u1e00-\u1eff]")


class Language:
    """The lists in one section of a language's file. If it has no such section, those that it borrows."""

    def __init__(self, code: str, section: Section) -> None:
        file = _files()[code]
        if section not in file:
            file = _files()[file.get("borrows", {}).get(section, "en")]
        self.code = code
        self.lists: dict[str, str] = file[section]
        self.glossary: dict[str, str] = file.get("glossary", {})
        self.stemmer: str = file.get("stemmer", "")
        self.negation_follows: bool = file.get("negation_follows", False)
        self.common = frozenset(fold(file.get("common", "")).split())
        self.spaced: bool = file.get("spaces", True)
        self.flags = re.UNICODE if self.spaced else re.ASCII
        self._layout = UNSPACED_LINES if section == "person" and not self.spaced else _LAYOUTS[section]
        self._words = {"filler": "(?!)"} | {name: fold(words) for name, words in file.get("words", {}).items()}
        self._words["start"] = "^(<filler>( |,|.|!){0,4}){0,3}"
        self._english = _files()["en"]["agent"] if section == "agent" and file is not _files()["en"] else {}
        self._patterns: dict[tuple[str, ...], re.Pattern[str]] = {}

    def phrases(self, *names: str) -> list[str]:
        """The phrases of the named lists. A list that is left out has none."""
        english = [self._english.get(name, "") for name in names if name in _UNTRANSLATED]
        return _lines([*(self.lists.get(name, "") for name in names), *english])

    def expression(self, phrases: Iterable[str]) -> str:
        """A regular expression for the phrases, to be compiled with `flags`."""
        return expression(map(fold, phrases), self._layout, self._words)

    def pattern(self, *names: str) -> re.Pattern[str]:
        """Matches a phrase of any of the named lists, in folded text. It is compiled on first use."""
        if names not in self._patterns:
            self._patterns[names] = re.compile(self.expression(self.phrases(*names)), self.flags)
        return self._patterns[names]

    def has(self, name: str, folded: str) -> bool:
        return self.pattern(name).search(folded) is not None


_language = cache(Language)


@cache
def languages(section: Section) -> tuple[Language, ...]:
    """Those whose file has that section, English first."""
    return tuple(_language(code, section) for code, file in _files().items() if section in file)


def languages_of(text: str, section: Section) -> list[Language]:
    """The languages that a text may be in, likeliest first. If it does not tell, all that use Latin letters."""
    sample = text[:_ENOUGH].lower()
    codes = _detect(sample)
    ranked = [code for code, _ in _common_words(sample).most_common()]
    if not codes:
        codes = [code for code in ranked if section in _files()[code]]
    elif codes[0] in ranked:
        # Frequent words mislead in "never use em dashes", and the stored pattern of an order depends on the choice.
        codes = [code for code in ranked if code in codes or code == ranked[0]]
    return [_language(code, section) for code in codes]


def rated_languages_of(text: str, nearby: str = "") -> list[Language]:
    """The languages in which to rate a message, or none if its language has no [person] section.

    A word that objects in one language may be harmless in the next, so a text that does not tell is not read in all
    of them: `nearby`, other text of the conversation, narrows them down.
    """
    sample, nearby = text[:_ENOUGH].lower(), nearby[-_ENOUGH:].lower()
    if (codes := _detect(sample, nearby)) is None:
        codes = _guess(sample, nearby)
    return [one for one in languages("person") if one.code in codes]


def secret_words(name: str) -> str:
    """A regular expression for one list in [secrets], of all languages at once, for text in lower case."""
    return expression(_in_every_file("secrets", name), BARE, {})


def plain_words(section: str, name: str) -> frozenset[str]:
    """The words in one list that holds no phrases, of all languages at once."""
    return frozenset(" ".join(_in_every_file(section, name)).split())


def lists_of_every_file(section: str) -> dict[str, list[str]]:
    """The phrases of each list in a section, of all languages at once."""
    names = dict.fromkeys(name for file in _files().values() for name in file.get(section, {}))
    return {name: _in_every_file(section, name) for name in names}


def _detect(sample: str, nearby: str = "") -> list[str] | None:
    """The codes of the languages that a text is in: none if it is one without a file, None if it does not tell."""
    signs = _signs(sample)
    sure = _likeliest(signs) if max(_scores(signs).values(), default=0) >= _SURE else None
    if script := _by_script(sample):
        around = _by_script(nearby)
        english = ["en"] if any("en" in speakers for speakers in signs) else []
        script = around if _detection("extends").get(around) == script else script
        return list(dict.fromkeys([script, *english, *(sure or [])]))
    if not sample.isascii() and len(_NOT_LATIN.findall(sample)) > len(sample) / 4:
        return []
    if sure and all("common" in _files()[code] for code in sure):
        # Its frequent words may be loans, as in "nutze make test statt npm run test", or shared with a neighbour.
        common = _common_words(sample)
        if (most := max(common.values())) > max(common[code] for code in sure):
            sure += [code for code, count in common.items() if count == most]
    return sure


def _guess(sample: str, nearby: str) -> list[str]:
    """The codes for a text too short to tell: those that it shares with `nearby`, or else every likely one."""
    signs = _signs(sample)
    own, usual = _likeliest(signs), _likeliest(_signs(nearby))
    if shared := [code for code in own if code in usual]:
        return shared + _likeliest([speakers for speakers in signs if set(shared).isdisjoint(speakers)])
    # A lone "kaputt" is in no list of frequent words, but it is among the German phrases.
    rare = [word for word in _WORD.findall(respell(fold(sample)))[:4] if len(word) > 3 and word not in _speakers()]
    stems = [word[:_STEM] for word in rare if word not in _person_text("en")]
    known_in = [code for code in _vocabularies() if any(stem in _person_text(code) for stem in stems)]
    return ["en", *usual, *own, *known_in]


def _by_script(sample: str) -> str:
    """The code of the language whose script the text has, or ""."""
    if sample.isascii():
        return ""
    codes = [code for code, script in _detection("script").items() if re.search(script, sample)]
    return min(codes, key=lambda code: code not in _detection("extends"), default="")


def _signs(sample: str) -> Signs:
    speakers = _speakers()
    signs = [speakers[word] for word in sorted(speakers.keys() & _WORD.findall(respell(fold(sample))))]
    if not sample.isascii():
        present = set(sample)
        signs += [[code] for code, letters in _detection("letters").items() if not present.isdisjoint(letters)]
    return signs


def _scores(signs: Signs) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    for speakers in signs:
        for code in speakers:
            scores[code] += 1 / len(speakers)
    return scores


def _likeliest(signs: Signs) -> list[str]:
    """The best, and any close second with a word of its own; none if a language without a file is clearly ahead."""
    scores = _scores(signs)
    best = max(scores.values(), default=0)
    ours = max((score for code, score in scores.items() if code in _files()), default=0)
    if not ours or (best >= _FOREIGN and best > 1.5 * ours):
        return []
    leaders = {code for code, score in scores.items() if score == ours}
    others = {code for speakers in signs if leaders.isdisjoint(speakers) for code in speakers}
    return [code for code in _files() if code in leaders or (code in others and scores[code] >= ours / 2)]


@lru_cache(maxsize=1)  # asked twice about each text
def _common_words(sample: str) -> Counter[str]:
    """For each language in Latin letters, how many of the text's words are among its `common` ones."""
    words = set(_TERM.findall(fold(sample)))
    return Counter({code: len(words & vocabulary) for code, vocabulary in _vocabularies().items()})


@cache
def _person_text(code: str) -> str:
    """All of a language's [person] phrases. Looking for a word in them is far cheaper than compiling them."""
    return respell(fold(re.sub(r"<\w+>", " ", " ".join(_files()[code].get("person", {}).values()))))


@cache
def _vocabularies() -> dict[str, frozenset[str]]:
    """For each language in Latin letters, its `common` words, or else its frequent ones."""
    frequent = _detection("frequent")
    words = {code: file.get("common", frequent[code]) for code, file in _files().items() if code in frequent}
    return {code: frozenset(fold(text).split()) for code, text in words.items()}


@cache
def _speakers() -> dict[str, list[str]]:
    """For each frequent word, the languages that have it."""
    speakers: dict[str, list[str]] = {}
    for code, words in _detection("frequent").items():
        for word in words.split():
            speakers.setdefault(word, []).append(code)
    return speakers


@cache
def _detection(key: str) -> dict[str, str]:
    """One key of [detect], by language, with or without a file."""
    tables = tomllib.loads(_UNRATED.read_text(encoding="utf-8"))
    tables |= {code: file["detect"] for code, file in _files().items()}
    return {code: table[key] for code, table in tables.items() if key in table}


def _in_every_file(section: str, name: str) -> list[str]:
    return _lines(file.get(section, {}).get(name, "") for file in _files().values())


def _lines(lists: Iterable[str]) -> list[str]:
    return [phrase for text in lists for line in text.splitlines() if (phrase := line.strip())]


@cache
def _files() -> dict[str, dict[str, Any]]:
    """Each language's file by its code. English comes first, since it wins a tie."""
    paths = sorted(FOLDER.glob("*.toml"), key=lambda path: (path.stem != "en", path))
    return {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}
