"""Whether each rule is helping, by the matches of one labeller before and after its approval."""

from collections.abc import Sequence
from functools import cached_property

from moodloop.measure.exposure import Exposure, Timeline
from moodloop.measure.judgement import FEWEST_BEFORE, RuleVerdict, Side, judge
from moodloop.sense.instructions.catalogue import Catalogue, load_catalogue
from moodloop.sense.matches import Matches, pattern_of
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.patterns import PatternKind
from moodloop.store.rules import Rule, Rules, load_rules
from moodloop.store.signals import History

__all__ = ["RuleJudge", "RuleVerdict", "verdicts"]


def verdicts(home: Home, history: History, rules: Sequence[Rule]) -> dict[str, RuleVerdict]:
    """Each rule's verdict, by its id."""
    rule_judge = RuleJudge(Matches(history), load_catalogue(home), load_rules(home), load_config(home))
    return {rule.id: rule_judge.assess(rule)[0] for rule in rules}


class RuleJudge:
    """Judges rules by one history."""

    def __init__(self, matches: Matches, catalogue: Catalogue, rules: Rules, config: Config) -> None:
        self._matches, self._catalogue, self._rules, self._config = matches, catalogue, rules, config

    def assess(self, rule: Rule) -> tuple[RuleVerdict, Exposure]:
        """The verdict and what it rests on: a model's matches if it has read both sides, or else those found here."""
        matches, pattern = self._matches, pattern_of(rule, self._rules)
        if PatternKind.of(pattern) == PatternKind.QUALITY:
            exposure = self._timeline.exposure(rule, matches.occurrences(pattern, rule.scope))
            off = "" if self._config.quality.enabled else "edits are not scored, since `[quality]` is turned off"
            return self._judged(rule, exposure, off)
        found, read = matches.of(pattern, rule.scope), matches.turns_read_for(pattern)
        by_model = (match for match in found if match.labeller in ("model", "finding") and match.turn_id in read)
        exposure = self._timeline.exposure(rule, matches.evidence(by_model), read)
        reached = len(exposure.after) + exposure.missed
        if self._is_labelled_locally(pattern):
            if len(exposure.before) < FEWEST_BEFORE or reached < exposure.unread:
                exposure = self._timeline.exposure(rule, matches.evidence(m for m in found if m.labeller != "model"))
        elif not reached and (exposure.unread or not exposure.sessions):
            return self._judged(rule, exposure, self._why_unmeasured(rule))
        return self._judged(rule, exposure)

    def _judged(self, rule: Rule, exposure: Exposure, why_not: str = "") -> tuple[RuleVerdict, Exposure]:
        if why_not:
            return RuleVerdict("unmeasured", Side.of([]), Side.of([]), notes=(why_not,)), exposure
        return judge(rule, exposure, self._config.proposals.observed_occurrences), exposure

    def _is_labelled_locally(self, pattern: str) -> bool:
        """Whether it is found with no model. A standing order is not: people who are ignored change their words."""
        if not (entry := self._catalogue.entries.get(pattern)):
            return False
        by_phrases = self._config.keep_excerpts and (entry.meta.asks or entry.meta.against or entry.meta.hints)
        return bool(by_phrases or entry.meta.signs or entry.meta.causes)

    def _why_unmeasured(self, rule: Rule) -> str:
        if rule.meta.retired:
            return "no model read the sessions in which it was in force"
        if self._config.reader.backend == "none" or self._config.excludes(rule.scope):
            return "only a model can tell when you bring this up, and none reads these sessions"
        return "the model has not yet read your sessions for it; `moodloop learn` has it do so"

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(self._matches.history)
