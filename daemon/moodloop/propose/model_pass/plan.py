"""Decides what a model is to read, newest first, and cuts it into one batch for each call."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import accumulate, filterfalse

from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.model_pass.conversation import ShownEntry, ShownTurn, drop_resent, show_excerpts, show_turn
from moodloop.propose.model_pass.review import doubtful
from moodloop.propose.model_pass.sendable import is_readable, sendable_turns, without_contents
from moodloop.sense.matches import pattern_of
from moodloop.sense.sessions import SessionTurns
from moodloop.store.cursors import Cursor
from moodloop.store.patterns import PatternKind
from moodloop.store.records import IN_ORDER, Instruction, Quality, Rating, Reading, Signal, message_of
from moodloop.store.summaries import Summary, summaries
from moodloop.store.tombstones import Tombstones
from moodloop_hook.project import USER_SCOPE

BEFORE_SESSIONS = 40  # read again for a new rule, to give it its "before"

_MOST_FAILURES = 8  # by then a session's batch is down to a few messages
_RECENT_SESSIONS = 10  # whose other messages fill the room that the loose ones leave
_MOST_PAST_SESSIONS = 80


@dataclass
class Batch:
    project: str
    turns: list[ShownTurn] = field(default_factory=list)  # oldest first
    size: int = 0
    failures: int = 0  # of earlier calls with its sessions
    has_failed: bool = False

    @property
    def entries(self) -> list[ShownEntry]:
        return [entry for turn in self.turns for entry in turn.entries]

    @property
    def messages(self) -> int:
        return sum("said" in entry.shown for entry in self.entries)


@dataclass
class Plan:
    most_calls: int
    batches: list[Batch] = field(default_factory=list)  # one call each
    silent: list[ShownTurn] = field(default_factory=list)  # with nothing to show, and so read without a call
    left: set[str] = field(default_factory=set)  # the sessions that these calls have no room for
    set_aside: set[str] = field(default_factory=set)  # those on which the model keeps failing
    projects: list[str] = field(default_factory=list)  # of all that is due, the latest first
    filling: dict[tuple[str, int], Batch] = field(default_factory=dict)  # the open batch, by project and failures

    def pack(self, key: tuple[str, int], turns: list[ShownTurn], size: int) -> bool:
        """Adds a session to its project's batches, last turn first. False if the calls ran out."""
        for turn in reversed(turns):
            batch, needed = self.filling.pop(key, None), sum(entry.size for entry in turn.entries)
            if not batch or (batch.size and batch.size + needed > size):
                if len(self.batches) >= self.most_calls:
                    return False
                self.batches.append(batch := Batch(key[0], failures=key[1]))
            batch.turns.insert(0, turn)
            batch.size += needed
            self.filling[key] = batch
        return True

    def take_along(self, batch: Batch) -> None:
        """Gives a batch the doubtful turns of its project's silent sessions, which are worth no call of their own."""
        riding = {turn.id: turn for turn in self.silent if turn.doubtful and turn.signal.project == batch.project}
        batch.turns += riding.values()
        self.silent = [turn for turn in self.silent if turn.id not in riding]


def _imported(ratings: list[Rating]) -> list[Rating]:
    """Those that stand for turns in a session with no readings."""
    return [rating for rating in ratings if rating.host == "pai" and rating.excerpt]


def _imported_turns(ratings: list[Rating]) -> SessionTurns | None:
    if not (turns := _imported(ratings)):
        return None
    first, ids, times = turns[0], [turn.turn_id for turn in turns], [turn.timestamp for turn in turns]
    return SessionTurns(first.session_id, first.project, first.host, first.timestamp, ids, times)


_IMPORTED = Summary("imported turns", (Rating,), SessionTurns, _imported_turns)


