"""Whether each rule is helping, by the matches of one labeller before and after its approval.

A verdict is evidence, not proof: nothing here is a controlled trial.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from moodloop.measure.exposure import Exposure, Timeline, reminding_event
from moodloop.measure.interval import Interval, Sample, hits_of, ratio_interval, turns_of
from moodloop.sense.instructions.catalogue import Catalogue, load_catalogue
from moodloop.sense.matches import Matches, pattern_of
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.patterns import PatternKind
from moodloop.store.rules import Rule, Rules, load_rules
from moodloop.store.signals import History
from moodloop.text.formatting import count, per_hundred

VerdictName = Literal["helping", "no_change", "worse", "too_early", "unmeasured"]

_FEWEST_BEFORE = 3
_FEWEST_AFTER = 10
_NO_CHANGE_AFTER = 20  # sessions, if the interval also rules out a halving
_PATIENCE = 40  # sessions, after which a pattern that goes on with no clear change is called so
_GOES_ON = 5  # occurrences


@dataclass(frozen=True)
class Frequency:
    """How often a pattern came up, before approval or after it."""

    sessions: int
    turns: int
    hits: int  # turns that showed the pattern

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Frequency":
        return cls(len(samples), round(turns_of(samples)), round(hits_of(samples)))

    @property
    def rate(self) -> float:
        return self.hits / self.turns if self.turns else 0.0

    def __str__(self) -> str:
        return per_hundred(self.hits, self.turns)


@dataclass(frozen=True)
class RuleVerdict:
    name: VerdictName
    before: Frequency
    after: Frequency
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


def verdicts(home: Home, history: History, rules: Sequence[Rule]) -> dict[str, RuleVerdict]:
    """Each rule's verdict, by its id."""
    rule_judge = RuleJudge(Matches(history), load_catalogue(home), load_rules(home), load_config(home))
    return {rule.id: rule_judge.assess(rule)[0] for rule in rules}


class RuleJudge:
    def __init__(self, matches: Matches, catalogue: Catalogue, rules: Rules, config: Config) -> None:
        self._matches, self._catalogue, self._rules, self._config = matches, catalogue, rules, config

    def assess(self, rule: Rule) -> tuple[RuleVerdict, Exposure]:
        """The verdict and what it rests on: a model's matches if it has read both sides, or else those found here."""
        matches, pattern = self._matches, pattern_of(rule, self._rules)
        if PatternKind.of(pattern) == PatternKind.QUALITY:
            exposure = self._timeline.exposure(rule, matches.occurrences(pattern, rule.scope))
            off = "" if self._config.quality.enabled else "edits are not scored, since `[quality]` is turned off"
            return self._with_verdict(rule, exposure, off)
        found, read = matches.of(pattern, rule.scope), matches.turns_read_for(pattern)
        by_model = (match for match in found if match.labeller in ("model", "finding") and match.turn_id in read)
        exposure = self._timeline.exposure(rule, matches.evidence(by_model), read)
        reached = len(exposure.after) + exposure.missed
        if self._is_labelled_locally(pattern):
            if len(exposure.before) < _FEWEST_BEFORE or reached < exposure.unread:
                exposure = self._timeline.exposure(rule, matches.evidence(m for m in found if m.labeller != "model"))
        elif not reached and (exposure.unread or not exposure.sessions):
            return self._with_verdict(rule, exposure, self._why_unmeasured(rule))
        return self._with_verdict(rule, exposure)

    def _with_verdict(self, rule: Rule, exposure: Exposure, why_not: str = "") -> tuple[RuleVerdict, Exposure]:
        if why_not:
            return RuleVerdict("unmeasured", Frequency.of([]), Frequency.of([]), notes=(why_not,)), exposure
        return _verdict(rule, exposure, self._config.proposals.observed_occurrences), exposure

    def _is_labelled_locally(self, pattern: str) -> bool:
        """Whether it is found with no model. A standing order is not: people who are ignored change their words."""
        if not (entry := self._catalogue.entries.get(pattern)):
            return False
        by_phrases = self._config.keep_excerpts and (entry.meta.asks or entry.meta.against or entry.meta.hints)
        return bool(by_phrases or entry.meta.signs or entry.meta.causes)

    def _why_unmeasured(self, rule: Rule) -> str:
        if rule.meta.retired:
            return "no model read the sessions in which it was in force"
        if self._config.message_model.backend == "none" or self._config.excludes(rule.scope):
            return "only a model can tell when you bring this up, and none reads these sessions"
        return "the model has not yet read your sessions for it; `moodloop learn` has it do so"

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(self._matches.history)


def _verdict(rule: Rule, exposure: Exposure, threshold: int) -> RuleVerdict:
    shared = {sample.group for sample in exposure.before} & {sample.group for sample in exposure.after}
    earlier = [sample for sample in exposure.before if sample.group in shared]
    later = [sample for sample in exposure.after if sample.group in shared]
    unread = [f"{count(exposure.unread, 'session')} left out, which no model has read"] * bool(exposure.unread)
    if len(earlier) < _FEWEST_BEFORE or len(later) < _FEWEST_AFTER:
        waiting = (_why_not_yet(exposure, len(earlier), len(later)), *unread)
        return RuleVerdict("too_early", Frequency.of(exposure.before), Frequency.of(exposure.after), notes=waiting)

    before, after, interval = Frequency.of(earlier), Frequency.of(later), ratio_interval(earlier, later, threshold)
    name, notes = _verdict_name(interval, before, after), []
    if name == "worse" and rule.meta.reminder_only and not reminding_event(rule):
        name = "no_change"
        notes.append("a rise is not held against it, since a reminder reaches only the sessions at risk")
    if name == "too_early":
        notes.append("too few cases to tell" if before.hits <= 2 * threshold else "it could still be chance")
    if others := len(exposure.after) - len(later):
        notes.append(f"{count(others, 'session')} left out, with no like model before approval")
    return RuleVerdict(name, before, after, interval, (*notes, *unread))


def _verdict_name(interval: Interval, before: Frequency, after: Frequency) -> VerdictName:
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
    if len(exposure.before) < _FEWEST_BEFORE:
        few = f"only {count(len(exposure.before), 'session')}" if exposure.before else "no session"
        return f"{few} before approval to compare with"
    if earlier < _FEWEST_BEFORE or later < _FEWEST_AFTER <= len(exposure.after):
        return "the model has changed since approval, so a difference cannot be put down to the rule"
    return f"a verdict needs at least {_FEWEST_AFTER} sessions"
