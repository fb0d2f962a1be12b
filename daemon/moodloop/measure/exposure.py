"""Sorts a rule's sessions into those before it was approved and those that it reached."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

from moodloop.capture.counting import BASELINE_SESSIONS
from moodloop.measure.interval import Sample
from moodloop.store.expectations import Expectation
from moodloop.store.records import Reading, Signal
from moodloop.store.rules import Rule
from moodloop.store.signals import History

_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass
class SessionTurns:
    id: str
    project: str
    agent: tuple[str, bool]  # the model that took most of its turns, and whether it ran with nobody there to complain
    turns: list[Reading]  # oldest first
    times: list[datetime]
    began: datetime

    @cached_property
    def cues(self) -> set[str]:
        return {cue.name for turn in self.turns for cue in turn.cues}

    def within(self, turn_ids: set[str]) -> "SessionTurns | None":
        """As much of it as lies in these turns, if any does."""
        if self._turn_ids.isdisjoint(turn_ids):
            return None
        if self._turn_ids <= turn_ids:
            return self
        return replace(_sessions_in(turn for turn in self.turns if turn.turn_id in turn_ids)[0], began=self.began)

    @cached_property
    def _turn_ids(self) -> set[str]:
        return {turn.turn_id for turn in self.turns}


@dataclass
class Exposure:
    sessions: list[SessionTurns]  # all those in the rule's scope that were looked at
    last_needed: datetime  # the latest of its approval, its pattern's occurrences and its reminders
    before: list[Sample] = field(default_factory=list)
    after: list[Sample] = field(default_factory=list)
    missed: list[Sample] = field(default_factory=list)  # sessions since approval that the rule did not reach
    unread: int = 0  # sessions since approval in which nothing looked for the pattern
    signals: list[Signal] = field(default_factory=list)  # the pattern's occurrences in `after`, oldest first
    earlier_signals: list[Signal] = field(default_factory=list)  # and in `before`


@dataclass
class _Reach:
    """Where one rule has been delivered."""

    sessions: set[str] = field(default_factory=set)
    exports: dict[str, datetime] = field(default_factory=dict)  # by project, the first
    reminded: list[datetime] = field(default_factory=list)
    stopped: list[datetime] = field(default_factory=list)

    def covers(self, session: SessionTurns) -> bool:
        """Whether the rule reached a session. An export counts only if it came first: hosts read files at the start."""
        return session.id in self.sessions or self.exports.get(session.project, _NEVER) <= session.began


class Timeline:
    """A history's sessions and deliveries, arranged once for all rules."""

    def __init__(self, history: History) -> None:
        self._sessions = _sessions_in(history.readings)
        self._tallies = history.tallies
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
                elif event.via == "block":
                    reach.stopped.append(event.timestamp)

    def times_stopped(self, rule: Rule) -> int:
        return len(self._reach[rule.id].stopped)

    def exposure_of_steps(self, rule: Rule, expect: Expectation, matched: Sequence[Signal]) -> Exposure:
        """The turns that the expectation applied to, with its breaches as hits. `matched` only shows it is needed."""
        key = expect.key
        applied = [each for each in self._tallies if (key in each.broken or key in each.kept) and key not in each.cited]
        breaches = [tally for tally in applied if key in tally.broken]
        found = self.exposure(rule, breaches, {tally.turn_id for tally in applied})
        # A `never` applies to nearly every turn, so only an attempt shows that there is still a call for it.
        needed = [signal.timestamp for signal in (*matched, *(() if expect.never else applied))]
        last_needed = max([found.last_needed, *self._reach[rule.id].stopped, *needed])
        return replace(found, sessions=self._in_scope(rule), last_needed=last_needed, unread=0)

    def exposure(self, rule: Rule, signals: Sequence[Signal], read: set[str] | None = None) -> Exposure:
        """The rule's sessions, with `signals` as hits. If only the turns in `read` were looked at, no other counts."""
        approved, retired, reach = rule.meta.approved, rule.meta.retired, self._reach[rule.id]
        earlier: dict[str, dict[str, Signal]] = defaultdict(dict)
        later: dict[str, dict[str, Signal]] = defaultdict(dict)
        for signal in signals if read is None else (signal for signal in signals if signal.turn_id in read):
            if signal.timestamp < approved:
                earlier[signal.session_id][signal.turn_id] = signal
            elif not retired or signal.timestamp < retired:
                later[signal.session_id][signal.turn_id] = signal

        in_scope = self._in_scope(rule)
        found = Exposure(
            in_scope if read is None else [part for whole in in_scope if (part := whole.within(read))],
            max([approved, *reach.reminded, *(signal.timestamp for signal in signals)]),
        )
        looked_at = {session.id for session in found.sessions}
        found.unread = sum(session.times[-1] >= approved and session.id not in looked_at for session in in_scope)
        taken: Counter[tuple[str, bool]] = Counter()
        event = reminding_event(rule)  # a reminder about failure can reach only the sessions that had one
        # The project's own instructions have it. Its reminders come with the breaches, and would pick the bad sessions.
        everywhere = rule.meta.reminder_only and rule.meta.expect
        for session in reversed([each for each in found.sessions if not event or event in each.cues]):
            start = bisect_left(session.times, approved)
            turns = bisect_left(session.times, retired or _NEVER) - start
            if start and taken[session.agent] < BASELINE_SESSIONS:
                taken[session.agent] += 1
                found.before.append(Sample(session.agent, start, min(start, len(earlier[session.id]))))
                found.earlier_signals += earlier[session.id].values()
            if turns <= 0:
                continue
            since = Sample(session.agent, turns, min(turns, len(later[session.id])))
            if everywhere or reach.covers(session):
                found.after.append(since)
                found.signals += later[session.id].values()
            else:
                found.missed.append(since)
        found.before.reverse()
        found.after.reverse()
        found.signals.sort(key=lambda signal: signal.timestamp)
        return found

    def _in_scope(self, rule: Rule) -> list[SessionTurns]:
        return [session for session in self._sessions if rule.bears_on(session.turns[0])]


def _sessions_in(readings: Iterable[Reading]) -> list[SessionTurns]:
    """The sessions in the order in which they began, given readings that are oldest first."""
    grouped: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        grouped[reading.session_id].append(reading)
    sessions = []
    for session_id, turns in grouped.items():
        agents = [(turn.model, turn.headless) for turn in turns]
        commonest = max(dict.fromkeys(agents), key=agents.count)
        times = [turn.timestamp for turn in turns]
        sessions.append(SessionTurns(session_id, turns[0].project, commonest, turns, times, times[0]))
    return sessions


def reminding_event(rule: Rule) -> str | None:
    """The event that is the only way for a rule to reach a session, if there is one."""
    trigger = None if rule.meta.expect else rule.meta.trigger
    return trigger.event if rule.meta.reminder_only and trigger and not (trigger.command or trigger.path) else None
