"""Runs every test over each transcript, and remembers the outcomes until the transcript changes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from moodloop.audit.counts.limits import Limits, path_from_top, started_in
from moodloop.audit.counts.outcomes import Outcomes, SessionActs
from moodloop.audit.counts.sieve import Sieve
from moodloop.capture.pool import in_batches
from moodloop.capture.replay import Replay, is_hidden
from moodloop.hosts.transcripts import EDITION, read_turns
from moodloop.read.turns import UNKNOWN_TIME, Turn
from moodloop.sense.agent.edits import Edit
from moodloop.sense.breaches import TurnActs, call_of, turn_acts
from moodloop.sense.instruction_files import MAIN_FILES
from moodloop.store.cursors import Cursor
from moodloop.store.expectations import Expectation
from moodloop.store.index import AUDITS
from moodloop.store.outcomes import error_message
from moodloop.store.records import signal_id
from moodloop.store.signals import Store
from moodloop.store.tombstones import Tombstones
from moodloop_hook.expectations.acts import Act

_sieve = lru_cache(1)(Sieve)  # one for all batches, since it learns the history's words


class Questions(NamedTuple):
    """What is asked of each transcript. Each answer comes under its question's key."""

    tests: Mapping[str, tuple[Expectation, Limits]]
    limits: Mapping[str, Limits]
    rows: Mapping[str, Mapping[str, Path]]  # by the text of a row whose date is wanted: the files that have it


@dataclass
class Replayed:
    """The answers for one transcript. It holds no words, and no id."""

    began: datetime = UNKNOWN_TIME
    started: list[str] = field(default_factory=list)  # where, as `started_in` gives it
    turns: list[str] = field(default_factory=list)  # a digest of each one's id
    outcomes: dict[str, Outcomes] = field(default_factory=dict)  # of the tests that came up at all
    within: dict[str, int] = field(default_factory=dict)  # the turns, one bit for each
    added: dict[str, datetime] = field(default_factory=dict)  # when an agent first wrote a row
    problem: str = ""  # why it could not be read; such a one is not remembered


def replayed_history(
    store: Store, replay: Replay, project: str, questions: Questions, may_fork: bool
) -> Iterator[tuple[Cursor, Replayed]]:
    """Each transcript that has turns which count, oldest first."""
    rows = (key for files in questions.rows.values() for key in files)
    asked = signal_id(project, str(EDITION), *sorted([*questions.tests, *questions.limits, *rows]))
    dated = []
    for key, cursor in replay.transcripts(project):
        if readings := replay.readings(cursor):
            stamp = signal_id(asked, f"{cursor.size} {cursor.modified_ns}", *readings)
            dated.append((next(iter(readings.values())).timestamp, signal_id(key), stamp, cursor))
    dated.sort(key=lambda each: each[:2])
    stamps = store.notes(AUDITS, _Stamp)
    changed = {note: cursor for _, note, stamp, cursor in dated if stamps.get(note) != _Stamp(stamp)}
    work = partial(_replay_all, questions=questions, tombstones=replay.tombstones)
    fresh = chain.from_iterable(in_batches(work, list(changed.values()), attrgetter("size"), may_fork=may_fork))
    for _, note, stamp, cursor in dated:
        noted = None if note in changed else store.note(AUDITS, note, _Note)
        if not (noted and noted.stamp == stamp):  # another audit may have replaced it meanwhile
            noted = _Note(stamp, next(fresh) if note in changed else work([cursor])[0])
            if not noted.replayed.problem:
                store.set_note(AUDITS, note, noted)
        yield cursor, noted.replayed


def bare_row(row: str) -> str:
    return row.strip().lstrip("-*+ ")


@dataclass
class _Stamp:
    stamp: str


@dataclass
class _Note(_Stamp):
    replayed: Replayed


def _replay_all(cursors: list[Cursor], questions: Questions, tombstones: Tombstones) -> list[Replayed]:
    sieve, results = _sieve(tuple(part for expect, _ in questions.tests.values() for part in expect.parts)), []
    for cursor in cursors:
        try:
            results.append(_replay(cursor, questions, sieve, tombstones))
        except Exception as error:  # one that is odd, or has just been deleted, must not cost all the others
            results.append(Replayed(problem=error_message(error)))
    return results


def _replay(cursor: Cursor, questions: Questions, sieve: Sieve, tombstones: Tombstones) -> Replayed:
    result, turns, trifles = Replayed(), dict[str, TurnActs](), set[Act]()
    for turn in read_turns(Path(cursor.path), cursor.host, part=cursor.part):
        if result.began == UNKNOWN_TIME:
            result.began, result.started = turn.timestamp, started_in(turn.cwd, cursor.project)
        if not is_hidden(turn, tombstones):
            turns[turn.id] = turn_acts(turn)
            trifles.update(_trifles(turn, turns[turn.id]))
            for key in _rows_added(turns[turn.id], questions, cursor.project):
                result.added.setdefault(key, max(turn.timestamp, turn.ended))
    session = SessionActs(list(turns.values()), cursor.project, sieve, trifles)
    result.turns = list(map(signal_id, turns))
    result.outcomes = {key: found for key, test in questions.tests.items() if any(found := session.outcomes(*test))}
    result.within = {key: session.within(limits)[1] for key, limits in questions.limits.items()}
    return result


def _trifles(turn: Turn, acts: TurnActs) -> Iterator[Act]:
    """Its edits of code that change only comments or layout. Nobody means "after editing" to cover those."""
    for number, found in acts.steps.items():
        for path, old, new in call_of(turn.steps[number - 1]).edits:
            if (
                (edit := Edit(number, path, old, new)).is_source
                and not edit.is_meaningful
                and edit.added + edit.removed
            ):
                yield from found


def _rows_added(turn: TurnActs, questions: Questions, project: str) -> Iterator[str]:
    for act in chain.from_iterable(turn.steps.values()) if questions.rows else ():
        for row in act.added.split("\n") if act.path.endswith((".md", ".mdc")) else ():
            files = questions.rows.get(bare_row(row), {})
            yield from (key for key, file in files.items() if _is_that_file(act.path, turn.cwd, file, project))


def _is_that_file(edited: str, cwd: str, file: Path, project: str) -> bool:
    """A file that lies outside the project may be a copy, under any name, of one that the hosts load."""
    if not file.is_relative_to(project):
        return Path(edited).name in (file.name, *MAIN_FILES)
    return Path(project, path_from_top(edited, cwd, project)).resolve() == file
