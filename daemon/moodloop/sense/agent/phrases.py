"""The phrase lists under languages/, and which of them to use on a text."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent / "languages"
_SHARED_LISTS = ("tests", "build", "lint", "types", "complaints", "markers", "work")
_SAMPLE = 300
_GAP = r"[^.!?;\n]{0,30}?"
_ACCENTED = re.compile("[à-ÿ]")


class Language:
    """Every method takes text that went through `plain`."""

    def __init__(self, lists: dict[str, str]) -> None:
        self.lists = lists
        self.common = frozenset(plain(lists.get("common", "")).split(", "))
        self.letters = re.compile(lists["letters"]) if "letters" in lists else None
        # Where words are not set apart by spaces, only a loanword in Latin letters has edges.
        self._letter = "[a-z]" if lists.get("spaces") == "no" else r"\w"
        self._patterns: dict[str, re.Pattern[str]] = {}

    def pattern(self, name: str) -> re.Pattern[str]:
        if name not in self._patterns:
            self._patterns[name] = self._compile([phrase.split() for phrase in plain(self.lists[name]).split(",")])
        return self._patterns[name]

    def has(self, name: str, text: str) -> bool:
        return self.pattern(name).search(text) is not None

    def _compile(self, phrases: list[list[str]]) -> re.Pattern[str]:
        """Phrases are grouped by their first letter, so that the engine can skip to where one may start."""
        groups: dict[str, list[str]] = {}
        for first, *rest in phrases:
            tail = "".join(map(self._next_word, rest))
            for choice in first.split("/"):
                edge = f"(?<!{self._letter}.)" if self._has_edge(choice[0]) else ""
                groups.setdefault(_literal(choice[0]) + edge, []).append(self._word(choice, start=1) + tail)
        return re.compile("|".join(f"{start}(?:{'|'.join(endings)})" for start, endings in groups.items()))

    def _next_word(self, choices: str) -> str:
        if choices == "...":
            return _GAP
        words = choices.split("/")
        edge = f"(?<!{self._letter})" if self._has_edge(words[0][0]) else ""
        return rf"\s?{edge}(?:{'|'.join(map(self._word, words))})"

    def _word(self, word: str, start: int = 0) -> str:
        stem = word.removesuffix("*")
        ending = r"\w{0,40}+" if word != stem else f"(?!{self._letter})" if self._has_edge(stem[-1]) else ""
        return _literal(stem[start:]) + ending

    def _has_edge(self, character: str) -> bool:
        return re.match(self._letter, character) is not None or character.isdigit()


@cache
def languages() -> dict[str, Language]:
    """English first."""
    files = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(_FOLDER.glob("*.toml"))}
    english = files.pop("en")
    for lists in files.values():
        lists.update({name: ", ".join(filter(None, (lists.get(name), english[name]))) for name in _SHARED_LISTS})
    return {code: Language(lists) for code, lists in {"en": english, **files}.items()}


def languages_of(text: str) -> list[Language]:
    """The likeliest language, and after it any others that a short text leaves open."""
    sample = text[:_SAMPLE]
    known = languages().values()
    words = set(sample.replace(",", " ").replace(".", " ").split())
    scores = {language: len(words & language.common) for language in known if language.common}
    best = max(scores.values())
    # Japanese comes before Chinese, whose characters it also uses.
    by_script = [] if sample.isascii() else [one for one in known if one.letters and one.letters.search(sample)]
    if by_script and best < 3:
        return by_script[:1]
    close = [language for language, score in scores.items() if score >= best - (best < 2)]
    return by_script[:1] + sorted(close, key=lambda language: -scores[language])


def plain(text: str) -> str:
    """In lower case and without accents, which people leave out as often as not."""
    text = text.lower()
    if text.isascii():
        return text
    return (
        _ACCENTED.sub(lambda letter: unicodedata.normalize("NFD", letter[0])[0], text)
        .replace("’", "'")
        .replace("ё", "е")
    )


def _literal(text: str) -> str:
    return re.escape(text).replace("_", "[ _]")
