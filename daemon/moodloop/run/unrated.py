"""The queue of messages that no model has rated yet. It is worked out from the transcripts, newest first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from moodloop.base.config import Config
from moodloop.base.home import Home
from moodloop.model.sendable import sendable_turns, without_payloads
from moodloop.sense.model_ratings import Unrated, Verdict, as_rating, rateable
from moodloop.store.cursors import load_cursors
from moodloop.store.lock import state_lock
from moodloop.store.records import Event, Rating
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import Tombstones, load_tombstones

BATCH_SIZE = 20

_NEUTRAL = "neutral message"  # these leave no rating to show that they were read
_FINISHED = "rated transcript"  # by path: the size and time at which nothing in it was left to rate


@dataclass
class Queue:
    messages: list[Unrated] = field(default_factory=list)
    finished: dict[str, tuple[int, int]] = field(default_factory=dict)  # transcripts that need not be read again

    def batches(self, limit: int) -> list[list[Unrated]]:
        return [self.messages[start : start + BATCH_SIZE] for start in range(0, len(self.messages), BATCH_SIZE)][:limit]


def find_unrated(store: Store, config: Config, batches: int) -> Queue:
    """Reads transcripts until that many batches are overfull, so that the caller can tell that more is waiting."""
    stones, finished = load_tombstones(store, config), store.notes(_FINISHED, tuple[int, int])
    settled = {event.signal for event in store.events("undo")} | set(store.notes(_NEUTRAL, bool))
    queue = Queue()
    for path, cursor in sorted(load_cursors(store).items(), key=lambda item: -item[1].modified_ns):
        if len(queue.messages) > batches * BATCH_SIZE:
            break
        if not cursor.host or finished.get(path) == (stamp := (cursor.size, cursor.modified_ns)):
            continue
        turns = [without_payloads(turn) for turn in sendable_turns(path, cursor, stones)]
        waiting = [found for found in rateable(turns, cursor.project) if _is_open(store, found.id, settled)]
        if not waiting and not cursor.open:
            queue.finished[path] = stamp
        settled.update(found.id for found in waiting)  # a fork holds the same messages again
        queue.messages += waiting
    return queue


def note_finished(store: Store, queue: Queue) -> None:
    for path, stamp in queue.finished.items():
        store.set_note(_FINISHED, path, stamp)


def is_hidden(unrated: Unrated, stones: Tombstones) -> bool:
    return any(stones.hide(turn.session_id, turn.id, turn.timestamp) for turn in (*unrated.earlier, unrated.turn))


def store_verdicts(home: Home, config: Config, verdicts: Sequence[tuple[Unrated, Verdict]]) -> None:
    """The person may have forgotten a session, or typed a rating, while the model was thinking."""
    with state_lock(home), open_store(home) as store:
        stones = load_tombstones(store, config)
        for unrated, verdict in verdicts:
            if is_hidden(unrated, stones) or not _is_open(store, unrated.id, set()):
                continue
            guess = store.get(Rating, unrated.id)
            if rating := as_rating(unrated, verdict, keep_words=config.keep_excerpts):
                store.add([_in_place_of(guess, rating) if guess else rating])
                continue
            if guess:
                store.record(Event(type="undo", timestamp=datetime.now(UTC), signal=guess.id))
            store.set_note(_NEUTRAL, unrated.id, True)


def _is_open(store: Store, rating_id: str, settled: set[str]) -> bool:
    if rating_id in settled:
        return False
    known = store.get(Rating, rating_id)
    return known is None or (known.source == "implicit" and known.rater == "heuristic")


def _in_place_of(guess: Rating, rating: Rating) -> Rating:
    """It stays in the session that was read first, forks aside, and keeps the sentences that held the complaint."""
    rating.session_id, rating.project = guess.session_id, guess.project
    rating.excerpt = rating.excerpt and (guess.excerpt or rating.excerpt)
    return rating
