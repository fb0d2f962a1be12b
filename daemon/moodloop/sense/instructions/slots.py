"""Fills a catalogue entry's wording with the project's own commands and files.

`{command|the checks}` is the command that the person keeps naming, or else the words after the bar. A sentence
with a slot that has neither is left out. In an expectation, `{command}` is what the rule has in that slot.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.sense.agent.spelling import KEPT_ARGUMENTS, is_a_command
from moodloop.sense.instructions.command_patterns import duty_pattern
from moodloop.sense.instructions.sentences import names_in
from moodloop.store.expectations import Expectation
from moodloop.store.records import Reading, Signal
from moodloop.text.formatting import one_line
from moodloop.text.redact import MARK

SLOTS = ("command", "file", "tool", "branch", "check")

_SLOT = re.compile(r"`[^`]*`|\{(\w+)(?:\|([^{}]*))?\}")
_SENTENCE_END = re.compile(r"(?<=\.)(?=\s)")
_DEFAULT_BRANCH = re.compile(r"\b(?:main|master|trunk)\b", re.A)
_OTHER_AGENT = re.compile(r"\b(?:codex|gemini|copilot)\b", re.A | re.I)
_INSTRUCTION_FILE = re.compile(r"(?:claude|agents|gemini|skill)\.md$", re.I)
_MOST_FILES = 2
_MOST_NAMES = 8
_BARE_SLOT = re.compile(rf"\{{({'|'.join(SLOTS)})\}}")
_CODE = re.compile(r"`[^`]+`")
_TWO_FILES = re.compile(r"`[^`]+` and `[^`]+`")


def check_slots(path: Path, text: str) -> None:
    for slot in _SLOT.finditer(text):
        if slot[1] and slot[1] not in SLOTS:
            raise MoodloopError(f"{path}: no slot is called {slot[1]}; there are {', '.join(SLOTS)}")


def slots_in(text: str) -> set[str]:
    return {slot[1] for slot in _SLOT.finditer(text) if slot[1]}


def fill(text: str, values: dict[str, str]) -> str:
    def has_words(sentence: str) -> bool:
        return all(not slot[1] or slot[1] in values or slot[2] is not None for slot in _SLOT.finditer(sentence))

    kept = "".join(filter(has_words, _SENTENCE_END.split(text)))
    return _SLOT.sub(lambda slot: values.get(slot[1], slot[2]) if slot[1] else slot[0], kept).strip()


def values_in(filled: str, text: str) -> dict[str, str] | None:
    """The values with which `fill` makes `filled` of the text, or None if there are none."""
    slots, filled = sorted(slots_in(text)), " ".join(filled.split())
    names = ["", *dict.fromkeys([*_CODE.findall(filled), *_TWO_FILES.findall(filled)])][:_MOST_NAMES]
    for chosen in product(names, repeat=len(slots)):
        if fill(text, values := {slot: name for slot, name in zip(slots, chosen, strict=True) if name}) == filled:
            return values
    return None


def check_expectation_slots(path: Path, expectation: Expectation | None, rule: str) -> None:
    if expectation and (unknown := set(_BARE_SLOT.findall(str(expectation.plain))) - slots_in(rule)):
        raise MoodloopError(f"{path}: `expect` has the slot {min(unknown)}, which its rule does not have")


def fill_expectation(expectation: Expectation, values: dict[str, str]) -> Expectation | None:
    """The expectation with the values in its slots, escaped, or None if a slot has none that can be matched."""
    parts = expectation.plain
    for condition in parts.values():
        for key, text in condition.items():
            patterns = {slot: _pattern(slot, values.get(slot, ""), key) for slot in _BARE_SLOT.findall(text)}
            if not all(patterns.values()):
                return None
            condition[key] = "".join(
                patterns[piece] if at % 2 else piece for at, piece in enumerate(_BARE_SLOT.split(text))
            )
    return Expectation.model_validate(parts)


def _pattern(slot: str, value: str, key: str) -> str:
    """A slot's value as part of a `path`, `command` or `added`, or "" if it cannot be one."""
    if not (names := [name.strip("`") for name in _CODE.findall(value)]):
        return ""
    if key == "path":
        return names[0] if len(names) == 1 else f"{{{','.join(names)}}}"
    if key == "command" and slot == "check":  # it may be run with options anywhere, and from another folder
        program, *words = (word for word in names[0].split() if word not in KEPT_ARGUMENTS)
        return f"^{'( .*)? '.join(map(re.escape, [program.rpartition('/')[2], *words]))}( |$)"
    if key == "command" and slot == "command":
        return duty_pattern(names[0]) or ""
    return f"({'|'.join(map(re.escape, names))})"


def values_from(said: Iterable[tuple[str, Signal]], observed: Iterable[Reading]) -> dict[str, str]:
    """For each slot, the name that most sessions have, if two do. `said` pairs sentences with their signals."""
    sessions: dict[tuple[str, str], set[str]] = defaultdict(set)
    names = cache(_names)
    for text, signal in said:
        for name in names(text):
            sessions[name].add(signal.session_id)
    for command, having in _failed_checks(observed):
        sessions["check", command] |= having
    ranked: dict[str, Counter[str]] = defaultdict(Counter)
    for (slot, text), having in sorted(sessions.items()):
        if len(having) > 1 and MARK not in text and "`" not in text:
            ranked[slot][one_line(text)] = len(having)
    return {
        slot: " and ".join(f"`{text}`" for text, _ in counts.most_common(_MOST_FILES if slot == "file" else 1))
        for slot, counts in ranked.items()
    }


def _failed_checks(readings: Iterable[Reading]) -> Iterator[tuple[str, set[str]]]:
    """Each check as it was most often started, with the sessions in which it failed, however it was started there."""
    sessions: dict[str, set[str]] = defaultdict(set)
    commands: dict[str, Counter[str]] = defaultdict(Counter)
    for reading in readings:
        for cue in reading.cues:
            if cue.name == "check_failed" and cue.check:
                sessions[cue.check].add(reading.session_id)
                commands[cue.check].update([cue.command] if cue.command else [])
    for check, having in sessions.items():
        if commands[check] or is_a_command(check):
            yield max(sorted(commands[check]), key=commands[check].__getitem__, default=check), having


def _names(text: str) -> list[tuple[str, str]]:
    names = [(name.kind, name.text) for name in names_in(text) if not _INSTRUCTION_FILE.search(name.text)]
    agents = [("tool", agent.lower()) for agent in _OTHER_AGENT.findall(text)]
    return [*names, *agents, *(("branch", branch) for branch in _DEFAULT_BRANCH.findall(text))]
