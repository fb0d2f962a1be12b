"""Whether each rule is helping: by the agent's steps if it has an expectation, and else by one labeller's matches.

A verdict is evidence, not proof: nothing here is a controlled trial.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from moodloop.capture.counting import why_unusable
from moodloop.measure.exposure import Exposure, Timeline, reminding_event
from moodloop.measure.interval import Interval, Sample, hits_of, ratio_interval, turns_of
from moodloop.measure.still_broken import has_stopped, why_still_broken
from moodloop.sense.instructions.catalogue import Catalogue, load_catalogue
from moodloop.sense.matches import Matches, pattern_of
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.patterns import PatternKind
from moodloop.store.records import Instruction, Quality, Rating, Reading, Signal
from moodloop.store.rules import Rule, Rules, load_rules
from moodloop.store.signals import History
from moodloop.text.formatting import count, per_hundred

VerdictName = Literal["helping", "no_change", "worse", "too_early", "unmeasured"]

_FEWEST_BEFORE = 3
_FEWEST_AFTER = 10
_FEWEST_AFTER_BY_STEPS = 5  # they show each turn's outcome, where people bring up only some
_NO_CHANGE_AFTER = 20  # sessions, if the interval also rules out a halving
_PATIENCE = 40  # sessions, after which a pattern that goes on with no clear change is called so
_GOES_ON = 5  # occurrences

# For each kind of match: what was counted, and what a fall in it shows. None shows that the rule was kept.
_SOURCES: dict[tuple[type[Signal], ...], tuple[str, str]] = {
    (Rating, Instruction): ("how often you bring it up", "you have brought it up less"),
    (Reading,): ("moodloop's findings", "moodloop has found the fault less often"),
    (Quality,): ("the quality scores", "the quality scores show it less often"),
}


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


def verdicts(home: Home, history: History, rules: Sequence[Rule]) -> dict[str, RuleVerdict]:
    """Each rule's verdict, by its id."""
    rule_judge = RuleJudge(Matches(history), load_catalogue(home), load_rules(home), load_config(home))
    return {rule.id: rule_judge.assess(rule)[0] for rule in rules}


class RuleJudge:
    def __init__(self, matches: Matches, catalogue: Catalogue, rules: Rules, config: Config) -> None:
        self._matches, self._catalogue, self._rules, self._config = matches, catalogue, rules, config

    def assess(self, rule: Rule) -> tuple[RuleVerdict, Exposure]:
        """The verdict, and what it rests on."""
        pattern = pattern_of(rule, self._rules)
        if not (expect := rule.meta.expect):
            return self._by_matches(rule, pattern)
        exposure = self._timeline.exposure_of_steps(rule, expect, self._matches.of(pattern, rule.scope))
        if problem := why_unusable(expect):
            return self._with_verdict(rule, exposure, problem)
        # No count of occurrences led to a rule that the person wrote.
        threshold = 1 if PatternKind.of(pattern) == PatternKind.OWN else self._config.proposals.observed_occurrences
        verdict = _verdict_of_steps(rule, exposure, threshold)
        off = ("no new turn is counted while analytics is off",) * (self._config.analytics is False)
        return replace(verdict, stopped=self._timeline.times_stopped(rule), notes=verdict.notes + off), exposure

    def _by_matches(self, rule: Rule, pattern: str) -> tuple[RuleVerdict, Exposure]:
        """By a model's matches if it has read both sides, or else by those found here."""
        matches = self._matches
        if PatternKind.of(pattern) == PatternKind.QUALITY:
            exposure = self._timeline.exposure(rule, matches.occurrences(pattern, rule.scope))
            off = "" if self._config.quality.enabled else "edits are not scored, since `[quality]` is turned off"
            return self._with_verdict(rule, exposure, off)
        found, read = matches.of(pattern, rule.scope), matches.turns_read_for(pattern)
        by_model = (match for match in found if match.labeller in ("model", "finding") and match.turn_id in read)
        exposure = self._timeline.exposure(rule, matches.evidence(by_model), read)
        reached = len(exposure.after) + len(exposure.missed)
        if self._is_labelled_locally(pattern):
            if len(exposure.before) < _FEWEST_BEFORE or reached < exposure.unread:
                exposure = self._timeline.exposure(rule, matches.evidence(m for m in found if m.labeller != "model"))
        elif not reached and (exposure.unread or not exposure.sessions):
            return self._with_verdict(rule, exposure, self._why_unmeasured(rule))
        return self._with_verdict(rule, exposure)

    def _with_verdict(self, rule: Rule, exposure: Exposure, why_not: str = "") -> tuple[RuleVerdict, Exposure]:
        if why_not:
            return RuleVerdict("unmeasured", Frequency.of([]), Frequency.of([]), notes=(why_not,)), exposure
        return _verdict_of_matches(rule, exposure, self._config.proposals.observed_occurrences), exposure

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


