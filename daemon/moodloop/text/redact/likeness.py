"""How much one word looks like a secret, whatever stands around it."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

Span = tuple[int, int]


class Likeness(IntEnum):
    TECHNICAL = 0  # a path, a version, an expression, a placeholder
    PLAIN = 1  # letters or digits alone
    MIXED = 2  # hunter2, but also staging2
    PASSWORD = 3  # Sommer2024
    RANDOM = 4


UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

# Chinese, Japanese and Korean leave no space around a Latin word, so their characters end one.
_WORD = re.compile(r"[!#-&(-+\--_a-~\xc0-\u052f]+")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SAYABLE = re.compile(r"(?=...)[^aeiouy\d]{0,3}+(?:[aeiouy]{1,3}+[^aeiouy\d]{0,4}+)++")
_REFERENCE = re.compile(
    r"""\$[{(].* | \$[A-Z_][A-Z_\d]* | \$[a-z_]+ | %\w+% | [<{\[].* | [x*.…_-]+ | (?i:your)[_-].*
    | (?:~|\.{1,2})?/[\w.-]+(?:/[\w.-]*)* | [a-z]+://.* | [A-Za-z_][\w.?]*[a-z](?:\(|\[).*
    | (?:process|os|self|this|env|config|settings|req|request|args|import|secrets|var)\.[\w.]+""",
    re.VERBOSE,
)
_TECHNICAL = re.compile(
    r"""--?[a-zA-Z].* | [/:+].* | ![a-zA-Z]+ | .*/.*/.* | [A-Z][A-Za-z]+\#[a-z_]+
    | (?:[a-z]+|[A-Z]+|Issue|Bug|Ticket|Step|Test|Item|Image|Build)\#\d{1,3} | [A-Za-z]+\#\d{1,3}-\d+
    | .*(?:[=<>{}\[\]|\\]|::|\w\().* | [#@.][\w./-]+ | [\w@.*-]+(?:/[\w@.*-]*)+(?::[\d:-]+)?
    | [\w.-]+\.[a-z]{1,5}\d?(?::[\d:-]+)? | [a-z][\w.-]*:(?:\d+|[a-z\d.-]*\d\.\d[\w.-]*|\d+-[a-z]+)
    | [\w-]*[@^~]?v?\d+(?:\.[\dx]+)+[\w.+-]* | [\w-]+@(?:v?\d{1,2}|latest|next) | \d{4}-\d\d-\d\d[\w:.+-]*
    | \d+(?:[-x]\d+)?-?(?:[a-zA-Z]{1,2}|(?:bit|byte|char|digit|word|sec|min|hour|day|rem)[a-z]*) | [A-Z]{2,8}-\d{1,5}
    | [A-Z][A-Z\d]*(?:_[A-Z\d]+)+ | [A-Za-z_]+(?:\.[A-Za-z_]+)+ | (?:TS|[EWF]|PR\#?)\d{3,5}
    | [A-Za-z]+(?:32|64|128|256|512)""",
    re.VERBOSE,
)
_NAME_WITH_DIGITS = re.compile(
    r"(?:sha|md|base|argon|pbkdf|aes|rsa|ed|[hre]s|secp|utf|o?auth|ipv|https?|tls|u?int|float|python|sqlite|web|ec|rfc"
    r"|iso|bip|erc|eip|pkcs|fido|arm|amd|win|html|gpt|log|neo|\b[sxvp])-?\d{1,5}(?:[kr]1)?|[eib]\d{1,2}[enb]|k8s|2fa|a11y"
    r"|(?:iphone|ios|macos|android|pixel|safari|chrome|ubuntu|debian|windows|node|java|php|postgres|react)\d\d?(?![\d!])"
)
_SYMBOL = re.compile(r"[@#$%^&*+]|[!?].|\d!")


def words_in(text: str, start: int, end: int) -> Iterator[Span]:
    """Where the words in a stretch of text are, without the punctuation around them."""
    for found in _WORD.finditer(text, max(start, 0), end):
        word = found[0].lstrip("(*")
        begin = found.end() - len(word)
        if word := word.rstrip(".:;?)*"):
            yield begin, begin + len(word)


def is_reference(word: str) -> bool:
    """Whether it says where a secret is kept, or stands in for one."""
    return bool(_REFERENCE.fullmatch(word[:200])) and not is_random(word)


def is_random(word: str) -> bool:
    """Whether it changes between digits, capitals and small letters more often than a name does."""
    pieces = _PIECE.findall(word)
    size = sum(map(len, pieces))
    changes = len(pieces) - len(re.findall("[A-Za-z0-9]+", word))
    if size < 8 or changes < max(3, size / 6):
        return False
    return sayable(word) < size * (0.7 if changes > size / 3 else 0.5)


def sayable(word: str) -> int:
    """How many of its characters are in parts that could be words."""
    return sum(len(piece) for piece in _PIECE.findall(word) if _SAYABLE.fullmatch(piece.lower()))


@lru_cache(maxsize=1024)
def likeness_of(word: str) -> Likeness:
    word = word[:200]
    if word.isdigit() or (word.isalpha() and len(word) < 16):
        return Likeness.PLAIN
    if re.fullmatch(UUID, word):
        return Likeness.RANDOM
    if is_reference(word) or _TECHNICAL.fullmatch(word):
        return Likeness.TECHNICAL
    rest = _NAME_WITH_DIGITS.sub("a", word.lower())
    digits, symbol = sum(map(str.isdigit, rest)), _SYMBOL.search(rest)
    if len(word) >= 10 and (digits or len(word) >= 16) and is_random(word):
        return Likeness.RANDOM
    if len(word) < 5 or not (digits or symbol) or not any(map(str.isalpha, word)):
        return Likeness.PLAIN
    if re.fullmatch(r"[0-9a-f]{7,9}|[a-z\d]+(?:[_:-][a-z\d]+)+", word):  # a commit, or a name such as us-east-1
        return Likeness.MIXED
    digit_for_a_letter = digits and re.search(r"[A-Za-z]\d[a-z]", word)
    return Likeness.PASSWORD if len(word) >= 7 and (symbol or digits > 1 or digit_for_a_letter) else Likeness.MIXED
