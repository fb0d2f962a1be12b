"""Stores a model's answer as soon as it comes, so that no call is paid for twice.

The person may have forgotten a session, or typed a rating, while the model was thinking.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from msgspec.structs import replace as copy_with

from moodloop.propose.existing import Existing
from moodloop.propose.model_pass.answer import Answer
from moodloop.propose.model_pass.conversation import Entry, Passage
from moodloop.propose.model_pass.plan import Batch, Record
from moodloop.propose.model_pass.question import Question
from moodloop.propose.model_pass.vetting import Vetted, coverage_of, vet
from moodloop.sense.matches import pattern_of, subject_of
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.records import Event, Instruction, Match, Pattern, Rating, Signal
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import Tombstones, load_tombstones

_SLIPS = 0.1  # the share of a batch's messages


def still_sendable(passages: list[Passage], tombstones: Tombstones) -> list[Passage]:
    return [
        replace(passage, entries=[entry for entry in passage.entries if not _is_gone(tombstones, entry)])
        for passage in passages
        if not tombstones.covers_signal(passage.turn)
    ]


def keep_silent(home: Home, config: Config, passages: list[Passage], known: Existing) -> None:
    """Turns with nothing to show have been read for every rule."""
    if passages:
        with state_lock(home), open_store(home) as store:
            passages = still_sendable(passages, load_tombstones(store, config))
            store.add(coverage_of(passages, _patterns_of_rules(known), Vetted()))


def keep_answer(
    home: Home,
    config: Config,
    batch: Batch,
    question: Question,
    answer: Answer,
    ratings: dict[str, Rating | None],
    record: Record,
) -> list[str]:
    """Returns a line for each rule that was refused. `batch` is left with the turns that now count as read."""
    with state_lock(home), open_store(home) as store:
        tombstones = load_tombstones(store, config)
        if any(_is_gone(tombstones, entry) for entry in question.entries.values()):
            batch.passages = []  # any part of the answer may tell of what has been forgotten
            return []
        worded = {pattern.pattern: pattern for pattern in store.signals(Pattern)}
        vetted = vet(answer, question, worded, config.proposals)
        if config.light.backend != "none":
            verdicts = ((question.ratings[key], rating) for key, rating in ratings.items())
            read = record.known.matches.messages_read
            vetted.withdrawn = _keep_ratings(
                store, config, [each for each in verdicts if each[0].message_id not in read]
            )
        signals = [_without_words(signal) if not config.keep_excerpts else signal for signal in vetted.signals]
        batch.passages = still_sendable(_attended_to(batch, question, ratings), tombstones)
        store.add([*_overruled(batch, vetted, question, record), *signals])
        # Last: after a crash before it, the same turns are read again.
        store.add(coverage_of(batch.passages, question.patterns.values(), vetted))
    return vetted.refusals


def _attended_to(batch: Batch, question: Question, ratings: dict[str, Rating | None]) -> list[Passage]:
    """An answer that leaves out a few messages has slipped. One that leaves out many has not read them."""
    left_out = {blank.id for key, blank in question.ratings.items() if key not in ratings}
    if len(left_out) <= _SLIPS * len(question.ratings):
        return batch.passages
    return [p for p in batch.passages if not any(entry.rating and entry.rating.id in left_out for entry in p.entries)]


def _keep_ratings(store: Store, config: Config, verdicts: list[tuple[Rating, Rating | None]]) -> set[str]:
    """Returns the ids of the ratings that it withdrew."""
    withdrawn = {event.signal for event in store.events("undo")}
    ratings, overruled = [], set()
    for blank, rating in verdicts:
        guess = store.get(Rating, blank.id)
        if blank.id in withdrawn or (guess and (guess.source == "explicit" or guess.rater != "heuristic")):
            continue
        if rating and guess:  # it keeps the sentences that held the complaint, and its session, forks aside
            excerpt = rating.excerpt and (guess.excerpt or rating.excerpt)
            rating = copy_with(rating, session_id=guess.session_id, project=guess.project, excerpt=excerpt)
        if rating:  # a summary may well quote
            ratings.append(rating if config.keep_excerpts else copy_with(rating, excerpt=None, sentiment_summary=""))
        elif guess:
            store.record(Event(type="undo", timestamp=datetime.now(UTC), signal=guess.id))
            overruled.add(guess.id)
    store.add(ratings)
    return overruled


def _overruled(batch: Batch, vetted: Vetted, question: Question, record: Record) -> Iterator[Match]:
    """The matches that this reading did not repeat, of lost patterns and of rules, whose "before" it now gives."""
    repeated = {signal.id for signal in vetted.signals}
    turns = {passage.turn.turn_id for passage in batch.passages}
    shown = {subject_of(entry.signal) for entry in batch.entries}
    for pattern in record.lost | (_patterns_of_rules(record.known) & set(question.patterns.values())):
        for match in record.known.matches.of(pattern):
            read = match.turn_id in turns if pattern in record.lost else subject_of(match) in shown
            if read and match.labeller == "model" and match.id not in repeated:
                yield copy_with(match, withdrawn=True)


def _patterns_of_rules(known: Existing) -> set[str]:
    return {pattern_of(rule, known.rules) for rule in known.rules.active}


def _without_words(signal: Signal) -> Signal:
    return copy_with(signal, excerpt=None) if isinstance(signal, Instruction) else signal


def _is_gone(tombstones: Tombstones, entry: Entry) -> bool:
    """An entry also holds a little of the turn that it rates."""
    return tombstones.covers_signal(entry.signal) or (
        entry.rating is not None and tombstones.covers_signal(entry.rating)
    )
