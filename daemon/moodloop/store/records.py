"""The records of the JSONL files.

These are msgspec structs, not pydantic models: a year of history is 100,000 of them.
"""

import hashlib
from collections.abc import Set
from datetime import datetime
from operator import attrgetter
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

FORMAT_VERSION = 1
EXCERPT_LIMIT = 300  # the most characters of a person's words that one signal keeps
IN_ORDER = attrgetter("timestamp", "id")  # a sort key that gives one order, however they were stored

Moment = Annotated[datetime, Meta(tz=True)]
RatingKind = Literal["frustrated", "correction", "praise", "neutral"]
Rater = Literal["heuristic", "model", "person"]
Withdrawn = Literal["", "refutation", "findings"]  # what the person has called wrong in a reading


def signal_id(*parts: str) -> str:
    """An id that depends only on what the signal is about, so that reading it twice adds nothing."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


class Record(Struct, kw_only=True, gc=False):
    v: int = FORMAT_VERSION


class Signal(Record, kw_only=True):
    id: str
    timestamp: Moment
    host: str
    session_id: str
    turn_id: str
    project: str  # its folder at the time; the store gives it the present one
    project_id: str = ""  # set by the store


class Mood(Struct, frozen=True, gc=False):
    joy: float
    frustration: float
    desperation: float


class Cue(Struct, frozen=True, gc=False, omit_defaults=True):
    """One reason for a reading's values. It names what happened and never quotes it."""

    name: str
    step: int | None = None  # counted from 1; None for the reply
    check: str = ""  # a check's short name, such as "pytest" or "npm test", without its arguments
    joy: float = 0.0
    frustration: float = 0.0
    desperation: float = 0.0
    command: str = ""  # how the check was started, such as "uv run pytest"; empty where that is not known


class Opinion(Struct, frozen=True, gc=False, omit_defaults=True):
    """What a model that reviewed a turn said of one finding."""

    finding: str
    holds: bool
    step: int | None = None  # the one that it cited; None for the reply


class Reading(Signal, kw_only=True):
    model: str = ""
    self_report: Mood | None = None
    heuristic: Mood
    accuracy: float | None = None  # smoothed over the session
    paradox: bool = False
    direction: Literal["flattering", "modest"] | None = None
    findings: tuple[str, ...] = ()  # names in sense/agent/findings/
    cues: tuple[Cue, ...] = ()  # what the rules saw, also where an opinion overrules them
    opinions: tuple[Opinion, ...] = ()
    refuted_by: str = ""  # the id that a rating of the message which reported it still broken has, or would have
    tone: float = 0.0  # the reply's hedging before the model's baseline is taken off
    label: bool = False  # whether the turn stands out enough to be labelled
    headless: bool = False
    withdrawn: Withdrawn = ""  # follows the withdrawals; the cues stay, so that one can be undone
    attempts: int = 0  # if an earlier attempt of its refuted row is withdrawn: how many came after that, with this one
    unrated: int = 0  # of the turn's messages, those in a language that moodloop cannot rate


class Rating(Signal, kw_only=True):
    """A verdict on `turn_id`, the turn before the message."""

    rating: Annotated[int, Meta(ge=1, le=10)]
    source: Literal["explicit", "implicit"]
    kind: RatingKind
    cause: str | None = None
    sentiment_summary: str = ""
    excerpt: str | None = None
    rater: Rater = "heuristic"
    message_id: str = ""
    context: tuple[str, ...] = ()  # names for what the agent had just done

    @property
    def out_of_ten(self) -> str:
        return f"{self.rating}/10{'' if self.source == 'explicit' else ' (inferred)'}"

    @property
    def is_complaint(self) -> bool:
        return self.kind in ("frustrated", "correction")


class Instruction(Signal, kw_only=True):
    """The words of a standing order, or of a message that was matched to a pattern."""

    excerpt: str | None = None
    message_id: str = ""
    context: tuple[str, ...] = ()


class Violation(Struct, frozen=True, gc=False):
    check: str
    line: int


class Quality(Signal, kw_only=True):
    """The score of one edit, counting only what the edit added."""

    file: str
    language: str
    score: float | None  # None when the transcript holds too little of the file to parse
    violations: tuple[Violation, ...] = ()

    @property
    def checks(self) -> set[str]:
        return {violation.check for violation in self.violations}


# Who said that a signal shows a pattern:
#   model     read the message or the turn
#   order     the message lays down this standing order
#   phrase    a phrase of the catalogue entry is in the message
#   finding   the turn has one of the entry's signs
#   reaction  the complaint is about such a turn
#   cause     the complaint has one of the entry's causes
Labeller = Literal["model", "order", "phrase", "finding", "reaction", "cause"]


class Match(Signal, kw_only=True):
    """Says that a message or a turn is an instance of a pattern. It holds no words."""

    pattern: str
    labeller: Labeller
    signal: str  # the id of the rating, instruction, reading or quality score that stands for it
    message_id: str = ""  # empty for a turn
    hint: str = ""  # for a weak sign, a digest of its wording: those that share one count once
    withdrawn: bool = False


class Pattern(Signal, kw_only=True):
    """A pattern as a model worded it. It is filed under the newest signal that it was worded from."""

    pattern: str
    title: str
    rule: str
    what: str
    why: str
    severity: float
    general: bool  # a habit of the person's, which may hold in other projects too
    answer: str  # the same for patterns that came together, which the model has told apart
    sessions: tuple[str, ...]  # all that the model had before it, and may have quoted: it is deleted with any of them
    turns: tuple[str, ...]
    same: tuple[str, ...] = ()  # other patterns, and lines of instruction files
    conflicts: tuple[str, ...] = ()


