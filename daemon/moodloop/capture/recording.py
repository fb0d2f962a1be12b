"""Stores what was sensed, unless the person has asked moodloop not to know it."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from moodloop.capture.revising import readings_of, refuted_in, revise_refuted
from moodloop.capture.sensing import TranscriptSignals, TurnSignals
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor, cursor_of, drop_cursor, save_cursor
from moodloop.store.records import Event, Quality, Rating, Reading, Signal, message_of
from moodloop.store.signals import Store
from moodloop.store.tombstones import Tombstones, load_tombstones
from moodloop.store.unscored import Unscored
from moodloop_hook.hosts import fork_of
from moodloop_hook.sessions import scripted_file

_SHOWN_READINGS = 2  # a footer shows the trend from the one before
_LONGEST_DELAY = timedelta(minutes=5)  # a client may compact between the hook's call and writing the prompt down


def tombstones_for(store: Store, config: Config, batch: list[TranscriptSignals]) -> Tombstones:
    """The tombstones, once they also cover the batch's paused turns and their forks. Hold the state lock."""
    _carry_pauses(store, batch)
    tombstones, ids = load_tombstones(store, config), set[str]()
    # A pause knows its session by id. A fork has the same turns under another, so they get a tombstone.
    for transcript in batch:
        session_id = transcript.cursor.session_id
        # So do those of a session that was forgotten while its turns were misread, and so stored under other ids.
        is_misread = session_id in tombstones.sessions and not tombstones.turns.isdisjoint(transcript.machine_written)
        # And those with which a session has gone on since it was forgotten.
        forgets = store.events("forget", session_id=session_id) if session_id in tombstones.sessions else []
        for turn in transcript.turns:
            is_unlisted = is_misread or any(event.timestamp <= turn.timestamp for event in forgets)
            is_forgotten = is_unlisted and not (turn.reading and store.get(Reading, turn.reading.id))
            if is_forgotten or tombstones.is_paused(session_id, turn.timestamp):
                # "Make that a rule" has signals of the message before it, which may be from before the pause.
                own = (s for s in turn.signals if isinstance(s, Rating) or s.turn_id == turn.id)
                ids |= {turn.id, *map(message_of, own)}
    if new := ids - tombstones.turns - {""}:
        store.record(Event(type="forget", timestamp=datetime.now(UTC), turns=tuple(sorted(new))))
        tombstones.turns |= new
    return tombstones


def note_unscored(store: Store, tombstones: Tombstones, batch: list[TranscriptSignals]) -> Unscored:
    """The unscored sessions, once they include the batch's. Hold the state lock, and store its signals afterwards."""
    unscored = Unscored(store.home)
    turns = ((each.cursor.session_id, turn) for each in batch for turn in each.turns if turn.score_later)
    unscored.change(add={key for key, turn in turns if not tombstones.covers(key, turn.id, turn.timestamp)})
    return unscored


def hold_back_copied_scores(store: Store, unscored: Unscored, transcript: TranscriptSignals) -> None:
    """Leaves the scores of a fork's copied turns for later, since an unscored session may have first claim to them."""
    session_id = transcript.cursor.session_id
    for turn in transcript.turns if unscored else ():
        if turn.reading and any(isinstance(s, Quality) and not store.get(Quality, s.id) for s in turn.signals):
            stored = store.get(Reading, turn.reading.id)
            if stored and stored.session_id != session_id:
                turn.signals = [signal for signal in turn.signals if not isinstance(signal, Quality)]
                unscored.change(add=[session_id])


