"""Really deletes: `forget`, `clear` and retention.

The tombstone is written first. Whatever a crash leaves undone, the next analysis finishes from it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, product
from pathlib import Path

from moodloop.deliver.footers import drop_notices, drop_session
from moodloop.hosts.transcripts import read_turns
from moodloop.privacy.copies import Copies, compact_index, is_forgotten, version_history_remarks
from moodloop.privacy.kept import KeptSignals
from moodloop.privacy.scrub import ForgottenSignals, is_uncited_request
from moodloop.store.config import Config
from moodloop.store.cursors import load_cursors, remove_keeping_cursors
from moodloop.store.home import Home
from moodloop.store.index import AUDITED, SIGNAL_FILES
from moodloop.store.lock import state_lock
from moodloop.store.projects import Projects
from moodloop.store.proposals import ProposalQueue, load_proposals
from moodloop.store.records import Event, Signal
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import EVERY_SESSION, Tombstones, load_tombstones, session_digest
from moodloop.store.unscored import Unscored
from moodloop.text.formatting import count
from moodloop_hook.sessions import progress_file

_NOTE = ("erased", "tombstones")
# What `write_atomically` leaves when it is killed, beside each file that is written only under the state lock.
_LEFTOVERS = (".events.jsonl.*.tmp", "signals/.*.jsonl.*.tmp", "rules/**/.*.md.*.tmp")


@dataclass
class DeletionResult:
    signals: int = 0
    remarks: list[str] = field(default_factory=list)  # on what could not be removed, or was the person's own


def forget_session(home: Home, config: Config, session_id: str) -> DeletionResult:
    with state_lock(home), open_store(home) as store:
        turns = _turns_of(store, session_id, Copies(home).signals)
        tombstone = Event(type="forget", timestamp=datetime.now(UTC), session_id=session_id, turns=turns)
        result = _delete(store, config, tombstone)
    drop_session(home, session_id)
    Path(progress_file(str(home.root), session_id)).unlink(missing_ok=True)
    return result


def clear_history(home: Home, config: Config) -> DeletionResult:
    with state_lock(home), open_store(home) as store:
        now, copied = datetime.now(UTC), Copies(home).signals
        # A signal from another machine, or from before the clock went back, may be dated later than now. Its
        # session may still be running, so the tombstone is for the turns that it has had.
        ahead = (signal for signal in chain(_all_signals(store), copied) if signal.timestamp > now)
        for session_id in sorted({signal.session_id for signal in ahead}):
            store.record(Event(type="forget", timestamp=now, turns=_turns_of(store, session_id, copied)))
        # Never empty, as an earlier release's list is.
        seen = {EVERY_SESSION, *store.session_ids(), *(cursor.session_id for cursor in load_cursors(store).values())}
        sessions = tuple(sorted(map(session_digest, seen)))
        result = _delete(store, config, Event(type="clear", timestamp=now, before=now, turns=sessions))
        store.drop_notes()  # they name sessions
    drop_session(home, None)
    return result


def apply_retention(home: Home, config: Config) -> int:
    """Deletes what is older than `retention_days`, and returns how many signals went."""
    if not config.retention_days:
        return 0
    now = datetime.now(UTC)
    before = now - timedelta(days=config.retention_days)
    with state_lock(home), open_store(home) as store:
        if not _has_anything_before(store, before):
            return 0
        drop_notices(home)
        return _delete(store, config, Event(type="clear", timestamp=now, before=before)).signals


def finish_deleting(
    store: Store, queue: ProposalQueue, tombstones: Tombstones, refused: Sequence[Signal] = ()
) -> DeletionResult:
    """Deletes whatever a tombstone covers, even if it came back in a copy of the files. Hold the state lock.

    `refused` are signals that an import has left out, and that the proposals which came with them may quote.
    """
    queue.delete_leftovers()
    for pattern in _LEFTOVERS:
        for leftover in store.home.root.glob(pattern):
            leftover.unlink(missing_ok=True)
    if not (deletions := store.events("forget", "clear")):
        return DeletionResult()
    copies, covered = Copies(store.home), partial(is_forgotten, tombstones)
    kept = KeptSignals(store, tombstones, [*copies.signals, *refused])
    # First: once the signals are gone, nothing says which quotes were theirs.
    latest = min(datetime.now(UTC), max(deletion.timestamp for deletion in deletions))
    result = DeletionResult(remarks=copies.erase(queue, ForgottenSignals(tombstones, kept), latest))
    if not kept.removed and len(deletions) == store.note(*_NOTE, int):
        return result

    Unscored(store.home).change(remove={signal.session_id for signal in kept.removed} - kept.sessions)
    result.signals = remove_keeping_cursors(store, covered, tombstones.sessions)
    store.drop_note("analysis", "latest")  # its problems name proposals' files
    if kept.removed:
        compact_index(store.home)
    store.set_note(*_NOTE, len(deletions))
    return result


def _has_anything_before(store: Store, moment: datetime) -> bool:
    return (
        store.has_signals_before(moment)
        or any(signal.timestamp <= moment for signal in Copies(store.home).signals)
        or any(is_uncited_request(each) and each.meta.created <= moment for each in load_proposals(store.home).all)
    )


def _delete(store: Store, config: Config, tombstone: Event) -> DeletionResult:
    store.record(tombstone)
    queue = load_proposals(store.home)
    result = finish_deleting(store, queue, load_tombstones(store, config))
    for path, (_, newer) in store.unreadable_lines().items():
        result.remarks += [f"{path}: {count(newer, 'record')} of a newer moodloop stayed"] if newer else []
    result.remarks += version_history_remarks(store.home)
    _forget_idle_projects(store, queue)
    return result


def _forget_idle_projects(store: Store, queue: ProposalQueue) -> None:
    rules = load_rules(store.home)
    in_use = {rule.scope for rule in rules.active + rules.retired} | {signal.project for signal in _all_signals(store)}
    in_use |= {proposal.scope for proposal in queue.all}
    for project in store.notes(AUDITED, object).keys() - in_use:
        store.drop_note(AUDITED, project)
    if not rules.broken:  # one that is mended must still find its project
        Projects(store.home).keep_only(in_use)


def _turns_of(store: Store, session_id: str, copied: list[Signal]) -> tuple[str, ...]:
    """The ids of a session's turns, also from its transcript: one that a fork shares may be stored under the fork."""
    turns = {signal.turn_id for kind in SIGNAL_FILES for signal in store.stored(kind, session_id)}
    turns |= {signal.turn_id for signal in copied if signal.session_id == session_id}
    for cursor in load_cursors(store).values():
        if cursor.session_id == session_id:
            with suppress(OSError):  # hosts delete old transcripts
                turns.update(turn.id for turn in read_turns(Path(cursor.path), cursor.host, part=cursor.part))
    return tuple(sorted(turns))


def _all_signals(store: Store) -> Iterator[Signal]:
    """A session at a time, since a long history is large."""
    for session_id, kind in product(("", *store.session_ids()), SIGNAL_FILES):
        yield from store.stored(kind, session_id)
