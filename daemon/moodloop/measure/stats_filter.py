"""What --project, --since and --until leave of the history."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import TypeVar

from moodloop.store.records import Signal

S = TypeVar("S", bound=Signal)


@dataclass(frozen=True)
class StatsFilter:
    """The projects and the period that the statistics are about. Days are local, and both ends count."""

    covers: Callable[[str], bool] | None = None  # whether a project or a scope is meant; None for all
    since: date | None = None
    until: date | None = None

    def includes(self, scope: str) -> bool:
        return self.covers is None or self.covers(scope)

    def is_before(self, moment: datetime) -> bool:
        return self.since is not None and moment.timestamp() < self.span[0]

    def is_after(self, moment: datetime) -> bool:
        return self.until is not None and moment.timestamp() >= self.span[1]

    def passes(self, signal: Signal) -> bool:
        return self.includes(signal.project) and not (
            self.is_before(signal.timestamp) or self.is_after(signal.timestamp)
        )

    def select(self, signals: Iterable[S]) -> list[S]:
        return list(filter(self.passes, signals))

    @property
    def end(self) -> datetime | None:
        """The first moment after the period."""
        return midnight(self.until + timedelta(days=1)) if self.until else None

    @cached_property
    def span(self) -> tuple[float, float]:
        """The timestamps of its first moment and of its `end`."""
        start = midnight(self.since).timestamp() if self.since else -math.inf
        return start, self.end.timestamp() if self.end else math.inf


EVERYTHING = StatsFilter()


def midnight(day: date) -> datetime:
    return datetime.combine(day, time()).astimezone()
