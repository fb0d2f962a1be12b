"""Deletes what an earlier release stored from a machine's words or a copy of a turn, or mistook for a complaint."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from moodloop.capture.sensing import TranscriptSignals
from moodloop.sense.person import judge
from moodloop.sense.person.phrase_classes import says
from moodloop.store.cursors import remove_keeping_cursors
from moodloop.store.records import Instruction, Match, Quality, Rating, Reading, Signal, Tally, message_of
from moodloop.store.signals import Store
from moodloop.text.redact import MARK

_KINDS: tuple[type[Signal], ...] = (Reading, Rating, Instruction, Quality, Match, Tally)


def remove_wrong_signals(store: Store, batch: list[TranscriptSignals]) -> None:
    """Deletes the wrong signals, and the proposals that cite them. Hold the state lock, and save cursors after."""
    read_whole = [transcript for transcript in batch if not transcript.job.previous]
    wrong_ids = {signal.id for transcript in read_whole for signal in _wrongly_stored(store, transcript)}
    if not wrong_ids:
        return
    from moodloop.store.proposals import load_proposals

    store.add(rating for transcript in read_whole for rating in _moved_ratings(store, transcript))
    # First: once the signals are gone, nothing leads to their proposals. The next analysis remakes those that hold up.
    queue = load_proposals(store.home, "pending")
    queue.withdraw(proposal for proposal in queue.all if not wrong_ids.isdisjoint(proposal.meta.signals))
    remove_keeping_cursors(store, lambda record: isinstance(record, Signal) and record.id in wrong_ids)


def _wrongly_stored(store: Store, transcript: TranscriptSignals) -> Iterator[Signal]:
    """A session's signals that must go. That one is not found again is no reason, since the detectors change."""
    stored = [signal for kind in _KINDS for signal in store.signals(kind, transcript.cursor.session_id)]
    machine_written, trimmed = transcript.machine_written, transcript.trimmed
    turns = {turn.id for turn in transcript.turns}
    found_again = {signal.id for turn in transcript.turns for signal in turn.signals}
    by_model = [signal for signal in stored if _is_by_model(signal)]
    paid_for = {each.id for each in by_model} | {each.signal for each in by_model if isinstance(each, Match)}
    for signal in stored:
        if not (message := message_of(signal)):
            # A rating with no message was given by a command, and stays the person's whatever it is about.
            wrong = signal.turn_id in machine_written and signal.turn_id not in turns and not isinstance(signal, Rating)
        elif message in machine_written and message not in trimmed:
            wrong = True
        elif signal.id in found_again or signal.id in paid_for:
            wrong = False
        else:
            wrong = _owns_a_mistake(signal) or (message in trimmed and _strays(signal, trimmed[message]))
        if wrong:
            yield signal


def _moved_ratings(store: Store, transcript: TranscriptSignals) -> Iterator[Rating]:
    """The ratings that a command gave to what was no turn, each for the turn that was the last at the time."""
    no_turns = transcript.machine_written - {turn.id for turn in transcript.turns}
    for event in store.events("rate", session_id=transcript.cursor.session_id):
        rating = store.get(Rating, event.signal)
        earlier = [turn for turn in transcript.turns if turn.timestamp <= event.timestamp]
        if rating and rating.turn_id in no_turns and earlier:
            yield replace(rating, turn_id=earlier[-1].id, timestamp=earlier[-1].timestamp)


def _is_by_model(signal: Signal) -> bool:
    return (isinstance(signal, Rating) and signal.rater == "model") or (
        isinstance(signal, Match) and signal.labeller == "model"
    )


def _owns_a_mistake(signal: Signal) -> bool:
    if not (isinstance(signal, Rating) and signal.source == "implicit" and signal.is_complaint and signal.excerpt):
        return False
    return says("own_fault", signal.excerpt) and judge(signal.excerpt, "Done.").kind in ("neutral", "praise")


def _strays(signal: Signal, typed: str) -> bool:
    """Whether it may rest on more of a message than the part that was typed."""
    if isinstance(signal, Match):
        return signal.labeller == "order"  # the catalogue's matches are made, and withdrawn, by the analysis
    excerpt = signal.excerpt if isinstance(signal, Rating | Instruction) else None
    return not excerpt or any(word not in typed for word in re.findall(r"\w+", excerpt.replace(MARK, " ")))
