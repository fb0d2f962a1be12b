"""Takes in signals that were made elsewhere: another machine's `signals/` folder, or PAI's ratings.jsonl."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from pydantic import BaseModel, Field

from moodloop.importers import ImportResult
from moodloop.rules.guard import refuse_agent_shell
from moodloop.store import jsonl
from moodloop.store.config import Config
from moodloop.store.documents import AnyCase, Moment
from moodloop.store.event_files import add_events
from moodloop.store.home import Home
from moodloop.store.index import SIGNAL_FILES, path_of, rank
from moodloop.store.lock import state_lock
from moodloop.store.records import (
    EXCERPT_LIMIT,
    Coverage,
    Event,
    Instruction,
    Rating,
    RatingKind,
    Signal,
    Tally,
    signal_id,
)
from moodloop.store.signals import Store, open_store
from moodloop.store.summaries import Summary, summaries
from moodloop.store.tombstones import load_tombstones
from moodloop.text.formatting import count
from moodloop.text.redact import MARK, redacted_excerpt
from moodloop_hook.project import USER_SCOPE

_LINES_TO_RECOGNISE = 20


class PaiRating(BaseModel):
    timestamp: Moment
    rating: Annotated[int, Field(ge=1, le=10)] | None
    source: Annotated[Literal["explicit", "implicit"], AnyCase] = "explicit"
    session_id: str | None = None
    comment: str | None = None
    sentiment_summary: str | None = None


def import_signals(home: Home, config: Config, path: Path, result: ImportResult) -> list[Signal]:
    """Stores a file's signals or PAI ratings, if it holds any. Returns those that were left out as forgotten."""
    signals, bad_lines, newer_lines = [], 0, 0
    for line in jsonl.all_lines(path):
        try:
            signals.append(_parse(line))
        except (ValueError, RecursionError):
            if jsonl.is_newer(line):
                newer_lines += 1
            else:
                bad_lines += 1
            if not signals and bad_lines >= _LINES_TO_RECOGNISE:
                return []
    if not (signals or newer_lines):
        return []
    refuse_agent_shell("learn SIGNALS")  # ratings are taken for the person's own
    with state_lock(home), open_store(home) as store:
        tombstones = load_tombstones(store, config)
        # Only the winner among a file's own versions of a signal may compete with ours.
        found = {s.id: s for s in sorted(filter(None, signals), key=rank)}.values()
        kept = [signal for signal in found if not tombstones.covers_signal(signal) and _is_new(store, signal)]
        for signal in kept:
            if isinstance(signal, Rating | Instruction) and not config.keep_excerpts:
                signal.excerpt = None
        added = store.add([*kept, *_completed_tallies(store, found)])
        withdrawn = (key for read in added if isinstance(read, Coverage) for key in read.withdrawn)
        add_events(store, [Event(type="undo", timestamp=datetime.now(UTC), signal=key) for key in withdrawn])
    result.files.add(str(path))
    result.added.update(map(type, added))
    if bad_lines:
        result.bad_lines[str(path)] = bad_lines
    if newer_lines:
        result.problems.append(f"{path}: {count(newer_lines, 'record')} from a newer moodloop left out")
    return list(filter(tombstones.is_signal_deleted, found))


def _typed_in_pai(ratings: list[Rating]) -> list[Rating]:
    return [rating for rating in ratings if rating.host == "pai" and rating.source == "explicit"]


_TYPED_IN_PAI = Summary("typed in PAI", (Rating,), list[Rating], _typed_in_pai)


def drop_doubled_ratings(store: Store) -> None:
    """Deletes PAI's copy of each typed rating whose transcript has been read since. Hold the state lock."""
    typed = chain.from_iterable(summaries(store, _TYPED_IN_PAI).values())
    if doubled := {rating.id for rating in typed if _is_doubled(store, rating)}:
        path = path_of(store.home, SIGNAL_FILES[Rating])
        jsonl.keep_lines(path, lambda line: not ((rating := jsonl.parse_signal(line)) and rating.id in doubled))
        store.follow_files()


def _completed_tallies(store: Store, signals: Iterable[Signal]) -> Iterator[Tally]:
    """Our tallies of the same turns, with the expectations that only the other machine has counted."""
    for theirs in signals:
        if isinstance(theirs, Tally) and (ours := store.get(Tally, theirs.id)):
            yield ours.with_others_of(theirs, ours.keys)


def _parse(line: bytes) -> Signal | None:
    if signal := jsonl.parse_signal(line):
        return signal
    fields = msgspec.json.decode(line, type=dict[str, Any])
    if jsonl.is_newer(line) or {"v", "type"} <= fields.keys() or "turn_id" in fields:
        raise ValueError("not PAI's, whatever rating it has: a newer record, an event or a damaged signal")
    return _from_pai(PaiRating.model_validate({key.strip().lower(): value for key, value in fields.items()}))


def _from_pai(row: PaiRating) -> Rating | None:
    if row.rating is None:  # how PAI marks a neutral message
        return None
    kind: RatingKind = "frustrated" if row.rating <= 3 else "correction" if row.rating == 4 else "neutral"
    said = redacted_excerpt(row.comment or "", EXCERPT_LIMIT)
    row_id = signal_id("pai", str(row.timestamp.timestamp()), row.session_id or "", str(row.rating), row.source, said)
    return Rating(
        id=row_id,
        timestamp=row.timestamp,
        host="pai",
        session_id=row.session_id or f"pai-{row.timestamp.date()}",
        turn_id=row_id,
        project=USER_SCOPE,  # PAI does not record one
        rating=row.rating,
        source=row.source,
        kind="praise" if row.rating >= 7 else kind,
        sentiment_summary=redacted_excerpt(row.sentiment_summary or "", EXCERPT_LIMIT),
        excerpt=said or None,
        rater="person" if row.source == "explicit" else "model",
    )


def _is_new(store: Store, signal: Signal) -> bool:
    """Whether the signal adds anything. Ours stands against a copy of equal rank."""
    if stored := store.get(type(signal), signal.id):
        return rank(signal) > rank(stored)
    return not (_is_doubled(store, signal) or _has_another_id(store, signal))


def _has_another_id(store: Store, signal: Signal) -> bool:
    """Whether a PAI rating is stored under another id. Ids come from its words, and an older release hid fewer."""
    if not (isinstance(signal, Rating) and signal.host == "pai" and MARK in (signal.excerpt or "")):
        return False
    stored = store.signals(Rating, signal.session_id)
    return any((rating.timestamp, rating.excerpt) == (signal.timestamp, signal.excerpt) for rating in stored)


def _is_doubled(store: Store, signal: Signal) -> bool:
    """Whether it is PAI's copy of a typed rating that we have from the session's transcript."""
    if not (isinstance(signal, Rating) and signal.host == "pai" and signal.source == "explicit"):
        return False
    ours = (r for r in (*store.signals(Rating, signal.session_id), *store.withdrawn_ratings()) if r.host != "pai")
    return (signal.session_id, "explicit", signal.rating) in {(r.session_id, r.source, r.rating) for r in ours}
