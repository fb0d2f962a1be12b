"""From a rule's sessions to its verdict. That is evidence, not proof: nothing here is a controlled trial."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from moodloop.measure.exposure import Exposure, reminding_event
from moodloop.measure.interval import Interval, Sample, hits_of, ratio_interval, turns_of
from moodloop.store.rules import Rule
from moodloop.text.formatting import count, per_hundred

Name = Literal["helping", "no_change", "worse", "too_early", "unmeasured"]

FEWEST_BEFORE = 3
FEWEST_AFTER = 10
_NO_CHANGE_AFTER = 20  # sessions, if the interval also rules out a halving
_PATIENCE = 40  # sessions, after which a pattern that goes on with no clear change is called so
_GOES_ON = 5  # occurrences


@dataclass(frozen=True)
class Side:
    sessions: int
    turns: int
    hits: int  # turns that showed the pattern

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Side":
        return cls(len(samples), round(turns_of(samples)), round(hits_of(samples)))

    @property
    def rate(self) -> float:
        return self.hits / self.turns if self.turns else 0.0

    def __str__(self) -> str:
        return per_hundred(self.hits, self.turns)


@dataclass(frozen=True)
class RuleVerdict:
    name: Name
    before: Side
    after: Side
    interval: Interval | None = None
    notes: tuple[str, ...] = ()  # why there is no verdict yet, and what was left out

    @property
    def change(self) -> str:
        """The interval in words."""
        if not self.interval or self.interval == (0, math.inf):
            return ""
        low, high = self.interval
        lowest = f"{math.floor(100 * (low - 1)):+,}%"
        if high > 10:
            return f"change {lowest} or above" if low else ""
        return f"change between {lowest} and {math.ceil(100 * (high - 1)):+}%"

    @property
    def summary(self) -> str:
        rates = f"{self.before} → {self.after} per 100 turns, over {count(self.after.sessions, 'session')} with it"
        measured = [rates + (f" ({self.change})" if self.change else "")] * bool(self.before.turns and self.after.turns)
        return "; ".join([*measured, *self.notes])


def judge(rule: Rule, exposure: Exposure, threshold: int) -> RuleVerdict:
    shared = {sample.group for sample in exposure.before} & {sample.group for sample in exposure.after}
    earlier = [sample for sample in exposure.before if sample.group in shared]
    later = [sample for sample in exposure.after if sample.group in shared]
    unread = [f"{count(exposure.unread, 'session')} left out, which no model has read"] * bool(exposure.unread)
    if len(earlier) < FEWEST_BEFORE or len(later) < FEWEST_AFTER:
        waiting = _why_not_yet(exposure, len(earlier), len(later))
        return RuleVerdict("too_early", Side.of(exposure.before), Side.of(exposure.after), notes=(waiting, *unread))

    before, after, interval = Side.of(earlier), Side.of(later), ratio_interval(earlier, later, threshold)
    name, notes = _name(interval, before, after), []
    if name == "worse" and rule.meta.reminder_only and not reminding_event(rule):
        name = "no_change"
        notes.append("a rise is not held against it, since a reminder reaches only the sessions at risk")
    if name == "too_early":
        notes.append("too few cases to tell" if before.hits <= 2 * threshold else "it could still be chance")
    if others := len(exposure.after) - len(later):
        notes.append(f"{count(others, 'session')} left out, with no like model before approval")
    return RuleVerdict(name, before, after, interval, (*notes, *unread))


def _name(interval: Interval, before: Side, after: Side) -> Name:
    if interval.high < 1:
        return "helping"
    if interval.low > 1:
        return "worse"
    cannot_have_halved = after.sessions >= _NO_CHANGE_AFTER and interval.low > 0.5
    goes_on = after.sessions >= _PATIENCE and after.hits >= _GOES_ON and after.rate > before.rate / 2
    return "no_change" if cannot_have_halved or goes_on else "too_early"


def _why_not_yet(exposure: Exposure, earlier: int, later: int) -> str:
    if not exposure.after and exposure.missed:
        since = count(exposure.missed, "session")
        return f"it has not been delivered in the {since} since approval; `moodloop doctor` checks the connection"
    if not exposure.after:
        return "no session has had it yet"
    if len(exposure.before) < FEWEST_BEFORE:
        few = f"only {count(len(exposure.before), 'session')}" if exposure.before else "no session"
        return f"{few} before approval to compare with"
    if earlier < FEWEST_BEFORE or later < FEWEST_AFTER <= len(exposure.after):
        return "the model has changed since approval, so a difference cannot be put down to the rule"
    return f"a verdict needs at least {FEWEST_AFTER} sessions"
