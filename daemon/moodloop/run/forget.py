"""Really deletes: `forget`, `clear` and retention.

The tombstone is written first. Whatever a crash leaves undone, the next analysis finishes from it.
"""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from moodloop.analyse.scrub import scrub_proposals
from moodloop.base.config import Config
from moodloop.base.home import Home
from moodloop.deliver.prepared import drop_session, prepare
from moodloop.read.transcripts import read_turns
from moodloop.store.cursors import drop_cursor, load_cursors, save_cursor
from moodloop.store.index import SIGNAL_FILES
from moodloop.store.lock import state_lock
from moodloop.store.records import Event, Signal
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import Tombstones, load_tombstones

_NOTE = ("erased", "tombstones")
# What `write_atomically` leaves when it is killed, beside each file that is written only under the state lock.
_LEFTOVERS = (".events.jsonl.*.tmp", "signals/.*.jsonl.*.tmp", "proposals/*/.*.md.*.tmp", "rules/**/.*.md.*.tmp")


def forget_session(home: Home, config: Config, session_id: str) -> int:
    with state_lock(home), open_store(home) as store:
        turns = tuple(sorted(_turns_of(store, session_id)))
        tombstone = Event(type="forget", timestamp=datetime.now(UTC), session_id=session_id, turns=turns)
        removed = _erase(store, config, tombstone)
    drop_session(home, session_id)
    return removed


def clear_history(home: Home, config: Config) -> int:
    with state_lock(home), open_store(home) as store:
        now = datetime.now(UTC)
        # A signal from another machine, or from before the clock went back, may be dated later than now.
        ahead = {signal.session_id for signal in _all_signals(store) if signal.timestamp > now}
        for session_id in sorted(ahead):
            store.record(Event(type="forget", timestamp=now, session_id=session_id))
        removed = _erase(store, config, Event(type="clear", timestamp=now, before=now))
        store.drop_notes()  # they name sessions and projects
    drop_session(home, None)
    return removed


def apply_retention(home: Home, config: Config) -> int:
    if not config.retention_days:
        return 0
    now = datetime.now(UTC)
    before = now - timedelta(days=config.retention_days)
    with state_lock(home), open_store(home) as store:
        if not store.has_signals_before(before):
            return 0
        return _erase(store, config, Event(type="clear", timestamp=now, before=before))


def finish_erasing(store: Store, stones: Tombstones) -> int:
    """Delete whatever a tombstone covers, even if it came back in a copy of the files. Hold the state lock."""
    for pattern in _LEFTOVERS:
        for leftover in store.home.root.glob(pattern):
            leftover.unlink(missing_ok=True)
    if not (tombstones := len(store.events("forget", "clear"))):
        return 0
    doomed = [signal for signal in _all_signals(store) if stones.erased_signal(signal)]
    if not doomed and tombstones == store.note(*_NOTE, int):
        return 0

    scrub_proposals(store.home, doomed)  # first: once the signals are gone, nothing says which quotes were theirs
    if doomed:
        (store.home.root / "report.html").unlink(missing_ok=True)  # the titles in it may quote them too
    cursors = load_cursors(store)
    removed = store.remove(partial(_is_doomed, stones))
    # A rewritten signal file drops every cursor, but the other sessions have lost nothing that may come back.
    for path, cursor in cursors.items():
        if cursor.session_id in stones.sessions:
            drop_cursor(store, path)
        else:
            save_cursor(store, path, cursor)
    store.set_note(*_NOTE, tombstones)
    return removed


def _erase(store: Store, config: Config, tombstone: Event) -> int:
    store.record(tombstone)
    removed = finish_erasing(store, load_tombstones(store, config))
    prepare(store.home)
    return removed


def _is_doomed(stones: Tombstones, record: Signal | Event) -> bool:
    if isinstance(record, Event):
        # Tombstones and pauses stay. So does an export, which is still in force in the project's files.
        is_history = record.type in ("delivery", "rate", "undo") and record.via != "export"
        return is_history and stones.erased(record.session_id, "", record.timestamp)
    return stones.erased_signal(record)


def _turns_of(store: Store, session_id: str) -> set[str]:
    """A turn that it shares with a fork is stored under whichever was read first, so its transcript is asked too."""
    turns = {signal.turn_id for kind in SIGNAL_FILES for signal in store.signals(kind, session_id)}
    for path, cursor in load_cursors(store).items():
        if cursor.session_id == session_id:
            with suppress(OSError):  # hosts delete old transcripts
                turns.update(turn.id for turn in read_turns(Path(path), cursor.host))
    return turns


def _all_signals(store: Store) -> list[Signal]:
    return [*(signal for kind in SIGNAL_FILES for signal in store.signals(kind)), *store.withdrawn_ratings()]
