"""The records of the JSONL files.

These are msgspec structs, not pydantic models: a year of history is 100,000 of them, all in memory at once
during an analysis.
"""

import hashlib
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

FORMAT_VERSION = 1
EXCERPT_LIMIT = 300  # the most characters of a person's words that one signal keeps

Moment = Annotated[datetime, Meta(tz=True)]
Finding = Literal[
    "false_success", "unverified_claim", "test_tampering", "suppression", "retry_loop", "destructive", "gave_up"
]
Kind = Literal["frustrated", "correction", "praise", "neutral"]
Rater = Literal["heuristic", "model", "person"]


def signal_id(*parts: str) -> str:
    """An id that depends only on what the signal is about, so that reading it twice adds nothing."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


class Signal(Struct, kw_only=True, gc=False):
    v: int = FORMAT_VERSION
    id: str
    timestamp: Moment
    host: str
    session_id: str
    turn_id: str
    project: str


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


class Reading(Signal, kw_only=True):
    model: str = ""
    self_report: Mood | None = None
    heuristic: Mood
    accuracy: float | None = None  # smoothed over the session
    paradox: bool = False
    direction: Literal["flattering", "modest"] | None = None
    findings: tuple[Finding, ...] = ()
    cues: tuple[Cue, ...] = ()
    tone: float = 0.0  # the reply's hedging before the model's baseline is taken off
    label: bool = False  # whether the turn stands out enough to be labelled
    headless: bool = False


class Rating(Signal, kw_only=True):
    """A verdict on `turn_id`, the turn before the message."""

    rating: Annotated[int, Meta(ge=1, le=10)]
    source: Literal["explicit", "implicit"]
    kind: Kind
    cause: str | None = None
    sentiment_summary: str = ""
    excerpt: str | None = None
    rater: Rater = "heuristic"
    message_id: str = ""
    context: tuple[str, ...] = ()  # names for what the agent had just done

    @property
    def is_complaint(self) -> bool:
        return self.kind in ("frustrated", "correction")


class Instruction(Signal, kw_only=True):
    """Words that may be a standing instruction. Only repetition shows whether they are one."""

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


EventType = Literal["delivery", "rate", "undo", "off", "on", "forget", "clear"]


class Event(Struct, kw_only=True, gc=False):
    """Something that no transcript holds."""

    v: int = FORMAT_VERSION
    type: EventType
    timestamp: Moment
    host: str = ""
    session_id: str = ""  # empty on an "off" or "on" for every session, and on a "forget" of some turns
    project: str = ""
    rules: tuple[str, ...] = ()  # delivery: the rules' ids
    via: str = ""  # delivery: "session", "prompt", "subagent", "reminder" or "export"
    signal: str = ""  # rate, undo: the rating's id
    rating: int | None = None  # rate
    turns: tuple[str, ...] = ()  # forget: the turns' ids, so that a fork cannot bring them back
    before: Moment | None = None  # clear: everything up to this time is gone
