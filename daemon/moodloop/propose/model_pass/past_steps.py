"""The turns whose steps a model is told of while it drafts, and how what it answers is tied to them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from moodloop.propose.model_pass.steps_view import PastTurn
from moodloop.propose.trial import Trials
from moodloop.store.config import Config
from moodloop.store.lock import state_lock
from moodloop.store.records import Drafting, place_of
from moodloop.store.signals import Store
from moodloop.store.tombstones import load_tombstones


class PastSteps:
    def __init__(self, trials: Trials, scope: str) -> None:
        self._trials, self._scope = trials, scope

    @cached_property
    def turns(self) -> dict[str, PastTurn]:
        """By id, the turns that the model may be told of."""
        found: dict[str, PastTurn] = {}
        for session, _ in self._trials.search("every turn", self._scope, lambda cursor: {}):
            cursor, readings = session.cursor, session.readings
            with suppress(OSError):  # hosts delete old transcripts at any time
                for turn in (turn for turn in self._trials.turns(cursor) if turn.id in readings):
                    found[turn.id] = PastTurn(readings[turn.id], turn, found.get(turn.parent_id))
        return found

    @property
    def has_steps(self) -> bool:
        """Whether there is anything to try a draft on."""
        return any(past.turn.steps for past in self.turns.values())

    def at(self, steps: Mapping[str, int]) -> list[PastTurn]:
        """Those of the turns with these ids that it has, each at its step."""
        return [self.turns[turn]._replace(step=step) for turn, step in steps.items() if turn in self.turns]

    def filing(self, earlier: Drafting | None = None) -> dict[str, Any]:
        """The fields by which an answer is deleted with what the model saw, now or for an `earlier` draft."""
        readings = [past.reading for past in self.turns.values()]
        sessions = {*(reading.session_id for reading in readings), *(earlier.sessions if earlier else ())}
        newest = max(readings, key=lambda reading: (reading.timestamp, reading.id), default=earlier)
        nowhere = {"timestamp": datetime.now(UTC), "host": "", "session_id": "", "turn_id": "none"}
        return (place_of(newest) if newest else nowhere) | {"project": self._scope, "sessions": tuple(sorted(sessions))}

    def store_answer(self, store: Store, config: Config, records: Iterable[Drafting]) -> bool:
        """Stores the records, unless a turn has been forgotten meanwhile: any part of the answer may tell of it."""
        with state_lock(store.home):
            store.follow_files()
            tombstones = load_tombstones(store, config)
            if any(tombstones.covers_signal(past.reading) for past in self.turns.values()):
                return False
            store.add(records)
        return True


def count_deletions(store: Store) -> int:
    """How often the person has deleted something. After one more, what has been loaded may no longer be sent."""
    store.follow_files()
    return len(store.events("forget", "clear"))
