"""E-mail addresses, and phone, card, bank and national id numbers."""

import re
from collections.abc import Iterator

from moodloop.text.language import secret_words
from moodloop.text.redact.likeness import Likeness, Span, likeness_of

_ADDRESS = re.compile(
    r"(?<![\wÀ-ɏ.%+-])[\wÀ-ɏ.%+-]{1,64}@(?:[A-Za-zÀ-ɏ0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![\w-])"
    r"""(?P<pair>(?: / |[/:])(?P<secret>[^\s"'`,;]{4,100}))?""",
    re.ASCII,
)
# Release 0.1.0 wrote an address in a rule as ann`mail`.example.
_MARKED_UP = re.compile(r"(?<![^\s(])[\w.%+-]{1,64}`[a-z\d-]{1,63}`?(?:\.[a-z]{2,24}){1,3}\b`?", re.ASCII)
_NO_ADDRESS = re.compile(r"git@|[^@]*@(?:\d+x\.|v?\d+\.\d)|[^\s/:]*\.(?:service|socket|timer|local|internal)$")
_BEFORE_A_HOST = re.compile(r"(?:\b(?:ssh|scp|sftp|rsync|mosh|ssh-copy-id)(?: -\w+(?: \S+)?| \S*[./]\S*)* |://\S*)$")
# Digits in groups, with the letters that an IBAN or an id may have among them.
_NUMBER = re.compile(
    r"(?<![\w.+/-])(?:\+ ?\(?|\(|[A-Z]{1,6} ?|[a-z]{2}(?=\d\d \d))?"
    r"\d(?:[ .\xa0-]?(?:\d|[A-Z]{1,4}(?![a-z]))|\) ?-?\d| ?[(/]\d){5,60}(?!\w)",
    re.ASCII,
)
_FORMATS = (
    r"\+ ?\(?[1-9](?:[ .\xa0()-]{0,2}\d){8,14}",  # a phone, with its country
    r"(?:[18][ .-]?)?(?:\(\d{2,5}\) ?\d{3,5}[ .-]?\d\d[ -]?\d\d|[2-9]\d\d([.-])\d{3}\1\d{4}|[2-9]\d\d \d{3} \d{4})",
    r"0[1-9]\d{0,3}[ /-]\d{3,4}[ -]?\d{4}|0[1-9]\d{3} \d{6}|0[1-9](?:[ .]\d\d){4}|8[ -]9\d\d[ -]\d{3}[ -]\d\d[ -]\d\d",
    r"1[3-9]\d[ -]\d{4}[ -]\d{4}|(?<=[\u4e00-\u9fff])1[3-9]\d{9}",  # a Chinese mobile
    r"(?!(\d\d)\d\d.\2)[2-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{5}",  # a card, even if mistyped
    r"[A-Z]{2}\d\d(?=(?:[A-Z ]*\d){8})(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?",  # IBAN
    r"\d{3}[ -]\d\d[ -]\d{4}",  # United States
    r"[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]",  # Britain
    r"(?:\d{8}|[XYZ]-?\d{7})-?[A-HJ-NP-SV-Y]",  # Spain; with T or Z it is more often a date
    r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",  # Italy
    r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3}(?: \d\d)?",  # France
    r"\d{3}\.\d{3}\.\d{3}-\d\d|\d{3}-\d{3}-\d{3}[ -]\d\d",  # Brazil, Russia
    r"\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]|\d\d[01]\d[0-3]\d-[1-4]\d{6}",  # China, Korea
)
_FORMAT = rf"(?<![\w.-])(?:{'|'.join(_FORMATS)})(?![\w-]|\.\d)"
_CARD = r"(?<![\w.-])(?:[2-6]\d{13,15}|[24-6]\d{3}(?:[ -]\d{4}){3})(?![\w-]|\.\d)"
_NAME = rf"(?:{secret_words('number_stems')}|(?<![a-z]){secret_words('numbers')}(?![a-z]))"
_NAMED = rf"{_NAME}(?:[^\d\n.]|\.(?! [a-z])){{0,30}}$"
_COUNTED = r"\b(?:order|issue|ticket|run|job|build|row|line|user|item|error|commit|than)s? #?$"
_DATE_OR_VERSION = re.compile(r"\d{4}[./-]\d\d?[./-]\d\d?\b|\d\d?[./]\d\d?[./]\d{4}|\d{1,3}(?:\.\d{1,3}){3}$|\d+\.\d+$")


def data_in(text: str) -> Iterator[Span]:
    for found in _ADDRESS.finditer(text) if "@" in text else ():
        yield from _address(found)
    yield from (found.span() for found in (_MARKED_UP.finditer(text) if "`" in text else ()))
    for found in _NUMBER.finditer(text):
        digits = sum(map(str.isdigit, found[0]))
        if digits >= 6 and not _DATE_OR_VERSION.match(found[0]):
            yield from _numbers(found)


def _address(found: re.Match[str]) -> Iterator[Span]:
    """The address, and the password after it. A user at a host has the same shape."""
    before, secret = found.string[max(found.start() - 80, 0) : found.start()], (found["secret"] or "").rstrip(".)")
    is_remote_path = (found["pair"] or "").startswith(":") and secret.startswith(("/", "~"))
    if _NO_ADDRESS.match(found[0]) or _BEFORE_A_HOST.search(before) or is_remote_path:
        return
    yield found.start(), found.start("pair") if found["pair"] else found.end()
    if secret and likeness_of(secret) >= Likeness.MIXED:
        yield found.start("secret"), found.start("secret") + len(secret)


def _numbers(found: re.Match[str]) -> Iterator[Span]:
    """The personal numbers in a run of digits. The patterns are compiled on first use, since few messages have one."""
    text, (start, end) = found.string, found.span()
    yield from (number.span() for number in re.compile(_FORMAT, re.ASCII).finditer(text, start, end))
    yield from (card.span() for card in re.compile(_CARD, re.ASCII).finditer(text, start, end) if _adds_up(card[0]))
    start += len(label[0]) if (label := re.match("[A-Z]{3,} ", found[0])) else 0
    before = text[max(start - 50, 0) : start].lower()
    if re.search(_NAMED, before) and not re.search(_COUNTED, before):
        yield start, end


def _adds_up(card: str) -> bool:
    """Whether a card's number passes Luhn's check."""
    digits = map(int, filter(str.isdigit, reversed(card)))
    return sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10 == 0
