"""Adds and looks up signals and events."""

import math
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache, cached_property
from typing import TypeVar

import msgspec

from moodloop.errors import MoodloopError
from moodloop.store import index, jsonl
from moodloop.store.home import Home
from moodloop.store.index import SIGNAL_FILES
from moodloop.store.projects import Projects
from moodloop.store.records import Event, EventType, Rating, Reading, Signal, Withdrawal, subject_of
from moodloop.store.withdrawals import Withdrawals
from moodloop_hook.files import append_lines

_PATIENCE_SECONDS = 30  # for another writer
_LISTED = "(SELECT value FROM json_each(?))"
# It hops from one session to the next in the index. DISTINCT would visit every signal.
_SESSIONS = """
WITH RECURSIVE found (id) AS (
    SELECT min(session) FROM signals WHERE session >= ?1
    UNION ALL SELECT (SELECT min(session) FROM signals WHERE session > found.id) FROM found WHERE id < ?2
) SELECT id FROM found WHERE id < ?2
"""

S = TypeVar("S", bound=Signal)
T = TypeVar("T")


class Store:
    """The JSONL files, read through their index. Hold the state lock to add or remove signals."""

    def __init__(self, home: Home, database: sqlite3.Connection) -> None:
        self.home = home
        self.database = database
        self._present_name = cache(lambda folder, id_: (self.projects.name_of_stored(folder, id_), id_))
        self._project_named = cache(lambda name: self.projects.named(name))

    @cached_property
    def projects(self) -> Projects:
        return Projects(self.home)

    def present_name(self, folder: str, project_id: str = "") -> str:
        """The present name of the project that a record was stored under."""
        return self._present_name(folder, project_id)[0]

    def project_id(self, name: str) -> str:
        """The id of the project that has this name now, or ""."""
        return project.id if (project := self._project_named(name)) else ""

    def project_of(self, session_id: str) -> str:
        """The project under which the session is stored, or ""."""
        found = self._select(Reading, "session = ? AND file = ? LIMIT 1", session_id, SIGNAL_FILES[Reading])
        return found[0].project if found else ""

    def add(self, signals: Iterable[Signal]) -> list[Signal]:
        """Appends the signals that say something new, and returns those with an id not seen before."""
        offered = list(map(index.redacted, signals))
        known: dict[tuple[type[Signal], str], Signal] = {}
        for kind in set(map(type, offered)):
            found: dict[str, Signal] = self.find_all((each.id for each in offered if type(each) is kind), [kind])
            known |= {(kind, key): signal for key, signal in found.items()}
        added, changed = [], []
        for signal in offered:
            if (stored := known.get((type(signal), signal.id))) is None:
                added.append(signal)
            elif not _supersedes(signal, stored):
                continue
            signal.project_id = signal.project_id or self.project_id(signal.project)
            known[type(signal), signal.id] = signal
            changed.append(signal)
        self._append(changed)
        return added

    def record(self, *events: Event) -> None:
        self._append(events)

    def follow_files(self) -> None:
        """Brings the index up to date, after a file has been changed."""
        index.follow_files(self.home, self.database)

    def remove(self, covered: Callable[[Signal | Event], bool]) -> int:
        """Deletes records for good, and returns how many signals went. Damaged ones go too: they may hold any words."""

        def remove_from(name: str, kind: type[Signal] | type[Event]) -> int:
            decoder: msgspec.json.Decoder[Signal | Event] = msgspec.json.Decoder(kind)

            def keep(line: bytes) -> bool:
                record = jsonl.parse(decoder, line)
                return not covered(record) if record else kind is Event or jsonl.is_newer(line)

            return jsonl.keep_lines(index.path_of(self.home, name), keep)

        removed = sum(remove_from(name, kind) for kind, name in SIGNAL_FILES.items())
        remove_from(index.EVENTS, Event)
        self.follow_files()
        return removed

    def signals(self, kind: type[S], session_id: str | None = None) -> list[S]:
        """The signals of one kind, oldest first, without what has been withdrawn."""
        return self.in_force(self.stored(kind, session_id))

    def in_force(self, signals: Iterable[S], withdrawals: Withdrawals | None = None) -> list[S]:
        """Those that have been neither called wrong nor undone."""
        withdrawals = withdrawals or self.withdrawals()
        found = list(withdrawals.in_force(signals) if withdrawals.all else signals)
        if not (ratings := [signal.id for signal in found if isinstance(signal, Rating)]):
            return found
        query = f"SELECT signal FROM events INDEXED BY events_by_signal WHERE type = 'undo' AND signal IN {_LISTED}"
        undone = {key for (key,) in self.database.execute(query, (_listed(ratings),))}
        return [signal for signal in found if not (signal.id in undone and isinstance(signal, Rating))]

    def stored(self, kind: type[S], session_id: str | None = None) -> list[S]:
        """As `signals`, but withdrawn or not."""
        if session_id is None:
            return self._select(kind, "file = ? ORDER BY time, id", SIGNAL_FILES[kind])
        return self._select(kind, "session = ? AND file = ? ORDER BY time, rowid", session_id, SIGNAL_FILES[kind])

    def withdrawals(self) -> Withdrawals:
        return Withdrawals(self.stored(Withdrawal))

    def get(self, kind: type[S], signal_id: str) -> S | None:
        return next(iter(self._select(kind, "file = ? AND id = ?", SIGNAL_FILES[kind], signal_id)), None)

    def find(self, signal_id: str) -> Signal | None:
        """The signal with this id, of whichever kind."""
        return next(filter(None, (self.get(kind, signal_id) for kind in SIGNAL_FILES)), None)

    def find_all(self, ids: Iterable[str], kinds: Iterable[type[S]]) -> dict[str, S]:
        """By id, those that are stored as one of these kinds, withdrawn or not."""
        left, found = set(ids), dict[str, S]()
        for kind in kinds:
            where = f"file = ? AND id IN {_LISTED}"
            for signal in self._select(kind, where, SIGNAL_FILES[kind], _listed(left)) if left else ():
                found[signal.id] = signal
                left.remove(signal.id)
        return found

    def withdrawn_ratings(self) -> list[Rating]:
        undone = [rating for event in self.events("undo") if (rating := self.get(Rating, event.signal))]
        withdrawals = self.withdrawals()
        sessions = dict.fromkeys(record.session_id for record in withdrawals.all)
        return undone + [r for key in sessions for r in self.stored(Rating, key) if withdrawals.cover(subject_of(r))]

    def latest(self, kind: type[S], limit: int = 1, until: datetime | None = None) -> list[S]:
        """The last signals of one kind, newest first."""
        where = "file = ? AND time <= ? ORDER BY time DESC LIMIT ?"
        return self._select(kind, where, SIGNAL_FILES[kind], until.timestamp() if until else math.inf, limit)

    def readings_of_model(self, model: str, before: datetime, limit: int) -> list[Reading]:
        """The model's last readings before a moment, oldest first."""
        where = "model = ? AND time < ? ORDER BY time DESC LIMIT ?"
        return self._select(Reading, where, model, before.timestamp(), limit)[::-1]

    def readings_of_session(self, session_id: str, before: datetime, limit: int) -> list[Reading]:
        where = "session = ? AND file = ? AND time < ? ORDER BY time DESC LIMIT ?"
        return self._select(Reading, where, session_id, SIGNAL_FILES[Reading], before.timestamp(), limit)[::-1]

    def events(self, *types: EventType, session_id: str | None = None) -> list[Event]:
        """The events of these types in the order of the file, which holds even when the clock has gone back."""
        where = f"type IN ({','.join('?' * len(types))})" + ("" if session_id is None else " AND session = ?")
        values = types if session_id is None else (*types, session_id)
        rows = self.database.execute(f"SELECT record FROM events WHERE {where} ORDER BY rowid", values)
        events = [msgspec.json.decode(record, type=Event) for (record,) in rows]
        for event in events:
            if event.via == "export":
                event.project = self.present_name(event.project)
        return events

    def session_ids(self, prefix: str = "") -> list[str]:
        return [session for (session,) in self.database.execute(_SESSIONS, (prefix, prefix + "\U0010ffff")) if session]

    def find_session(self, prefix: str, unstored: Iterable[str] = ()) -> str:
        """The one id that begins with `prefix`, among the sessions that have signals and the `unstored` ones."""
        others = (session for session in unstored if session.startswith(prefix))
        found = sorted({*self.session_ids(prefix), *others}) if prefix else []
        if prefix in found or len(found) == 1:
            return found[0]
        if found:
            raise MoodloopError(f"{prefix} fits {len(found)} sessions, such as {found[0]} and {found[1]}")
        raise MoodloopError(f"no recorded session has an id that begins with {prefix!r}")

    def count(self, kind: type[Signal]) -> int:
        query = "SELECT count(*) FROM signals WHERE file = ?"
        return int(self.database.execute(query, (SIGNAL_FILES[kind],)).fetchone()[0])

    def has_signals_before(self, moment: datetime) -> bool:
        query = "SELECT 1 FROM signals WHERE file = ? AND time <= ? LIMIT 1"
        return any(
            self.database.execute(query, (name, moment.timestamp())).fetchone() for name in SIGNAL_FILES.values()
        )

    def unreadable_lines(self) -> dict[str, tuple[int, int]]:
        """For each file that has any: how many lines are damaged, and how many are of a newer format."""
        found = {}
        for name, offset, bad, newer in self.database.execute("SELECT name, offset, bad, newer FROM files").fetchall():
            path = index.path_of(self.home, name)
            cut = path.exists() and any(jsonl.lines_from(path, offset))
            if bad or newer or cut:
                found[str(path)] = (bad + cut, newer)
        return found

    def revision(self) -> str:
        """A text that changes whenever the signals in force do."""
        files = self.database.execute(
            "SELECT offset, mark, modified FROM files WHERE name != ? ORDER BY name", (index.EVENTS,)
        )
        return str((files.fetchall(), self.count_events("undo")))

    def count_events(self, *types: EventType) -> int:
        query = f"SELECT count(*) FROM events WHERE type IN {_LISTED}"
        return int(self.database.execute(query, (_listed(types),)).fetchone()[0])

    def note(self, topic: str, key: str, kind: type[T]) -> T | None:
        """Something worked out earlier that can be worked out again. Never people's text: `forget` skips notes."""
        row = self.database.execute("SELECT value FROM notes WHERE topic = ? AND key = ?", (topic, key)).fetchone()
        return msgspec.json.decode(row[0], type=kind) if row else None

    def notes(self, topic: str, kind: type[T]) -> dict[str, T]:
        decoder = msgspec.json.Decoder(kind)
        rows = self.database.execute("SELECT key, value FROM notes WHERE topic = ?", (topic,))
        return {key: decoder.decode(value) for key, value in rows}

    def notes_digest(self, topic: str) -> int:
        digest = 0
        for (value,) in self.database.execute("SELECT value FROM notes WHERE topic = ?", (topic,)):
            digest = zlib.crc32(value, digest)
        return digest

    def set_note(self, topic: str, key: str, value: object) -> None:
        self.database.execute("REPLACE INTO notes VALUES (?, ?, ?)", (topic, key, msgspec.json.encode(value)))

    def drop_notes(self) -> None:
        self.database.execute("DELETE FROM notes")

    def drop_note(self, topic: str, key: str) -> None:
        self.database.execute("DELETE FROM notes WHERE topic = ? AND key = ?", (topic, key))

    def as_stored(self, kind: type[S], session_id: str) -> list[S]:
        """A session's signals, oldest first, with their projects as they were named then."""
        return self._decoded(kind, "session = ? AND file = ? ORDER BY time, id", session_id, SIGNAL_FILES[kind])

    def named(self, signals: list[S]) -> list[S]:
        """Gives each the present name of its project."""
        for signal in signals:
            signal.project, signal.project_id = self._present_name(signal.project, signal.project_id)
        return signals

    def _select(self, kind: type[S], where: str, *values: object) -> list[S]:
        return self.named(self._decoded(kind, where, *values))

    def _decoded(self, kind: type[S], where: str, *values: object) -> list[S]:
        decode, rows = _decoder(kind).decode, self.database.execute(f"SELECT record FROM signals WHERE {where}", values)
        return [decode(record) for (record,) in rows]

    def _append(self, records: Sequence[Signal | Event]) -> None:
        kinds = dict.fromkeys(map(type, records))
        for kind in kinds:
            lines = msgspec.json.Encoder().encode_lines([record for record in records if type(record) is kind])
            append_lines(str(index.path_of(self.home, index.FILES[kind])), lines, _PATIENCE_SECONDS)
        if records:
            index.follow_files(self.home, self.database, kinds)


@cache
def _decoder(kind: type[S]) -> msgspec.json.Decoder[S]:
    return msgspec.json.Decoder(kind)


def _listed(ids: Iterable[str]) -> str:
    return msgspec.json.encode(sorted(ids)).decode()


def _supersedes(new: Signal, stored: Signal) -> bool:
    """Whether a signal replaces the stored one with its id. A fork's copy does not; a turn that has grown does."""
    if index.rank(new) != index.rank(stored):
        return index.rank(new) > index.rank(stored)
    in_its_project = msgspec.structs.replace(new, project=stored.project, project_id=stored.project_id)
    return new.session_id == stored.session_id and in_its_project != stored


@contextmanager
def open_store(home: Home) -> Iterator[Store]:
    try:
        with closing(index.connect(home)) as database:
            yield Store(home, database)
    except sqlite3.OperationalError as error:
        raise MoodloopError(f"cannot use the index in {home.cache}: {error}. Nothing is lost.") from error
    except sqlite3.DatabaseError as error:
        index.discard(home)
        raise MoodloopError(f"the index in {home.cache} was damaged and has been removed; run this again") from error
