"""Scores the edits that a large `learn` left for later. The signals are then those that it would have stored.

Mostly there are none, so whatever is slow to import waits until it is needed.
"""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from moodloop.capture.catch_up import Progress, Wanted
from moodloop.capture.counting import BASELINE_SESSIONS
from moodloop.capture.pool import in_batches
from moodloop.capture.replay import Replay
from moodloop.hosts.transcripts import read_turns
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.outcomes import error_message
from moodloop.store.patterns import PatternKind
from moodloop.store.records import Quality, Reading
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import load_tombstones
from moodloop.store.unscored import Unscored
from moodloop_hook.project import USER_SCOPE

_SLICE_BYTES = 8 * 2**20
_SLICE_SESSIONS = 20


class _Scores(NamedTuple):
    cursor: Cursor
    edits: list[Quality]
    problem: str = ""


class Backlog:
    """The unscored sessions whose transcripts are still on disk. Scoring takes the state lock."""

    def __init__(self, home: Home, config: Config, wanted: Wanted = lambda project: True) -> None:
        self._home, self._config = home, config
        self.sessions: dict[str, list[Cursor]] = {}  # newest first
        self.problems: list[str] = []
        self.added = 0  # scores
        if Unscored(home):
            with open_store(home) as store:
                for cursor in _due(store, config, wanted):
                    self.sessions.setdefault(cursor.session_id, []).append(cursor)

    def score_slice(self) -> None:
        """Scores a few of the newest. One that fails takes no room, or it would hold up the rest for good."""
        room, left = _SLICE_BYTES, _SLICE_SESSIONS
        while self.sessions and room > 0 and left:
            session_id, cursors = next(iter(self.sessions.items()))
            if self.score([session_id]):
                room, left = room - _size(cursors), left - 1

    def score(self, sessions: Iterable[str], progress: Progress | None = None, may_fork: bool = False) -> int:
        """Scores those of the sessions that are in it, and returns how many. `may_fork` is that of `in_batches`."""
        jobs = [self.sessions[each] for each in sessions if each in self.sessions]
        jobs.sort(key=lambda cursors: min(map(_age, cursors)))
        scored, work = 0, partial(_score_all, config=self._config)
        for done, scores in enumerate(chain.from_iterable(in_batches(work, jobs, _size, may_fork=may_fork)), 1):
            is_due = self.sessions.pop(scores.cursor.session_id, None)
            if is_due and scores.problem:
                self.problems.append(scores.problem)
            elif is_due:
                self._store(scores)
                scored += 1
            if progress:
                progress(done, len(jobs))
        return scored

    def _store(self, scores: _Scores) -> None:
        """Stores them, after those of the sessions that the catch-up would have taken the same edits from."""
        from moodloop.sense.readings import reading_id

        session_id = scores.cursor.session_id
        with state_lock(self._home), open_store(self._home) as store:
            # A turn that is unfinished, or has been forgotten meanwhile, has no reading.
            readings = ((edit, store.get(Reading, reading_id(edit.host, edit.turn_id))) for edit in scores.edits)
            owned = [(edit, reading.session_id) for edit, reading in readings if reading]
            copied = [(edit, owner) for edit, owner in owned if owner != session_id and not store.get(Quality, edit.id)]
            first = self.sessions.keys() & {owner for _, owner in copied}
            if copied and not first:  # the turn went on in this fork, and perhaps in an older one too
                since = min(edit.timestamp for edit, _ in copied).timestamp() * 1e9, ""
                first = {key for key, (other, *_) in self.sessions.items() if since < _age(other) < _age(scores.cursor)}
            if not first:
                unscored, tombstones = Unscored(self._home), load_tombstones(store, self._config)
                edits = (edit for edit, owner in owned if owner == session_id or owner not in unscored)
                self.added += len(store.add(edit for edit in edits if not tombstones.covers_signal(edit)))
                unscored.change(remove=[session_id])
                return
        self.score(first)
        self._store(scores)


def left_to_score(store: Store, config: Config, wanted: Wanted = lambda project: True) -> set[str]:
    """The backlog's sessions as the person is told of them. A mere copy of another's turns is not on record."""
    due = {cursor.session_id for cursor in _due(store, config, wanted)}
    return {session_id for session_id in due if store.project_of(session_id)}


def _due(store: Store, config: Config, wanted: Wanted) -> list[Cursor]:
    if not (config.quality.enabled and (unscored := Unscored(store.home))):
        return []
    on_disk = (cursor for _, cursor in Replay(store, config).transcripts(USER_SCOPE))
    return [cursor for cursor in on_disk if cursor.session_id in unscored and wanted(cursor.project)]


def score_baselines(home: Home, config: Config) -> list[str]:
    """Scores the sessions that the verdict on a quality rule compares, and returns the problems. Takes the lock."""
    if config.analytics is False or not Unscored(home):
        return []
    from moodloop.sense.matches import pattern_of

    rules = load_rules(home)
    judged = [rule for rule in rules.active if PatternKind.of(pattern_of(rule, rules)) == PatternKind.QUALITY]
    if not judged or not (backlog := Backlog(home, config)).sessions:
        return []
    needed = set[str]()
    with open_store(home) as store:
        replay = Replay(store, config)
        for rule in judged:
            cursors = [cursor for _, cursor in replay.transcripts(rule.scope)]
            since = sum(replay.last_turn_at(cursor) >= rule.meta.approved for cursor in cursors)
            needed.update(cursor.session_id for cursor in cursors[: since + BASELINE_SESSIONS])
    backlog.score(needed)
    return backlog.problems


def _score_all(sessions: list[list[Cursor]], config: Config) -> list[_Scores]:
    from moodloop.quality.edits import quality_of

    found = []
    for cursors in sessions:
        edits: list[Quality] = []
        try:
            for cursor in sorted(cursors, key=_age):
                for turn in read_turns(Path(cursor.path), cursor.host, part=cursor.part):
                    edits += [] if turn.imported else quality_of(turn, cursor.project, config.quality)
            found.append(_Scores(cursor, edits))
        except Exception as error:  # a fault of ours on one odd transcript must not cost all the others
            found.append(_Scores(cursor, [], f"{cursor.path}: not scored: {error_message(error)}"))
    return found


def _size(cursors: list[Cursor]) -> int:
    return sum(cursor.size for cursor in cursors)


def _age(cursor: Cursor) -> tuple[int, str]:
    """Sorts as the catch-up does."""
    return cursor.modified_ns, cursor.path
