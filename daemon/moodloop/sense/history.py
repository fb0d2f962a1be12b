"""The stored history as an analysis sees it: the matches, what they point to, and a summary of each session."""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import TypeVar

from moodloop.sense.labelling import current_matches
from moodloop.sense.sessions import (
    BREACHES,
    COMPLAINTS,
    EDIT_COUNTS,
    FLAWED_EDITS,
    SESSION_TURNS,
    EditCounts,
    SessionTurns,
)
from moodloop.store.records import (
    IN_ORDER,
    Coverage,
    Drafting,
    Event,
    Instruction,
    Match,
    Pattern,
    Quality,
    Rating,
    Reading,
    Signal,
    Tally,
    Withdrawal,
)
from moodloop.store.signals import Store
from moodloop.store.summaries import summaries
from moodloop.store.unscored import unscored_sessions
from moodloop_hook.project import USER_SCOPE

T = TypeVar("T", bound=Signal | SessionTurns)

_LABELLED = (Reading, Rating, Instruction, Quality)


class History:
    """Large parts are loaded when first asked for, so keep the store open. Lists are oldest first, and in force.

    With `before`, no turn, message or delivery from that moment on counts.
    """

    def __init__(self, store: Store, matches: list[Match] | None = None, before: datetime | None = None) -> None:
        self.store, self.before = store, before
        self.patterns, self.drafting = store.signals(Pattern), store.signals(Drafting)
        self.withdrawals = store.stored(Withdrawal)  # the other parts already follow them
        if matches is not None:
            self.matches = matches

    @cached_property
    def matches(self) -> list[Match]:
        """With the catalogue's as they are now, even if no analysis has stored them yet."""
        return current_matches(self.store)

    @cached_property
    def signals(self) -> dict[str, Signal]:
        """By id, those that the matches point to."""
        found = self.store.in_force(self.stored({match.signal for match in self.matches}).values())
        return {signal.id: signal for signal in self._so_far(found)}

    def stored(self, ids: Iterable[str]) -> dict[str, Signal]:
        """By id, the readings, ratings, instructions and quality scores among these, withdrawn or not."""
        return self.store.find_all(ids, _LABELLED)

    @cached_property
    def sessions(self) -> list[SessionTurns]:
        """In the order in which they began."""
        sessions = sorted(summaries(self.store, SESSION_TURNS).values(), key=IN_ORDER)
        return [session.before(self.before) for session in self._so_far(sessions)] if self.before else sessions

    def sessions_in(self, scope: str) -> list[SessionTurns]:
        return self.sessions if scope == USER_SCOPE else [each for each in self.sessions if each.project == scope]

    @cached_property
    def unscored(self) -> set[str]:
        """The sessions whose edits have no quality scores yet."""
        return unscored_sessions(self.store)

    @cached_property
    def complaints(self) -> dict[str, list[tuple[str, str]]]:
        """By session, the id of the turn that each is about, and that of its message."""
        return summaries(self.store, COMPLAINTS)

    @cached_property
    def breaches(self) -> list[Tally]:
        """The tallies of the turns that broke any expectation."""
        return sorted(self._so_far(chain(*summaries(self.store, BREACHES).values())), key=IN_ORDER)

    @cached_property
    def edit_counts(self) -> list[EditCounts]:
        return sorted(chain(*summaries(self.store, EDIT_COUNTS).values()), key=attrgetter("first", "project"))

    @cached_property
    def flawed_edits(self) -> list[Quality]:
        return sorted(self._so_far(chain(*summaries(self.store, FLAWED_EDITS).values())), key=IN_ORDER)

    @cached_property
    def deliveries(self) -> list[Event]:
        return [each for each in self.store.events("delivery") if not self.before or each.timestamp < self.before]

    @cached_property
    def coverage(self) -> list[Coverage]:
        return self.store.signals(Coverage)

    def _so_far(self, signals: Iterable[T]) -> Iterable[T]:
        return (signal for signal in signals if signal.timestamp < self.before) if self.before else signals
