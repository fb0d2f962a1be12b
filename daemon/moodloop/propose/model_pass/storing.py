"""Stores a model's answer as soon as it comes, so that no call is paid for twice.

The person may have forgotten a session, or typed a rating, while the model was thinking.
"""

from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec.structs import replace

from moodloop.capture.revising import revise, withdraw_refutation
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.model_pass.answer import Ratings, ReviewingAnswer
from moodloop.propose.model_pass.checking import CheckedAnswer, check_answer, coverage_of
from moodloop.propose.model_pass.conversation import ShownTurn
from moodloop.propose.model_pass.model_input import ModelInput
from moodloop.propose.model_pass.plan import Batch, ReadableSessions
from moodloop.propose.model_pass.sendable import still_sendable
from moodloop.sense.labelling import signs_of
from moodloop.sense.matches import pattern_of
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.records import Event, Instruction, Match, Pattern, Rating, Reading, subject_of
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import load_tombstones

_SLIPS = 0.1  # the share of a batch's messages


def store_silent(home: Home, turns: list[ShownTurn], inputs: AnalysisInputs) -> None:
    """Records that these turns, which have nothing to show, have been read for every rule."""
    if turns:
        with state_lock(home), open_store(home) as store:
            turns = still_sendable(turns, load_tombstones(store, inputs.config))
            store.add(coverage_of(turns, _patterns_of_rules(inputs), CheckedAnswer()))


def store_answer(
    home: Home,
    batch: Batch,
    model_input: ModelInput,
    answer: ReviewingAnswer,
    ratings: Ratings,
    sessions: ReadableSessions,
) -> list[str]:
    """Stores it, and returns a line for each rule that was refused. `batch` keeps the turns that count as read."""
    config = sessions.inputs.config
    with state_lock(home), open_store(home) as store:
        tombstones = load_tombstones(store, config)
        if any(map(tombstones.covers_signal, model_input.signals)):
            batch.turns = []  # any part of the answer may tell of what has been forgotten
            return []
        stored = {pattern.pattern: pattern for pattern in store.signals(Pattern)}
        cleared = _store_opinions(store, answer, model_input)
        checked = check_answer(answer, model_input, stored, config.proposals, cleared)
        if config.light.backend != "none":
            pairs = ((model_input.ratings[key], rating) for key, rating in ratings.items())
            read = sessions.inputs.matches.messages_read
            checked.withdrawn = _store_ratings(store, config, [p for p in pairs if p[0].message_id not in read])
        if not config.keep_excerpts:
            checked.signals = [replace(s, excerpt=None) if isinstance(s, Instruction) else s for s in checked.signals]
        batch.turns = still_sendable(_attended_to(batch, model_input, ratings), tombstones)
        store.add([*_overruled(batch, checked, model_input, sessions), *checked.signals])
        # Last: after a crash before it, the same turns are read again.
        store.add(coverage_of(batch.turns, model_input.patterns.values(), checked))
    return checked.refusals


def _attended_to(batch: Batch, model_input: ModelInput, ratings: Ratings) -> list[ShownTurn]:
    """The turns that count as read. An answer that leaves out more than a few messages has not read those."""
    left_out = {blank.id for key, blank in model_input.ratings.items() if key not in ratings}
    if len(left_out) <= _SLIPS * len(model_input.ratings):
        return batch.turns
    return [turn for turn in batch.turns if not any(e.rating and e.rating.id in left_out for e in turn.entries)]


def _store_opinions(store: Store, answer: ReviewingAnswer, model_input: ModelInput) -> set[str]:
    """Revises the readings that the model judged, and returns the ids of those that are left with no fault."""
    cleared = set()
    for shown, opinions in answer.opinions(model_input.doubts):
        if stored := store.get(Reading, shown.id):  # a later turn may have changed it meanwhile
            reading = revise(store, replace(stored, opinions=opinions))
            if not signs_of(reading):
                cleared.add(reading.id)
    return cleared


def _store_ratings(store: Store, config: Config, pairs: list[tuple[Rating, Rating | None]]) -> set[str]:
    """Stores the model's ratings, and returns the ids of the heuristic ones that it withdrew."""
    withdrawn = {event.signal for event in store.events("undo")}
    ratings, overruled = [], set()
    for blank, rating in pairs:
        guess = store.get(Rating, blank.id)
        if blank.id in withdrawn or (guess and (guess.source == "explicit" or guess.rater != "heuristic")):
            continue
        if rating and guess:  # it keeps the sentences that held the complaint, and its session, forks aside
            excerpt = rating.excerpt and (guess.excerpt or rating.excerpt)
            rating = replace(rating, session_id=guess.session_id, project=guess.project, excerpt=excerpt)
        if rating:  # a summary may well quote
            ratings.append(rating if config.keep_excerpts else replace(rating, excerpt=None, sentiment_summary=""))
        elif guess:
            store.record(Event(type="undo", timestamp=datetime.now(UTC), signal=guess.id))
            withdraw_refutation(store, guess)
            overruled.add(guess.id)
    store.add(ratings)
    return overruled


def _overruled(
    batch: Batch, checked: CheckedAnswer, model_input: ModelInput, sessions: ReadableSessions
) -> Iterator[Match]:
    """The matches that this reading did not repeat, of lost patterns and of rules, whose "before" it now gives."""
    repeated = {signal.id for signal in checked.signals}
    turns, lost = {turn.id for turn in batch.turns}, sessions.lost_patterns
    shown = {subject_of(entry.signal) for entry in batch.entries}
    for pattern in lost | (_patterns_of_rules(sessions.inputs) & set(model_input.patterns.values())):
        for match in sessions.inputs.matches.of(pattern):
            read = match.turn_id in turns if pattern in lost else subject_of(match) in shown
            if read and match.labeller == "model" and match.id not in repeated:
                yield replace(match, withdrawn=True)


def _patterns_of_rules(inputs: AnalysisInputs) -> set[str]:
    return {pattern_of(rule, inputs.rules) for rule in inputs.rules.active}
