"""Decides what a model is to read, newest first, and cuts it into one batch for each call."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import filterfalse

from moodloop.propose.existing import Existing
from moodloop.propose.model_pass.conversation import Entry, Passage, drop_resent, passage_of, passage_of_excerpts
from moodloop.propose.model_pass.sendable import sendable_turns
from moodloop.sense.matches import MODEL, QUALITY, pattern_of
from moodloop.store.cursors import Cursor
from moodloop.store.records import Instruction, Quality, Rating, Reading, Signal, message_of
from moodloop.store.tombstones import Tombstones
from moodloop_hook.project import USER_SCOPE

BEFORE_SESSIONS = 40  # read again for a new rule, to give it its "before"

_MOST_FAILURES = 8  # by then a session's batch is down to a few messages
_RECENT_SESSIONS = 10  # whose other messages fill the room that the loose ones leave
_MOST_PAST_SESSIONS = 80


@dataclass
class Batch:
    project: str
    passages: list[Passage] = field(default_factory=list)  # oldest first
    size: int = 0
    failures: int = 0  # of earlier calls with its sessions

    @property
    def entries(self) -> list[Entry]:
        return [entry for passage in self.passages for entry in passage.entries]


@dataclass
class Plan:
    batches: list[Batch] = field(default_factory=list)  # one call each
    silent: list[Passage] = field(default_factory=list)  # with nothing to show, and so read without a call
    left: set[str] = field(default_factory=set)  # the sessions that these calls have no room for
    set_aside: set[str] = field(default_factory=set)  # those on which the model keeps failing
    projects: list[str] = field(default_factory=list)  # of all that is due, the latest first


class Record:
    """A history's sessions, as far as a model may be shown them."""

    def __init__(self, known: Existing, cursors: dict[str, Cursor], tombstones: Tombstones) -> None:
        self.known, self._history, self._tombstones = known, known.matches.history, tombstones
        readable = ((path, cursor) for path, cursor in cursors.items() if cursor.has_turns and os.access(path, os.R_OK))
        by_size = sorted(readable, key=lambda item: item[1].size)  # of two copies, the fuller
        self._transcripts = {cursor.session_id: (path, cursor) for path, cursor in by_size}
        self._turns: dict[str, dict[str, Signal]] = defaultdict(dict)  # by session and turn, oldest first
        self._passages = lru_cache(_MOST_PAST_SESSIONS)(self._read_passages)  # the plan and the past share sessions
        history = self._history
        sensed = {reading.session_id for reading in history.readings}  # they have a project, and an import has none
        imported = (r for r in history.ratings if r.host == "pai" and r.excerpt and r.session_id not in sensed)
        for turn in (*history.readings, *imported):
            if not tombstones.covers_signal(turn):
                self._turns[turn.session_id][turn.turn_id] = turn

    def plan(self, wanted: Callable[[str], bool], calls: int, size: int, failures: Mapping[str, int]) -> Plan:
        """Sessions on which calls have failed go last, in ever smaller batches, so that one holds up no others."""
        plan, filling = Plan(), dict[tuple[str, int], Batch | None]()  # None once the calls have run out
        due = self._due(wanted)
        for session in sorted(self._newest_first(due), key=lambda session: failures.get(session, 0)):
            key = project, failed = self._last(session).project, failures.get(session, 0)
            if project not in plan.projects:
                plan.projects.append(project)
            if failed >= _MOST_FAILURES:
                plan.set_aside.add(session)
                continue
            if not filling.get(key) and len(plan.batches) == calls:
                plan.left.add(session)
                continue
            # Copies, since a resent message is dropped from its batch and not from the past.
            passages = [replace(p) for p in self._passages(session) if p.turn.turn_id in due[session]]
            if not any(passage.entries for passage in passages):
                plan.silent += passages
            elif not _pack(plan, filling, key, passages, calls, size >> max(failed - 1, 0)):
                plan.left.add(session)
        for batch in plan.batches:
            drop_resent(batch.passages)
        return plan

    def past(self, project: str, size: int, leave_out: set[str], recent: set[str]) -> list[Entry]:
        """Earlier messages that belong to no pattern, oldest first: the loose ones, then others of `recent` turns."""
        matched = {m.message_id for m in self._history.matches if m.labeller == "model" and m.pattern not in self.lost}
        reads = [read for read in self._history.coverage if read.project == project]
        loose = {message for read in reads for message in read.loose}
        latest = self._newest_first({read.session_id for read in reads if not recent.isdisjoint(read.turns)})
        sessions = self._newest_first({*(read.session_id for read in reads if read.loose), *latest[:_RECENT_SESSIONS]})
        allowed = self.known.matches.messages_read - (matched - loose) - leave_out
        kept: list[Entry] = []
        others: list[Entry] = []
        for session in sessions[:_MOST_PAST_SESSIONS]:
            for passage in reversed(self._passages(session)):
                for entry in reversed(passage.entries):
                    if (message := message_of(entry.signal)) in allowed:
                        said = Entry({"said": entry.excerpt}, entry.signal, may_hold_a_paste=entry.may_hold_a_paste)
                        if message in loose or passage.turn.turn_id in recent:
                            (kept if message in loose else others).append(said)
            if sum(entry.size for entry in kept) >= size:
                break
        return sorted(_fitting(kept + others, size), key=lambda entry: entry.signal.timestamp)

    def _read_passages(self, session: str) -> list[Passage]:
        stored = self._turns[session].values()
        if session not in self._transcripts:
            return [passage_of_excerpts(t, self._said[session, t.turn_id], self._edits[t.turn_id]) for t in stored]
        path, cursor = self._transcripts[session]
        turns = {turn.id: turn for turn in sendable_turns(path, cursor, self._tombstones)}
        passages = []
        for reading in stored:
            if isinstance(reading, Reading) and (turn := turns.get(reading.turn_id)):
                passages.append(passage_of(turn, turns.get(turn.parent_id), reading, self._edits[turn.id]))
            elif not (cursor.open and reading is self._last(session)):  # that one has begun to grow again
                passages.append(Passage(reading))
        return passages

    @cached_property
    def lost(self) -> set[str]:
        """The patterns whose wording was deleted with a forgotten session, and which no file keeps."""
        known = self.known
        kept = known.matches.worded.keys() | {each.meta.pattern for each in known.proposals.values()}
        kept |= {rule.meta.pattern for rule in known.rules.active}
        return {pattern for pattern in known.matches.by_pattern if pattern.startswith(MODEL)} - kept

    @cached_property
    def turns_read(self) -> set[str]:
        """A session of which only excerpts were read is unread again once its transcript is back."""
        reads = (read for read in self._history.coverage if not (read.partial and read.session_id in self._transcripts))
        return {turn for read in reads for turn in read.turns}

    def _due(self, wanted: Callable[[str], bool]) -> dict[str, set[str]]:
        """By session, the turns that are unread, that showed a lost pattern, or that a rule's verdict needs."""
        chosen = {
            session: turns for session, turns in self._turns.items() if turns and wanted(self._last(session).project)
        }
        due = {session: turns.keys() - self.turns_read for session, turns in chosen.items()}
        for match in (match for pattern in self.lost for match in self.known.matches.of(pattern)):
            if match.turn_id in chosen.get(match.session_id, ()):
                due[match.session_id].add(match.turn_id)
        whole = self._newest_first(chosen.keys() & self._transcripts.keys())
        for session, turns in (*self._unread_for_rules(whole), *self._grown(whole)):
            due[session] |= turns
        return {session: turns for session, turns in due.items() if turns}

    def _unread_for_rules(self, sessions: list[str]) -> Iterator[tuple[str, set[str]]]:
        rules = self.known.rules
        attended = {
            session: turns
            for session in sessions
            if (turns := {key for key, turn in self._turns[session].items() if not getattr(turn, "headless", False)})
        }
        for rule in rules.active:
            if (pattern := pattern_of(rule, rules)).startswith(QUALITY):
                continue
            read, before = self.known.matches.turns_read_for(pattern), 0
            for session in (session for session in attended if rule.scope in (USER_SCOPE, self._last(session).project)):
                before += self._last(session).timestamp < rule.meta.approved
                if before > BEFORE_SESSIONS:
                    break
                yield session, attended[session] - read

    def _grown(self, sessions: list[str]) -> Iterator[tuple[str, set[str]]]:
        """The turns of the latest sessions in which the person said more after they had been read."""
        latest = sorted(sessions, key=lambda session: -self._transcripts[session][1].modified_ns)[:_RECENT_SESSIONS]
        read = self.known.matches.messages_read
        for session in latest:
            if turns := self._turns[session].keys() & self.turns_read:
                yield (
                    session,
                    turns & {p.turn.turn_id for p in self._passages(session) if not read.issuperset(p.messages)},
                )

    def _newest_first(self, sessions: Iterable[str]) -> list[str]:
        shown = (session for session in sessions if self._turns.get(session))
        return sorted(shown, key=lambda session: (self._last(session).timestamp, session), reverse=True)

    def _last(self, session: str) -> Signal:
        return next(reversed(self._turns[session].values()))

    @cached_property
    def _said(self) -> dict[tuple[str, str], list[Rating | Instruction]]:
        said: dict[tuple[str, str], list[Rating | Instruction]] = defaultdict(list)
        signals: list[Rating | Instruction] = [*self._history.instructions, *self._history.ratings]
        for signal in filterfalse(self._tombstones.covers_signal, signals):
            said[signal.session_id, signal.turn_id].append(signal)
        return said

    @cached_property
    def _edits(self) -> dict[str, list[Quality]]:
        edits = defaultdict(list)
        for edit in self._history.quality:
            edits[edit.turn_id].append(edit)
        return edits


def _pack(
    plan: Plan,
    filling: dict[tuple[str, int], Batch | None],
    key: tuple[str, int],
    passages: list[Passage],
    calls: int,
    size: int,
) -> bool:
    """Adds a session to its project's batches, last turn first. False if the calls ran out."""
    for passage in reversed(passages):
        batch, needed = filling.get(key), sum(entry.size for entry in passage.entries)
        if not batch or (batch.size and batch.size + needed > size):
            batch = filling[key] = Batch(key[0], failures=key[1]) if len(plan.batches) < calls else None
            if not batch:
                return False
            plan.batches.append(batch)
        batch.passages.insert(0, passage)
        batch.size += needed
    return True


def _fitting(entries: list[Entry], size: int) -> list[Entry]:
    kept = []
    for entry in entries:
        if (size := size - entry.size) < 0:
            break
        kept.append(entry)
    return kept
