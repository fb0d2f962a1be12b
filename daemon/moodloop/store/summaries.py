"""What has been worked out from each session's signals, kept in the index until one of them changes.

This is what keeps a long history cheap: a job reads one short summary of each session, and makes again only those
of the sessions that have changed. The index numbers the changes, and drops every summary when a signal is deleted.
"""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from moodloop.resources import PACKAGE
from moodloop.store.index import SIGNAL_FILES
from moodloop.store.records import Signal
from moodloop.store.signals import Store

T = TypeVar("T")

_AT_ONCE = 200  # sessions in one transaction, so that a job which is stopped keeps most of its work
_ALL = "SELECT session, names, value FROM summaries WHERE id = ?"
_CHANGES = """
SELECT max(number) AS last, session FROM changes WHERE number > ? AND instr(?, file) GROUP BY +session ORDER BY last
LIMIT ?
"""
_Names = list[tuple[str, str, str]]  # a project's folder and id as stored, and the name that it was given


@dataclass(frozen=True)
class Summary(Generic[T]):
    """`make` gets a list for each kind in `reads`: the session's signals in force, oldest first.

    It must depend on nothing else, unless `edition` changes with it. It is not called if all are empty.
    """

    name: str
    reads: tuple[type[Signal], ...]
    result: type[T]
    make: Callable[..., T | None]
    edition: str = ""
    withdrawn_too: bool = False


def summaries(store: Store, summary: Summary[T]) -> dict[str, T]:
    """By session, in no order. A session of which `make` has nothing to say is left out."""
    decode = msgspec.json.Decoder(summary.result).decode
    try:
        return _up_to_date(store, summary, decode)
    except sqlite3.OperationalError:  # a full or read-only folder can still be looked at
        made = _made(store, summary, ("", *store.session_ids()))
        return {session: decode(value) for session, _, value in made if value}


def _up_to_date(store: Store, summary: Summary[T], decode: Callable[[bytes], T]) -> dict[str, T]:
    database = store.database

    @cache
    def is_renamed(names: bytes) -> bool:
        used = msgspec.json.decode(names, type=_Names)
        return any(store.present_name(folder, id_) != name for folder, id_, name in used)

    while True:
        database.execute("BEGIN IMMEDIATE")
        with database:
            key, is_current = _follow_changes(store, summary)
            if is_current:
                found, renamed = {}, []
                for session, names, value in database.execute(_ALL, (key,)):
                    found[session] = decode(value)
                    if is_renamed(names):
                        renamed.append(session)
                if not renamed:
                    return found
                _make(store, summary, key, renamed)


def _follow_changes(store: Store, summary: Summary[T]) -> tuple[int, bool]:
    """Takes in the next few changes. Returns the id of the summary's rows, and whether they are now up to date."""
    database, named = store.database, (summary.name, zlib.crc32(summary.edition.encode(), code_digest()))
    if not (
        row := database.execute("SELECT id, change FROM summarised WHERE name = ? AND edition = ?", named).fetchone()
    ):
        row = database.execute("INSERT INTO summarised VALUES (NULL, ?, ?, 0)", named).lastrowid, 0
    key, files = row[0], " ".join(SIGNAL_FILES[kind] for kind in summary.reads)
    if changes := database.execute(_CHANGES, (row[1], files, _AT_ONCE)).fetchall():
        _make(store, summary, key, [session for _, session in changes])
        database.execute("UPDATE summarised SET change = ? WHERE id = ?", (changes[-1][0], key))
    if len(changes) == _AT_ONCE:
        return key, False
    # Only now, or two releases that run at once would undo each other's work for ever.
    for older in database.execute("SELECT id FROM summarised WHERE name = ? AND edition != ?", named).fetchall():
        database.execute("DELETE FROM summaries WHERE id = ?", older)
        database.execute("DELETE FROM summarised WHERE id = ?", older)
    return key, True


def _make(store: Store, summary: Summary[T], key: int, sessions: Iterable[str]) -> None:
    for session, names, value in _made(store, summary, sessions):
        if value:
            store.database.execute("REPLACE INTO summaries VALUES (?, ?, ?, ?)", (key, session, names, value))
        else:
            store.database.execute("DELETE FROM summaries WHERE id = ? AND session = ?", (key, session))


def _made(store: Store, summary: Summary[T], sessions: Iterable[str]) -> Iterator[tuple[str, bytes, bytes]]:
    withdrawals = store.withdrawals()
    for session in sessions:
        signals = [store.as_stored(kind, session) for kind in summary.reads]
        projects = {(signal.project, signal.project_id) for found in signals for signal in found}
        names = msgspec.json.encode(sorted((*project, store.present_name(*project)) for project in projects))
        signals = [store.named(found) for found in signals]
        if not summary.withdrawn_too:
            signals = [store.in_force(found, withdrawals) for found in signals]
        made = any(signals) and summary.make(*signals)
        yield session, names, msgspec.json.encode(made) if made else b""


@cache
def code_digest() -> int:
    """Changes with moodloop's own code and languages, so that no release reads what another has worked out."""
    digest = 0
    for folder, folders, names in os.walk(PACKAGE):
        folders[:] = sorted(name for name in folders if not name.startswith("_"))
        for name in sorted(name for name in names if name.endswith((".py", ".toml"))):
            digest = zlib.crc32(Path(folder, name).read_bytes(), digest)
    return digest
