"""The projects and the period that statistics are about."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cache
from operator import attrgetter
from typing import TypeVar

from moodloop.store.records import Event, Signal
from moodloop.store.signals import History

R = TypeVar("R", bound=Signal | Event)


@dataclass(frozen=True)
class Selection:
    """Days are local, and both ends count."""

    covers: Callable[[str], bool] | None = None  # whether a project or a scope is meant; None for all
    since: date | None = None
    until: date | None = None

    def includes(self, scope: str) -> bool:
        return self.covers is None or self.covers(scope)

    def is_before(self, moment: datetime) -> bool:
        return self.since is not None and moment.astimezone().date() < self.since

    def is_after(self, moment: datetime) -> bool:
        return self.until is not None and moment.astimezone().date() > self.until

    def of(self, records: list[R]) -> list[R]:
        """Those that are selected, of records that are oldest first."""
        start = position_of(records, self.since) if self.since else 0
        end = position_of(records, self.until + timedelta(days=1)) if self.until else len(records)
        if self.covers is None:
            return records[start:end]
        covers = cache(self.covers)
        return [record for record in records[start:end] if covers(record.project)]

    def up_to_its_end(self, history: History) -> History:
        """What a verdict could have known. It needs the rule's whole scope, and the time before the period."""
        if self.until is None:
            return history
        cut = Selection(until=self.until).of
        signals = {name: cut(getattr(history, name)) for name in ("readings", "ratings", "instructions", "quality")}
        deliveries = [event for event in history.deliveries if not self.is_after(event.timestamp)]
        return replace(history, **signals, deliveries=deliveries)


EVERYTHING = Selection()


def position_of(records: Sequence[Signal | Event], day: date) -> int:
    """How many of the records, which are oldest first, came before the day."""
    return bisect_left(records, datetime.combine(day, time()).astimezone(), key=attrgetter("timestamp"))
