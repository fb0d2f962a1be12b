"""What the person has asked moodloop not to know."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from moodloop.base.config import Config, load_config
from moodloop.base.errors import MoodloopError
from moodloop.base.files import modified
from moodloop.store.records import Event, Pattern, Signal, message_of
from moodloop.store.signals import Store

_DAWN = datetime.min.replace(tzinfo=UTC)
_FOR_EVER = datetime.max.replace(tzinfo=UTC)
EVERY_SESSION = ""


@dataclass
class Tombstones:
    sessions: set[str] = field(default_factory=set)
    turns: set[str] = field(default_factory=set)
    before: datetime = _DAWN
    pauses: dict[str, list[tuple[datetime, datetime]]] = field(default_factory=dict)

    def hide(self, session_id: str, turn_id: str, when: datetime) -> bool:
        """Whether a turn must be neither stored nor sent to a model."""
        return (
            self.erased(session_id, turn_id, when) or self.paused(session_id, when) or self.paused(EVERY_SESSION, when)
        )

    def hide_signal(self, signal: Signal) -> bool:
        return self.erased_signal(signal) or self.hide(signal.session_id, signal.turn_id, signal.timestamp)

    def erased_signal(self, signal: Signal) -> bool:
        if isinstance(signal, Pattern) and (self.sessions & set(signal.sessions) or self.turns & set(signal.turns)):
            return True
        # A rating holds the words of the turn after the one that it rates.
        return message_of(signal) in self.turns or self.erased(signal.session_id, signal.turn_id, signal.timestamp)

    def erased(self, session_id: str, turn_id: str, when: datetime) -> bool:
        return session_id in self.sessions or turn_id in self.turns or when <= self.before

    def paused(self, session_id: str, when: datetime) -> bool:
        return any(start <= when < end for start, end in self.pauses.get(session_id, ()))


def load_tombstones(store: Store, config: Config) -> Tombstones:
    stones = recorded_tombstones(store)
    if config.retention_days:
        stones.before = max(stones.before, datetime.now(UTC) - timedelta(days=config.retention_days))
    return stones


def recorded_tombstones(store: Store) -> Tombstones:
    """Without the limit of retention, which moves with the clock."""
    stones = Tombstones()
    for event in store.events("forget", "clear", "off", "on"):
        if event.type == "forget":
            stones.sessions.update([event.session_id] if event.session_id else ())
            stones.turns.update(event.turns)
        elif event.type == "clear":
            stones.before = max(stones.before, event.before or event.timestamp)
        elif event.type == "off":
            stones.pauses.setdefault(event.session_id, []).append((event.timestamp, _FOR_EVER))
        else:
            pauses = stones.pauses.get(event.session_id, [])
            pauses[:] = [(start, event.timestamp if end == _FOR_EVER else end) for start, end in pauses]
    return stones


def notice_edited_setting(store: Store, config: Config) -> None:
    """`analytics` changed by hand in config.toml starts or ends a pause, as the commands that change it do."""
    switches = store.events("off", "on", session_id=EVERY_SESSION)[-1:]
    paused = any(event.type == "off" for event in switches)
    if paused == (config.analytics is False):
        return
    with suppress(MoodloopError):  # a broken file says nothing either way
        if paused != (load_config(store.home).analytics is False):  # the caller's settings may be older
            edited = modified(store.home.config) or datetime.now(UTC)
            when = max([edited, *(event.timestamp for event in switches)])
            store.record(Event(type="on" if paused else "off", timestamp=when))
