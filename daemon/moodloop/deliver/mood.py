"""What a person can look at and change from inside a session: its readings, its ratings and whether to record."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from moodloop.deliver.footers import footer_readings, revise_footers
from moodloop.deliver.prepared import paused_sessions
from moodloop.errors import MoodloopError
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.records import EXCERPT_LIMIT, Event, EventType, Rating, Reading, place_of, signal_id
from moodloop.store.signals import open_store
from moodloop.text.redact import redacted_excerpt


@dataclass
class SessionReadings:
    id: str
    readings: list[Reading]  # oldest first
    ratings: list[Rating]
    recorded: bool  # False when the readings are only the last two, kept for the footer


def find_session(home: Home, prefix: str | None, also: Iterable[str] = ()) -> str:
    """The id, known or in `also`, that begins with `prefix`. With none, that of the session with the latest turn."""
    live = footer_readings(home)
    with open_store(home) as store:
        if prefix is not None:
            return store.find_session(prefix, [*live, *paused_sessions(home), *also])
        latest = store.latest(Reading) + [readings[-1] for readings in live.values()]
    if not latest:
        raise MoodloopError("no session has been read yet; run `moodloop install` or `moodloop learn`")
    return max(latest, key=lambda reading: reading.timestamp).session_id


def load_session(home: Home, config: Config, session_id: str) -> SessionReadings:
    if config.analytics is False and (live := footer_readings(home).get(session_id)):
        return SessionReadings(session_id, live, [], recorded=False)
    with open_store(home) as store:
        return SessionReadings(
            session_id, store.signals(Reading, session_id), store.signals(Rating, session_id), recorded=True
        )


def rate(home: Home, config: Config, session_id: str, number: int, reason: str) -> None:
    """Store the person's rating of the session's last turn."""
    from moodloop.sense.person import judge

    if config.analytics is False:
        raise MoodloopError("analytics are off, so no rating is kept; `mood enable-analytics` turns them on")
    if session_id in paused_sessions(home):
        raise MoodloopError("this session is not being recorded; `mood on` starts again")
    # Judged as if it had been typed after a reply, so that both ways of rating name the same cause.
    typed = judge(f"{number}/10 - {redacted_excerpt(reason, EXCERPT_LIMIT)}", previous="Done.")
    now = datetime.now(UTC)
    with state_lock(home), open_store(home) as store:
        readings = store.signals(Reading, session_id)
        if not readings:
            raise MoodloopError("this session has no finished turn to rate yet")
        turn = readings[-1]
        rating = Rating(
            **place_of(turn),
            id=signal_id("rating", turn.host, turn.turn_id, now.isoformat()),
            rating=number,
            source="explicit",
            kind=typed.kind,
            cause=typed.cause,
            sentiment_summary=typed.summary,
            excerpt=typed.excerpt if config.keep_excerpts else None,
            rater="person",
        )
        store.add([rating])
        store.record(_event_about(rating, "rate", now))


def undo_rating(home: Home, session_id: str) -> Rating:
    """Withdraw the session's last rating, whether it was typed or inferred."""
    from moodloop.capture.revising import withdraw_refutation

    with state_lock(home), open_store(home) as store:
        ratings = store.signals(Rating, session_id)
        if not ratings:
            raise MoodloopError("this session has no rating to withdraw")
        store.record(_event_about(ratings[-1], "undo", datetime.now(UTC)))
        withdraw_refutation(store, ratings[-1])
        revise_footers(store)
    return ratings[-1]


def set_recording(home: Home, session_id: str, *, on: bool) -> None:
    """Pause or resume a session. The event keeps the turns in between from a later `learn`."""
    with open_store(home) as store:
        store.record(Event(type="on" if on else "off", timestamp=datetime.now(UTC), session_id=session_id))


def _event_about(rating: Rating, kind: EventType, now: datetime) -> Event:
    return Event(
        type=kind,
        timestamp=now,
        host=rating.host,
        session_id=rating.session_id,
        project=rating.project,
        signal=rating.id,
        rating=rating.rating if kind == "rate" else None,
    )
