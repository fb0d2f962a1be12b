"""Tries an expectation on the person's history, and says whether it is fit to be shown to them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from typing import NamedTuple

from moodloop.capture.replay import Replay, shown_culprit
from moodloop.propose.packed import Packed
from moodloop.read.turns import Step, Turn
from moodloop.sense.breaches import TurnActs, firing_test, is_met_by, outcomes_of, turn_acts
from moodloop.sense.history import History
from moodloop.sense.pattern_checks import why_unusable
from moodloop.sense.readings import reading_id
from moodloop.sense.sessions import SessionTurns
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor
from moodloop.store.expectations import Expectation
from moodloop.store.records import Instruction, Rating, Reading, Signal, signal_id, tally_id
from moodloop.store.rules import Trigger
from moodloop.store.signals import Store
from moodloop.text.formatting import count

MOST_TRANSCRIPTS = 200
MOST_BYTES = 128 * 2**20

_NOTES = "trial"
_EXAMPLES = 3
_SHORTLY_BEFORE = 3  # turns; people let a fault pass once or twice before they speak
# No rule is about more than two of these commands, or about all of these files.
_EVERYDAY_COMMANDS = ("ls", "cd src", "pwd", "echo done", "mkdir out", "git status", "git diff", "git log")
_EVERYDAY_FILES = ("README.md", "src/main.py", "lib/index.ts", "config.json")

Steps = dict[str, int]  # by the id of each turn that something applied to: the step that it caught, or 0 for none


@dataclass
class Session:
    cursor: Cursor
    turns: SessionTurns
    times: dict[str, datetime]  # of the turns that count, by id
    stamp: str  # changes with the transcript, and with the turns that count
    replay: Replay

    @cached_property
    def readings(self) -> dict[str, Reading]:
        """Of the turns that count, in order. Most trials need none."""
        return self.replay.readings(self.cursor)

    @property
    def turn_ids(self) -> list[str]:
        """In order. Of two turns at the same time, only the readings tell which came first."""
        return list(self.times if len(set(self.times.values())) == len(self.times) else self.readings)


Found = list[tuple[Session, Steps]]


class Breach(NamedTuple):
    time: datetime
    reading_id: str
    turn_id: str
    step: int
    session: Session

    @property
    def reading(self) -> Reading:
        return self.session.readings[self.turn_id]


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
    """The trials of one run. A transcript is not read at all if it is as an earlier run found it."""

    def __init__(
        self,
        store: Store,
        config: Config,
        may_read: Callable[[str], bool] = lambda project: True,
        history: History | None = None,
    ) -> None:
        self._store, self._config, self._may_read = store, config, may_read
        self._replay, self._history = Replay(store, config), history or History(store)
        self.tombstones = self._replay.tombstones
        self._acts, self._calls = Packed[list[TurnActs]](), Packed[list[Turn]]()
        self._in_scope, self._tried = cache(self._newest_sessions), dict[tuple[str, str], Found]()

    def run(self, expectation: Expectation, scope: str, evidence: Sequence[Signal] = ()) -> Trial:
        """How the expectation fares in a scope. `evidence` is what its rule rests on."""
        if problem := why_unusable(expectation):
            return Trial(expectation, problem=problem)
        trial = Trial(expectation)
        withdrawals, key = self._store.withdrawals(), expectation.key
        for session, found in self._outcomes(expectation, scope):
            trial.sessions += 1
            trial.turns += len(session.times)
            for turn, step in found.items():
                reading = reading_id(session.cursor.host, turn) if step or withdrawals.all else ""
                if not (withdrawals.all and withdrawals.cover(tally_id(reading), key)):
                    trial.applied += 1
                    trial.breaches += [Breach(session.times[turn], reading, turn, step, session)] if step else []
        trial.breaches.sort(key=lambda breach: (breach.time, breach.reading_id), reverse=True)
        caught, trial.missed = self._caught_and_missed(expectation, scope, evidence)
        trial.problem = looseness_of(expectation) or _shortfall(trial, caught)
        return trial

    def firings(self, trigger: Trigger, scope: str) -> Found:
        """Each session, with the turns in which the trigger's command or path matches."""
        fires_in = firing_test(trigger)

        def matched(cursor: Cursor) -> Steps:
            turns = self._calls.of(cursor, lambda: list(map(_calls_of, self._replay.whole_turns(cursor))))
            return {turn.id: 1 for turn in turns if fires_in(turn)}

        return self.search(trigger.model_dump_json(), scope, matched)

    def examples(self, trial: Trial) -> list[tuple[Reading, str]]:
        """A few breaches from different sessions, each with its command or file. None if no words are to be kept."""
        newest: dict[str, Breach] = {}
        for breach in trial.breaches if self._config.keep_excerpts else ():
            newest.setdefault(breach.session.cursor.session_id, breach)
        others = [
            breach for breach in trial.breaches if newest and newest[breach.session.cursor.session_id] is not breach
        ]
        chosen = [*newest.values(), *others][:_EXAMPLES]
        return [(each.reading, text) for each in chosen if (text := self._culprit(trial.expectation, each))]

    def search(self, name: str, scope: str, find: Callable[[Cursor], Steps]) -> Found:
        """What `find` returns for each session in scope. It is remembered under `name` until the session changes."""
        note = signal_id(name, scope)
        noted = self._store.note(_NOTES, note, dict[str, Steps]) or {}
        sessions, current = [], {}
        for session in self._in_scope(scope):
            if (found := noted.get(session.stamp)) is None:
                try:
                    found = {turn: step for turn, step in find(session.cursor).items() if turn in session.times}
                except OSError:  # hosts delete old transcripts at any time
                    continue
            current[session.stamp] = found
            sessions.append((session, found))
        if current != noted:
            self._store.set_note(_NOTES, note, current)
        return sessions

    def turns(self, cursor: Cursor) -> list[TurnActs]:
        """The transcript's turns. Raises OSError if it has gone."""

        def read() -> list[TurnActs]:
            both = [(turn_acts(turn), _calls_of(turn)) for turn in self._replay.whole_turns(cursor)]
            self._calls.of(cursor, lambda: [calls for _, calls in both])
            return [acts for acts, _ in both]

        return self._acts.of(cursor, read)

    def _newest_sessions(self, scope: str) -> list[Session]:
        """Those in scope, each with its newest transcript, as far as the limits go."""
        room, chosen = MOST_BYTES, dict[str, Session]()
        recorded = {each.id: each for each in self._history.sessions}
        for key, cursor in self._replay.transcripts(scope):
            turns = recorded.get(cursor.session_id)
            if not turns or cursor.size > room or turns.id in chosen or not self._may_read(cursor.project):
                continue
            times = dict(zip(turns.turn_ids, turns.times, strict=True))
            for place in self.tombstones.covered_among(turns.id, turns.turn_ids, turns.times):
                del times[turns.turn_ids[place]]
            if times:
                stamp = signal_id(key, f"{cursor.size} {cursor.modified_ns} {cursor.edition}", *times)
                chosen[turns.id] = Session(cursor, turns, times, stamp, self._replay)
                room -= cursor.size
            if len(chosen) == MOST_TRANSCRIPTS:
                break
        return list(chosen.values())

    def _outcomes(self, expectation: Expectation, scope: str) -> Found:
        def outcomes(cursor: Cursor) -> Steps:
            found = outcomes_of(expectation, self.turns(cursor))
            return {each.turn.id: 0 if each.kept else each.step or -1 for each in found}

        if (key := (expectation.key, scope)) not in self._tried:
            self._tried[key] = self.search(*key, outcomes)
        return self._tried[key]

    def _caught_and_missed(
        self, expectation: Expectation, scope: str, evidence: Sequence[Signal]
    ) -> tuple[int, list[Signal]]:
        """How much of the evidence follows a breach, and what tells of a fault and follows none."""
        tests = [expectation]
        if expectation.before and evidence:  # people step in when they see it undone, and do not wait for the deadline
            tests.append(expectation.model_copy(update={"before": None}))
        sessions = [each for test in tests for each in self._outcomes(test, scope)] if evidence else []
        turns_of = {session.cursor.session_id: session.turn_ids for session, _ in sessions}
        broken = {turn for _, found in sessions for turn, step in found.items() if step}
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
            cursor = breach.session.cursor
            turns = (turn_acts(turn) for turn in self._replay.whole_turns(cursor) if turn.id == breach.turn_id)
            return shown_culprit(expectation, turns, breach.step, cursor.project)
        return ""


def _calls_of(turn: Turn) -> Turn:
    """As much of a turn as a trigger is tested on."""
    acting = (step for step in turn.steps if step.happened and step.tool in ("shell", "edit", "write"))
    steps = [Step(step.tool, step.command, step.path, ok=step.ok, cwd=step.cwd) for step in acting]
    return Turn(steps=steps, id=turn.id, cwd=turn.cwd)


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
