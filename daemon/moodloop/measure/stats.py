"""The figures that `stats` prints and the report draws."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import pairwise
from operator import attrgetter
from statistics import median_low
from typing import Literal, NamedTuple, TypeVar

from moodloop.capture.counting import count_turns
from moodloop.measure.covers import remedies_in
from moodloop.measure.edit_scores import EditScores, edit_scores
from moodloop.measure.recurring import Recurring, recurring_patterns
from moodloop.measure.rule_verdict import RuleVerdict
from moodloop.measure.tag_value import TagValue, tag_value
from moodloop.measure.verdicts import verdicts
from moodloop.read.turns import UNKNOWN_TIME
from moodloop.sense.history import History
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.matches import Matches
from moodloop.store.config import load_config
from moodloop.store.cursors import load_cursors
from moodloop.store.home import Home
from moodloop.store.proposal_file import STATUSES, Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Event, Mood, Quality, Rating, Reading, Signal, subject_of
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store, open_store

R = TypeVar("R", bound=Signal | Event)
Unit = Literal["day", "week", "month"]

_MOST_POINTS = 45
_TURNS_PER_POINT = 25  # with fewer on an average day, a line of days shows only noise
_FEWEST_WEEKS = 3
_LONGEST_BREAK = 14  # days


@dataclass(frozen=True)
class StatsFilter:
    """The projects and the period that the statistics are about. Days are local, and both ends count."""

    covers: Callable[[str], bool] | None = None  # whether a project or a scope is meant; None for all
    since: date | None = None
    until: date | None = None

    def includes(self, scope: str) -> bool:
        return self.covers is None or self.covers(scope)

    def is_before(self, moment: datetime) -> bool:
        return self.since is not None and moment.astimezone().date() < self.since

    def is_after(self, moment: datetime) -> bool:
        return self.until is not None and moment.astimezone().date() > self.until

    def passes(self, signal: Signal) -> bool:
        return self.includes(signal.project) and not (
            self.is_before(signal.timestamp) or self.is_after(signal.timestamp)
        )

    def select(self, records: list[R]) -> list[R]:
        """The records that pass, of a list that is oldest first."""
        start = _position_of(records, self.since) if self.since else 0
        end = _position_of(records, self.until + timedelta(days=1)) if self.until else len(records)
        if self.covers is None:
            return records[start:end]
        covers = cache(self.covers)
        return [record for record in records[start:end] if covers(record.project)]

    @property
    def end(self) -> datetime | None:
        """The first moment after the period."""
        return datetime.combine(self.until + timedelta(days=1), time()).astimezone() if self.until else None


EVERYTHING = StatsFilter()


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


class RuleWithVerdict(NamedTuple):
    rule: Rule
    verdict: RuleVerdict


@dataclass
class Stats:
    filter: StatsFilter
    first: date | None  # the days of the first and the last turn
    last: date | None
    overall: Totals
    praised: int
    unscored: int  # messages in a language that moodloop cannot rate
    patterns: list[Recurring]
    unmatched: int  # complaints that belong to none of them, in turns
    read_by_model: bool
    quality: EditScores
    unit: Unit
    trend: list[TrendPoint]
    causes: dict[str, int]  # of complaints; the commonest first
    findings: dict[str, int]
    models: list[Totals]  # the most used first
    projects: list[Totals]
    rules: list[RuleWithVerdict]  # those in force at some time in the period, in order of approval
    proposals: list[Proposal]  # those made in the period, best first
    funnel: dict[str, int]
    tag: TagValue
    problems: list[str]


def gather_stats(home: Home, wanted: StatsFilter) -> Stats:
    uncounted = count_turns(home, load_config(home))
    with open_store(home) as store:
        return _gather(store, wanted, uncounted)


def _gather(store: Store, wanted: StatsFilter, uncounted: list[str]) -> Stats:
    home, history = store.home, History(store, before=wanted.end)
    readings, ratings = wanted.select(store.signals(Reading)), wanted.select(store.signals(Rating))
    sessions = {turn.session_id for turn in readings}
    unscored = sum(cursor.unscored for cursor in load_cursors(store).values() if cursor.session_id in sessions)
    complaints = {rating.turn_id: rating for rating in ratings if rating.is_complaint}
    complained = set(complaints)
    rules, proposals = load_rules(home), load_proposals(home)
    in_force = [
        rule
        for rule in sorted(rules.active + rules.retired, key=lambda rule: rule.meta.approved)
        if wanted.includes(rule.scope)
        and not wanted.is_after(rule.meta.approved)
        and not (rule.meta.retired and wanted.is_before(rule.meta.retired))
    ]
    made = [
        proposal
        for proposal in proposals.all
        if wanted.includes(proposal.scope)
        and not (wanted.is_before(proposal.meta.created) or wanted.is_after(proposal.meta.created))
    ]
    verdict_of = verdicts(home, history, in_force)
    judged = [RuleWithVerdict(rule, verdict_of[rule.id]) for rule in in_force]
    remedies = remedies_in(rules, proposals.all, verdict_of, sorted({turn.project for turn in readings}))
    patterns, matched = recurring_patterns(Matches(history), load_catalogue(home), remedies, wanted.passes)
    dated = [turn for turn in readings if turn.timestamp > UNKNOWN_TIME] or readings
    unit, trend = _trend(dated, complained)
    return Stats(
        filter=wanted,
        first=dated[0].timestamp.astimezone().date() if readings else None,
        last=readings[-1].timestamp.astimezone().date() if readings else None,
        overall=_totals("", readings, complained),
        praised=len({rating.turn_id for rating in ratings if rating.kind == "praise"}),
        unscored=unscored,
        patterns=patterns,
        unmatched=len(complained - {rating.turn_id for rating in ratings if subject_of(rating) in matched}),
        read_by_model=bool(history.coverage),
        quality=edit_scores(wanted.select(store.signals(Quality))),
        unit=unit,
        trend=trend,
        causes=dict(Counter(rating.cause or "other" for rating in complaints.values()).most_common()),
        findings=dict(Counter(finding for turn in readings for finding in turn.findings).most_common()),
        models=_totals_by(lambda turn: turn.model or "unknown", readings, complained),
        projects=_totals_by(lambda turn: turn.project, readings, complained),
        rules=judged,
        proposals=made,
        funnel=_funnel(made, judged, history.deliveries),
        tag=tag_value(readings, complained),
        problems=[*rules.problems, *proposals.broken.values(), *uncounted],
    )


def _trend(readings: Sequence[Reading], complained: set[str]) -> tuple[Unit, list[TrendPoint]]:
    """A point for each day, week or month that has a turn. `complained` holds the ids of turns."""
    if not readings:
        return "day", []
    days = sorted({reading.timestamp.astimezone().date() for reading in readings})
    unit = _unit(1 + sum(shortened_steps(days, _LONGEST_BREAK)), len(readings))
    points = []
    for start, end in pairwise(_boundaries(unit, days[0], days[-1])):
        if turns := readings[_position_of(readings, start) : _position_of(readings, end)]:
            complaints = sum([turn.turn_id in complained for turn in turns])
            points.append(TrendPoint(start, len(turns), complaints, sum([turn.paradox for turn in turns])))
    return unit, points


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


def _position_of(records: Sequence[Signal | Event], day: date) -> int:
    """How many of the records, which are oldest first, came before the day."""
    return bisect_left(records, datetime.combine(day, time()).astimezone(), key=attrgetter("timestamp"))


def _totals_by(name_of: Callable[[Reading], str], readings: Sequence[Reading], complained: set[str]) -> list[Totals]:
    groups = defaultdict(list)
    for turn in readings:
        groups[name_of(turn)].append(turn)
    return sorted((_totals(name, turns, complained) for name, turns in groups.items()), key=lambda each: -each.turns)


def _totals(name: str, turns: Sequence[Reading], complained: set[str]) -> Totals:
    moods = [turn.heuristic for turn in turns]
    axes = [mood.joy for mood in moods], [mood.frustration for mood in moods], [mood.desperation for mood in moods]
    accuracies = [turn.accuracy for turn in turns if turn.self_report and turn.accuracy is not None]
    return Totals(
        name,
        sessions=len({turn.session_id for turn in turns}),
        turns=len(turns),
        complaints=sum([turn.turn_id in complained for turn in turns]),
        paradoxes=sum([turn.paradox for turn in turns]),
        mood=Mood(*map(_mean, axes)) if turns else None,
        tagged=len(accuracies),
        tag_accuracy=_mean(accuracies) if accuracies else None,
    )


def _mean(values: list[float]) -> float:
    return round(sum(values) / len(values), 2)


def _funnel(
    proposals: Sequence[Proposal], rules: Sequence[RuleWithVerdict], deliveries: Sequence[Event]
) -> dict[str, int]:
    """How many of the proposals got how far."""
    ids = {proposal.id for proposal in proposals}
    approved = [each for each in rules if each.rule.id in ids]
    sent = {rule_id for event in deliveries for rule_id in event.rules}
    return {
        "proposed": len(proposals),
        **{status: sum(proposal.status == status for proposal in proposals) for status in STATUSES},
        "delivered": sum(rule.id in sent for rule, _ in approved),
        "helping": sum(each.verdict.name == "helping" for each in approved),
    }
