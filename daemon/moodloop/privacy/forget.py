"""Really deletes: `forget`, `clear` and retention.

The tombstone is written first. Whatever a crash leaves undone, the next analysis finishes from it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from moodloop.deliver.footers import drop_session
from moodloop.hosts.transcripts import read_turns
from moodloop.privacy.copies import Copies, compact_index, histories
from moodloop.privacy.scrub import Traces
from moodloop.store.config import Config
from moodloop.store.cursors import load_cursors, remove_keeping_cursors
from moodloop.store.home import Home
from moodloop.store.index import SIGNAL_FILES
from moodloop.store.lock import state_lock
from moodloop.store.projects import Projects
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Event, Signal
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import EVERY_SESSION, Tombstones, load_tombstones, session_digest
from moodloop.text.formatting import count

_NOTE = ("erased", "tombstones")
# What `write_atomically` leaves when it is killed, beside each file that is written only under the state lock.
_LEFTOVERS = (".events.jsonl.*.tmp", "signals/.*.jsonl.*.tmp", "proposals/*/.*.md.*.tmp", "rules/**/.*.md.*.tmp")


@dataclass
class Erased:
    signals: int = 0
    remarks: list[str] = field(default_factory=list)  # on what could not be removed, or was the person's own


def forget_session(home: Home, config: Config, session_id: str) -> Erased:
    with state_lock(home), open_store(home) as store:
        turns = _turns_of(store, session_id, _all_signals(store) + Copies(home).signals)
        tombstone = Event(type="forget", timestamp=datetime.now(UTC), session_id=session_id, turns=turns)
        erased = _erase(store, config, tombstone)
    drop_session(home, session_id)
    return erased


def clear_history(home: Home, config: Config) -> Erased:
    with state_lock(home), open_store(home) as store:
        now, signals = datetime.now(UTC), _all_signals(store) + Copies(home).signals
        # A signal from another machine, or from before the clock went back, may be dated later than now. Its
        # session may still be running, so the tombstone is for the turns that it has had.
        for session_id in sorted({signal.session_id for signal in signals if signal.timestamp > now}):
            store.record(Event(type="forget", timestamp=now, turns=_turns_of(store, session_id, signals)))
        # Never empty, as an earlier release's list is.
        seen = {EVERY_SESSION, *store.session_ids(), *(cursor.session_id for cursor in load_cursors(store).values())}
        sessions = tuple(sorted(map(session_digest, seen)))
        erased = _erase(store, config, Event(type="clear", timestamp=now, before=now, turns=sessions))
        store.drop_notes()  # they name sessions
    drop_session(home, None)
    return erased


def apply_retention(home: Home, config: Config) -> int:
    """Returns how many signals went."""
    if not config.retention_days:
        return 0
    now = datetime.now(UTC)
    before = now - timedelta(days=config.retention_days)
    with state_lock(home), open_store(home) as store:
        if not (store.has_signals_before(before) or any(s.timestamp <= before for s in Copies(home).signals)):
            return 0
        return _erase(store, config, Event(type="clear", timestamp=now, before=before)).signals


def finish_erasing(store: Store, tombstones: Tombstones, refused: Sequence[Signal] = ()) -> Erased:
    """Delete whatever a tombstone covers, even if it came back in a copy of the files. Hold the state lock.

    `refused` are signals that an import has left out, and that the proposals which came with them may quote.
    """
    for pattern in _LEFTOVERS:
        for leftover in store.home.root.glob(pattern):
            leftover.unlink(missing_ok=True)
    if not (deletions := store.events("forget", "clear")):
        return Erased()
    copies, is_doomed = Copies(store.home), partial(_is_doomed, tombstones)
    doomed: list[Signal] = []
    kept: list[Signal] = []
    for signal in (*_all_signals(store), *copies.signals, *refused):
        (doomed if is_doomed(signal) else kept).append(signal)
    # First: once the signals are gone, nothing says which quotes were theirs.
    latest = min(datetime.now(UTC), max(deletion.timestamp for deletion in deletions))
    erased = Erased(remarks=copies.erase(Traces(tombstones, doomed, kept), is_doomed, latest))
    if not doomed and len(deletions) == store.note(*_NOTE, int):
        return erased

    erased.signals = remove_keeping_cursors(store, is_doomed, tombstones.sessions)
    store.drop_note("analysis", "latest")  # its problems name proposals' files
    if doomed:
        compact_index(store.home)
    store.set_note(*_NOTE, len(deletions))
    return erased


def _erase(store: Store, config: Config, tombstone: Event) -> Erased:
    store.record(tombstone)
    erased = finish_erasing(store, load_tombstones(store, config))
    for path, (_, newer) in store.unreadable_lines().items():
        erased.remarks += [f"{path}: {count(newer, 'record')} of a newer moodloop stayed"] if newer else []
    erased.remarks += histories(store.home)
    _forget_idle_projects(store)
    return erased


def _forget_idle_projects(store: Store) -> None:
    rules = load_rules(store.home)
    in_use = {rule.scope for rule in rules.active + rules.retired} | {signal.project for signal in _all_signals(store)}
    in_use |= {proposal.scope for proposal in load_proposals(store.home).all}
    if not rules.broken:  # one that is mended must still find its project
        Projects(store.home).keep_only(in_use)


def _is_doomed(tombstones: Tombstones, record: Signal | Event) -> bool:
    return tombstones.erased_event(record) if isinstance(record, Event) else tombstones.erased_signal(record)


def _turns_of(store: Store, session_id: str, signals: list[Signal]) -> tuple[str, ...]:
    """A turn that it shares with a fork is stored under whichever was read first, so its transcript is asked too."""
    turns = {signal.turn_id for signal in signals if signal.session_id == session_id}
    for cursor in load_cursors(store).values():
        if cursor.session_id == session_id:
            with suppress(OSError):  # hosts delete old transcripts
                turns.update(turn.id for turn in read_turns(Path(cursor.path), cursor.host, part=cursor.part))
    return tuple(sorted(turns))


def _all_signals(store: Store) -> list[Signal]:
    return [*(signal for kind in SIGNAL_FILES for signal in store.signals(kind)), *store.withdrawn_ratings()]
