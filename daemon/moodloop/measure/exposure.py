"""Sorts a rule's sessions into those before it was approved and those that it reached."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from moodloop.capture.counting import BASELINE_SESSIONS
from moodloop.measure.interval import Sample
from moodloop.sense.history import History
from moodloop.sense.sessions import SessionTurns
from moodloop.store.expectations import Expectation
from moodloop.store.records import Signal
from moodloop.store.rules import Rule

_NEVER = datetime.max.replace(tzinfo=UTC)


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
        return session.id in self.sessions or self.exports.get(session.project, _NEVER) <= session.timestamp


class Timeline:
    """A history's sessions and deliveries, arranged once for all rules."""

    def __init__(self, history: History) -> None:
        self._history = history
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
        breaches = [tally for tally in self._history.breaches if key in tally.broken and key not in tally.cited]
        in_scope = self._in_scope(rule)
        applied = [each.part(each.applied[key]) for each in in_scope if key in each.applied]
        found = self._exposure(rule, breaches, applied)
        needed = [found.last_needed, *self._reach[rule.id].stopped, *(signal.timestamp for signal in matched)]
        # A `never` applies to nearly every turn, so only an attempt shows that there is still a call for it.
        if not expect.never:
            needed += [each.times[each.applied[key][-1]] for each in self._history.sessions if key in each.applied]
        return replace(found, sessions=in_scope, last_needed=max(needed))

    def exposure_of_edits(self, rule: Rule, flawed: Sequence[Signal]) -> Exposure:
        """The rule's sessions, without those whose edits have not been scored."""
        unscored = self._history.unscored
        return self._exposure(rule, flawed, [each for each in self._in_scope(rule) if each.id not in unscored])

    def exposure(self, rule: Rule, signals: Sequence[Signal], read: set[str] | None = None) -> Exposure:
        """The rule's sessions, with `signals` as hits. If only the turns in `read` were looked at, no other counts."""
        in_scope = self._in_scope(rule)
        if read is None:
            return self._exposure(rule, signals, in_scope)
        parts = {whole.id: part for whole in in_scope if (part := whole.within(read))} if read else {}
        found = self._exposure(rule, [signal for signal in signals if signal.turn_id in read], list(parts.values()))
        approved = rule.meta.approved
        found.unread = sum([session.times[-1] >= approved and session.id not in parts for session in in_scope])
        return found

    def _exposure(self, rule: Rule, signals: Sequence[Signal], sessions: list[SessionTurns]) -> Exposure:
        approved, retired, reach = rule.meta.approved, rule.meta.retired, self._reach[rule.id]
        earlier: dict[str, dict[str, Signal]] = defaultdict(dict)
        later: dict[str, dict[str, Signal]] = defaultdict(dict)
        for signal in signals:
            if signal.timestamp < approved:
                earlier[signal.session_id][signal.turn_id] = signal
            elif not retired or signal.timestamp < retired:
                later[signal.session_id][signal.turn_id] = signal

        found = Exposure(sessions, max([approved, *reach.reminded, *(signal.timestamp for signal in signals)]))
        taken: Counter[tuple[str, bool]] = Counter()
        event = reminding_event(rule)  # a reminder about failure can reach only the sessions that had one
        # The project's own instructions have it. Its reminders come with the breaches, and would pick the bad sessions.
        everywhere = rule.meta.reminder_only and rule.meta.expect
        for session in reversed([each for each in sessions if event in each.events] if event else sessions):
            times, agent = session.times, session.agent
            start = bisect_left(times, approved)
            if start and taken[agent] < BASELINE_SESSIONS:
                taken[agent] += 1
                hits = earlier.get(session.id, {})
                found.before.append(Sample(agent, start, min(start, len(hits))))
                found.earlier_signals += hits.values()
            if (turns := (bisect_left(times, retired) if retired else len(times)) - start) <= 0:
                continue
            hits = later.get(session.id, {})
            since = Sample(agent, turns, min(turns, len(hits)) if hits else 0)
            if everywhere or reach.covers(session):
                found.after.append(since)
                found.signals += hits.values()
            else:
                found.missed.append(since)
        found.before.reverse()
        found.after.reverse()
        found.signals.sort(key=lambda signal: signal.timestamp)
        return found

    def _in_scope(self, rule: Rule) -> list[SessionTurns]:
        if rule.meta.for_line:
            return list(filter(rule.bears_on, self._history.sessions))
        return self._history.sessions_in(rule.scope)


def reminding_event(rule: Rule) -> str | None:
    """The event that is the only way for a rule to reach a session, if there is one."""
    trigger = None if rule.meta.expect else rule.meta.trigger
    return trigger.event if rule.meta.reminder_only and trigger and not (trigger.command or trigger.path) else None
