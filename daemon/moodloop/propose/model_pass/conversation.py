"""What a model is shown of a turn: the person's messages, each with what it answers, and the turn's faults."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

from moodloop.propose.model_pass.review import DoubtfulTurn
from moodloop.read.turns import Message, Step, Turn
from moodloop.sense.agent.tag import strip_tag
from moodloop.sense.instructions import may_hold_a_paste
from moodloop.sense.labelling import TOO_LONG_TO_RETYPE, signs_of
from moodloop.sense.person.context import context_of
from moodloop.sense.person.ratings import is_about_work, rated_part, rating_id
from moodloop.store.records import EXCERPT_LIMIT, Instruction, Quality, Rating, Reading, Signal, signal_id, subject_of
from moodloop.text.formatting import one_line
from moodloop.text.own_words import words_for_a_model
from moodloop.text.redact import redact, redacted_ends, redacted_excerpt

_MESSAGE_LIMIT = 900
_REPLY_LIMIT = 190
_RAN_LIMIT = 90
_NAMED = 3  # commands, and files
_RESENT_WITHIN = timedelta(minutes=15)
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.S)
_DECORATION = re.compile(r"\*\*|^#+ |^[|: -]{5,}$", re.M)
_JOINT = re.compile(r"&&|;|\|\|")
_PROGRAM = re.compile(r"\s*(?:\w+=\S* +)*([\w./-]+(?: [a-z][\w:-]*(?!\S)){0,2})")
SAYS_NOTHING = re.compile(
    r"(?:cd|ls|cat|echo|grep|rg|find|head|tail|sed|wc|pwd|sleep|git (?:status|diff|log|show)"
    r"|for|while|until|do|done|if|then|else|fi|export)\b"
)


@dataclass
class ShownEntry:
    """One line of the conversation that a model is shown: a message, or a turn's faults."""

    shown: dict[str, str]
    signal: Signal  # what a match of it points to; for a message in a transcript, not stored until then
    rating: Rating | None = None  # its rating but for the verdict, if there is work for it to be about
    sent: datetime | None = None
    answered: bool = True
    may_hold_a_paste: bool = False

    @property
    def excerpt(self) -> str:
        return (self.signal.excerpt if isinstance(self.signal, Rating | Instruction) else None) or ""

    @property
    def size(self) -> int:
        return sum(len(key) + len(value) + 6 for key, value in self.shown.items()) + 14


@dataclass
class ShownTurn:
    """One turn of that conversation. Its messages count as read even where an entry was left out."""

    signal: Signal  # its reading, or for an imported rating that rating
    entries: list[ShownEntry] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    partial: bool = False
    doubtful: DoubtfulTurn | None = None  # to be reviewed, if there is room

    @property
    def id(self) -> str:
        return self.signal.turn_id


def show_turn(turn: Turn, previous: Turn | None, reading: Reading, edits: Sequence[Quality]) -> ShownTurn:
    messages = [] if reading.headless else turn.messages  # some hosts record a script's prompt as if it were typed
    entries = [message_entry(message, turn, previous, reading.project) for message in messages]
    kept = [entry for entry in entries if entry.shown["said"]]
    return ShownTurn(reading, kept + _faults(reading, edits), [message.id for message in messages])


def show_excerpts(turn: Signal, said: Iterable[Rating | Instruction], edits: Sequence[Quality]) -> ShownTurn:
    """What can be shown of a turn whose transcript is gone."""
    by_message = {subject_of(signal): signal for signal in said if signal.excerpt}
    entries = [ShownEntry({"said": redacted_excerpt(s.excerpt or "", EXCERPT_LIMIT)}, s) for s in by_message.values()]
    entries += _faults(turn, edits) if isinstance(turn, Reading) else []
    return ShownTurn(turn, entries, [*by_message], partial=True)


