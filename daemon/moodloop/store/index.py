"""A SQLite copy of the JSONL files, so that work on one turn does not read a year of history.

It only ever learns from the files. Deleting it loses nothing.
"""

import os
import sqlite3
import zlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from moodloop.errors import MoodloopError
from moodloop.store import jsonl
from moodloop.store.home import Home
from moodloop.store.records import (
    Coverage,
    Drafting,
    Event,
    Instruction,
    Match,
    Pattern,
    Quality,
    Rating,
    Reading,
    Signal,
    Tally,
    Withdrawal,
    message_of,
)
from moodloop.text.redact import redact
from moodloop_hook.paths import make_folder

SIGNAL_FILES: dict[type[Signal], str] = {
    Reading: "mood",
    Rating: "ratings",
    Instruction: "instructions",
    Quality: "quality",
    Match: "matches",
    Pattern: "patterns",
    Coverage: "coverage",
    Tally: "tallies",
    Drafting: "drafting",
    Withdrawal: "withdrawals",
}
EVENTS = "events"
FILES: dict[type[Signal | Event], str] = dict([*SIGNAL_FILES.items(), (Event, EVENTS)])
_TEXTS: dict[type[Signal], tuple[str, ...]] = {
    Rating: ("excerpt", "sentiment_summary"),
    Instruction: ("excerpt",),
    Pattern: ("title", "rule", "what", "why"),
    Drafting: ("expect",),
}

# The name changes with the schema and with what is redacted, so that two releases never read each other's index.
INDEX = "index-3.sqlite"
_SCHEMA = """
PRAGMA secure_delete = ON;
PRAGMA synchronous = OFF;
PRAGMA temp_store = MEMORY;
CREATE TABLE IF NOT EXISTS files (
    name TEXT PRIMARY KEY, offset INTEGER, mark INTEGER, modified INTEGER, bad INTEGER, newer INTEGER
);
CREATE TABLE IF NOT EXISTS signals (
    file TEXT, id TEXT, session TEXT, model TEXT, message TEXT, time REAL, rank INTEGER, record BLOB, UNIQUE (file, id)
);
CREATE INDEX IF NOT EXISTS signals_by_session ON signals (session, file, time);
CREATE INDEX IF NOT EXISTS signals_by_time ON signals (file, time);
CREATE INDEX IF NOT EXISTS signals_by_model ON signals (model, time) WHERE model IS NOT NULL;
CREATE INDEX IF NOT EXISTS signals_by_message ON signals (message) WHERE message IS NOT NULL;
CREATE TABLE IF NOT EXISTS events (type TEXT, session TEXT, signal TEXT, record BLOB);
CREATE INDEX IF NOT EXISTS events_by_type ON events (type, session);
CREATE INDEX IF NOT EXISTS events_by_signal ON events (signal) WHERE type = 'undo';
CREATE TABLE IF NOT EXISTS notes (topic TEXT, key TEXT, value BLOB, PRIMARY KEY (topic, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, file TEXT, UNIQUE (session, file)
);
CREATE TRIGGER IF NOT EXISTS moved AFTER UPDATE ON signals WHEN old.session != new.session BEGIN
    DELETE FROM changes WHERE session = old.session AND file = old.file;
    INSERT INTO changes VALUES (NULL, old.session, old.file);
END;
CREATE TABLE IF NOT EXISTS summarised (id INTEGER PRIMARY KEY, name TEXT, edition INTEGER, change INTEGER);
CREATE TABLE IF NOT EXISTS summaries (id INTEGER, session TEXT, names BLOB, value BLOB, UNIQUE (id, session));
"""
_UPSERT = """
INSERT INTO signals VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (file, id) DO UPDATE
SET session = excluded.session, model = excluded.model, message = excluded.message, time = excluded.time,
    rank = excluded.rank, record = excluded.record
WHERE excluded.rank >= rank
"""
# A withdrawal or an undo may lie in another session than what it is about.
_WITHDRAWN = f"""
REPLACE INTO changes SELECT NULL, session, file FROM signals WHERE message = ?1
UNION SELECT NULL, session, file FROM signals WHERE file IN {tuple(SIGNAL_FILES.values())} AND id = ?1
"""
# Notes on how far each transcript has been read, and what an audit found in it. They hold only while the signals
# from it are still there.
CURSORS = "cursor"
AUDITS = "audit"
AUDITED = "audited"  # by project, what `audit` was last asked


def rank(signal: Signal) -> int:
    """Which of the records with one id is in force: typed (2) beats model-rated (1) beats heuristic (0)."""
    if isinstance(signal, Withdrawal):  # the later decision, on whichever machine
        return round(signal.decided.timestamp() * 1000)
    if not isinstance(signal, Rating):
        return 0
    return 2 if signal.source == "explicit" else int(signal.rater == "model")


