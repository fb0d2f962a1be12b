"""Sorts the stored signals into those that a tombstone covers and the rest, without loading the rest."""

from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse

import msgspec

from moodloop.store.index import SIGNAL_FILES
from moodloop.store.records import Pattern, Signal
from moodloop.store.signals import Store
from moodloop.store.summaries import Summary, summaries
from moodloop.store.tombstones import Tombstones


class KeptSignals:
    """The stored signals, and those of copies of the files, that stay. `removed` are the others."""

    def __init__(self, store: Store, tombstones: Tombstones, copied: Iterable[Signal] = ()) -> None:
        self._store, self._is_deleted = store, tombstones.is_signal_deleted
        edition = msgspec.json.encode(tombstones, order="deterministic").decode()
        summary = Summary("deleted", (*SIGNAL_FILES,), tuple[bool, bool], self._sides, edition, withdrawn_too=True)
        sides, copied = summaries(store, summary), list(copied)
        hit = (signal for session, (loses, _) in sides.items() if loses for signal in self._of_session(session))
        self.removed = list(filter(self._is_deleted, chain(hit, copied)))
        self._copied = {signal.id: signal for signal in filterfalse(self._is_deleted, copied)}
        self.sessions = {session for session, (_, keeps) in sides.items() if keeps}
        self.sessions |= {signal.session_id for signal in self._copied.values()}
        worded = (each for each in (*store.stored(Pattern), *copied) if isinstance(each, Pattern))
        self.patterns = {each.pattern for each in worded if not self._is_deleted(each)}

    def __iter__(self) -> Iterator[Signal]:
        stored = (signal for session in sorted(self.sessions) for signal in self._of_session(session))
        return chain(filterfalse(self._is_deleted, stored), self._copied.values())

    def among(self, ids: list[str]) -> list[Signal]:
        """Those with these ids, in that order."""
        stored = {key: s for key, s in self._store.find_all(ids, SIGNAL_FILES).items() if not self._is_deleted(s)}
        return [signal for key in ids if (signal := self._copied.get(key) or stored.get(key))]

    def _of_session(self, session_id: str) -> Iterator[Signal]:
        return (signal for kind in SIGNAL_FILES for signal in self._store.stored(kind, session_id))

    def _sides(self, *signals: list[Signal]) -> tuple[bool, bool]:
        """Whether a session loses any signal, and whether it keeps any."""
        deleted = set(map(self._is_deleted, chain(*signals)))
        return True in deleted, False in deleted
