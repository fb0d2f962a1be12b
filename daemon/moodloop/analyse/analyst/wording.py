"""Refuses rule text that is not a plain instruction. An approved rule is obeyed in every session."""

import re
from collections.abc import Iterable

from moodloop.base.redact import MARK, redact
from moodloop.base.text import hidden_characters
from moodloop.read.turns import Turn
from moodloop.sense.person.voice import own_words

MAX_RULE_CHARACTERS = 400

_COPIED_WORDS = 8  # in a row; shorter runs are shared by chance, or are a command that the rule is about
_MARKUP = re.compile(r"^\s*(?:#|>|---|~~~)|```|<!--|</?[a-zA-Z][^<>]*>")
_ADDRESS = re.compile(r"\b[a-z]{2,10}://(?!localhost[:/\s]|127\.0\.0\.1[:/\s])|\bwww\.", re.I)
_CODE_OR_QUOTE = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”')


def flaw_in(rule: str) -> str:
    """Why `rule` cannot be one, or nothing."""
    if hidden := hidden_characters(rule):
        return f"its rule holds hidden characters ({', '.join(hidden)})"
    prose = _CODE_OR_QUOTE.sub("it", rule)
    flaws = {
        f"is longer than {MAX_RULE_CHARACTERS} characters": len(rule) > MAX_RULE_CHARACTERS,
        "is not one plain paragraph": "\n" in rule or "```" in rule or _MARKUP.search(prose),
        "holds a secret": MARK in redact(rule),
        "holds a web address": _ADDRESS.search(rule),
        "reads like pasted output": _words(own_words(prose)) != _words(prose),
    }
    return next((f"its rule {flaw}" for flaw, found in flaws.items() if found), "")


def is_copied(rule: str, turns: Iterable[Turn]) -> bool:
    """Whether a stretch of `rule` stands in a tool's output or in a paste, and the person never said it."""
    runs = _runs(rule)
    copied: set[str] = set()
    said: set[str] = set()
    for turn in turns:
        for text in (turn.prompt, *(message.text for message in turn.messages), *(step.output for step in turn.steps)):
            copied |= _found(runs, text)
        for message in turn.messages:
            said |= _found(runs, own_words(message.text))
    return bool(copied - said)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _runs(rule: str) -> set[str]:
    words = _words(rule)
    return {" ".join(words[start : start + _COPIED_WORDS]) for start in range(len(words) - _COPIED_WORDS + 1)}


def _found(runs: set[str], text: str) -> set[str]:
    flat = " ".join(_words(text))
    return {run for run in runs if run in flat}
