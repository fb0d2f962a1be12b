"""Turns grouped into sessions, which are the unit of every comparison."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from moodloop.store.records import Reading


@dataclass
class Session:
    id: str
    project: str
    agent: tuple[str, bool]  # the model that took most of its turns, and whether it ran with nobody there to complain
    turns: list[Reading]  # oldest first
    times: list[datetime]

    @cached_property
    def cues(self) -> set[str]:
        return {cue.name for turn in self.turns for cue in turn.cues}

    def within(self, turn_ids: set[str]) -> "Session | None":
        """As much of it as lies in these turns, if any does."""
        if self._turn_ids.isdisjoint(turn_ids):
            return None
        if self._turn_ids <= turn_ids:
            return self
        return sessions_in(turn for turn in self.turns if turn.turn_id in turn_ids)[0]

    @cached_property
    def _turn_ids(self) -> set[str]:
        return {turn.turn_id for turn in self.turns}


def sessions_in(readings: Iterable[Reading]) -> list[Session]:
    """In the order in which they began, given readings that are oldest first."""
    grouped: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        grouped[reading.session_id].append(reading)
    return [
        Session(
            session_id,
            turns[0].project,
            _commonest([(turn.model, turn.headless) for turn in turns]),
            turns,
            [turn.timestamp for turn in turns],
        )
        for session_id, turns in grouped.items()
    ]


def _commonest(agents: list[tuple[str, bool]]) -> tuple[str, bool]:
    return max(dict.fromkeys(agents), key=agents.count)