def message_entry(message: Message, turn: Turn, previous: Turn | None, project: str) -> ShownEntry:
    earlier = [previous] if previous else []
    seen = rated_part(turn, message, earlier) if is_about_work(message, earlier) else None
    # Redaction comes first, since half a secret is not recognised.
    words = words_for_a_model(redact(message.text, _last_said(seen) if seen else ""))
    said = redacted_ends(f"{'[screenshot] ' * message.pictured}{words}", _MESSAGE_LIMIT)
    place: dict[str, Any] = {"host": turn.host, "session_id": turn.session_id, "project": project}
    signal = Instruction(
        id=signal_id("matched", turn.host, message.id),
        timestamp=turn.timestamp,
        turn_id=turn.id,
        excerpt=redacted_ends(said, EXCERPT_LIMIT - len(" […] ")),
        message_id=message.id,
        **place,
    )
    answered = message.after_steps is not None or bool(turn.reply and not turn.interrupted)
    entry = ShownEntry({"said": said}, signal, None, message.timestamp, answered, may_hold_a_paste(message.text))
    if seen:
        entry.shown = {
            name: text for name, text in (("ran", _ran(seen)), ("reply", _reply(seen))) if text
        } | entry.shown
        entry.rating = Rating(
            id=rating_id(turn, message),
            timestamp=seen.timestamp,
            turn_id=seen.id,
            rating=5,
            source="implicit",
            kind="neutral",
            excerpt=signal.excerpt,
            rater="model",
            message_id=message.id,
            context=context_of(seen),
            **place,
        )
    return entry


def drop_resent(turns: Sequence[ShownTurn]) -> None:
    """Keeps only the last copy of a message that was stopped and sent again, or sent to two sessions at once."""
    sent = [(entry.sent, entry, turn) for turn in turns for entry in turn.entries if entry.sent]
    for (when, first, turn), (later, second, _) in pairwise(sorted(sent, key=lambda item: item[0])):
        a, b = first.shown["said"], second.shown["said"]
        twice = first.signal.session_id != second.signal.session_id and len(a) > TOO_LONG_TO_RETYPE
        if later - when <= _RESENT_WITHIN and (twice or not first.answered) and _is_resent(a, b):
            turn.entries = [entry for entry in turn.entries if entry is not first]


def _is_resent(first: str, second: str) -> bool:
    return second.startswith(first) or SequenceMatcher(None, first.split(), second.split()).ratio() > 0.8


def _faults(reading: Reading, edits: Sequence[Quality]) -> list[ShownEntry]:
    signs, flawed = signs_of(reading), [edit for edit in edits if edit.violations]
    checks = sorted({f"code: {violation.check}" for edit in flawed for violation in edit.violations})
    faults = ", ".join(signs + checks)
    return [ShownEntry({"faults": faults}, reading if signs else flawed[0])] if faults else []


def _last_said(turn: Turn) -> str:
    return strip_tag(turn.reply or next((step.text for step in reversed(turn.steps) if step.text.strip()), ""))


def _reply(turn: Turn) -> str:
    """The ends of the reply. Code and markup go after redaction, since they may hold what marks a secret."""
    return redacted_ends(_DECORATION.sub("", _CODE_BLOCK.sub("[code]", redact(_last_said(turn)))), _REPLY_LIMIT)


def _ran(turn: Turn) -> str:
    """One line: the last few commands, without their arguments, and the names of the files that were changed."""
    steps = [step for step in turn.steps if not step.blocked]
    commands = list(dict.fromkeys(name for step in reversed(steps) for name in _commands(step)))
    files = list(dict.fromkeys(os.path.basename(step.path) for step in steps if step.tool in ("edit", "write")))
    more = f" +{len(files) - _NAMED}" if len(files) > _NAMED else ""
    stopped = turn.interrupted or any(step.rejected for step in turn.steps)
    parts = ["stopped by the person" * stopped, ", ".join(commands[:_NAMED][::-1])]
    parts.append(f"edited {', '.join(files[:_NAMED])}{more}" * bool(files))
    return redacted_excerpt("; ".join(filter(None, parts)), _RAN_LIMIT)


def _commands(step: Step) -> list[str]:
    """The programs in a command's first line, last first. The other lines are usually a file's contents."""
    line = redact(step.command.lstrip().partition("\n")[0][:2000])[:1000] if step.tool == "shell" else ""
    programs = (found[1] for part in _JOINT.split(line) if (found := _PROGRAM.match(part)))
    names = [one_line(program.rpartition("/")[2], 30) for program in programs if not SAYS_NOTHING.match(program)]
    return [f"{name} (failed)" if step.ok is False and not place else name for place, name in enumerate(names[::-1])]
