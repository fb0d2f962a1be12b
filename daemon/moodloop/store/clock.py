"""Corrects the times of deletions and pauses that were made while the clock was ahead.

Such an event would stop recording until its date comes. Its `timestamp` becomes what can be known of the real
time, always erring towards keeping less, and `before` keeps the time that the clock showed.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from moodloop.store.records import Event

EARLIEST = datetime.min.replace(tzinfo=UTC)

_DRIFT = timedelta(minutes=1)  # between machines whose clocks are right
_OLDER_THAN_MOODLOOP = datetime(2026, 1, 1, tzinfo=UTC)  # a clock that shows less was reset, as by a dead battery


def latest_possible() -> datetime:
    """The latest time at which anything can have happened."""
    return datetime.now(UTC) + _DRIFT


def is_ahead(event: Event) -> bool:
    """Whether a deletion or a pause is dated in the future. Never if our own clock is plainly behind."""
    limit = latest_possible()
    dated_ahead = event.timestamp > limit and (event.before or event.timestamp) > limit
    return event.type in ("clear", "off", "on") and dated_ahead and limit > _OLDER_THAN_MOODLOOP


def correct_times(
    events: Sequence[Event], written: datetime | None, last_turn: Callable[[str], datetime]
) -> list[Event]:
    """One file's events with corrected times, given when it was written and when each session was last recorded."""
    now, earlier, corrected = datetime.now(UTC), EARLIEST, []
    for place, event in enumerate(events):
        if is_ahead(event):
            if event.type == "off":  # the earliest that it can have been; for the others, the latest
                real = max(earlier, last_turn(event.session_id))
            else:
                bounds = (written or now, *(later.timestamp for later in events[place + 1 :]))
                real = min([now, *(bound for bound in bounds if bound >= earlier)])
            event = replace(event, timestamp=real, before=event.before or event.timestamp)
        elif event.timestamp <= now:
            earlier = max(earlier, event.timestamp)
        corrected.append(event)
    return corrected