def _verdict_of_steps(rule: Rule, exposure: Exposure, threshold: int) -> RuleVerdict:
    """Its counts are of all the turns that the expectation applied to. Its name rests on those that can be compared."""
    earlier, later = _comparable(exposure)
    before, after = Frequency.of(exposure.before), Frequency.of(exposure.after + exposure.missed)
    verdict = RuleVerdict("too_early", before, after, measured_by="steps")
    if not after.turns:
        return replace(verdict, notes=("it has not applied to any turn since approval",))
    if len(earlier) < _FEWEST_BEFORE or len(later) < _FEWEST_AFTER_BY_STEPS:
        return replace(verdict, notes=(_why_not_yet(exposure, len(earlier), len(later), _FEWEST_AFTER_BY_STEPS),))

    interval = ratio_interval(earlier, later, threshold, common=True)
    # A new model is no reason to overlook breaches, and neither is a mix of models that flatters the rule.
    broken = why_still_broken(exposure.before, exposure.after) or why_still_broken(earlier, later)
    name, note = _name_by_steps(interval, before, Frequency.of(exposure.after), broken)
    if name == "helping":
        note = "the breaches have stopped" if has_stopped(earlier, later) else _still_sometimes(later)
    notes = [note, _left_out(len(exposure.missed), "which the rule did not reach"), _of_other_models(exposure, later)]
    return replace(verdict, name=name, interval=interval, notes=tuple(filter(None, notes)))


def _name_by_steps(interval: Interval, before: Frequency, after: Frequency, broken: str) -> tuple[VerdictName, str]:
    """The verdict, and a note on why. `broken` says how the rule is still broken, if it is."""
    if interval.low > 1:
        return "worse", "it is broken more often"
    if interval.high < 1 and not broken:
        return "helping", ""
    is_settled = after.sessions >= _FEWEST_AFTER
    if not (before.hits or after.hits):
        return "no_change" if is_settled else "too_early", "there was no breach to prevent"
    name: VerdictName = "no_change" if broken and is_settled and after.hits >= _GOES_ON else "too_early"
    if interval.high < 1:
        return name, f"its share of breaches has fallen, but {broken}"
    return name, broken or "it could still be chance"


def _still_sometimes(later: list[Sample]) -> str:
    sessions = f"{sum(sample.hits > 0 for sample in later):,} of {len(later):,} sessions"
    return f"it is broken less often, though still in {Frequency.of(later)}% of turns and in {sessions}"


def _verdict_of_matches(rule: Rule, exposure: Exposure, threshold: int) -> RuleVerdict:
    earlier, later = _comparable(exposure)
    unread = _left_out(exposure.unread, "which no model has read")
    if len(earlier) < _FEWEST_BEFORE or len(later) < _FEWEST_AFTER:
        before, after = Frequency.of(exposure.before), Frequency.of(exposure.after)
        source = _source(exposure, helping=False) if before.turns and after.turns else ""
        waiting = (source, _why_not_yet(exposure, len(earlier), len(later), _FEWEST_AFTER), unread)
        return RuleVerdict("too_early", before, after, notes=tuple(filter(None, waiting)), measured_by="words")

    before, after, interval = Frequency.of(earlier), Frequency.of(later), ratio_interval(earlier, later, threshold)
    name = _name_by_matches(interval, before, after)
    notes = [_source(exposure, helping=name == "helping")]
    if name == "worse" and rule.meta.reminder_only and not reminding_event(rule):
        name = "no_change"
        notes.append("a rise is not held against it, since a reminder reaches only the sessions at risk")
    if name == "too_early":
        notes.append("too few cases to tell" if before.hits <= 2 * threshold else "it could still be chance")
    notes += [_of_other_models(exposure, later), unread]
    return RuleVerdict(name, before, after, interval, tuple(filter(None, notes)), measured_by="words")


def _name_by_matches(interval: Interval, before: Frequency, after: Frequency) -> VerdictName:
    if interval.high < 1:
        return "helping"
    if interval.low > 1:
        return "worse"
    cannot_have_halved = after.sessions >= _NO_CHANGE_AFTER and interval.low > 0.5
    goes_on = after.sessions >= _PATIENCE and after.hits >= _GOES_ON and after.rate > before.rate / 2
    return "no_change" if cannot_have_halved or goes_on else "too_early"


def _source(exposure: Exposure, *, helping: bool) -> str:
    """What the matches were, or for a rule that is helping, those of them that have become rarer."""
    phrases = []
    for kinds, (counted, fell) in _SOURCES.items():
        before, after = (
            sum(isinstance(signal, kinds) for signal in signals) / turns_of(side)
            for signals, side in ((exposure.earlier_signals, exposure.before), (exposure.signals, exposure.after))
        )
        if after < before if helping else before or after:
            phrases.append(fell if helping else counted)
    return ", and ".join(phrases) if helping or not phrases else "counted from " + " and ".join(phrases)


def _comparable(exposure: Exposure) -> tuple[list[Sample], list[Sample]]:
    """The sessions before and after, of the models that have some on both sides."""
    shared = {sample.group for sample in exposure.before} & {sample.group for sample in exposure.after}
    return [s for s in exposure.before if s.group in shared], [s for s in exposure.after if s.group in shared]


def _of_other_models(exposure: Exposure, later: list[Sample]) -> str:
    return _left_out(len(exposure.after) - len(later), "with no like model before approval")


def _left_out(sessions: int, why: str) -> str:
    return f"{count(sessions, 'session')} left out, {why}" if sessions else ""


def _why_not_yet(exposure: Exposure, earlier: int, later: int, fewest: int) -> str:
    if not exposure.after and exposure.missed:
        since = count(len(exposure.missed), "session")
        return f"it has not been delivered in the {since} since approval; `moodloop doctor` checks the connection"
    if not exposure.after:
        return "no session has had it yet"
    if len(exposure.before) < _FEWEST_BEFORE:
        few = f"only {count(len(exposure.before), 'session')}" if exposure.before else "no session"
        return f"{few} before approval to compare with"
    if earlier < _FEWEST_BEFORE or later < fewest <= len(exposure.after):
        return "the model has changed since approval, so a difference cannot be put down to the rule"
    return f"a verdict needs at least {fewest} sessions"
