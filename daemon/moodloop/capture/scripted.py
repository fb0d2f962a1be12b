"""Applies what only the hook can know: that a script sent a turn's prompt."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from moodloop.capture.sensing import SensedTurn
from moodloop.store.records import Reading, message_of
from moodloop.store.signals import Store
from moodloop_hook.sessions import scripted_file

# A client may compact the conversation between the hook's call and writing the prompt down.
_LONGEST_DELAY = timedelta(minutes=5)


def mark_scripted(store: Store, session_id: str, turns: list[SensedTurn], previous: Reading | None) -> None:
    """Makes such turns headless, with nothing said. The stored reading keeps that once the hook's note is gone."""
    sent = _prompt_times(store, session_id)
    after = previous.timestamp if previous else datetime.min.replace(tzinfo=UTC)
    for turn in turns:
        reading = turn.reading
        known = reading and not reading.headless and store.get(Reading, reading.id)
        noted = any(after < time <= turn.timestamp < time + _LONGEST_DELAY for time in sent)
        if noted or (known and known.headless):
            turn.signals = [signal for signal in turn.signals if not message_of(signal)]
            if reading:
                reading.headless = True
        after = turn.timestamp


def _prompt_times(store: Store, session_id: str) -> list[datetime]:
    with suppress(OSError, ValueError, OverflowError):
        lines = Path(scripted_file(str(store.home.root), session_id)).read_text().split()
        return [datetime.fromtimestamp(int(line) / 1000, UTC) for line in lines]
    return []
