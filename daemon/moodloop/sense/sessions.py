"""What an analysis needs to know of each session, in place of its signals."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from datetime import datetime

from msgspec import Struct, field
from msgspec.structs import replace

from moodloop.store.records import Quality, Rating, Reading, Tally
from moodloop.store.rules import TRIGGER_EVENTS
from moodloop.store.summaries import Summary

Agent = tuple[str, bool]  # a model, and whether it ran with nobody there to complain


class SessionTurns(Struct, array_like=True, gc=False):
    """A session's turns, oldest first. The others know a turn by its place in these lists."""

    id: str
    project: str
    host: str
    timestamp: datetime  # when it began
    turn_ids: list[str]
    times: list[datetime]
    agent: Agent = ("", False)  # that took most of the turns
    agents: list[Agent] = field(default_factory=list)  # that took each; may be empty if one took them all
    troubled: list[int] = field(default_factory=list)  # with a finding or a flattering paradox
    events: dict[str, list[int]] = field(default_factory=dict)  # that can trigger a reminder
    applied: dict[str, list[int]] = field(default_factory=dict)  # by an expectation's key

    @property
    def headless(self) -> list[str]:
        if self.agents:
            return [turn for turn, (_, headless) in zip(self.turn_ids, self.agents, strict=True) if headless]
        return self.turn_ids if self.agent[1] else []

    def turns_after(self, moment: datetime) -> int:
        return len(self.times) - bisect_right(self.times, moment)

    def before(self, moment: datetime) -> "SessionTurns":
        if (end := bisect_left(self.times, moment)) == len(self.times):
            return self
        applied = ((key, [place for place in places if place < end]) for key, places in self.applied.items())
        return replace(self.part(range(end)), applied={k: p for k, p in applied if p})

    def within(self, turn_ids: Set[str]) -> "SessionTurns | None":
        """As much of it as lies in these turns, if any does."""
        if not turn_ids or turn_ids.isdisjoint(self.turn_ids):
            return None
        return self.part([place for place, turn in enumerate(self.turn_ids) if turn in turn_ids])

    def part(self, places: Sequence[int]) -> "SessionTurns":
        """Only these turns. It keeps their ids, times, agents and events."""
        if len(places) == len(self.times):
            return self
        moved = ((name, [places.index(p) for p in found if p in places]) for name, found in self.events.items())
        agents = [self.agents[place] for place in places] if self.agents else []
        return replace(
            self,
            turn_ids=[self.turn_ids[place] for place in places],
            times=[self.times[place] for place in places],
            agent=_commonest(agents) if agents else self.agent,
            agents=agents,
            troubled=[],
            events={name: found for name, found in moved if found} if self.events else {},
            applied={},
        )


class EditCounts(Struct, array_like=True, gc=False):
    """Of the scored edits of a session in one project."""

    project: str
    first: datetime
    edits: int
    violations: dict[str, int]  # edits, by check


def _turns(readings: list[Reading], tallies: list[Tally]) -> SessionTurns | None:
    if not readings:
        return None
    first, agents = readings[0], [(turn.model, turn.headless) for turn in readings]
    tally_of, events, applied = {tally.turn_id: tally for tally in tallies}, defaultdict(list), defaultdict(list)
    for place, turn in enumerate(readings):
        for name in sorted({cue.name for cue in turn.cues}.intersection(TRIGGER_EVENTS)):
            events[name].append(place)
        for key in sorted(tally.keys.difference(tally.cited)) if (tally := tally_of.get(turn.turn_id)) else ():
            applied[key].append(place)
    return SessionTurns(
        first.session_id,
        first.project,
        first.host,
        first.timestamp,
        [turn.turn_id for turn in readings],
        [turn.timestamp for turn in readings],
        _commonest(agents),
        agents if len(set(agents)) > 1 else [],
        [place for place, turn in enumerate(readings) if turn.findings or turn.direction == "flattering"],
        events,
        applied,
    )


def _commonest(agents: list[Agent]) -> Agent:
    return max(dict.fromkeys(agents), key=agents.count)


def _edit_counts(edits: list[Quality]) -> list[EditCounts]:
    by_project = defaultdict(list)
    for edit in (edit for edit in edits if edit.score is not None and edit.project):
        by_project[edit.project].append(edit)
    return [
        EditCounts(project, own[0].timestamp, len(own), Counter(check for e in own for check in sorted(e.checks)))
        for project, own in by_project.items()
    ]


def _complaints(ratings: list[Rating]) -> list[tuple[str, str]]:
    return [(rating.turn_id, rating.message_id) for rating in ratings if rating.is_complaint]


SESSION_TURNS = Summary("turns", (Reading, Tally), SessionTurns, _turns)
COMPLAINTS = Summary("complaints", (Rating,), list[tuple[str, str]], _complaints)
BREACHES = Summary("breaches", (Tally,), list[Tally], lambda tallies: [each for each in tallies if each.broken])
EDIT_COUNTS = Summary("edit counts", (Quality,), list[EditCounts], _edit_counts)
FLAWED_EDITS = Summary("flawed edits", (Quality,), list[Quality], lambda edits: [e for e in edits if e.violations])
