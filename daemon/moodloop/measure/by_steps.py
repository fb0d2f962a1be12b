"""The verdict on a rule with an expectation. One that is still broken is never `helping`, however sure the fall is."""

from collections.abc import Sequence
from dataclasses import replace

from moodloop.measure.exposure import Exposure
from moodloop.measure.interval import Interval, Sample, hits_of, rate_of, ratio_interval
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
from moodloop.store.rules import Rule

_FEWEST_AFTER_BY_STEPS = 5  # they show each turn's outcome, where people bring up only some
_TOO_OFTEN = 1 / 3  # of the turns that it applies to, whatever went before
_SAME_BY_SESSION = 0.75  # of the breaches that a session used to have
_LATEST_SESSIONS = 5
_CLEAN_SESSIONS = 10
_LATEST_BREACHES = 12  # at the old rate, the latest sessions would hold this many: with fewer, a relapse may be chance


def verdict_of_steps(rule: Rule, exposure: Exposure, threshold: int) -> RuleVerdict:
    """Its counts are of all the turns that the expectation applied to. Its name rests on those that can be compared."""
    earlier, later = comparable(exposure)
    before, after = Frequency.of(exposure.before), Frequency.of(exposure.after + exposure.missed)
    verdict = RuleVerdict("too_early", before, after, measured_by="steps")
    if not after.turns:
        when = "since approval" if before.turns else "on record; `moodloop learn` reads any that are missing"
        return replace(verdict, notes=(f"it has not applied to any turn {when}",))
    if len(earlier) < FEWEST_BEFORE or len(later) < _FEWEST_AFTER_BY_STEPS:
        return replace(verdict, notes=(why_not_yet(exposure, len(earlier), len(later), _FEWEST_AFTER_BY_STEPS),))

    interval = ratio_interval(earlier, later, threshold, common=True)
    # A new model is no reason to overlook breaches, and neither is a mix of models that flatters the rule.
    broken = _why_still_broken(exposure.before, exposure.after) or _why_still_broken(earlier, later)
    name, note = _name_by_steps(interval, before, Frequency.of(exposure.after), broken)
    if name == "helping":
        note = "the breaches have stopped" if _has_stopped(earlier, later) else _still_sometimes(later)
    is_young = name == "too_early" and len(exposure.after) < FEWEST_AFTER
    notes = [note, f"it has had only {len(exposure.after)} sessions" if is_young else ""]
    notes += [left_out(len(exposure.missed), "which the rule did not reach"), of_other_models(exposure, later)]
    return replace(verdict, name=name, interval=interval, notes=tuple(filter(None, notes)))


def _name_by_steps(interval: Interval, before: Frequency, after: Frequency, broken: str) -> tuple[VerdictName, str]:
    """The verdict, and a note on why. `broken` says how the rule is still broken, if it is."""
    if interval.low > 1:
        return "worse", "it is broken more often"
    if interval.high < 1 and not broken:
        return "helping", ""
    is_settled = after.sessions >= FEWEST_AFTER
    if not (before.hits or after.hits):
        return "no_change" if is_settled else "too_early", "there was no breach to prevent"
    name: VerdictName = "no_change" if broken and is_settled and after.hits >= GOES_ON else "too_early"
    if interval.high < 1:
        return name, f"its share of breaches has fallen, but {broken}"
    return name, broken or "it could still be chance"


def _still_sometimes(later: list[Sample]) -> str:
    sessions = f"{sum(sample.hits > 0 for sample in later):,} of {len(later):,} sessions"
    return f"it is broken less often, though still in {Frequency.of(later)}% of turns and in {sessions}"


def _why_still_broken(before: Sequence[Sample], after: Sequence[Sample]) -> str:
    """What shows it, or "". Both sides are oldest first, and `before` may be empty."""
    if not hits_of(after) or _has_stopped(before, after):
        return ""
    halved = rate_of(before) / 2
    if rate_of(after) > _TOO_OFTEN:
        return "it is still broken too often"
    if rate_of(after) > halved:
        return "it is still broken"
    if hits_of(after) / len(after) > _SAME_BY_SESSION * hits_of(before) / len(before):
        return "the sessions have grown longer, and each has about as many breaches"
    if rate_of(latest := _latest(after, rate_of(before), _LATEST_SESSIONS)) > halved:
        return f"it is being broken again, in the last {len(latest)} sessions"
    return ""


def _has_stopped(before: Sequence[Sample], after: Sequence[Sample]) -> bool:
    """Whether there has been no breach for long, as when a rule that went unheeded has since been made binding."""
    return not hits_of(_latest(after, rate_of(before), _CLEAN_SESSIONS))


def _latest(after: Sequence[Sample], old_rate: float, fewest: int) -> Sequence[Sample]:
    turns = 0.0
    for length, sample in enumerate(reversed(after), 1):
        turns += sample.turns
        if length >= fewest and turns * old_rate >= _LATEST_BREACHES:
            return after[-length:]
    return after