class ReadableSessions:
    """A history's sessions, as far as a model may be shown them."""

    def __init__(self, inputs: AnalysisInputs, cursors: Iterable[Cursor], tombstones: Tombstones) -> None:
        history = inputs.matches.history
        self.inputs, self._history, self._tombstones = inputs, history, tombstones
        readable = (cursor for cursor in cursors if cursor.has_turns and is_readable(cursor))
        by_size = sorted(readable, key=lambda cursor: cursor.size)  # of two copies, the fuller
        self._transcripts = {cursor.session_id: cursor for cursor in by_size}
        self._turns_of = lru_cache(_MOST_PAST_SESSIONS)(self._read_turns)  # the plan and the past share sessions
        self._stored: dict[str, SessionTurns] = {}  # without the turns that are hidden
        for session in (*summaries(history.store, _IMPORTED).values(), *history.sessions):
            hidden = tombstones.covered_among(session.id, session.turn_ids, session.times)
            if shown := [place for place in range(len(session.times)) if place not in hidden]:
                self._stored[session.id] = session.part(shown)
            else:
                self._stored.pop(session.id, None)

    def plan(self, wanted: Callable[[str], bool], calls: int, size: int, failures: Mapping[str, int]) -> Plan:
        """The batches to read. Sessions that made calls fail go last, in ever smaller ones, to hold up no others."""
        plan, due = Plan(calls), self._due(wanted)
        for session in sorted(self._newest_first(due), key=lambda session: failures.get(session, 0)):
            key = project, failed = self._stored[session].project, failures.get(session, 0)
            if project not in plan.projects:
                plan.projects.append(project)
            if failed >= _MOST_FAILURES:
                plan.set_aside.add(session)
                continue
            if key not in plan.filling and len(plan.batches) == calls:
                plan.left.add(session)
                continue
            # Copies, since a resent message is dropped from its batch and not from the past.
            turns = [replace(turn) for turn in self._turns_of(session) if turn.id in due[session]]
            if not any(turn.entries for turn in turns):
                plan.silent += turns
            elif not plan.pack(key, turns, size >> max(failed - 1, 0)):
                plan.left.add(session)
        for batch in plan.batches:
            drop_resent(batch.turns)
            plan.take_along(batch)
        return plan

    def past(self, project: str, size: int, leave_out: set[str], recent: set[str]) -> list[ShownEntry]:
        """Earlier messages that belong to no pattern, oldest first: the loose ones, then others of `recent` turns."""
        by_model = (match for match in self._history.matches if match.labeller == "model")
        matched = {match.message_id for match in by_model if match.pattern not in self.lost_patterns}
        reads = [read for read in self._history.coverage if read.project == project]
        loose = {message for read in reads for message in read.loose}
        latest = self._newest_first({read.session_id for read in reads if not recent.isdisjoint(read.turns)})
        sessions = self._newest_first({*(read.session_id for read in reads if read.loose), *latest[:_RECENT_SESSIONS]})
        allowed = self.inputs.matches.messages_read - (matched - loose) - leave_out
        kept: list[ShownEntry] = []
        others: list[ShownEntry] = []
        for session in sessions[:_MOST_PAST_SESSIONS]:
            for turn in reversed(self._turns_of(session)):
                for entry in reversed(turn.entries):
                    if (message := message_of(entry.signal)) in allowed and (message in loose or turn.id in recent):
                        said = replace(entry, shown={"said": entry.excerpt}, rating=None)
                        (kept if message in loose else others).append(said)
            if sum(entry.size for entry in kept) >= size:
                break
        totals = accumulate(entry.size for entry in kept + others)
        fitting = [entry for entry, total in zip(kept + others, totals, strict=True) if total <= size]
        return sorted(fitting, key=lambda entry: entry.signal.timestamp)

    def _read_turns(self, session: str) -> list[ShownTurn]:
        store, hides = self._history.store, self._tombstones.covers_signal
        ratings = store.signals(Rating, session)
        recorded: list[Signal] = [*(store.signals(Reading, session) or _imported(ratings))]
        stored = {turn.turn_id: turn for turn in sorted(filterfalse(hides, recorded), key=IN_ORDER)}
        if session not in self._transcripts:
            worded: list[Rating | Instruction] = [*store.signals(Instruction, session), *ratings]
            said = list(filterfalse(hides, worded))
            return [
                show_excerpts(t, [s for s in said if s.turn_id == key], self._edits[key]) for key, t in stored.items()
            ]
        cursor = self._transcripts[session]
        turns, doubts = {}, {}
        for whole in sendable_turns(cursor, self._tombstones):
            turns[whole.id] = without_contents(whole)
            if isinstance(reading := stored.get(whole.id), Reading) and whole.id not in self.turns_read:
                doubts[whole.id] = doubtful(whole, reading, turns.get(whole.parent_id))
        shown = []
        for reading in stored.values():
            if isinstance(reading, Reading) and (turn := turns.get(reading.turn_id)):
                shown.append(show_turn(turn, turns.get(turn.parent_id), reading, self._edits[turn.id]))
                shown[-1].doubtful = doubts.get(turn.id)
            elif not (cursor.open and reading is next(reversed(stored.values()))):  # that one has begun to grow again
                shown.append(ShownTurn(reading))
        return shown

    @cached_property
    def lost_patterns(self) -> set[str]:
        """The patterns whose wording was deleted with a forgotten session, and which no file keeps."""
        inputs = self.inputs
        kept = {each.meta.pattern for each in inputs.proposals.values()} | {r.meta.pattern for r in inputs.rules.active}
        unworded = inputs.matches.by_pattern.keys() - inputs.matches.model_patterns.keys() - kept
        return {pattern for pattern in unworded if PatternKind.of(pattern) == PatternKind.MODEL}

    @cached_property
    def turns_read(self) -> set[str]:
        """The turns that a model has read. Those read from excerpts are unread again once their transcript is back."""
        reads = (read for read in self._history.coverage if not (read.partial and read.session_id in self._transcripts))
        return {turn for read in reads for turn in read.turns}

    def _due(self, wanted: Callable[[str], bool]) -> dict[str, set[str]]:
        """By session, the turns that are unread, that showed a lost pattern, or that a rule's verdict needs."""
        chosen = {session: turns.turn_ids for session, turns in self._stored.items() if wanted(turns.project)}
        due = {session: set(turn_ids) - self.turns_read for session, turn_ids in chosen.items()}
        for match in (match for pattern in self.lost_patterns for match in self.inputs.matches.of(pattern)):
            if match.turn_id in chosen.get(match.session_id, ()):
                due[match.session_id].add(match.turn_id)
        whole = self._newest_first(chosen.keys() & self._transcripts.keys())
        for session, turns in (*self._unread_for_rules(whole), *self._grown(whole)):
            due[session] |= turns
        return {session: turns for session, turns in due.items() if turns}

    def _unread_for_rules(self, sessions: list[str]) -> Iterator[tuple[str, set[str]]]:
        rules = self.inputs.rules
        attended = [self._stored[session] for session in sessions]
        attended = [each for each in attended if len(each.headless) < len(each.turn_ids)]
        for rule in rules.active:
            if PatternKind.of(pattern := pattern_of(rule, rules)) == PatternKind.QUALITY:
                continue
            read, before = self.inputs.matches.turns_read_for(pattern), 0
            for session in (session for session in attended if rule.scope in (USER_SCOPE, session.project)):
                before += session.times[-1] < rule.meta.approved
                if before > BEFORE_SESSIONS:
                    break
                yield session.id, set(session.turn_ids).difference(session.headless) - read

    def _grown(self, sessions: list[str]) -> Iterator[tuple[str, set[str]]]:
        """The turns of the latest sessions in which the person said more after they had been read."""
        latest = sorted(sessions, key=lambda session: -self._transcripts[session].modified_ns)[:_RECENT_SESSIONS]
        read = self.inputs.matches.messages_read
        for session in latest:
            if turns := self.turns_read.intersection(self._stored[session].turn_ids):
                yield session, turns & {t.id for t in self._turns_of(session) if not read.issuperset(t.messages)}

    def _newest_first(self, sessions: Iterable[str]) -> list[str]:
        shown = (session for session in sessions if session in self._stored)
        return sorted(shown, key=lambda session: (self._stored[session].times[-1], session), reverse=True)

    @cached_property
    def _edits(self) -> dict[str, list[Quality]]:
        edits = defaultdict(list)
        for edit in self._history.flawed_edits:
            edits[edit.turn_id].append(edit)
        return edits
