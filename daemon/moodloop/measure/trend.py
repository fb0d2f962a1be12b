"""Complaints and paradoxes over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Literal

from moodloop.measure.selection import position_of
from moodloop.store.records import Reading

Unit = Literal["day", "week", "month"]

_MOST_POINTS = 45
_TURNS_PER_POINT = 25  # with fewer on an average day, a line of days shows only noise
_FEWEST_WEEKS = 3


@dataclass
class Point:
    start: date
    turns: int
    complaints: int
    paradoxes: int


def trend_of(readings: Sequence[Reading], complained: set[str]) -> tuple[Unit, list[Point]]:
    """A point for each day, week or month that has a turn. `complained` holds the ids of turns."""
    if not readings:
        return "day", []
    first, last = (reading.timestamp.astimezone().date() for reading in (readings[0], readings[-1]))
    unit = _unit((last - first).days + 1, len(readings))
    points = []
    for start, end in pairwise(_boundaries(unit, first, last)):
        if turns := readings[position_of(readings, start) : position_of(readings, end)]:
            complaints = sum([turn.turn_id in complained for turn in turns])
            points.append(Point(start, len(turns), complaints, sum([turn.paradox for turn in turns])))
    return unit, points


def _unit(days: int, turns: int) -> Unit:
    if days < 7 * _FEWEST_WEEKS or (days <= _MOST_POINTS and turns >= days * _TURNS_PER_POINT):
        return "day"
    return "week" if days <= 7 * _MOST_POINTS else "month"


def _boundaries(unit: Unit, first: date, last: date) -> Iterator[date]:
    day = {"day": first, "week": first - timedelta(days=first.weekday()), "month": first.replace(day=1)}[unit]
    while day <= last:
        yield day
        day += timedelta(days={"day": 1, "week": 7, "month": 31}[unit])
        day = day.replace(day=1) if unit == "month" else day
    yield day
