"""Refuses rule text that is not a plain instruction. An approved rule is obeyed in every session."""

import re
from collections.abc import Iterable

from moodloop.propose.model_pass.conversation import Entry
from moodloop.text.formatting import hidden_characters
from moodloop.text.own_words import own_words
from moodloop.text.redact import MARK, redact

MAX_RULE_CHARACTERS = 400

_COPIED_WORDS = 8  # in a row; shorter runs are shared by chance, or are a command that the rule is about
_MARKUP = re.compile(r"^\s*(?:#|>|---|~~~)|<!--|</?[a-zA-Z][^<>]*>")
_ADDRESS = re.compile(r"\b[a-z]{2,10}://(?!localhost[:/\s]|127\.0\.0\.1[:/\s])|\bwww\.", re.I)
_CODE_OR_QUOTE = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”')
_CODE_OR_BARE_CODE = re.compile(r"`[^`]*`|([\w.:]+<(?:[\w&', .:\[\]]|<[\w&', .:\[\]]*>)+>|\w+=\w+(?:\.\w+)*)")


def with_code_marked(rule: str) -> str:
    """Puts `Result<T>` and `max_tokens=4096` in backticks, where Markdown leaves them alone."""
    return _CODE_OR_BARE_CODE.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], rule)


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


def is_copied(rule: str, entries: Iterable[Entry]) -> bool:
    """Whether a stretch of `rule` stands in the agent's words, which can echo any file, and not in the person's."""
    words = _words(rule)
    runs = {" ".join(words[start : start + _COPIED_WORDS]) for start in range(len(words) - _COPIED_WORDS + 1)}
    shown = [entry.shown for entry in entries]
    agent, person = (" ".join(_words(" ".join(each.get(side, "") for each in shown))) for side in ("reply", "said"))
    return any(run in agent and run not in person for run in runs)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
