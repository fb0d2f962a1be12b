"""The figures that `stats` prints and the report draws."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from moodloop.measure.selection import Selection
from moodloop.measure.tag_value import TagValue, tag_value
from moodloop.measure.trend import Point, Unit, trend_of
from moodloop.measure.verdicts import RuleVerdict, verdicts
from moodloop.read.turns import UNKNOWN_TIME
from moodloop.sense.labelling import labelled_history
from moodloop.store.cursors import load_cursors
from moodloop.store.home import Home
from moodloop.store.proposals import STATUSES, Proposal, load_proposals
from moodloop.store.records import Event, Mood, Reading
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store, open_store


@dataclass
class Totals:
    """Of some turns. A turn counts once, however many complaints it drew."""

    name: str
    sessions: int
    turns: int
    complaints: int
    paradoxes: int
    mood: Mood | None  # the mean heuristic
    tagged: int
    tag_accuracy: float | None


class Assessment(NamedTuple):
    rule: Rule
    verdict: RuleVerdict


@dataclass
class Stats:
    selection: Selection
    first: date | None  # the days of the first and the last turn
    last: date | None
    overall: Totals
    praised: int
    unscored: int  # messages in a language that moodloop cannot rate
    unit: Unit
    trend: list[Point]
    causes: dict[str, int]  # of complaints; the commonest first
    findings: dict[str, int]
    models: list[Totals]  # the most used first
    projects: list[Totals]
    rules: list[Assessment]  # those in force at some time in the period, in order of approval
    proposals: list[Proposal]  # those made in the period, best first
    funnel: dict[str, int]
    tag: TagValue
    problems: list[str]


def gather_stats(home: Home, selection: Selection) -> Stats:
    with open_store(home) as store:
        history = labelled_history(store)
        readings, ratings = selection.of(history.readings), selection.of(history.ratings)
        unscored = _unscored(store, readings)
    complaints = {rating.turn_id: rating for rating in ratings if rating.is_complaint}
    complained = set(complaints)
    rules, proposals = load_rules(home), load_proposals(home)
    in_force = [
        rule
        for rule in sorted(rules.active + rules.retired, key=lambda rule: rule.meta.approved)
        if selection.includes(rule.scope)
        and not selection.is_after(rule.meta.approved)
        and not (rule.meta.retired and selection.is_before(rule.meta.retired))
    ]
    made = [
        proposal
        for proposal in proposals.all
        if selection.includes(proposal.scope)
        and not (selection.is_before(proposal.meta.created) or selection.is_after(proposal.meta.created))
    ]
    so_far = selection.up_to_its_end(history)
    judged = verdicts(home, so_far, in_force)
    assessed = [Assessment(rule, judged[rule.id]) for rule in in_force]
    dated = [turn for turn in readings if turn.timestamp > UNKNOWN_TIME] or readings
    unit, trend = trend_of(dated, complained)
    return Stats(
        selection=selection,
        first=dated[0].timestamp.astimezone().date() if readings else None,
        last=readings[-1].timestamp.astimezone().date() if readings else None,
        overall=_totals("", readings, complained),
        praised=len({rating.turn_id for rating in ratings if rating.kind == "praise"}),
        unscored=unscored,
        unit=unit,
        trend=trend,
        causes=dict(Counter(rating.cause or "other" for rating in complaints.values()).most_common()),
        findings=dict(Counter(finding for turn in readings for finding in turn.findings).most_common()),
        models=_totals_by(lambda turn: turn.model or "unknown", readings, complained),
        projects=_totals_by(lambda turn: turn.project, readings, complained),
        rules=assessed,
        proposals=made,
        funnel=_funnel(made, assessed, so_far.deliveries),
        tag=tag_value(readings, complained),
        problems=[*rules.broken.values(), *proposals.broken.values()],
    )


def _unscored(store: Store, readings: Sequence[Reading]) -> int:
    sessions = {turn.session_id for turn in readings}
    return sum(cursor.unscored for cursor in load_cursors(store).values() if cursor.session_id in sessions)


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


def _funnel(proposals: Sequence[Proposal], rules: Sequence[Assessment], deliveries: Sequence[Event]) -> dict[str, int]:
    ids = {proposal.id for proposal in proposals}
    made = [each for each in rules if each.rule.id in ids]
    sent = {rule_id for event in deliveries for rule_id in event.rules}
    return {
        "proposed": len(proposals),
        **{status: sum(proposal.status == status for proposal in proposals) for status in STATUSES},
        "delivered": sum(rule.id in sent for rule, _ in made),
        "helping": sum(each.verdict.name == "helping" for each in made),
    }
