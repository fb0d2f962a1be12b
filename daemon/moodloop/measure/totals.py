"""Adds up the sessions' figures: in all, over time, by model and by project."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain, pairwise
from operator import attrgetter
from statistics import median_low
from typing import Literal

from moodloop.measure.edit_scores import EditScores, edit_scores
from moodloop.measure.figures import Turns, averaged, commonest, figures_in, grouped, turns_of
from moodloop.measure.stats_filter import StatsFilter, midnight
from moodloop.measure.tag_value import TagValue, tag_value
from moodloop.read.turns import UNKNOWN_TIME
from moodloop.store.config import load_config
from moodloop.store.records import IN_ORDER, Mood, Reading
from moodloop.store.signals import Store
from moodloop.store.unscored import Unscored

Unit = Literal["day", "week", "month"]

_MOST_POINTS = 45
_TURNS_PER_POINT = 25  # with fewer on an average day, a line of days shows only noise
_FEWEST_WEEKS = 3
_LONGEST_BREAK = 14  # days


@dataclass
class TrendPoint:
    start: date
    turns: int
    complaints: int
    paradoxes: int


@dataclass
class Totals:
    """The figures of one model, one project or everything. A turn counts once, however many complaints it drew."""

    name: str
    sessions: int
    turns: int
    complaints: int
    paradoxes: int
    mood: Mood | None  # the mean heuristic
    tagged: int
    tag_accuracy: float | None


@dataclass
class Counted:
    first: date | None  # the days of the first and the last turn
    last: date | None
    overall: Totals
    praised: int
    unscored: int  # messages in a language that moodloop cannot rate
    quality: EditScores
    unscored_sessions: int  # whose edits have yet to be scored
    unit: Unit
    trend: list[TrendPoint]
    causes: dict[str, int]  # of complaints; the commonest first
    findings: dict[str, int]
    models: list[Totals]  # the most used first
    projects: list[Totals]
    tag: TagValue
    said_of_complained: list[tuple[str, str]]  # the subject and the turn of each rating of a turn with a complaint


def add_up(store: Store, wanted: StatsFilter) -> Counted:
    figures = figures_in(store, wanted)
    turns = turns_of(figures)
    causes = {turn: cause for _, turn, cause in sorted(chain.from_iterable(each.complaints for each in figures))}
    for each in turns:
        each.complained = [at for at, turn in enumerate(each.ids) if turn in causes]
    times = sorted(chain.from_iterable(each.times for each in turns))
    dated = times[bisect_right(times, UNKNOWN_TIME.timestamp()) :] or times
    complaints = [each.times[at] for each in turns for at in each.complained]
    unit, trend = _trend(dated, complaints, [time for each in turns for time in each.paradoxes])

    def totals_by(name_of: Callable[[Turns], str]) -> list[Totals]:
        groups = grouped(turns, name_of).items()
        return sorted((_totals(store, name, own) for name, own in groups), key=lambda each: -each.turns)

    return Counted(
        first=date.fromtimestamp(dated[0]) if times else None,
        last=date.fromtimestamp(times[-1]) if times else None,
        overall=_totals(store, "", turns),
        praised=len({turn for each in figures for turn in each.praised}),
        unscored=sum(each.unrated for each in turns),
        quality=edit_scores(edits for each in figures for edits in each.edits),
        unscored_sessions=len(_left_to_score(store) & {each.session_id for each in turns}),
        unit=unit,
        trend=trend,
        causes=dict(Counter(causes.values()).most_common()),
        findings=commonest(each.findings for each in turns),
        models=totals_by(lambda each: each.model or "unknown"),
        projects=totals_by(attrgetter("project")),
        tag=tag_value(turns),
        said_of_complained=[(subject, turn) for each in figures for subject, turn in each.rated if turn in causes],
    )


def _trend(turns: list[float], complaints: list[float], paradoxes: list[float]) -> tuple[Unit, list[TrendPoint]]:
    """A point for each day, week or month that has a turn, given the times of those that count, in order."""
    if not turns:
        return "day", []
    days, place = [], 0
    while place < len(turns):
        days.append(date.fromtimestamp(turns[place]))
        place = bisect_left(turns, midnight(days[-1] + timedelta(days=1)).timestamp(), place + 1)
    unit = _unit(1 + sum(shortened_steps(days, _LONGEST_BREAK)), len(turns))
    points, series = [], (turns, sorted(complaints), sorted(paradoxes))
    for day, later in pairwise(_boundaries(unit, days[0], days[-1])):
        start, end = max(midnight(day).timestamp(), turns[0]), midnight(later).timestamp()
        points.append(TrendPoint(day, *(bisect_left(times, end) - bisect_left(times, start) for times in series)))
    return unit, [point for point in points if point.turns]


def shortened_steps(days: Sequence[date], longest: int) -> list[int]:
    """The days from each to the next, with a break that is unusually long, and over `longest`, cut short."""
    steps = [(later - earlier).days for earlier, later in pairwise(days)]
    usual = median_low(steps) if len(steps) > 1 else 0
    return [min(step, max(longest, 3 * usual)) for step in steps]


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


def _left_to_score(store: Store) -> set[str]:
    if not Unscored(store.home):
        return set()
    from moodloop.capture.scoring import left_to_score  # the readers are slow to import

    return left_to_score(store, load_config(store.home))


def _totals(store: Store, name: str, turns: list[Turns]) -> Totals:
    counts = [(len(each.ids), len(each.complained), len(each.paradoxes), each.tagged) for each in turns]
    number, complaints, paradoxes, tagged = map(sum, zip((0, 0, 0, 0), *counts, strict=True))
    sizes = (number, number, number, tagged or 1)
    means = _means([each.sums for each in turns], sizes)
    if any(abs(100 * mean % 1 - 0.5) < 1e-8 for mean in means):  # which way it rounds depends on the order of adding
        means = _means(_one_by_one(store, turns), sizes)
    means = [round(mean, 2) for mean in means]
    return Totals(
        name,
        sessions=len({each.session_id for each in turns}),
        turns=number,
        complaints=complaints,
        paradoxes=paradoxes,
        mood=Mood(*means[:3]) if turns else None,
        tagged=tagged,
        tag_accuracy=means[3] if tagged else None,
    )


def _means(rows: Sequence[Sequence[float]], sizes: Sequence[int]) -> list[float]:
    return [sum(column) / size for column, size in zip(zip(*rows, strict=True), sizes, strict=False)]


def _one_by_one(store: Store, turns: list[Turns]) -> list[Sequence[float]]:
    """What is averaged of each of the turns, oldest first."""
    rows = []
    for session, own in grouped(turns, attrgetter("session_id")).items():
        ids = {turn for each in own for turn in each.ids}
        rows += [(IN_ORDER(turn), averaged(turn)) for turn in store.signals(Reading, session) if turn.turn_id in ids]
    return [values for _, values in sorted(rows)]