def redacted(signal: Signal) -> Signal:
    """The signal without its secrets, or the very same object. An older release or another machine knew fewer."""
    texts = ((name, getattr(signal, name)) for name in _TEXTS.get(type(signal), ()))
    changes = {name: clean for name, text in texts if text and (clean := redact(text)) != text}
    return msgspec.structs.replace(signal, **changes) if changes else signal


def path_of(home: Home, name: str) -> Path:
    return home.events if name == EVENTS else home.signals / f"{name}.jsonl"


def connect(home: Home) -> sqlite3.Connection:
    try:
        return _open(home)
    except sqlite3.OperationalError:
        raise  # a full disk or a lock says nothing against the file
    except sqlite3.DatabaseError:
        discard(home)
        return _open(home)


def discard(home: Home) -> None:
    (home.cache / INDEX).unlink(missing_ok=True)


def _open(home: Home) -> sqlite3.Connection:
    if not (path := home.cache / INDEX).exists():  # SQLite would make it readable by everyone
        for older in home.cache.glob("index-[12].sqlite*"):  # `forget` would leave the words in it
            older.unlink(missing_ok=True)
        make_folder(str(home.cache))
        path.touch(0o600)
    database = sqlite3.connect(path, timeout=120, isolation_level=None)
    try:
        database.executescript(_SCHEMA)
        follow_files(home, database)
    except BaseException:
        database.close()
        raise
    return database


def follow_files(home: Home, database: sqlite3.Connection, kinds: Iterable[type[Signal | Event]] = FILES) -> None:
    """Takes in what has been appended to each file, or all of it if it was changed in any other way."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        for kind in kinds:
            _follow(database, FILES[kind], path_of(home, FILES[kind]), kind)


def _follow(database: sqlite3.Connection, name: str, path: Path, kind: type[Signal] | type[Event]) -> None:
    if path.exists() and not path.is_file():  # opening a pipe would wait for ever
        raise MoodloopError(f"{path} is not a regular file; move it away")
    jsonl.convert_to_utf8(path)
    stored = database.execute("SELECT offset, mark, modified, bad, newer FROM files WHERE name = ?", (name,)).fetchone()
    offset, mark, modified, bad, newer = stored or (0, 0, 0, 0, 0)
    size, modified_now = _size_and_time(path)
    if mark != _checksum(path, offset) or (size == offset > 0 and modified_now != modified):
        offset = bad = newer = 0
        if kind is Event:
            database.execute("DELETE FROM events")
        database.execute("DELETE FROM summaries")
        database.execute("DELETE FROM summarised")
        database.execute("DELETE FROM changes WHERE file = ?", (name,))
        database.execute("DELETE FROM signals WHERE file = ?", (name,))
        database.execute("DELETE FROM notes WHERE topic IN (?, ?)", (CURSORS, AUDITS))
    decoder: msgspec.json.Decoder[Signal | Event] = msgspec.json.Decoder(kind)
    sessions = {}
    for line, end in jsonl.lines_from(path, offset) if path.exists() else ():
        if record := jsonl.parse(decoder, line):
            _insert(database, name, record, line.strip())
            sessions[record.session_id] = name
        elif not line.endswith(b"\n"):
            break  # it may still be being written
        elif jsonl.is_newer(line):
            newer += 1
        else:
            bad += 1
        offset = end
    if kind is not Event:
        database.executemany("REPLACE INTO changes VALUES (NULL, ?, ?)", sessions.items())
    if (state := (offset, _checksum(path, offset), _size_and_time(path)[1], bad, newer)) != stored:
        database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", (name, *state))


def _insert(database: sqlite3.Connection, name: str, record: Signal | Event, line: bytes) -> None:
    if isinstance(record, Event):
        row = (record.type, record.session_id, record.signal, line)
        database.execute("INSERT INTO events VALUES (?, ?, ?, ?)", row)
    else:
        line = line if (clean := redacted(record)) is record else msgspec.json.encode(clean)
        model = record.model if isinstance(record, Reading) else None
        message, time = message_of(record) or None, record.timestamp.timestamp()
        database.execute(_UPSERT, (name, record.id, record.session_id, model, message, time, rank(record), line))
    if isinstance(record, Withdrawal):
        database.execute(_WITHDRAWN, (record.subject,))
    elif isinstance(record, Event) and record.type == "undo":
        database.execute(_WITHDRAWN, (record.signal,))


def _size_and_time(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _checksum(path: Path, offset: int) -> int:
    """A checksum that changes when the part of the file before `offset` is cut or replaced."""
    if offset == 0:
        return 0
    try:
        with path.open("rb") as file:
            tail = os.pread(file.fileno(), min(offset, 4096), max(offset - 4096, 0))
            return zlib.crc32(b"%d " % os.fstat(file.fileno()).st_ino + tail)
    except FileNotFoundError:
        return -1
