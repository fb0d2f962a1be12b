"""Carries a pause into the forks of a paused session, where the hook has not already."""

from contextlib import suppress
from datetime import UTC, datetime

from moodloop.capture.sensing import Sensed
from moodloop.store.records import Event
from moodloop.store.signals import Store
from moodloop_hook.forks import fork_of


def carry_pauses(store: Store, batch: list[Sensed]) -> None:
    """Call with the state lock held. A fork's pause dates from its origin's, and so covers the turns it copied."""
    switches = [event for event in store.events("off", "on") if event.session_id]
    if not switches:
        return
    for forked, parent, session_id in sorted(filter(None, map(_fork, batch))):  # a fork of a fork comes after it
        last = [event for event in switches if event.session_id == parent and event.timestamp <= forked][-1:]
        if not (last and last[0].type == "off"):
            continue
        # If it has been switched since, by the hook or by the person, that stands.
        if not any(event.session_id == session_id and event.timestamp >= last[0].timestamp for event in switches):
            switches.append(Event(type="off", timestamp=last[0].timestamp, session_id=session_id))
            store.record(switches[-1])


def _fork(sensed: Sensed) -> tuple[datetime, str, str] | None:
    """When it was made, from which session, and its own id."""
    session_id = sensed.cursor.session_id
    parent, when = fork_of(sensed.cursor.host, sensed.job.path, session_id)
    forked = datetime.fromtimestamp(sensed.cursor.modified_ns / 1e9, UTC)
    with suppress(ValueError):
        forked = datetime.fromisoformat(when).astimezone(UTC)
    return (forked, parent, session_id) if parent else None
