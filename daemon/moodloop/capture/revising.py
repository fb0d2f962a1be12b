"""Brings together what is known of a turn: its own reading, the stored one, and the person's next message."""

from moodloop.capture.sensing import TurnSignals
from moodloop.sense.readings import (
    BASELINE_READINGS,
    reading_id,
    refutation_of,
    settled,
    with_earlier_turns,
    with_refutation,
)
from moodloop.store.records import Rating, Reading
from moodloop.store.signals import Store

Refutations = dict[str, list[str]]  # the names of cues, by the id of the reading that they go on


def refutations_in(store: Store, turns: list[TurnSignals]) -> Refutations:
    found = [turn.refutation for turn in turns if turn.refutation]
    withdrawn = {event.signal for event in store.events("undo")} if found else set()
    return {each.reading_id: each.cues for each in found if each.rating_id not in withdrawn}


def readings_of(
    store: Store, turns: list[TurnSignals], refutations: Refutations, previous: Reading | None
) -> list[Reading]:
    """The turns' readings as they are to be stored. `previous` is the session's reading before them."""
    baselines: dict[str, list[Reading]] = {}
    readings = []
    for raw in (turn.reading for turn in turns if turn.reading):
        if raw.model not in baselines:
            baselines[raw.model] = store.readings_of_model(raw.model, raw.timestamp, BASELINE_READINGS)
        stored = store.get(Reading, raw.id)
        # A stored refutation stays, since it may have come from a fork.
        new = with_refutation(raw, refutations.get(raw.id) or refutation_of(stored or raw))
        if stored:
            new.opinions = stored.opinions
        if stored and _is_same(new, stored):
            previous = stored
        else:
            previous = with_earlier_turns(new, baselines[raw.model], previous)
        baselines[raw.model].append(previous)
        readings.append(previous)
    return readings


def refuted_earlier(store: Store, turns: list[TurnSignals], refutations: Refutations) -> dict[str, Reading]:
    """By id, the revised readings of the refuted turns that these turns cannot replace: older ones, and a fork's."""
    own = {(turn.reading.id, turn.reading.session_id) for turn in turns if turn.reading}
    return {
        key: _revised(store, stored, cues)
        for key, cues in refutations.items()
        if (stored := store.get(Reading, key)) and (key, stored.session_id) not in own and refutation_of(stored) != cues
    }


def withdraw_refutation(store: Store, rating: Rating) -> None:
    """Takes back what a message added to the turn that it rates, once its rating is withdrawn. Hold the state lock."""
    stored = store.get(Reading, reading_id(rating.host, rating.turn_id))
    if stored and rating.message_id and refutation_of(stored):
        store.add([_revised(store, stored, [])])


def _revised(store: Store, stored: Reading, refutation: list[str]) -> Reading:
    before = store.readings_of_session(stored.session_id, stored.timestamp, 1)
    return settled(with_refutation(stored, refutation), before[0] if before else None)


def _is_same(new: Reading, stored: Reading) -> bool:
    """Whether the stored reading says all that the new one does, apart from the baseline, which keeps moving."""

    def evidence(reading: Reading) -> list[tuple[str, int]]:
        return sorted((cue.name, cue.step or 0) for cue in reading.cues if cue.name != "baseline")

    return (new.self_report, new.tone, evidence(new)) == (stored.self_report, stored.tone, evidence(stored))
