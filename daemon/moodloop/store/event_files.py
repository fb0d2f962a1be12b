"""Files of events as a whole: ours, a sync tool's conflict copies of it, and another machine's.

A deletion or a pause that was made while the clock was ahead would stop recording until its date comes. So its
`timestamp` becomes what can be known of the real time, erring towards keeping less, and `before` keeps what was shown.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import get_args

import msgspec

from moodloop.store import jsonl
from moodloop.store.files import modified, write_atomically
from moodloop.store.lock import holding
from moodloop.store.records import Event, EventType, Reading
from moodloop.store.signals import Store

EARLIEST = datetime.min.replace(tzinfo=UTC)

_SWITCHES: tuple[EventType, ...] = ("off", "on")
_DRIFT = timedelta(minutes=1)  # between machines whose clocks are right
_OLDER_THAN_MOODLOOP = datetime(2026, 1, 1, tzinfo=UTC)  # a clock that shows less was reset, as by a dead battery


def latest_possible() -> datetime:
    """The latest time at which anything can have happened."""
    return datetime.now(UTC) + _DRIFT


def event_files(folder: Path) -> list[Path]:
    """events.jsonl, and its copies under names such as "events 2.jsonl" and "events.jsonl.orig"."""
    return sorted(path for path in folder.glob("events*.jsonl*") if path.is_file())


def read_events(store: Store, path: Path) -> list[Event]:
    """The file's events, with their times put right."""
    events = [event for line in jsonl.all_lines(path) if (event := jsonl.parse_event(line))]
    now, earlier = datetime.now(UTC), EARLIEST
    for place, event in enumerate(events):
        if _is_ahead(event):
            if event.type == "off":  # the earliest that it can have been; for the others, the latest
                real = max(earlier, _last_turn(store, event.session_id))
            else:
                bounds = (modified(path) or now, *(later.timestamp for later in events[place + 1 :]))
                real = min([now, *(bound for bound in bounds if bound >= earlier)])
            event.timestamp, event.before = real, event.before or event.timestamp
        elif event.timestamp <= now:
            earlier = max(earlier, event.timestamp)
    return events


def add_events(store: Store, events: Iterable[Event]) -> None:
    """Appends those that are new. The last switch in the file counts, so none goes in behind a later one."""
    ours = store.events(*get_args(EventType))
    seen = set(map(_identity, ours))
    switched = {event.session_id: event.timestamp for event in ours if event.type in _SWITCHES}
    new = []
    for event in events:
        outdated = event.type in _SWITCHES and event.timestamp < switched.get(event.session_id, EARLIEST)
        if not outdated and _identity(event) not in seen:
            seen.add(_identity(event))
            new.append(event)
    store.record(*new)


def _correct_our_times(store: Store) -> None:
    """Corrects times that lie ahead in our own file. Otherwise the best guess at them would move with the clock."""
    if not any(map(_is_ahead, store.events("clear", *_SWITCHES))):
        return
    path = store.home.events
    with holding(path):
        corrected = iter(read_events(store, path))
        lines = []
        for line in jsonl.all_lines(path):
            event = jsonl.parse_event(line)
            lines.append(msgspec.json.encode(right) if event and (right := next(corrected)) != event else line)
        write_atomically(path.resolve(), b"".join(line + b"\n" for line in lines))
    store.follow_files()


def reconcile_events(store: Store) -> None:
    """Corrects our own times, then adds the deletions and pauses that another machine made in this same folder."""
    _correct_our_times(store)
    for path in event_files(store.home.root):
        with suppress(FileNotFoundError, PermissionError):
            if path != store.home.events and store.note("copy", path.name, str) != (stamp := str(modified(path))):
                add_events(store, (e for e in read_events(store, path) if e.type in ("forget", "clear", *_SWITCHES)))
                store.set_note("copy", path.name, stamp)


def _is_ahead(event: Event) -> bool:
    """Whether a deletion or a pause is dated in the future. Never if our own clock is plainly behind."""
    limit = latest_possible()
    dated_ahead = event.timestamp > limit and (event.before or event.timestamp) > limit
    return event.type in ("clear", *_SWITCHES) and dated_ahead and limit > _OLDER_THAN_MOODLOOP


def _identity(event: Event) -> tuple[object, ...]:
    """A key that stays the same when an event's time is corrected, or two machines both withdraw a rating."""
    if event.type == "undo":
        return event.type, event.signal
    turns = event.turns if event.type == "forget" else ()
    return event.type, event.session_id, event.before or event.timestamp, event.rules, turns


def _last_turn(store: Store, session_id: str) -> datetime:
    limit = latest_possible()
    times = (reading.timestamp for reading in store.signals(Reading, session_id or None))
    return max((when + when.resolution for when in times if when < limit), default=EARLIEST)
