"""Checks a model's answer, and turns what holds into matches, patterns and a record of what was read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from msgspec.structs import replace

from moodloop.propose.model_pass.answer import Answer, Links, NewPattern
from moodloop.propose.model_pass.conversation import Entry, Passage
from moodloop.propose.model_pass.question import Question
from moodloop.propose.model_pass.wording import flaw_in, is_copied, with_code_marked
from moodloop.propose.thresholds import enough
from moodloop.sense.instructions.sentences import names_a_command_or_file
from moodloop.sense.matches import MODEL, subject_of
from moodloop.store.config import Thresholds
from moodloop.store.records import Coverage, Pattern, Signal, match_of, message_of, place_of, signal_id
from moodloop.text.redact import redacted_excerpt

MAX_NEW_PATTERNS = 12

_SEVERITY = {"high": 0.8, "medium": 0.5, "low": 0.3}


@dataclass
class Vetted:
    signals: list[Signal] = field(default_factory=list)  # to be stored in this order
    found: list[str] = field(default_factory=list)  # the new patterns
    loose: set[str] = field(default_factory=set)  # messages
    withdrawn: set[str] = field(default_factory=set)  # ratings
    refusals: list[str] = field(default_factory=list)  # they quote nothing, since they are logged


def vet(answer: Answer, question: Question, worded: dict[str, Pattern], thresholds: Thresholds) -> Vetted:
    """An id that the question does not hold counts for nothing."""
    vetted = Vetted(loose={message_of(entry.signal) for entry in _cited(answer.loose, question)})
    for known in answer.matches:
        if pattern := question.patterns.get(known.pattern):
            vetted.signals += _matched(_cited(known.shown_by, question), pattern)
            vetted.signals += [_linked(worded[pattern], known, question)] if pattern in worded else []
    for new in answer.new_patterns[:MAX_NEW_PATTERNS]:
        cited, rule = _cited(new.shown_by, question), with_code_marked(new.rule)
        flaw = flaw_in(rule) or ("its rule copies the agent's text" * is_copied(rule, question.entries.values()))
        if flaw or not enough([entry.signal for entry in cited], thresholds):
            vetted.refusals += [f"a rule that the model worded was dropped: {flaw}"] * bool(flaw)
            vetted.loose |= {message_of(entry.signal) for entry in cited}  # it may yet recur, or be worded better
            continue
        record = _linked(_pattern(new, rule, cited, question), new, question)
        vetted.signals += [*_matched(cited, record.pattern), record]
        vetted.found.append(record.pattern)
    return vetted


def coverage_of(passages: list[Passage], patterns: Iterable[str], vetted: Vetted) -> Iterator[Coverage]:
    """One for each session."""
    looked_for = tuple(sorted(patterns))
    for _, group in groupby(passages, lambda passage: passage.turn.session_id):
        read = list(group)
        turns = tuple(passage.turn.turn_id for passage in read)
        messages = tuple(message for passage in read for message in passage.messages)
        entries = (entry for passage in read for entry in passage.entries)
        yield Coverage(
            **place_of(read[-1].turn),
            id=signal_id("coverage", *turns, *looked_for, *vetted.found, str(read[0].partial)),
            turns=turns,
            messages=messages,
            patterns=looked_for,
            found=tuple(vetted.found),
            loose=tuple(message for message in messages if message in vetted.loose),
            withdrawn=tuple(e.rating.id for e in entries if e.rating and e.rating.id in vetted.withdrawn),
            partial=read[0].partial,
        )


def _cited(ids: Iterable[str], question: Question) -> list[Entry]:
    """Oldest first. Prose that was pasted twice was not said twice, so it counts once."""
    entries = (question.entries[key] for key in ids if key in question.entries)
    once = {entry.excerpt if entry.may_hold_a_paste else subject_of(entry.signal): entry for entry in entries}
    return sorted(once.values(), key=lambda entry: (entry.signal.timestamp, entry.signal.id))


def _matched(entries: list[Entry], pattern: str) -> list[Signal]:
    return [signal for entry in entries for signal in (entry.signal, match_of(entry.signal, pattern, "model"))]


def _pattern(new: NewPattern, rule: str, cited: list[Entry], question: Question) -> Pattern:
    identifier = signal_id(rule, *(entry.signal.id for entry in cited))
    return Pattern(
        **place_of(cited[-1].signal),
        id=identifier,
        pattern=MODEL + identifier,
        title=redacted_excerpt(new.title, 80),
        rule=rule,
        what=redacted_excerpt(new.what, 600),
        why=redacted_excerpt(new.why, 600),
        severity=_SEVERITY[new.severity],
        general=new.scope == "user" and not names_a_command_or_file(rule),
        answer=signal_id(question.request.text),
        sessions=tuple(dict.fromkeys(entry.signal.session_id for entry in question.entries.values())),
        turns=tuple(sorted({key for e in cited for key in (e.signal.turn_id, message_of(e.signal))} - {""})),
    )


def _linked(pattern: Pattern, links: Links, question: Question) -> Pattern:
    others = {key: other for key, other in (question.patterns | question.lines).items() if other != pattern.pattern}
    same = {*pattern.same, *(others[key] for key in links.same_as if key in others)}
    conflicts = {*pattern.conflicts, *(others[key] for key in links.conflicts_with if key in others)}
    return replace(pattern, same=tuple(sorted(same - conflicts)), conflicts=tuple(sorted(conflicts)))
