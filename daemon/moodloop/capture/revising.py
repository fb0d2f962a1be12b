"""Brings together what is known of a turn: its own reading, the stored one, and the person's next message."""

from collections.abc import Sequence

from msgspec.structs import replace

from moodloop.capture.sensing import TurnSignals
from moodloop.sense.readings import BASELINE_READINGS, refutation_of, settled, with_earlier_turns, with_refutation
from moodloop.sense.refutation import refuting_cues
from moodloop.store.records import Rating, Reading, Withdrawal, rating_id_of
from moodloop.store.signals import Store
from moodloop.store.withdrawals import Withdrawals

_NEARBY = 200  # readings before a message, of all the sessions that ran beside it

Refuted = dict[str, tuple[list[str], str]]  # by a reading's id, the names of the cues and the id of the rating


def refuted_in(store: Store, turns: list[TurnSignals]) -> Refuted:
    """What the turns' prompts refute. A turn that was paused or forgotten has no reading, and so counts in no row."""
    found = [turn.refutation for turn in turns if turn.refutation]
    withdrawn = {event.signal for event in store.events("undo")} if found else set()
    read = {turn.reading.id for turn in turns if turn.reading}
    refuted: Refuted = {}
    for each in found:
        if each.rating_id not in withdrawn and (each.reading_id in read or store.get(Reading, each.reading_id)):
            before = store.get(Reading, each.follows)
            row = refuted[each.follows][0] if each.follows in refuted else refutation_of(before) if before else []
            refuted[each.reading_id] = refuting_cues(each.is_claim, len(row)), each.rating_id
    return refuted


def revise_refuted(store: Store, turns: list[TurnSignals], refuted: Refuted) -> None:
    """Revises the refuted readings that those of these turns will not replace: older ones, and a fork's."""
    own = {(turn.reading.id, turn.reading.session_id) for turn in turns if turn.reading}
    for key, (cues, rating_id) in refuted.items():
        stored = store.get(Reading, key)
        if stored and (key, stored.session_id) not in own and refutation_of(stored) != cues:
            revise(store, with_refutation(stored, cues, rating_id))


def readings_of(store: Store, turns: list[TurnSignals], refuted: Refuted, previous: Reading | None) -> list[Reading]:
    """The turns' readings as they are to be stored. `previous` is the session's reading before them."""
    baselines: dict[str, list[Reading]] = {}
    readings, withdrawals = list[Reading](), store.withdrawals()
    for new in (turn.reading for turn in turns if turn.reading):
        if new.model not in baselines:
            baselines[new.model] = store.readings_of_model(new.model, new.timestamp, BASELINE_READINGS)
        if stored := store.get(Reading, new.id):  # its refutation stays, since that may have come from a fork
            new = with_refutation(new, refutation_of(stored), stored.refuted_by)
            new.opinions = stored.opinions
        if new.id in refuted:
            new = with_refutation(new, *refuted[new.id])
        is_in_a_row = withdrawals.all and len(refutation_of(new)) > 1
        older = store.readings_of_session(new.session_id, turns[0].timestamp, _NEARBY) if is_in_a_row else []
        new = _marked(new, older + readings, withdrawals)
        if stored and _is_same(new, stored):
            previous = settled(replace(stored, withdrawn=new.withdrawn, attempts=new.attempts), previous)
        else:
            previous = with_earlier_turns(new, baselines[new.model], previous)
        baselines[new.model].append(previous)
        readings.append(previous)
    return readings


def revise(store: Store, reading: Reading) -> Reading:
    """Stores a reading whose cues or opinions have changed, and returns it settled. Hold the state lock.

    Accuracy is smoothed over the session, so the readings after it change too.
    """
    session, withdrawals = store.signals(Reading, reading.session_id), store.withdrawals()
    index = [each.id for each in session].index(reading.id)
    revised = session[:index]
    for each in (reading, *session[index + 1 :]):
        revised.append(settled(_marked(each, revised, withdrawals), revised[-1] if revised else None))
    store.add(revised[index:])
    return revised[index]


def withdraw_refutation(store: Store, rating: Rating) -> None:
    """Takes back what a message added to a reading, once its rating is withdrawn. Hold the state lock.

    The later attempts at that problem then begin a new row.
    """
    for reading in store.latest(Reading, _NEARBY, until=rating.timestamp):
        if reading.refuted_by == rating.id:
            session = store.signals(Reading, reading.session_id)
            row = [each for each in session if each.timestamp > reading.timestamp and refutation_of(each)]
            store.add(with_refutation(each, refutation_of(each)[:n], each.refuted_by) for n, each in enumerate(row, 1))
            revise(store, with_refutation(reading, [], ""))


def follow_withdrawals(store: Store) -> None:
    """Revises the readings that lag behind a withdrawal or its undoing, wherever that was made. Hold the state lock."""
    withdrawals = store.withdrawals()
    for record in (record for record in store.stored(Withdrawal) if not record.patterns):
        named = store.get(Reading, record.subject)
        said = store.get(Rating, rating_id_of(record.host, record.message_id)) or record
        for reading in [named] if named else store.latest(Reading, _NEARBY, until=said.timestamp):
            if reading.withdrawn != withdrawals.of_reading(reading.id, reading.refuted_by):
                revise(store, reading)


def _marked(reading: Reading, earlier: Sequence[Reading], withdrawals: Withdrawals) -> Reading:
    """The reading, saying what is withdrawn of it and of the `earlier` attempts of its row. It has a cue for each."""
    row = zip(range(1, len(refutation_of(reading))), filter(refutation_of, reversed(earlier)), strict=False)
    attempts = next((since for since, each in row if withdrawals.of_reading(each.id, each.refuted_by)), 0)
    return replace(reading, withdrawn=withdrawals.of_reading(reading.id, reading.refuted_by), attempts=attempts)


def _is_same(new: Reading, stored: Reading) -> bool:
    """Whether the stored reading says all that the new one does, apart from the baseline, which keeps moving."""

    def evidence(reading: Reading) -> list[tuple[str, int]]:
        return sorted((cue.name, cue.step or 0) for cue in reading.cues if cue.name != "baseline")

    is_alike = (new.self_report, new.tone, new.unrated) == (stored.self_report, stored.tone, stored.unrated)
    return is_alike and evidence(new) == evidence(stored)
