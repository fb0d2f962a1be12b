"""Counts the past turns on which a reminder would have fired.

Readings name the events of a turn but hold no commands or paths, so those come from the transcripts.
"""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from moodloop.hosts.transcripts import read_turns, transcripts_in
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor, load_cursors
from moodloop.store.records import Reading, signal_id
from moodloop.store.rules import Trigger
from moodloop.store.signals import History, Store
from moodloop.store.tombstones import load_tombstones
from moodloop_hook.events import edited_by
from moodloop_hook.reminders import COOL_DOWN_SECONDS, PATTERN_SECONDS
from moodloop_hook.triggers import COMMAND_LIMIT, matches_command, matches_in_time, matches_path

MOST_TRANSCRIPTS = 30
MOST_BYTES = 32 * 2**20

_NOTES = "replay"
_COOL_DOWN = timedelta(seconds=COOL_DOWN_SECONDS)


class Unplayable(Exception):
    """A trigger cannot be tried on past turns. The message says why."""


class Replay(NamedTuple):
    sessions: int
    turns: int
    fired: int
    needless: int  # fired on a turn that went well
    from_transcripts: bool


class _Calls(NamedTuple):
    commands: set[str]
    files: set[str]


class Replayer:
    def __init__(self, store: Store, config: Config, history: History) -> None:
        self._store = store
        self._tombstones = load_tombstones(store, config)
        self._complained = {rating.turn_id for rating in history.ratings if rating.is_complaint}
        self._calls: dict[str, dict[str, _Calls]] = {}  # by transcript and turn; several drafts share one reading

    def replay(self, trigger: Trigger, readings: Sequence[Reading]) -> Replay:
        sessions: dict[str, list[Reading]] = defaultdict(list)
        for reading in readings:
            if not self._tombstones.covers(reading.session_id, reading.turn_id, reading.timestamp):
                sessions[reading.session_id].append(reading)
        from_transcripts = bool(trigger.command or trigger.path)
        if from_transcripts:
            counts = list(self._from_transcripts(trigger, sessions))
        else:
            counts = [self._count(trigger, turns, set()) for turns in sessions.values()]
        if not counts:
            raise Unplayable(
                "no transcript that is small enough was found on disk" if sessions else "no turn is on record"
            )
        turns, fired, needless = map(sum, zip(*counts, strict=True))
        return Replay(len(counts), turns, fired, needless, from_transcripts)

    def _from_transcripts(self, trigger: Trigger, sessions: dict[str, list[Reading]]) -> Iterator[tuple[int, int, int]]:
        room, replayed = MOST_BYTES, set[str]()
        for key, cursor in self._newest_first:
            wanted = cursor.session_id in sessions and cursor.session_id not in replayed
            if not wanted or cursor.size > room or not transcripts_in(cursor.path, cursor.part):
                continue
            try:
                yield self._remembered(trigger, key, cursor, sessions[cursor.session_id])
            except OSError:  # hosts delete old transcripts at any time
                continue
            room -= cursor.size
            replayed.add(cursor.session_id)
            if len(replayed) == MOST_TRANSCRIPTS:
                return

    def _remembered(self, trigger: Trigger, key: str, cursor: Cursor, turns: list[Reading]) -> tuple[int, int, int]:
        note = signal_id(trigger.model_dump_json(), key)
        stamp = signal_id(f"{cursor.size} {cursor.modified_ns}", *(f"{t.id} {self._went_well(t)}" for t in turns))
        noted = self._store.note(_NOTES, note, tuple[str, tuple[int, int, int]])
        if noted and noted[0] == stamp:
            return noted[1]
        if key not in self._calls:
            self._calls[key] = _calls_in(cursor)
        calls = self._calls[key]
        matched = {turn.turn_id for turn in turns if turn.turn_id in calls and _matches(trigger, calls[turn.turn_id])}
        counts = self._count(trigger, turns, matched)
        self._store.set_note(_NOTES, note, (stamp, counts))
        return counts

    def _count(self, trigger: Trigger, turns: list[Reading], matched: set[str]) -> tuple[int, int, int]:
        """One session's turns, firings and needless firings. Steps carry no time, so a turn fires at most once."""
        fired: list[Reading] = []
        for turn in turns:
            due = turn.turn_id in matched or any(cue.name == trigger.event for cue in turn.cues)
            if due and (not fired or turn.timestamp - fired[-1].timestamp >= _COOL_DOWN):
                fired.append(turn)
        return len(turns), len(fired), sum(map(self._went_well, fired))

    def _went_well(self, turn: Reading) -> bool:
        return not (turn.findings or turn.direction == "flattering" or turn.turn_id in self._complained)

    @cached_property
    def _newest_first(self) -> list[tuple[str, Cursor]]:
        with_turns = (item for item in load_cursors(self._store).items() if item[1].has_turns)
        return sorted(with_turns, key=lambda item: (-item[1].modified_ns, item[0]))


def _calls_in(cursor: Cursor) -> dict[str, _Calls]:
    calls = {}
    for turn in read_turns(Path(cursor.path), cursor.host, part=cursor.part):
        ran = [step for step in turn.steps if not step.rejected]
        commands = [step.command for step in ran if step.tool == "shell"]
        files = [step.path for step in ran if step.tool in ("edit", "write")]
        files += [file for command in commands for file in edited_by(command)]
        calls[turn.id] = _Calls(
            {command[:COMMAND_LIMIT] for command in commands},
            {os.path.normpath(os.path.join(turn.cwd, file)) for file in files},
        )
    return calls


def _matches(trigger: Trigger, calls: _Calls) -> bool:
    if trigger.path and any(matches_path(trigger.path, file) for file in calls.files):
        return True
    return any(_command_matches(trigger.command, command) for command in calls.commands) if trigger.command else False


def _command_matches(pattern: str, command: str) -> bool:
    """Whether a pattern that may be bad or slow matches. Only the main thread can put a time limit on it."""
    try:
        if threading.current_thread() is not threading.main_thread():
            return matches_command(pattern, command)
        found = matches_in_time(pattern, command, PATTERN_SECONDS)
    except re.error as error:
        raise Unplayable("its command is not a valid regular expression") from error
    if found is None:
        raise Unplayable("its command pattern is too slow")
    return found
