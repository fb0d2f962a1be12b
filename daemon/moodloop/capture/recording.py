"""Stores what was sensed, unless the person has asked moodloop not to know it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from moodloop.capture.pauses import carry_pauses
from moodloop.capture.scripted import mark_scripted
from moodloop.capture.sensing import Sensed, SensedTurn
from moodloop.sense.readings import BASELINE_READINGS, settle
from moodloop.store.config import Config
from moodloop.store.cursors import cursor_of, save_cursor
from moodloop.store.records import Event, Reading, Signal, message_of
from moodloop.store.signals import Store
from moodloop.store.tombstones import Tombstones, load_tombstones

_SHOWN_READINGS = 2  # a footer shows the trend from the one before


@dataclass
class Recorded:
    added: list[Signal] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)  # the session's latest, oldest first
    reply_id: str = ""


def record(store: Store, config: Config, batch: list[Sensed], *, footer_only: bool) -> list[Recorded]:
    """Call with the state lock held. With `footer_only`, readings are worked out and nothing is stored."""
    carry_pauses(store, batch)
    tombstones = load_tombstones(store, config)
    _bury_paused_turns(store, tombstones, batch)
    return [Recorded() if sensed.problem else _record(store, tombstones, sensed, footer_only) for sensed in batch]


def _bury_paused_turns(store: Store, tombstones: Tombstones, batch: list[Sensed]) -> None:
    """A pause knows its session by id. A fork has the same turns under another, so they get a tombstone."""
    ids: set[str] = set()
    for sensed in batch:
        for turn in sensed.turns:
            if tombstones.paused(sensed.cursor.session_id, turn.timestamp):
                ids |= {turn.id, *map(message_of, turn.signals)}
    if fresh := ids - tombstones.turns - {""}:
        store.record(Event(type="forget", timestamp=datetime.now(UTC), turns=tuple(sorted(fresh))))
        tombstones.turns |= fresh


def _record(store: Store, tombstones: Tombstones, sensed: Sensed, footer_only: bool) -> Recorded:
    session_id = sensed.cursor.session_id
    hidden = tombstones.erased if footer_only else tombstones.covers
    turns = [turn for turn in sensed.turns if not hidden(session_id, turn.id, turn.timestamp)]
    earlier = store.readings_of_session(session_id, turns[0].timestamp, _SHOWN_READINGS) if turns else []
    mark_scripted(store, session_id, turns, earlier[-1] if earlier else None)
    readings = _settle_all(store, turns, earlier[-1] if earlier else None)
    reply_id = next((turn.reply_id for turn in reversed(turns) if turn.reading), "")
    recorded = Recorded([], (earlier + readings)[-_SHOWN_READINGS:], reply_id)
    if footer_only:
        return recorded

    # A rating is about the turn before its own, which may be hidden when its own is not.
    signals = [s for turn in turns for s in turn.signals if not hidden(s.session_id, s.turn_id, s.timestamp)]
    recorded.added = store.add([*readings, *signals])
    # The cursor comes last: after a crash before it, the same turns are read again and add nothing. If the
    # cursor that we started from has been dropped meanwhile, the turns before it need reading again too.
    if session_id not in tombstones.sessions and (not sensed.job.known or cursor_of(store, sensed.job.path)):
        save_cursor(store, sensed.job.path, sensed.cursor)
    return recorded


def _settle_all(store: Store, turns: list[SensedTurn], previous: Reading | None) -> list[Reading]:
    baselines: dict[str, list[Reading]] = {}
    readings = []
    for raw in (turn.reading for turn in turns if turn.reading):
        if raw.model not in baselines:
            baselines[raw.model] = store.readings_of_model(raw.model, raw.timestamp, BASELINE_READINGS)
        known = store.get(Reading, raw.id)
        previous = known if known and _same_turn(raw, known) else settle(raw, baselines[raw.model], previous)
        baselines[raw.model].append(previous)
        readings.append(previous)
    return readings


def _same_turn(raw: Reading, known: Reading) -> bool:
    """The baseline moves as history comes in. That alone is no reason to write a reading again."""

    def evidence(reading: Reading) -> set[tuple[str, int | None]]:
        return {(cue.name, cue.step) for cue in reading.cues}

    same = (raw.self_report, raw.findings, raw.tone) == (known.self_report, known.findings, known.tone)
    return same and evidence(raw) <= evidence(known)
