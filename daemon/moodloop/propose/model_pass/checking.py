"""Checks a model's answer, and turns what holds into matches, patterns and a record of what was read."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from msgspec.structs import replace

from moodloop.propose.drafts import enough
from moodloop.propose.model_pass.answer import Links, ModelAnswer, ModelProposal
from moodloop.propose.model_pass.conversation import ShownEntry, ShownTurn
from moodloop.propose.model_pass.model_input import ModelInput
from moodloop.sense.instructions.sentences import names_a_command_or_file
from moodloop.store.config import Thresholds
from moodloop.store.patterns import PatternKind
from moodloop.store.records import (
    Coverage,
    Pattern,
    Reading,
    Signal,
    match_of,
    message_of,
    place_of,
    signal_id,
    subject_of,
)
from moodloop.text.formatting import hidden_characters
from moodloop.text.own_words import own_words
from moodloop.text.redact import MARK, redact, redacted_excerpt

MAX_NEW_PATTERNS = 12
MAX_RULE_CHARACTERS = 400

_SEVERITY = {"high": 0.8, "medium": 0.5, "low": 0.3}
_COPIED_WORDS = 8  # in a row; shorter runs are shared by chance, or are a command that the rule is about
_MARKUP = re.compile(r"^\s*(?:#|>|---|~~~)|<!--|</?[a-zA-Z][^<>]*>")
_ADDRESS = re.compile(r"\b[a-z]{2,10}://(?!localhost[:/\s]|127\.0\.0\.1[:/\s])|\bwww\.", re.I)
_CODE_OR_QUOTE = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”')
_CODE_OR_BARE_CODE = re.compile(r"`[^`]*`|([\w.:]+<(?:[\w&', .:\[\]]|<[\w&', .:\[\]]*>)+>|\w+=\w+(?:\.\w+)*)")


@dataclass
class CheckedAnswer:
    signals: list[Signal] = field(default_factory=list)  # to be stored in this order
    found: list[str] = field(default_factory=list)  # the new patterns
    loose: set[str] = field(default_factory=set)  # messages
    withdrawn: set[str] = field(default_factory=set)  # ratings
    refusals: list[str] = field(default_factory=list)  # they quote nothing, since they are logged


def check_answer(
    answer: ModelAnswer, model_input: ModelInput, stored: dict[str, Pattern], thresholds: Thresholds, cleared: set[str]
) -> CheckedAnswer:
    """What is to be stored of an answer. An id that the model was not given counts for nothing.

    Nor does one of the `cleared` readings, whose faults the same answer has withdrawn.
    """
    entries = {key: entry for key, entry in model_input.entries.items() if entry.signal.id not in cleared}
    checked = CheckedAnswer(loose={message_of(entry.signal) for entry in _cited(answer.loose, entries)})
    for match in answer.matches:
        if pattern := model_input.patterns.get(match.pattern):
            checked.signals += _matched(_cited(match.shown_by, entries), pattern)
            checked.signals += [_linked(stored[pattern], match, model_input)] if pattern in stored else []
    for new in answer.new_patterns[:MAX_NEW_PATTERNS]:
        cited, rule = _cited(new.shown_by, entries), with_code_marked(new.rule)
        flaw = flaw_in(rule) or ("its rule copies the agent's text" * _is_copied(rule, model_input))
        if flaw or not enough([entry.signal for entry in cited], thresholds):
            checked.refusals += [f"a rule that the model worded was dropped: {flaw}"] * bool(flaw)
            checked.loose |= {message_of(entry.signal) for entry in cited}  # it may yet recur, or be worded better
            continue
        record = _linked(_pattern(new, rule, cited, model_input), new, model_input)
        checked.signals += [*_matched(cited, record.pattern), record]
        checked.found.append(record.pattern)
    return checked


def coverage_of(turns: list[ShownTurn], patterns: Iterable[str], checked: CheckedAnswer) -> Iterator[Coverage]:
    """A record of what was read, for each session."""
    looked_for = tuple(sorted(patterns))
    for _, group in groupby(turns, lambda turn: turn.signal.session_id):
        read = list(group)
        ids = tuple(turn.id for turn in read)
        messages = tuple(message for turn in read for message in turn.messages)
        entries = (entry for turn in read for entry in turn.entries)
        yield Coverage(
            **place_of(read[-1].signal),
            id=signal_id("coverage", *ids, *looked_for, *checked.found, str(read[0].partial)),
            turns=ids,
            messages=messages,
            patterns=looked_for,
            found=tuple(checked.found),
            loose=tuple(message for message in messages if message in checked.loose),
            withdrawn=tuple(e.rating.id for e in entries if e.rating and e.rating.id in checked.withdrawn),
            partial=read[0].partial,
        )


def _cited(ids: Iterable[str], citable: dict[str, ShownEntry]) -> list[ShownEntry]:
    """The entries with these ids, oldest first. Prose that was pasted twice was not said twice, so it counts once."""
    entries = (citable[key] for key in ids if key in citable)
    once = {entry.excerpt if entry.may_hold_a_paste else subject_of(entry.signal): entry for entry in entries}
    return sorted(once.values(), key=lambda entry: (entry.signal.timestamp, entry.signal.id))


def _matched(entries: list[ShownEntry], pattern: str) -> list[Signal]:
    signals = (signal for entry in entries for signal in (entry.signal, match_of(entry.signal, pattern, "model")))
    # A reading is stored already, and may have been revised since it was shown.
    return [signal for signal in signals if not isinstance(signal, Reading)]


def _pattern(new: ModelProposal, rule: str, cited: list[ShownEntry], model_input: ModelInput) -> Pattern:
    identifier = signal_id(rule, *(entry.signal.id for entry in cited))
    return Pattern(
        **place_of(cited[-1].signal),
        id=identifier,
        pattern=PatternKind.MODEL.pattern(identifier),
        title=redacted_excerpt(new.title, 80),
        rule=rule,
        what=redacted_excerpt(new.what, 600),
        why=redacted_excerpt(new.why, 600),
        severity=_SEVERITY[new.severity],
        general=new.scope == "user" and not names_a_command_or_file(rule),
        answer=signal_id(model_input.request.text),
        sessions=tuple(dict.fromkeys(signal.session_id for signal in model_input.signals)),
        turns=tuple(sorted({key for e in cited for key in (e.signal.turn_id, message_of(e.signal))} - {""})),
    )


def _linked(pattern: Pattern, links: Links, model_input: ModelInput) -> Pattern:
    others = {
        key: other for key, other in (model_input.patterns | model_input.lines).items() if other != pattern.pattern
    }
    same = {*pattern.same, *(others[key] for key in links.same_as if key in others)}
    conflicts = {*pattern.conflicts, *(others[key] for key in links.conflicts_with if key in others)}
    return replace(pattern, same=tuple(sorted(same - conflicts)), conflicts=tuple(sorted(conflicts)))


def with_code_marked(rule: str) -> str:
    """Puts `Result<T>` and `max_tokens=4096` in backticks, where Markdown leaves them alone."""
    return _CODE_OR_BARE_CODE.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], rule)


def flaw_in(rule: str) -> str:
    """Why `rule` cannot be one, or nothing. An approved rule is obeyed in every session."""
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


def _is_copied(rule: str, model_input: ModelInput) -> bool:
    """Whether a stretch of `rule` stands in the agent's words, which can echo any file, and not in the person's."""
    words = _words(rule)
    runs = {" ".join(words[start : start + _COPIED_WORDS]) for start in range(len(words) - _COPIED_WORDS + 1)}
    shown = [entry.shown for entry in model_input.entries.values()]
    shown += [{"reply": " ".join([*one.view.steps.values(), one.view.reply])} for one in model_input.doubts.values()]
    agent, person = (" ".join(_words(" ".join(each.get(side, "") for each in shown))) for side in ("reply", "said"))
    return any(run in agent and run not in person for run in runs)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
