"""Sorts a rule's sessions into those before it was approved and those that it reached."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from moodloop.measure.interval import Sample
from moodloop.store.records import Reading, Signal
from moodloop.store.rules import Rule
from moodloop.store.signals import History
from moodloop_hook.project import USER_SCOPE

BASELINE_SESSIONS = 100  # for each model; older ones say little about what would have happened next

_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass
class SessionTurns:
    id: str
    project: str
    agent: tuple[str, bool]  # the model that took most of its turns, and whether it ran with nobody there to complain
    turns: list[Reading]  # oldest first
    times: list[datetime]

    @cached_property
    def cues(self) -> set[str]:
        return {cue.name for turn in self.turns for cue in turn.cues}

    def within(self, turn_ids: set[str]) -> "SessionTurns | None":
        """As much of it as lies in these turns, if any does."""
        if self._turn_ids.isdisjoint(turn_ids):
            return None
        if self._turn_ids <= turn_ids:
            return self
        return _sessions_in(turn for turn in self.turns if turn.turn_id in turn_ids)[0]

    @cached_property
    def _turn_ids(self) -> set[str]:
        return {turn.turn_id for turn in self.turns}


@dataclass
class Exposure:
    sessions: list[SessionTurns]  # all those in the rule's scope that were looked at
    last_needed: datetime  # the latest of its approval, its pattern's occurrences and its reminders
    before: list[Sample] = field(default_factory=list)
    after: list[Sample] = field(default_factory=list)
    missed: int = 0  # sessions since approval that the rule did not reach
    unread: int = 0  # sessions since approval in which nothing looked for the pattern
    signals: list[Signal] = field(default_factory=list)  # the pattern's occurrences in `after`


@dataclass
class _Reach:
    """Where one rule has been delivered."""

    sessions: set[str] = field(default_factory=set)
    exports: dict[str, datetime] = field(default_factory=dict)  # by project, the first
    reminded: list[datetime] = field(default_factory=list)

    def covers(self, session: SessionTurns) -> bool:
        """Whether the rule reached a session. An export counts only if it came first: hosts read files at the start."""
        return session.id in self.sessions or self.exports.get(session.project, _NEVER) <= session.times[0]


class Timeline:
    """A history's sessions and deliveries, arranged once for all rules."""

    def __init__(self, history: History) -> None:
        self._sessions = _sessions_in(history.readings)
        self._reach: dict[str, _Reach] = defaultdict(_Reach)
        for event in history.deliveries:
            for rule_id in event.rules:
                reach = self._reach[rule_id]
                if event.via == "export":
                    reach.exports.setdefault(event.project, event.timestamp)
                else:
                    reach.sessions.add(event.session_id)
                if event.via == "reminder":
                    reach.reminded.append(event.timestamp)

    def exposure(self, rule: Rule, signals: Sequence[Signal], read: set[str] | None = None) -> Exposure:
        """The rule's sessions, with `signals` as hits. If only the turns in `read` were looked at, no other counts."""
        approved, retired, reach = rule.meta.approved, rule.meta.retired, self._reach[rule.id]
        earlier: dict[str, set[str]] = defaultdict(set)
        later: dict[str, dict[str, Signal]] = defaultdict(dict)
        for signal in signals if read is None else (signal for signal in signals if signal.turn_id in read):
            if signal.timestamp < approved:
                earlier[signal.session_id].add(signal.turn_id)
            elif not retired or signal.timestamp < retired:
                later[signal.session_id][signal.turn_id] = signal

        in_scope = [session for session in self._sessions if rule.scope in (USER_SCOPE, session.project)]
        found = Exposure(
            in_scope if read is None else [part for whole in in_scope if (part := whole.within(read))],
            max([approved, *reach.reminded, *(signal.timestamp for signal in signals)]),
        )
        looked_at = {session.id for session in found.sessions}
        found.unread = sum(session.times[-1] >= approved and session.id not in looked_at for session in in_scope)
        taken: Counter[tuple[str, bool]] = Counter()
        event = reminding_event(rule)  # a reminder about failure can reach only the sessions that had one
        for session in reversed([each for each in found.sessions if not event or event in each.cues]):
            start = bisect_left(session.times, approved)
            turns = bisect_left(session.times, retired or _NEVER) - start
            if start and taken[session.agent] < BASELINE_SESSIONS:
                taken[session.agent] += 1
                found.before.append(Sample(session.agent, start, min(start, len(earlier.get(session.id, ())))))
            if turns > 0 and reach.covers(session):
                hits = later[session.id].values()
                found.after.append(Sample(session.agent, turns, min(turns, len(hits))))
                found.signals += hits
            elif turns > 0:
                found.missed += 1
        found.before.reverse()
        found.after.reverse()
        return found


def _sessions_in(readings: Iterable[Reading]) -> list[SessionTurns]:
    """The sessions in the order in which they began, given readings that are oldest first."""
    grouped: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        grouped[reading.session_id].append(reading)
    sessions = []
    for session_id, turns in grouped.items():
        agents = [(turn.model, turn.headless) for turn in turns]
        commonest = max(dict.fromkeys(agents), key=agents.count)
        sessions.append(
            SessionTurns(session_id, turns[0].project, commonest, turns, [turn.timestamp for turn in turns])
        )
    return sessions


def reminding_event(rule: Rule) -> str | None:
    """The event that is the only way for a rule to reach a session, if there is one."""
    trigger = rule.meta.trigger
    return trigger.event if rule.meta.reminder_only and trigger and not (trigger.command or trigger.path) else None
