"""Finds the phrases of languages/*.toml in a text. docs/ratings.md describes the files.

Cues are matched against plain text, in which every word follows a space, even the first of a line. A pattern can
then open with a literal space, and the search skips from word to word in a third of the time that `\\b` takes.
"""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import Any

from moodloop.sense.person.classes import CLASSES, DESCRIPTIVE, UNMISTAKABLE
from moodloop.sense.person.language import cue_file, languages_of, typos, unaccented

_SENTENCE_END = re.compile(r"[.!?。！？](?:(?<=[.!?])(?=\s)|(?<!\.)(?![!?！？\x00-\x7f]))")
_LIST_MARK = re.compile(r"^(?:[-*•#]+|\d{1,2}[.)])")
_ADDRESS_SIGN = re.compile(r"[/\\@_.](?:(?<!\.)|(?<=[a-z]\.)[a-z]{1,4}\b)")
_ASCII_RUN = re.compile(r"[#-+\--9:=@-~]+(?<![.:])")
_BEFORE_A_WORD = re.compile(r"[(,.;:!?§—](?=[a-zа-я])")
_SEEN = re.compile(r"\S")

_WORD_LIST = re.compile(r"<(\w+)>")
_FEW_WORDS = r"(?: [^ \n]{1,30}){0,4}? "
_FEW_CHARACTERS = r"[^\n,]{0,14}?"


def sentences(words: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.sub("\\g<0>\n", words).split("\n") if (sentence := part.strip())]


def normalised(said: Iterable[str]) -> str:
    """The form that cues are written against: a sentence a line, lower case, no accents, `§` for a path."""
    text = unaccented(unicodedata.normalize("NFKC", "\n".join(said).replace("…", "§")).lower())
    text = text.replace("、", ",").replace("。", ".")
    return "\n".join(map(_plain_line, text.split("\n")))


def _plain_line(line: str) -> str:
    line = _LIST_MARK.sub("", line).replace("*", "")
    if _ADDRESS_SIGN.search(line):
        line = _ASCII_RUN.sub(lambda run: "§" if _ADDRESS_SIGN.search(run[0]) else run[0], line)
    words = _BEFORE_A_WORD.sub(r"\g<0> ", line).split()
    return " " + " ".join(map(typos().get, words, words))


def find_cues(text: str, languages: Collection[str], *, offered: bool) -> dict[str, int]:
    """For each class of cue in `text`, which holds one normalised sentence a line: where it first occurs.

    `offered` says that the agent had offered to do something, so that a "no" only declines.
    """
    found: dict[str, int] = {}
    blaming = text
    for code in languages:  # "I misunderstood" blames nobody else, in whichever related language it is read
        blaming = _pattern(code, "person", "own_fault").sub(_hide, blaming)
    for code in languages:
        meant = _pattern(code, "person", "harmless").sub(_hide, blaming)  # "no problem" holds no objection
        if offered:
            meant = _pattern(code, "person", "declines").sub(_hide, meant)
        reported = meant
        for aside in ("specifies", "own_fault"):
            reported = _without_sentences(reported, _pattern(code, "person", aside).finditer(text))
        for name in CLASSES:
            part = text if name in UNMISTAKABLE else reported if name in DESCRIPTIVE else meant
            if match := _pattern(code, "person", name).search(part):
                found[name] = min(match.start(), found.get(name, len(text)))
    return found


def says(table: str, name: str, words: str) -> bool:
    """Whether a short text holds a phrase of one class."""
    text, languages = _prepared(words)
    return any(_pattern(code, table, name).search(text) for code in languages)


def is_phrase(name: str, words: str) -> bool:
    """Whether a few words are, as a whole, a phrase of one of the person's classes."""
    text, languages = _prepared(words.rstrip(".!。"))
    return any(_pattern(code, "person", name).fullmatch(text, 0 if _file(code)["spaces"] else 1) for code in languages)


@lru_cache(maxsize=16)  # several things are asked about the same reply
def _prepared(words: str) -> tuple[str, tuple[str, ...]]:
    return normalised(sentences(words)), languages_of(words)


def _hide(match: re.Match[str]) -> str:
    return _SEEN.sub("§", match[0])


def _without_sentences(text: str, matches: Iterable[re.Match[str]]) -> str:
    numbers = {match.string.count("\n", 0, match.start()) for match in matches}
    return "\n".join("§" * len(line) if number in numbers else line for number, line in enumerate(text.split("\n")))


@cache
def _pattern(code: str, table: str, name: str) -> re.Pattern[str]:
    file = _file(code)
    lists = file["words"]
    source = "|".join(file[table][name].strip().splitlines())
    source = source.replace("^^", "^(?:<filler>[ ,.!]{0,4}){0,3}")
    while _WORD_LIST.search(source):
        source = _WORD_LIST.sub(lambda match: f"({lists[match[1]]})", source)
    source = unaccented(re.sub(r"(?<!\\)\((?!\?)", "(?:", source))
    source = re.sub(r"(?<!\[)\^", "(?<=^ )", source)  # a sentence starts after its line's space
    if not file["spaces"]:
        return re.compile(source.replace("~", _FEW_CHARACTERS), re.MULTILINE)
    source = source.replace(" ~ ", _FEW_WORDS).replace("*", r"\w{0,12}")
    return re.compile(rf" (?:{source})(?:\b|(?!\w))", re.MULTILINE)


@cache
def _file(code: str) -> dict[str, Any]:
    return tomllib.loads(cue_file(code))
