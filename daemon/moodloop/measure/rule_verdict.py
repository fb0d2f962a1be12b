"""What a verdict holds and how it is worded, whether it comes from steps or from matches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from moodloop.measure.interval import Interval, Sample, hits_of, turns_of
from moodloop.text.formatting import count, per_hundred

if TYPE_CHECKING:  # `rules` can show a stored verdict without it
    from moodloop.measure.exposure import Exposure

VerdictName = Literal["helping", "no_change", "worse", "too_early", "unmeasured"]

FEWEST_BEFORE = 3
FEWEST_AFTER = 10
GOES_ON = 5  # occurrences


@dataclass(frozen=True)
class Frequency:
    """How often a pattern came up or an expectation was broken, before approval or after it."""

    sessions: int
    turns: int  # that were read for the pattern, or that the expectation applied to
    hits: int  # turns that showed the pattern, or broke the expectation

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Frequency":
        return cls(len(samples), round(turns_of(samples)), round(hits_of(samples)))

    @property
    def rate(self) -> float:
        return self.hits / self.turns if self.turns else 0.0

    def __str__(self) -> str:
        return per_hundred(self.hits, self.turns)

    @property
    def kept(self) -> str:
        """How an expectation fared, in words."""
        if not self.turns:
            return "it applied to no turn"
        if self.turns == 1:
            return f"{'broken' if self.hits else 'kept'} in the one turn that it applied to"
        if self.hits in (0, self.turns):
            return f"{'broken' if self.hits else 'kept'} in all {self.turns:,} turns"
        return f"kept in {self.turns - self.hits:,} of {self.turns:,} turns, broken in {self.hits:,} ({self}%)"


@dataclass(frozen=True)
class RuleVerdict:
    name: VerdictName
    before: Frequency
    after: Frequency
    interval: Interval | None = None
    notes: tuple[str, ...] = ()  # why there is no verdict yet, and what was left out
    measured_by: Literal["steps", "words"] | None = None
    stopped: int = 0  # calls that were denied and turns that were sent back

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
        if self.measured_by == "steps":
            counts = [f"since approval, {self.after.kept}", f"before, {self.before.kept}"]
            return "; ".join([*counts, *[f"stopped {count(self.stopped, 'time')}"] * bool(self.stopped), *self.notes])
        rates = f"{self.before} → {self.after} per 100 turns, over {count(self.after.sessions, 'session')} with it"
        measured = [rates + (f" ({self.change})" if self.change else "")] * bool(self.before.turns and self.after.turns)
        return "; ".join([*measured, *self.notes])


def comparable(exposure: "Exposure") -> tuple[list[Sample], list[Sample]]:
    """The sessions before and after, of the models that have some on both sides."""
    shared = {sample.group for sample in exposure.before} & {sample.group for sample in exposure.after}
    return [s for s in exposure.before if s.group in shared], [s for s in exposure.after if s.group in shared]


def of_other_models(exposure: "Exposure", later: list[Sample]) -> str:
    return left_out(len(exposure.after) - len(later), "with no like model before approval")


def left_out(sessions: int, why: str) -> str:
    return f"{count(sessions, 'session')} left out, {why}" if sessions else ""


def why_not_yet(exposure: "Exposure", earlier: int, later: int, fewest: int) -> str:
    if not exposure.after and exposure.missed:
        since = count(len(exposure.missed), "session")
        return f"it has not been delivered in the {since} since approval; `moodloop doctor` checks the connection"
    if not exposure.after:
        return "no session has had it yet"
    if len(exposure.before) < FEWEST_BEFORE:
        few = f"only {count(len(exposure.before), 'session')}" if exposure.before else "no session"
        return f"{few} before approval to compare with"
    if earlier < FEWEST_BEFORE or later < fewest <= len(exposure.after):
        return "the agent's model has changed since approval, so a difference cannot be put down to the rule"
    return f"a verdict needs at least {fewest} sessions"