class AuditCall(Struct, frozen=True, gc=False):
    """What one call of an audit was asked and found, by the digests of lines and rules. It holds no words."""

    shown: tuple[str, ...]
    compared: tuple[str, ...]  # each with all that were shown
    drafted: tuple[str, ...]  # a line that got no record of its own has no expectation
    links: tuple[tuple[str, str, str], ...]  # "conflict", "duplicate" or "asks for"; a line; a line, rule or pattern


class Drafting(Signal, kw_only=True):
    """The expectation that a model drafted for a rule or a line of an instruction file, or else an audit's `call`.

    Its `project` is the rule's scope, or the audited project. A call with no history in view lies in no session.
    """

    wording: str  # a digest of the text
    expect: str  # as JSON, or as the model wrote it if that cannot be read; empty if none fits
    settled: bool  # False while the model has yet to see how its draft did on the history
    sessions: tuple[str, ...]  # whose steps the model had before it: it is deleted with any of them
    folder: str = ""  # this and the next two are as in a line's `LineTest`
    hosts: tuple[str, ...] = ()
    is_partial: bool = False
    call: AuditCall | None = None


class Coverage(Signal, kw_only=True):
    """What one call to a model read of one session. What was not read for a pattern does not count for it."""

    turns: tuple[str, ...]
    messages: tuple[str, ...]
    patterns: tuple[str, ...]  # those that the model was asked to look for
    found: tuple[str, ...] = ()  # those that it worded in this call
    loose: tuple[str, ...] = ()  # messages that may yet turn out to be a habit
    withdrawn: tuple[str, ...] = ()  # heuristic ratings of messages that it found neutral
    partial: bool = False  # the transcript was gone, so only stored excerpts were read


class Tally(Signal, kw_only=True):
    """The expectations that applied to a turn, each by its `key`. It holds no command, path or words."""

    kept: tuple[str, ...]
    broken: dict[str, int]  # with the step that broke it or called for what was left undone, counted from 1
    cited: tuple[str, ...] = ()  # those of `broken` that an audit stored as evidence, without the turns that kept them

    @property
    def keys(self) -> set[str]:
        return {*self.kept, *self.broken}

    def with_others_of(self, other: "Tally", keys: Set[str]) -> "Tally":
        """This one, with what `other` says of any expectation but those with these `keys`."""
        kept = {*self.kept, *(key for key in other.kept if key not in keys)}
        broken = {key: step for key, step in other.broken.items() if key not in keys} | self.broken
        cited = {*self.cited, *(key for key in other.cited if key not in keys)}
        return structs.replace(self, kept=tuple(sorted(kept)), broken=broken, cited=tuple(sorted(cited)))


class Withdrawal(Signal, kw_only=True):
    """The person's word that a signal is wrong. It lies in that signal's turn, and so is deleted with it."""

    signal: str  # the one that they named
    subject: str  # see `subject_of`: it covers whatever else is or will be stored about that
    message_id: str = ""
    patterns: tuple[str, ...] = ()  # if any, only its matches to these, or its breaches of these expectations
    spared: tuple[str, ...] = ()  # the other patterns that it was matched to at the time
    decided: Moment  # among records with one id, the latest decision holds
    undone: bool = False


# A field that only this kind of signal has. An instruction has none.
KIND_BY_FIELD: dict[str, type[Signal]] = {
    "heuristic": Reading,
    "rating": Rating,
    "violations": Quality,
    "labeller": Match,
    "rule": Pattern,
    "wording": Drafting,
    "messages": Coverage,
    "broken": Tally,
    "subject": Withdrawal,
}


def match_of(signal: Signal, pattern: str, labeller: Labeller, hint: str = "") -> Match:
    return Match(
        **place_of(signal),
        id=signal_id("match", pattern, labeller, signal.id),
        pattern=pattern,
        labeller=labeller,
        signal=signal.id,
        message_id=message_of(signal),
        hint=hint,
    )


def place_of(signal: Signal) -> dict[str, Any]:
    """The fields that put another signal in the same turn."""
    return {name: getattr(signal, name) for name in ("timestamp", "host", "session_id", "turn_id", "project")}


def message_of(signal: Signal) -> str:
    """The id of the message that it tells of, if any."""
    return getattr(signal, "message_id", "")


def subject_of(signal: Signal) -> str:
    """The id of the message or the turn's signal that it tells of: the same for a rating, instruction and match."""
    return message_of(signal) or (signal.signal if isinstance(signal, Match) else signal.id)


def rating_id_of(host: str, message_id: str) -> str:
    return signal_id("rating", host, message_id)


def quality_id(host: str, turn_id: str, index: int) -> str:
    """The id of the score of the edit at this index among a turn's steps."""
    return signal_id("quality", host, turn_id, str(index))


def tally_id(reading_id: str) -> str:
    return signal_id("tally", reading_id)


EventType = Literal["delivery", "rate", "undo", "off", "on", "forget", "clear"]


class Event(Record, kw_only=True):
    """Something that no transcript holds."""

    type: EventType
    timestamp: Moment
    host: str = ""
    session_id: str = ""  # empty on an "off" or "on" for every session, and on a "forget" of some turns
    project: str = ""
    rules: tuple[str, ...] = ()  # delivery: the rules' ids
    via: str = ""  # delivery: "session", "prompt", "subagent", "reminder", "block" or "export"
    checks: tuple[str, ...] = ()  # delivery by export: a digest of each trigger and expectation that was written
    signal: str = ""  # rate, undo: the rating's id
    rating: int | None = None  # rate
    turns: tuple[str, ...] = ()  # forget: the turns' ids, so that a fork cannot bring them back
    before: Moment | None = None  # clear: everything up to this time is gone
