"""What an audit finds."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from moodloop.sense.instruction_lines import InstructionLine
from moodloop.store.expectations import Expectation
from moodloop.store.records import Signal
from moodloop.store.rules import Rule

Status = Literal["broken", "repeated", "conflict", "stale", "duplicate", "idle", "kept", "unmeasured"]


class LineTest(NamedTuple):
    """How a line is counted, and where."""

    expect: Expectation
    hosts: frozenset[str] = frozenset()  # those that it is limited to, if any
    folder: str = ""  # the same, within the project
    is_partial: bool = False  # it can show that the line was broken, but not that it was kept or idle


class Relation(NamedTuple):
    """What a line repeats or contradicts."""

    kind: Literal["duplicate", "conflict"]
    other: InstructionLine | Rule
    may_go: bool = False  # whether everyone who gets this line also gets all that it says from the other


class Staleness(NamedTuple):
    detail: str
    may_go: bool  # False if the line has more to say, and wants mending


@dataclass
class Count:
    """Of the sessions in which the line was there, as far as its limits go."""

    sessions: int = 0
    turns: int = 0
    applied: int = 0
    breaches: list[Signal] = field(default_factory=list)  # the id and place of each turn's reading, newest first
    steps: list[int] = field(default_factory=list)  # of each of those, as in `TurnOutcome`
    written: datetime | None = None  # only later sessions are counted
    came_near: bool = False  # some part of the test was met, even if the whole never applied


@dataclass
class AuditedLine:
    line: InstructionLine
    status: Status = "unmeasured"
    detail: str = ""  # in whole sentences, as plain text
    test: LineTest | None = None
    count: Count = field(default_factory=Count)
    examples: list[tuple[Signal, str]] = field(default_factory=list)  # turns or messages, with what was done or said
    relation: Relation | None = None
    may_go: bool = False
    unproposed: str = ""  # why a broken line has no pending proposal, as a sentence

    @property
    def written(self) -> datetime | None:
        return self.count.written


@dataclass
class Audit:
    project: str
    lines: list[AuditedLine]  # in the files' order
    sessions: int = 0  # whose transcripts could be read
    turns: int = 0
    unread: int = 0  # lines that no model has seen
    notes: list[str] = field(default_factory=list)  # what could not be checked, and why
    folder: str = ""  # the checkout that was audited, if not the project's own
