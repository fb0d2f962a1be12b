"""Tries an expectation on the person's history, and says whether it is fit to be shown to them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from moodloop.capture.replay import Replay, shown_culprit
from moodloop.read.turns import Step, Turn
from moodloop.sense.breaches import TurnActs, call_of, is_met_by, outcomes_of, turn_acts
from moodloop.sense.pattern_checks import why_unusable
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor
from moodloop.store.expectations import Expectation
from moodloop.store.records import Instruction, Rating, Reading, Signal, signal_id, tally_id
from moodloop.store.rules import Trigger
from moodloop.store.signals import Store
from moodloop.text.formatting import count
from moodloop_hook.triggers import fires

MOST_TRANSCRIPTS = 200
MOST_BYTES = 128 * 2**20

_NOTES = "trial"
_EXAMPLES = 3
_SHORTLY_BEFORE = 3  # turns; people let a fault pass once or twice before they speak
# No rule is about more than two of these commands, or about all of these files.
_EVERYDAY_COMMANDS = ("ls", "cd src", "pwd", "echo done", "mkdir out", "git status", "git diff", "git log")
_EVERYDAY_FILES = ("README.md", "src/main.py", "lib/index.ts", "config.json")

Steps = dict[str, int]  # by the id of each turn that something applied to: the step that it caught, or 0 for none


class Session(NamedTuple):
    cursor: Cursor
    readings: dict[str, Reading]  # of the turns that count, in order
    found: Steps


class Breach(NamedTuple):
    reading: Reading
    cursor: Cursor
    step: int


@dataclass
class Trial:
    expectation: Expectation
    sessions: int = 0  # that were replayed
    turns: int = 0
    applied: int = 0
    breaches: list[Breach] = field(default_factory=list)  # newest first
    missed: list[Signal] = field(default_factory=list)  # the evidence of a fault in which it found no breach
    problem: str = ""  # why it must be dropped, in words that quote nobody

    @property
    def broken(self) -> int:
        return len(self.breaches)


class Trials:
    """The trials of one run. A transcript is read once at most, and not at all if it is as an earlier run found it."""

    def __init__(self, store: Store, config: Config, may_read: Callable[[str], bool] = lambda project: True) -> None:
        self._store, self._config, self._may_read = store, config, may_read
        self._replay = Replay(store, config)
        self.tombstones = self._replay.tombstones
        self._read: dict[tuple[str, str], list[Turn]] = {}
        self._turns: dict[tuple[str, str], list[TurnActs]] = {}
        self._readings: dict[str, dict[str, Reading]] = {}
        self.transcripts = cache(self._transcripts)

    def run(self, expectation: Expectation, scope: str, evidence: Sequence[Signal] = ()) -> Trial:
        """How the expectation fares in a scope. `evidence` is what its rule rests on."""
        if problem := why_unusable(expectation):
            return Trial(expectation, problem=problem)
        trial = Trial(expectation)
        withdrawals, key = self._store.withdrawals(), expectation.key
        for cursor, readings, replayed in self._sessions(expectation, scope):
            found = {id_: n for id_, n in replayed.items() if not withdrawals.cover(tally_id(readings[id_].id), key)}
            trial.sessions += 1
            trial.turns += len(readings)
            trial.applied += len(found)
            trial.breaches += [Breach(readings[turn], cursor, step) for turn, step in found.items() if step]
        trial.breaches.sort(key=lambda breach: (breach.reading.timestamp, breach.reading.id), reverse=True)
        caught, trial.missed = self._caught_and_missed(expectation, scope, evidence)
        trial.problem = looseness_of(expectation) or _shortfall(trial, caught)
        return trial

    def firings(self, trigger: Trigger, scope: str) -> list[Session]:
        """Each session, with the turns in which the trigger's command or path matches."""
        plain = trigger.model_dump()

        def matched(cursor: Cursor) -> Steps:
            steps = ((turn, step) for turn in self._whole_turns(cursor) for step in turn.steps if step.happened)
            return {turn.id: 1 for turn, step in steps if fires(plain, call_of(step), turn.cwd)}

        return self.search(trigger.model_dump_json(), scope, matched)

    def examples(self, trial: Trial) -> list[tuple[Reading, str]]:
        """A few breaches from different sessions, each with its command or file. None if no words are to be kept."""
        newest: dict[str, Breach] = {}
        for breach in trial.breaches if self._config.keep_excerpts else ():
            newest.setdefault(breach.reading.session_id, breach)
        others = [breach for breach in trial.breaches if newest and newest[breach.reading.session_id] is not breach]
        chosen = [*newest.values(), *others][:_EXAMPLES]
        return [(each.reading, text) for each in chosen if (text := self._culprit(trial.expectation, each))]

    def search(self, name: str, scope: str, find: Callable[[Cursor], Steps]) -> list[Session]:
        """What `find` returns for each session in scope. It is remembered under `name` until the session changes."""
        note = signal_id(name, scope)
        noted = self._store.note(_NOTES, note, dict[str, Steps]) or {}
        sessions, current = [], {}
        for key, cursor in self.transcripts(scope):
            readings = self._readings[key]
            stamp = signal_id(key, f"{cursor.size} {cursor.modified_ns} {cursor.edition}", *readings)
            with suppress(OSError):  # hosts delete old transcripts at any time
                found = noted[stamp] if stamp in noted else find(cursor)
                current[stamp] = {turn: step for turn, step in found.items() if turn in readings}
                sessions.append(Session(cursor, readings, current[stamp]))
        if current != noted:
            self._store.set_note(_NOTES, note, current)
        return sessions

    def turns(self, cursor: Cursor) -> list[TurnActs]:
        """The transcript's turns. Raises OSError if it has gone."""
        if (key := (cursor.path, cursor.part)) not in self._turns:
            self._turns[key] = list(map(turn_acts, self._whole_turns(cursor)))
        return self._turns[key]

    def _whole_turns(self, cursor: Cursor) -> list[Turn]:
        if (key := (cursor.path, cursor.part)) not in self._read:
            self._read[key] = list(self._replay.whole_turns(cursor))
        return self._read[key]

    def _transcripts(self, scope: str) -> list[tuple[str, Cursor]]:
        """The key and cursor of the newest transcripts in scope, one for each session, as far as the limits go."""
        room, chosen = MOST_BYTES, dict[str, tuple[str, Cursor]]()
        for key, cursor in self._replay.transcripts(scope):
            if cursor.size > room or cursor.session_id in chosen or not self._may_read(cursor.project):
                continue
            if key not in self._readings:
                self._readings[key] = self._replay.readings(cursor)
            if self._readings[key]:
                chosen[cursor.session_id] = key, cursor
                room -= cursor.size
            if len(chosen) == MOST_TRANSCRIPTS:
                break
        return list(chosen.values())

    def _sessions(self, expectation: Expectation, scope: str) -> list[Session]:
        def outcomes(cursor: Cursor) -> Steps:
            found = outcomes_of(expectation, self.turns(cursor))
            return {each.turn.id: 0 if each.kept else each.step or -1 for each in found}

        return self.search(expectation.key, scope, outcomes)

    def _caught_and_missed(
        self, expectation: Expectation, scope: str, evidence: Sequence[Signal]
    ) -> tuple[int, list[Signal]]:
        """How much of the evidence follows a breach, and what tells of a fault and follows none."""
        tests = [expectation]
        if expectation.before and evidence:  # people step in when they see it undone, and do not wait for the deadline
            tests.append(expectation.model_copy(update={"before": None}))
        sessions = [session for test in tests for session in self._sessions(test, scope)]
        turns_of = {session.cursor.session_id: list(session.readings) for session in sessions}
        broken = {turn for session in sessions for turn, step in session.found.items() if step}
        caught, missed = 0, []
        for signal in evidence:
            if signal.turn_id not in (turns := turns_of.get(signal.session_id, [])):
                continue
            earlier = turns[: turns.index(signal.turn_id)] if isinstance(signal, Rating | Instruction) else []
            if not broken.isdisjoint([signal.turn_id, *earlier[-_SHORTLY_BEFORE:]]):
                caught += 1
            elif not isinstance(signal, Instruction) or self._is_a_complaint(signal):
                missed.append(signal)
        return caught, missed

    def _is_a_complaint(self, said: Instruction) -> bool:
        """False for a calm request or a standing order, which need not follow a fault."""
        ratings = self._store.signals(Rating, said.session_id)
        return any(rating.is_complaint and rating.message_id == said.message_id for rating in ratings)

    def _culprit(self, expectation: Expectation, breach: Breach) -> str:
        """The command or file that broke it or that called for what was left undone, redacted and short."""
        with suppress(OSError):
            turns = (turn for turn in self.turns(breach.cursor) if turn.id == breach.reading.turn_id)
            return shown_culprit(expectation, turns, breach.step, breach.cursor.project)
        return ""


def _shortfall(trial: Trial, caught: int) -> str:
    if not trial.turns:
        return "there is no transcript on record to replay"
    if not trial.applied:
        return f"it applied to none of the {count(trial.turns, 'turn')} that could be replayed"
    if len(trial.missed) > 2 * caught:
        complaints = count(caught + len(trial.missed), "complaint")
        return f"it found no breach before {len(trial.missed):,} of {complaints}"
    return ""


def looseness_of(expectation: Expectation) -> str:
    """What is wrong if it forbids, or is satisfied by, what an agent does all day. Otherwise ""."""
    condition = expectation.never or expectation.then
    assert condition
    commands = sum(is_met_by(condition, Step("shell", command=command)) for command in _EVERYDAY_COMMANDS)
    edits = (Step("write", path=path, new="total = count + 1") for path in _EVERYDAY_FILES)
    if commands > 2 or all(is_met_by(condition, edit) for edit in edits):
        return f"its `{'never' if expectation.never else 'then'}` is so loose that it matches everyday steps"
    return ""
