"""A small notation for ways of saying something, used by the language files and the catalogue.

    (a|b c)   either            *       any letters         ^ and $   the start and the end
    ...       a few words       don't   also matches dont

Case and accents do not matter. Unlike a regular expression, it has no repetition to run away with.
"""

import re
import unicodedata
from collections.abc import Iterable
from itertools import accumulate

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, written without spaces between words
LETTER = rf"[^\W{UNSPACED}]"
START = r"(?! |\B\w)"  # where a phrase may begin
MAX_GAPS = 3

_EDGE = r"(?!\B\w)"  # anywhere but inside a word
_KEY_LENGTH = 4
_KEY = re.compile(rf"[{UNSPACED}]|(?<!{LETTER}){LETTER}{{1,{_KEY_LENGTH}}}")
_INNER_GROUP = re.compile(r"\([^()]*\)")
_ONE_GROUP = re.compile(r"\((?:[^()]|\([^()]*\))*\)")
_TOKEN = re.compile(r" ?\.\.\. ?|.")
_SYNTAX = {
    "(": "(?:",
    ")": ")",
    "|": "|",
    "^": "^",
    "$": r"(?u:\W)*+$",  # also under re.ASCII, where \W alone would run over kana and Han
    "*": r"\w{0,24}",
    "'": "'?",
    " ": r"""[ `"*@-]{1,4}+""",
    "...": f"{_EDGE}.{{0,45}}?{_EDGE}",
}
_PLAIN_LETTERS = {code: unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x180)}
_FOLDED = _PLAIN_LETTERS | str.maketrans("’´ёЁ，：", "''ее,:")


def fold(text: str) -> str:
    """Lower case without accents. The length stays, so a match can be cut out of the original."""
    return (text if text.isascii() else text.translate(_FOLDED)).lower()


def expression(phrases: Iterable[str]) -> str:
    """A regular expression for folded text that matches any of the phrases. It belongs after START.

    For text without spaces, compile it with re.ASCII, so that only the Latin words in it have edges.
    """
    options = ["".join(_translate(token) for token in _TOKEN.findall(fold(phrase))) for phrase in phrases]
    return f"(?:{'|'.join(options)}){_EDGE}" if options else "(?!)"


def _translate(token: str) -> str:
    return _SYNTAX.get(token.strip() or " ") or re.escape(token)


def check_phrase(phrase: str) -> str:
    if phrase.count("...") > MAX_GAPS:
        raise ValueError(f"more than {MAX_GAPS} gaps in {phrase!r}")
    if re.search(r"\*[^ |]*\*", phrase):
        raise ValueError(f"more than one * in a word of {phrase!r}")
    depths = list(accumulate((character == "(") - (character == ")") for character in phrase))
    if not any(map(str.isalnum, phrase)) or min(depths) < 0 or depths[-1]:
        raise ValueError(f"{phrase!r} needs a word, and a ) for every (")
    return phrase


def keys_of(folded: str) -> set[str]:
    """The start of every word: enough to rule most phrases out without running them."""
    keys = set(_KEY.findall(folded))
    return keys | keys_of(folded.replace("'", "")) if "'" in folded else keys


def needed_keys(phrase: str) -> list[frozenset[str]]:
    """Text can match the phrase only if its `keys_of` has one of each of these sets."""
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
    """A short word with an open ending has no one key."""
    words = words.replace("'", "")
    keys = (key[0] for key in _KEY.finditer(words) if len(key[0]) == _KEY_LENGTH or words[key.end() :][:1] != "*")
    return max((key for key in keys if f"*{key}" not in words), key=len, default="")
