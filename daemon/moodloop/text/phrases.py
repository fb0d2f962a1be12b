"""The notation for ways of saying something, in the catalogue and in the language files.

    (a|b c)   either        (a|)   a, or nothing        *   any letters        ...   a few words
    ^ and $   the start and the end of a sentence

Case, accents and apostrophes do not matter, and any other sign stands for itself. A language file can also write:

    <name>          a list from its [words], or one of _BUILT_IN below
    {2,4} and +     the letter or group before, 2 to 4 times, and once or more
    (?=a) (?!a)     followed, or not, by a
    (?<=a) (?<!a)   preceded, or not, by a, which has a fixed length and, outside [person], no space

Every repetition has a limit, and the catalogue cannot nest one in another, so that matching cannot run away.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import NamedTuple

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, written without spaces between words
LETTER = rf"[^\W{UNSPACED}]"
START = r"(?! |\B\w)"  # where a phrase may begin
MAX_GAPS = 3

_EDGE = r"(?!\B\w)"  # anywhere but inside a word
_UNACCENTED = {chr(code): unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x180)}
_UNACCENTED |= {"’": "'", "´": "'", "ё": "е", "Ё": "е"}
_ACCENTED = re.compile(f"[{''.join(_UNACCENTED)}]")
# What people type in a hurry, or on another keyboard.
_RESPELT = {"'": "", "¿": "", "¡": "", "ß": "ss", "ł": "l", "ı": "i", "œ": "oe", "，": ",", "：": ":"}
_RESPELLABLE = re.compile(f"[{''.join(_RESPELT)}]")

_SIGN = re.compile(rf" ?\.\.\. ?|[^\w|)]|{_RESPELLABLE.pattern}")
_LANGUAGE_SIGN = re.compile(rf"(?P<name><\w+>)|(?P<regex>\(\?<?[=!]|\{{\d+,\d+\}})|(?P<more>\+)|{_SIGN.pattern}")
_SIGNS = {
    "(": "(?:",
    "$": r"(?u:\W)*+$",  # also under re.ASCII, where \W alone would run over kana and Han
    "*": r"\w{0,24}",
    **{sign: f"(?:{sign}|{typed})" for sign, typed in _RESPELT.items()},
}
_BUILT_IN = {
    "<word>": r"(?u:\w{1,40})",
    "<letter>": r"(?u:\w)",  # or a digit
    "<latin>": "[a-z]",
    "<digit>": r"\d",
    "<space>": r"\s",  # also the break between two sentences
    "<any>": ".",  # any one character of the sentence
    "<no_comma>": r"[^,\n]",
    "<end>": r"(?m:$)",  # unlike $, with no punctuation before it
}

_KEY_LENGTH = 4
_KEY = re.compile(rf"[{UNSPACED}]|(?<!{LETTER}){LETTER}{{1,{_KEY_LENGTH}}}")
_INNER_GROUP = re.compile(r"\([^()]*\)")
_ONE_GROUP = re.compile(r"\((?:[^()]|\([^()]*\))*\)")


class Layout(NamedTuple):
    """Regular expressions for how the words of one kind of text are set apart."""

    space: str
    gap: str  # how far "a few words" reach
    before: str = START
    after: str = _EDGE
    sentence_start: str = "^"


# One sentence as it was typed, with its markup.
SENTENCE = Layout(r"""[ `"*@-]{1,4}+""", f"{_EDGE}.{{0,45}}?{_EDGE}")
# Many sentences. A gap stays within one.
PROSE = Layout(rf"{_EDGE}\s?", rf"{_EDGE}[^.!?;\n]{{0,30}}?\s?{_EDGE}")
# A sentence a line, with one space before every word. The search skips from space to space, three times as fast.
LINES = Layout(" ", r"(?: [^ \n]{1,30}){0,4}? ", before=" ", sentence_start="(?m:(?<=^ ))")
UNSPACED_LINES = LINES._replace(gap=r"[^\n,]{0,14}?", before="", after="")
# For a part of a larger expression, which may be a verbose one.
BARE = Layout(r"\ ", SENTENCE.gap, before="", after="")


def fold(text: str) -> str:
    """The text in lower case without accents. The length stays, so a match can be cut out of the original."""
    return (text if text.isascii() else _ACCENTED.sub(lambda letter: _UNACCENTED[letter[0]], text)).lower()


def respell(folded: str) -> str:
    """Folded text as it would be typed in a hurry: "dont", "strasse". A phrase that matched it still does."""
    return folded.replace("'", "") if folded.isascii() else _RESPELLABLE.sub(lambda sign: _RESPELT[sign[0]], folded)


def expression(phrases: Iterable[str], layout: Layout = SENTENCE, words: Mapping[str, str] | None = None) -> str:
    """A regular expression that matches any of the phrases, which must be folded if the text is.

    `words` are the lists of a language file. Without them, the signs that only such a file has stand for themselves.
    For text without spaces, compile it with re.ASCII, so that only the Latin words in it have edges.
    """
    signs = _SIGNS | {" ": layout.space, "...": layout.gap, "^": layout.sentence_start}

    def translate(sign: re.Match[str]) -> str:
        text = sign[0]
        if sign.lastgroup == "name":
            assert words is not None
            return _BUILT_IN.get(text) or f"(?:{sign.re.sub(translate, words[text[1:-1]])})"
        if sign.lastgroup:
            return "{1,40}" if sign.lastgroup == "more" else text
        return signs.get(text.strip() or " ") or re.escape(text)

    either = (_SIGN if words is None else _LANGUAGE_SIGN).sub(translate, "|".join(phrases).replace("\n", ""))
    return f"{layout.before}(?:{either or '(?!)'}){layout.after}"


def spellings(phrase: str) -> list[str]:
    """Every text that a phrase stands for, with its endings left off. Those with a gap or a list are left out."""
    groups: list[list[list[str]]] = [[[""]]]  # for each open group, the texts of each choice so far
    for part in re.split(r"([(|)])", phrase.replace("*", "")):
        if part == "(":
            groups.append([[""]])
        elif part == "|":
            groups[-1].append([""])
        else:
            endings = [text for choice in groups.pop() for text in choice] if part == ")" else [part]
            groups[-1][-1] = [text + ending for text in groups[-1][-1] for ending in endings]
    return [text.strip() for choice in groups[0] for text in choice if "<" not in text and "..." not in text]


def check_phrase(phrase: str) -> str:
    """Returns a phrase of the catalogue, or raises ValueError if it is malformed or could be slow."""
    if phrase.count("...") > MAX_GAPS:
        raise ValueError(f"more than {MAX_GAPS} gaps in {phrase!r}")
    if re.search(r"\*[^ |]*\*", phrase):
        raise ValueError(f"more than one * in a word of {phrase!r}")
    depths = list(accumulate((character == "(") - (character == ")") for character in phrase))
    if not any(map(str.isalnum, phrase)) or min(depths) < 0 or depths[-1]:
        raise ValueError(f"{phrase!r} needs a word, and a ) for every (")
    return phrase


def keys_of(folded: str) -> set[str]:
    """The first letters of every word: enough to rule most phrases out without running them."""
    keys = set(_KEY.findall(folded))
    return keys | keys_of(folded.replace("'", "")) if "'" in folded else keys


def needed_keys(phrase: str) -> list[frozenset[str]]:
    """Sets of keys: text can match the catalogue's phrase only if its `keys_of` has one of each set."""
    needs, depth, start = [], 0, 0
    phrase = fold(phrase).replace("...", " ") + " "
    for position, character in enumerate(phrase):
        depth += (character == "(") - (character == ")")
        if character == "|" and not depth:
            return []
        if character == " " and not depth:
            part, start = phrase[start:position].strip("^$"), position + 1
            options = part[1:-1] if _ONE_GROUP.fullmatch(part) else part
            keys = [_longest_key(option) for option in _INNER_GROUP.sub("*", options).split("|")]
            if all(keys) and "(" not in _INNER_GROUP.sub("", options):
                needs.append(frozenset(keys))
    return needs


def telling_keys(needs: list[frozenset[str]]) -> frozenset[str]:
    """The one of a phrase's `needed_keys` that the least text has. Empty if it needs none."""
    return min(needs, key=lambda keys: sum(4 ** -len(key) for key in keys), default=frozenset())


def _longest_key(words: str) -> str:
    """The longest key of some words, or "". A short word with an open ending has no one key."""
    words = words.replace("'", "")
    keys = (key[0] for key in _KEY.finditer(words) if len(key[0]) == _KEY_LENGTH or words[key.end() :][:1] != "*")
    return max((key for key in keys if f"*{key}" not in words), key=len, default="")
