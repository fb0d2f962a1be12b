"""Tombstones: the record of what the person has deleted or paused, which keeps it from being read again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from moodloop.errors import MoodloopError
from moodloop.store.config import Config, load_config
from moodloop.store.event_files import EARLIEST, latest_possible, reconcile_events
from moodloop.store.files import modified
from moodloop.store.records import Drafting, Event, Pattern, Signal, message_of, signal_id
from moodloop.store.signals import Store

_FOR_EVER = datetime.max.replace(tzinfo=UTC)
EVERY_SESSION = ""
IMPORTED = "import"  # the `via` of another machine's clear, which covers only the sessions that it lists

Spans = dict[str, list[tuple[datetime, datetime]]]  # by session


def session_digest(session_id: str) -> str:
    """A digest of a session's id. A clear lists these under `turns`, so as not to name the sessions that it deleted."""
    return signal_id("session", session_id)


@dataclass
class Tombstones:
    sessions: set[str] = field(default_factory=set)
    turns: set[str] = field(default_factory=set)
    before: datetime = EARLIEST
    cleared_elsewhere: dict[str, datetime] = field(default_factory=dict)  # by a session's digest
    pauses: Spans = field(default_factory=dict)
    misdated: Spans = field(default_factory=dict)  # times yet to come, so that a turn of then had the wrong clock too

    def covered_among(self, session_id: str, turn_ids: Sequence[str], times: Sequence[datetime]) -> list[int]:
        """The places of the turns that it covers, of a session's that are oldest first."""
        pauses = (*self.pauses.get(session_id, ()), *self.pauses.get(EVERY_SESSION, ()))
        if not (
            self.is_deleted(session_id, "", times[0])
            or self.misdated
            or not self.turns.isdisjoint(turn_ids)
            or any(start <= times[-1] and times[0] < end for start, end in pauses)
        ):
            return []
        return [place for place, turn in enumerate(zip(turn_ids, times, strict=True)) if self.covers(session_id, *turn)]

    def covers(self, session_id: str, turn_id: str, when: datetime) -> bool:
        """Whether a turn must be neither stored nor sent to a model."""
        return (
            self.is_deleted(session_id, turn_id, when)
            or self.is_paused(session_id, when)
            or self.is_paused(EVERY_SESSION, when)
        )

    def covers_signal(self, signal: Signal) -> bool:
        return self.is_signal_deleted(signal) or self.covers(signal.session_id, signal.turn_id, signal.timestamp)

    def is_signal_deleted(self, signal: Signal) -> bool:
        if isinstance(signal, Pattern | Drafting) and not self.sessions.isdisjoint(signal.sessions):
            return True
        if isinstance(signal, Pattern) and not self.turns.isdisjoint(signal.turns):
            return True
        # A rating holds the words of the turn after the one that it rates.
        return message_of(signal) in self.turns or self.is_deleted(signal.session_id, signal.turn_id, signal.timestamp)

    def is_event_deleted(self, event: Event) -> bool:
        """Whether an event is deleted. Tombstones and pauses never are, nor is an export, which is still in force."""
        is_history = event.type in ("delivery", "rate", "undo") and event.via != "export"
        return is_history and self.is_deleted(event.session_id, "", event.timestamp)

    def is_deleted(self, session_id: str, turn_id: str, when: datetime) -> bool:
        if self.cleared_elsewhere and when <= self.cleared_elsewhere.get(session_digest(session_id), EARLIEST):
            return True
        gone = session_id in self.sessions or turn_id in self.turns or when <= self.before
        return gone or self._is_misdated(session_id, when)

    def is_paused(self, session_id: str, when: datetime) -> bool:
        """Whether recording was paused. A misdated turn counts, so that it gets a tombstone before its date comes."""
        return _within(self.pauses, session_id, when) or self._is_misdated(session_id, when)

    def _is_misdated(self, session_id: str, when: datetime) -> bool:
        return bool(self.misdated) and any(_within(self.misdated, key, when) for key in (session_id, EVERY_SESSION))


def _within(spans: Spans, session_id: str, when: datetime) -> bool:
    return any(start <= when < end for start, end in spans.get(session_id, ()))


def load_tombstones(store: Store, config: Config) -> Tombstones:
    tombstones = recorded_tombstones(store)
    if config.retention_days:
        tombstones.before = max(tombstones.before, datetime.now(UTC) - timedelta(days=config.retention_days))
    return tombstones


def recorded_tombstones(store: Store) -> Tombstones:
    """The tombstones in the events, without the limit of retention, which moves with the clock."""
    reconcile_events(store)
    tombstones, paused_by = Tombstones(), dict[str, Event]()
    for event in store.events("forget", "clear", "off", "on"):
        if event.type == "forget":
            tombstones.sessions.update([event.session_id] if event.session_id else ())
            tombstones.turns.update(event.turns)
        elif event.type == "clear":
            _add_clear(tombstones, event)
        elif event.type == "off":
            paused_by.setdefault(event.session_id, event)
        elif off := paused_by.pop(event.session_id, None):
            _add_pause(tombstones, off, event)
    for off in paused_by.values():
        _add_pause(tombstones, off, None)
    return tombstones


def _add_clear(tombstones: Tombstones, clear: Event) -> None:
    shown = clear.before or clear.timestamp
    real = min(shown, clear.timestamp)
    if clear.via == IMPORTED:
        elsewhere = tombstones.cleared_elsewhere
        elsewhere |= {session: max(shown, elsewhere.get(session, EARLIEST)) for session in clear.turns}
        return
    tombstones.before = max(tombstones.before, real)
    if shown > real:
        tombstones.misdated.setdefault(EVERY_SESSION, []).append((latest_possible(), shown))


def _add_pause(tombstones: Tombstones, off: Event, on: Event | None) -> None:
    """Add the time between two switches. One whose time was corrected has what the clock showed in `before`."""
    end = on.timestamp if on else _FOR_EVER
    spans = tombstones.pauses.setdefault(off.session_id, [])
    spans.append((off.timestamp, min(end, latest_possible()) if off.before else end))
    if off.before and on and on.before:
        spans.append((off.before, on.before))
    elif off.before or (on and on.before):
        shown = (max(latest_possible(), off.before or EARLIEST), (on.before if on else None) or _FOR_EVER)
        tombstones.misdated.setdefault(off.session_id, []).append(shown)


def notice_edited_setting(store: Store, config: Config) -> None:
    """Start or end a pause if `analytics` was changed by hand in config.toml, as the commands that change it do."""
    reconcile_events(store)
    switches = store.events("off", "on", session_id=EVERY_SESSION)[-1:]
    paused = any(event.type == "off" for event in switches)
    if paused == (config.analytics is False):
        return
    with suppress(MoodloopError):  # a broken file says nothing either way
        if paused != (load_config(store.home).analytics is False):  # the caller's settings may be older
            edited = modified(store.home.config) or datetime.now(UTC)
            when = max([edited, *(event.timestamp for event in switches)])
            store.record(Event(type="on" if paused else "off", timestamp=when))
