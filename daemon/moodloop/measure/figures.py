"""What the statistics need of each session, in place of its signals. No time zone or other session bears on it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct

from moodloop.measure.stats_filter import EVERYTHING, StatsFilter
from moodloop.store.records import IN_ORDER, Mood, Quality, Rating, Reading, Signal, subject_of
from moodloop.store.signals import Store
from moodloop.store.summaries import Summary, summaries

T = TypeVar("T")
Key = TypeVar("Key")
Place = tuple[float, str]  # a signal's timestamp and id, by which those of several sessions are put in order
Named = tuple[Place, list[str]]

_KINDS = (Reading, Rating, Quality)


class Turns(Struct, array_like=True, gc=False):
    """Those that one model took in one session and project, oldest first."""

    first: Place
    session_id: str
    project: str
    host: str
    model: str
    ids: list[str]
    times: list[float]
    paradoxes: list[float]  # their times
    findings: list[Named]
    sums: list[float]  # of each of `averaged`
    tagged: int  # how many have an accuracy
    troubles: list[int | None]  # how troubled each looks by the heuristics; None if it has no tag, or is headless
    troubles_with_tag: list[int | None]
    unrated: int  # messages
    complained: Sequence[int] = ()  # the places of those with a complaint: never stored, as a fork may hold it


class Edits(Struct, array_like=True, gc=False):
    """The scored edits of a session in one language."""

    first: Place
    language: str
    scores: list[float]
    flawed: list[Named]  # with their checks


class Figures(Struct, array_like=True, gc=False):
    first: float  # this and the next two are of all its signals
    last: float
    projects: list[str]
    turns: list[Turns]
    edits: list[Edits]
    complaints: list[tuple[Place, str, str]]  # with the turn, which may lie in another session, and the cause
    praised: list[str]  # turns
    rated: list[tuple[str, str]]  # each rating's subject and turn


def figures_in(store: Store, wanted: StatsFilter) -> list[Figures]:
    """Of what passes of each session. Only a session that passes in part has its signals read."""
    found, (start, end) = [], wanted.span
    for session, whole in summaries(store, _FIGURES).items():
        if start <= whole.first and whole.last < end and all(map(wanted.includes, whole.projects)):
            found.append(whole)
        elif start <= whole.last and whole.first < end and any(map(wanted.includes, whole.projects)):
            signals: list[Any] = [wanted.select(store.signals(kind, session)) for kind in _KINDS]
            found += [figures_of(*signals)] if any(signals) else []
    return found


def turns_of(figures: Iterable[Figures]) -> list[Turns]:
    """In the order in which they began."""
    return sorted((turns for each in figures for turns in each.turns), key=attrgetter("first"))


def turns_in(store: Store, wanted: StatsFilter = EVERYTHING) -> list[Turns]:
    return turns_of(figures_in(store, wanted))


def turns_by_project(store: Store, wanted: StatsFilter = EVERYTHING) -> Counter[str]:
    """How many each has, in the order of their first turns."""
    projects = grouped(turns_in(store, wanted), attrgetter("project"))
    return Counter({name: sum(len(turns.ids) for turns in own) for name, own in projects.items()})


def figures_of(readings: list[Reading], ratings: list[Rating], edits: list[Quality]) -> Figures:
    signals: list[Signal] = [*readings, *ratings, *edits]
    agents = grouped(sorted(readings, key=IN_ORDER), attrgetter("project", "host", "model"))
    languages = grouped(sorted((e for e in edits if e.score is not None), key=IN_ORDER), attrgetter("language"))
    return Figures(
        min(signal.timestamp for signal in signals).timestamp(),
        max(signal.timestamp for signal in signals).timestamp(),
        sorted({signal.project for signal in signals}),
        list(map(_turns, agents.values())),
        list(map(_edits, languages.values())),
        [(_place(each), each.turn_id, each.cause or "other") for each in ratings if each.is_complaint],
        [each.turn_id for each in ratings if each.kind == "praise"],
        [(subject_of(each), each.turn_id) for each in ratings],
    )


def averaged(turn: Reading) -> tuple[float, float, float, float]:
    """The heuristic's three values, and the accuracy of the tag or else 0."""
    mood = turn.heuristic
    return mood.joy, mood.frustration, mood.desperation, (turn.accuracy or 0.0) if turn.self_report else 0.0


def commonest(found: Iterable[list[Named]]) -> dict[str, int]:
    """How often each name occurs, the commonest first, and of equals the earliest."""
    return dict(Counter(name for _, names in sorted(chain.from_iterable(found)) for name in names).most_common())


def grouped(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _turns(turns: list[Reading]) -> Turns:
    first, tags = turns[0], [(turn.heuristic, None if turn.headless else turn.self_report) for turn in turns]
    return Turns(
        _place(first),
        first.session_id,
        first.project,
        first.host,
        first.model,
        [turn.turn_id for turn in turns],
        [turn.timestamp.timestamp() for turn in turns],
        [turn.timestamp.timestamp() for turn in turns if turn.paradox],
        [(_place(turn), list(turn.findings)) for turn in turns if turn.findings],
        list(map(sum, zip(*map(averaged, turns), strict=True))),
        sum(bool(turn.self_report) and turn.accuracy is not None for turn in turns),
        [_trouble(mood) if tag else None for mood, tag in tags],
        [_trouble(mood) + _trouble(tag) if tag else None for mood, tag in tags],
        sum(turn.unrated for turn in turns),
    )


def _edits(edits: list[Quality]) -> Edits:
    flawed = [(_place(edit), sorted(edit.checks)) for edit in edits if edit.violations]
    return Edits(_place(edits[0]), edits[0].language, [edit.score or 0.0 for edit in edits], flawed)


def _trouble(mood: Mood) -> int:
    """How troubled a mood is, in whole thousandths so that equal moods tie."""
    return round(1000 * (mood.frustration + mood.desperation - mood.joy))


def _place(signal: Signal) -> Place:
    return signal.timestamp.timestamp(), signal.id


_FIGURES = Summary("figures", _KINDS, Figures, figures_of, edition="2")
