"""What has been worked out from each session's signals, kept in the index until one of them changes.

This is what keeps a long history cheap: a job reads one short summary of each session, and makes only the missing
ones. The index drops a summary in the transaction that changes a signal under it, so none outlives what it tells of.
"""

import os
import zlib
from collections.abc import Callable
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

_AT_ONCE = 50  # sessions in one transaction, so that the turn that has just ended need not wait for them all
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
    edition = zlib.crc32(summary.edition.encode(), code_digest())

    @cache
    def still_named(names: bytes) -> bool:
        used = msgspec.json.decode(names, type=_Names)
        return all(store.present_name(folder, id_) == name for folder, id_, name in used)

    query = "SELECT session, names, value FROM summaries WHERE name = ? AND edition = ?"
    rows = store.database.execute(query, (summary.name, edition))
    found = {session: value for session, names, value in rows if still_named(names)}
    missing = [session for session in ("", *store.session_ids()) if session not in found]
    for start in range(0, len(missing), _AT_ONCE):
        found |= _make(store, summary, edition, missing[start : start + _AT_ONCE])
    decode = msgspec.json.Decoder(summary.result).decode
    return {session: decode(value) for session, value in found.items() if value}


def _make(store: Store, summary: Summary[T], edition: int, sessions: list[str]) -> dict[str, bytes]:
    rows, files = [], " ".join(SIGNAL_FILES[kind] for kind in summary.reads)
    store.database.execute("BEGIN IMMEDIATE")
    with store.database:
        withdrawals = store.withdrawals()
        for session in sessions:
            signals = [store.as_stored(kind, session) for kind in summary.reads]
            projects = {(signal.project, signal.project_id) for found in signals for signal in found}
            names = sorted((*project, store.present_name(*project)) for project in projects)
            signals = [store.named(found) for found in signals]
            if not summary.withdrawn_too:
                signals = [store.in_force(found, withdrawals) for found in signals]
            value = msgspec.json.encode(made) if any(signals) and (made := summary.make(*signals)) else b""
            rows.append((summary.name, session, files, edition, msgspec.json.encode(names), value))
        store.database.executemany("REPLACE INTO summaries VALUES (?, ?, ?, ?, ?, ?)", rows)
    return {row[1]: row[-1] for row in rows}


@cache
def code_digest() -> int:
    """Changes with moodloop's own code and languages, so that no release reads what another has worked out."""
    digest = 0
    for folder, folders, names in os.walk(PACKAGE):
        folders[:] = sorted(name for name in folders if not name.startswith("_"))
        for name in sorted(name for name in names if name.endswith((".py", ".toml"))):
            digest = zlib.crc32(Path(folder, name).read_bytes(), digest)
    return digest
