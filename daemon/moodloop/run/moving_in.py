"""Takes in signals that were made elsewhere: another machine's `signals/` folder, or PAI's ratings.jsonl."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from pydantic import BaseModel, Field

from moodloop.base.config import Config
from moodloop.base.files import read_text
from moodloop.base.home import Home
from moodloop.base.redact import clip
from moodloop.store import jsonl
from moodloop.store.documents import AnyCase, Moment
from moodloop.store.index import is_newer, rank
from moodloop.store.lock import state_lock
from moodloop.store.records import (
    EXCERPT_LIMIT,
    Coverage,
    Event,
    Instruction,
    Kind,
    Match,
    Pattern,
    Quality,
    Rating,
    Reading,
    Signal,
    signal_id,
)
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import load_tombstones
from moodloop_hook.project import USER_SCOPE

_LINES_TO_RECOGNISE = 20
MAX_UTF16_BYTES = 256 * 1024 * 1024  # such a file is read whole
_OWN_FIELD: dict[str, type[Signal]] = {
    "heuristic": Reading,
    "rating": Rating,
    "violations": Quality,
    "labeller": Match,
    "rule": Pattern,
    "messages": Coverage,
}


class PaiRating(BaseModel):
    timestamp: Moment
    rating: Annotated[int, Field(ge=1, le=10)] | None
    source: Annotated[Literal["explicit", "implicit"], AnyCase] = "explicit"
    session_id: str | None = None
    comment: str | None = None
    sentiment_summary: str | None = None


@dataclass
class Imported:
    added: list[Signal] = field(default_factory=list)
    bad_lines: int = 0
    newer_lines: int = 0


def import_signals(home: Home, config: Config, path: Path) -> Imported | None:
    """None if the file holds no signals of either kind."""
    imported, signals = Imported(), []
    for line in _lines(path):
        try:
            signals.append(_parse(line))
        except (ValueError, RecursionError):
            if is_newer(line):
                imported.newer_lines += 1
            else:
                imported.bad_lines += 1
            if not signals and imported.bad_lines >= _LINES_TO_RECOGNISE:
                return None
    if not (signals or imported.newer_lines):
        return None
    with state_lock(home), open_store(home) as store:
        stones = load_tombstones(store, config)
        # Only the winner among a file's own versions of a signal may compete with ours.
        found = {s.id: s for s in sorted(filter(None, signals), key=rank)}.values()
        kept = [signal for signal in found if not stones.hide_signal(signal) and _is_news(store, signal)]
        for signal in kept:
            if isinstance(signal, Rating | Instruction) and not config.keep_excerpts:
                signal.excerpt = None
        imported.added = store.add(kept)
        for rating_id in (key for read in imported.added if isinstance(read, Coverage) for key in read.withdrawn):
            store.record(Event(type="undo", timestamp=datetime.now(UTC), signal=rating_id))
    return imported


def _lines(path: Path) -> Iterator[bytes]:
    if jsonl.is_utf16(path):
        return (line.encode() for line in read_text(path, MAX_UTF16_BYTES).split("\n") if line.strip())
    return (line for line, _ in jsonl.lines_from(path, unterminated=True))


def _parse(line: bytes) -> Signal | None:
    fields = msgspec.json.decode(line, type=dict[str, Any])
    if is_newer(line):
        raise ValueError("a newer format")
    if {"v", "type"} <= fields.keys():
        raise ValueError("an event, which may have a rating but is not PAI's")
    if "turn_id" not in fields:
        return _from_pai(PaiRating.model_validate({key.strip().lower(): value for key, value in fields.items()}))
    kind = next((kind for name, kind in _OWN_FIELD.items() if name in fields), Instruction)
    return msgspec.convert(fields, kind)


def _from_pai(row: PaiRating) -> Rating | None:
    if row.rating is None:  # how PAI marks a neutral message
        return None
    kind: Kind = "frustrated" if row.rating <= 3 else "correction" if row.rating == 4 else "neutral"
    said = clip(row.comment or "", EXCERPT_LIMIT)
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
        sentiment_summary=clip(row.sentiment_summary or "", EXCERPT_LIMIT),
        excerpt=said or None,
        rater="person" if row.source == "explicit" else "model",
    )


def _is_news(store: Store, signal: Signal) -> bool:
    """Ours stands against a copy of equal rank. A typed rating that PAI saw is in the session's transcript too."""
    if known := store.get(type(signal), signal.id):
        return rank(signal) > rank(known)
    if not (isinstance(signal, Rating) and signal.host == "pai" and signal.source == "explicit"):
        return True
    ours = (rating for rating in store.signals(Rating, signal.session_id) if rating.host != "pai")
    return not any(rating.source == "explicit" and rating.rating == signal.rating for rating in ours)