def record(
    store: Store, tombstones: Tombstones, transcript: TranscriptSignals, *, footer_only: bool
) -> tuple[list[Signal], list[Reading], str]:
    """Stores a transcript's signals and its cursor, unless `footer_only`. Hold the state lock.

    Returns the signals that are new, the session's latest readings, and the id of the reply that the last is of.
    """
    job, session_id = transcript.job, transcript.cursor.session_id
    hidden = tombstones.is_deleted if footer_only else tombstones.covers
    turns = [turn for turn in transcript.turns if not hidden(session_id, turn.id, turn.timestamp)]
    for turn in turns:
        if any(hidden(session_id, *each) for each in turn.rests_on):
            turn.reading = turn.alone
    _mark_scripted(store, session_id, turns)
    refuted = refuted_in(store, turns)
    if not footer_only:
        revise_refuted(store, turns, refuted)
    earlier = store.readings_of_session(session_id, turns[0].timestamp, _SHOWN_READINGS) if turns else []
    readings = readings_of(store, turns, refuted, earlier[-1] if earlier else None)
    reply_id = next((turn.reply_id for turn in reversed(turns) if turn.reading), "")
    added = []
    if not footer_only:
        # A rating is about the turn before its own, which may be hidden when its own is not.
        signals = [s for turn in turns for s in turn.signals if not hidden(s.session_id, s.turn_id, s.timestamp)]
        added = store.add([*readings, *signals])
        # The cursor comes last: after a crash before it, the same turns are read again and add nothing. If the
        # cursor that we started from has been dropped meanwhile, the turns before it need reading again too.
        if session_id not in tombstones.sessions and (not job.previous or cursor_of(store, job.key)):
            save_cursor(store, job.key, transcript.cursor)
            for key in job.other_keys:  # a transcript that its host has compressed or converted is still one
                drop_cursor(store, key)
    return added, (earlier + readings)[-_SHOWN_READINGS:], reply_id


def _carry_pauses(store: Store, batch: list[TranscriptSignals]) -> None:
    """Pauses the forks of a paused session, from the same moment, so as to cover the turns that they copied."""
    if not (switches := [event for event in store.events("off", "on") if event.session_id]):
        return
    forks = filter(None, (_fork(transcript.cursor) for transcript in batch))
    for forked, parent, session_id in sorted(forks):  # a fork of a fork comes after it
        last = [event for event in switches if event.session_id == parent and event.timestamp <= forked][-1:]
        if not (last and last[0].type == "off"):
            continue
        # If it has been switched since, by the hook or by the person, that stands.
        if not any(event.session_id == session_id and event.timestamp >= last[0].timestamp for event in switches):
            switches.append(Event(type="off", timestamp=last[0].timestamp, session_id=session_id))
            store.record(switches[-1])


def _fork(cursor: Cursor) -> tuple[datetime, str, str] | None:
    """For a session that is a fork: when it was made, from which session, and its own id."""
    parent, when = fork_of(cursor.host, cursor.path, cursor.session_id)
    forked = datetime.fromtimestamp(cursor.modified_ns / 1e9, UTC)
    with suppress(ValueError):
        forked = datetime.fromisoformat(when).astimezone(UTC)
    return (forked, parent, cursor.session_id) if parent else None


def _mark_scripted(store: Store, session_id: str, turns: list[TurnSignals]) -> None:
    """Makes a turn headless if the hook saw a script send its prompt. The stored reading outlasts the hook's note."""
    sent = []
    with suppress(OSError, ValueError, OverflowError):
        lines = Path(scripted_file(str(store.home.root), session_id)).read_bytes().split()
        sent = [datetime.fromtimestamp(int(line) / 1000, UTC) for line in lines]
    previous = store.readings_of_session(session_id, turns[0].timestamp, 1) if turns and sent else []
    after = previous[0].timestamp if previous else datetime.min.replace(tzinfo=UTC)
    for turn in turns:
        reading = turn.reading
        stored = reading and not reading.headless and store.get(Reading, reading.id)
        noted = any(after < time <= turn.timestamp < time + _LONGEST_DELAY for time in sent)
        if noted or (stored and stored.headless):
            turn.signals = [signal for signal in turn.signals if not message_of(signal)]
            turn.refutation = None
            if reading:
                reading.headless = True
        after = turn.timestamp
