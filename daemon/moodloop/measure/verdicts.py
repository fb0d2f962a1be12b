"""Whether each rule is helping: by the agent's steps if it has an expectation, and else by one labeller's matches.

A verdict is evidence, not proof: nothing here is a controlled trial.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from moodloop.capture.counting import count_turns
from moodloop.measure.by_steps import verdict_of_steps
from moodloop.measure.exposure import Exposure, Timeline, reminding_event
from moodloop.measure.interval import Interval, ratio_interval, turns_of
from moodloop.measure.rule_verdict import (
    FEWEST_AFTER,
    FEWEST_BEFORE,
    GOES_ON,
    Frequency,
    RuleVerdict,
    VerdictName,
    comparable,
    left_out,
    of_other_models,
    why_not_yet,
)
from moodloop.measure.stored_verdicts import store_verdicts, verdict_inputs
from moodloop.sense.history import History
from moodloop.sense.instructions.catalogue import Catalogue, load_catalogue
from moodloop.sense.matches import Matches, pattern_of
from moodloop.sense.pattern_checks import why_unusable
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.patterns import PatternKind
from moodloop.store.records import Instruction, Quality, Rating, Reading, Signal
from moodloop.store.rules import Rule, Rules, load_rules

_NO_CHANGE_AFTER = 20  # sessions, if the interval also rules out a halving
_PATIENCE = 40  # sessions, after which a pattern that goes on with no clear change is called so

# For each kind of match: what was counted, and what a fall in it shows. None shows that the rule was kept.
_SOURCES: dict[tuple[type[Signal], ...], tuple[str, str]] = {
    (Rating, Instruction): ("how often you bring it up", "you have brought it up less"),
    (Reading,): ("moodloop's findings", "moodloop has found the fault less often"),
    (Quality,): ("the quality scores", "the quality scores show it less often"),
}


def verdicts(home: Home, history: History, rules: Sequence[Rule]) -> dict[str, RuleVerdict]:
    """Each rule's verdict, by its id."""
    rule_judge = RuleJudge(Matches(history), load_catalogue(home), load_rules(home), load_config(home))
    return {rule.id: rule_judge.assess(rule)[0] for rule in rules}


def fresh_verdicts(history: History, config: Config, rules: Sequence[Rule]) -> tuple[dict[str, RuleVerdict], list[str]]:
    """Counts any new turns, and returns the verdicts and the problems. The history must not have been used yet."""
    store, home = history.store, history.store.home
    problems = count_turns(home, config)
    inputs = verdict_inputs(store, config, load_rules(home, store.projects))
    found = verdicts(home, history, rules)
    if not (problems or history.before):
        store_verdicts(store, inputs, found)
    return found, problems


class RuleJudge:
    def __init__(self, matches: Matches, catalogue: Catalogue, rules: Rules, config: Config) -> None:
        self._matches, self._catalogue, self._rules, self._config = matches, catalogue, rules, config

    def assess(self, rule: Rule) -> tuple[RuleVerdict, Exposure]:
        """The verdict, and what it rests on."""
        pattern = pattern_of(rule, self._rules)
        if not (expect := rule.meta.expect):
            if "expect" in rule.unfit:  # words might call it `helping` where the steps would not
                return self._with_verdict(rule, self._timeline.exposure(rule, []), "its `expect` cannot be read")
            return self._by_matches(rule, pattern)
        exposure = self._timeline.exposure_of_steps(rule, expect, self._matches.of(pattern, rule.scope))
        if problem := why_unusable(expect):
            return self._with_verdict(rule, exposure, problem)
        # No count of occurrences led to a rule that the person wrote.
        threshold = 1 if PatternKind.of(pattern) == PatternKind.OWN else self._config.proposals.observed_occurrences
        verdict = verdict_of_steps(rule, exposure, threshold)
        off = ("no new turn is counted while analytics is off",) * (self._config.analytics is False)
        return replace(verdict, stopped=self._timeline.times_stopped(rule), notes=verdict.notes + off), exposure

    def _by_matches(self, rule: Rule, pattern: str) -> tuple[RuleVerdict, Exposure]:
        """By a model's matches if it has read both sides, or else by those found here."""
        matches = self._matches
        if PatternKind.of(pattern) == PatternKind.QUALITY:
            exposure = self._timeline.exposure_of_edits(rule, matches.occurrences(pattern, rule.scope))
            off = "" if self._config.quality.enabled else "edits are not scored, since `[quality]` is turned off"
            return self._with_verdict(rule, exposure, off)
        found, read = matches.of(pattern, rule.scope), matches.turns_read_for(pattern)
        by_us = (match for match in found if match.labeller != "model")
        if not read and self._is_labelled_locally(pattern):
            return self._with_verdict(rule, self._timeline.exposure(rule, matches.evidence(by_us)))
        by_model = (match for match in found if match.labeller in ("model", "finding") and match.turn_id in read)
        exposure = self._timeline.exposure(rule, matches.evidence(by_model), read)
        reached = len(exposure.after) + len(exposure.missed)
        if self._is_labelled_locally(pattern):
            if len(exposure.before) < FEWEST_BEFORE or reached < exposure.unread:
                exposure = self._timeline.exposure(rule, matches.evidence(by_us))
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


def _verdict_of_matches(rule: Rule, exposure: Exposure, threshold: int) -> RuleVerdict:
    earlier, later = comparable(exposure)
    unread = left_out(exposure.unread, "which no model has read")
    if len(earlier) < FEWEST_BEFORE or len(later) < FEWEST_AFTER:
        before, after = Frequency.of(exposure.before), Frequency.of(exposure.after)
        source = _source(exposure, helping=False) if before.turns and after.turns else ""
        waiting = (source, why_not_yet(exposure, len(earlier), len(later), FEWEST_AFTER), unread)
        return RuleVerdict("too_early", before, after, notes=tuple(filter(None, waiting)), measured_by="words")

    before, after, interval = Frequency.of(earlier), Frequency.of(later), ratio_interval(earlier, later, threshold)
    name = _name_by_matches(interval, before, after)
    notes = [_source(exposure, helping=name == "helping")]
    if name == "worse" and rule.meta.reminder_only and not reminding_event(rule):
        name = "no_change"
        notes.append("a rise is not held against it, since a reminder reaches only the sessions at risk")
    if name == "too_early":
        notes.append("too few cases to tell" if before.hits <= 2 * threshold else "it could still be chance")
    notes += [of_other_models(exposure, later), unread]
    return RuleVerdict(name, before, after, interval, tuple(filter(None, notes)), measured_by="words")


def _name_by_matches(interval: Interval, before: Frequency, after: Frequency) -> VerdictName:
    if interval.high < 1:
        return "helping"
    if interval.low > 1:
        return "worse"
    cannot_have_halved = after.sessions >= _NO_CHANGE_AFTER and interval.low > 0.5
    goes_on = after.sessions >= _PATIENCE and after.hits >= GOES_ON and after.rate > before.rate / 2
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
