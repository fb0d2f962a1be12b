"""Deletes what an earlier release stored from words that were not the person's, or from a copy of a turn."""

from collections.abc import Iterator

from moodloop.run.sensing import Sensed
from moodloop.store.cursors import load_cursors, save_cursor
from moodloop.store.records import Instruction, Match, Quality, Rating, Reading, Signal, message_of
from moodloop.store.signals import Store

_SENSED_KINDS: tuple[type[Signal], ...] = (Reading, Rating, Instruction, Quality, Match)


def remove_disowned(store: Store, batch: list[Sensed]) -> None:
    """Hold the state lock, and call this before the batch's cursors are saved."""
    doomed = {signal.id: signal for sensed in batch if sensed.disowned for signal in _wrongly_stored(store, sensed)}
    if not doomed:
        return
    from moodloop.analyse.page import is_untouched
    from moodloop.store.proposals import load_proposals

    for proposal in load_proposals(store.home).all:  # the next analysis makes it again, if enough evidence is left
        if proposal.status == "pending" and is_untouched(proposal) and doomed.keys() & set(proposal.meta.signals):
            proposal.path.unlink(missing_ok=True)
    cursors = load_cursors(store)
    store.remove(lambda record: isinstance(record, Signal) and record.id in doomed)
    for path, cursor in cursors.items():  # a rewritten signal file drops them all
        save_cursor(store, path, cursor)


def _wrongly_stored(store: Store, sensed: Sensed) -> Iterator[Signal]:
    stored = [signal for kind in _SENSED_KINDS for signal in store.signals(kind, sensed.cursor.session_id)]
    turns = {turn.id for turn in sensed.turns}
    found_again = {signal.id for turn in sensed.turns for signal in turn.signals}
    by_model = [signal for signal in stored if _is_by_model(signal)]
    paid_for = {each.id for each in by_model} | {each.signal for each in by_model if isinstance(each, Match)}
    for signal in stored:
        if not (message := message_of(signal)):
            # A rating with no message was given by a command, and stays the person's whatever it is about.
            wrong = signal.turn_id in sensed.disowned and signal.turn_id not in turns and not isinstance(signal, Rating)
        elif message in sensed.trimmed:
            wrong = signal.id not in found_again and signal.id not in paid_for and not _follows_its_signal(signal)
        else:
            wrong = message in sensed.disowned
        if wrong:
            yield signal


def _is_by_model(signal: Signal) -> bool:
    return (isinstance(signal, Rating) and signal.rater == "model") or (
        isinstance(signal, Match) and signal.labeller == "model"
    )


def _follows_its_signal(signal: Signal) -> bool:
    """The catalogue's matches are made, and withdrawn, by the analysis."""
    return isinstance(signal, Match) and signal.labeller != "order"
