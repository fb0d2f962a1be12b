"""Has a model compare each rule in the person's own words with the other rules in force, once."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel

from moodloop.backends.contract import ModelError, Request
from moodloop.capture.catch_up import Wanted
from moodloop.model.allowance import Allowance
from moodloop.model.ask import ask
from moodloop.model.request import compose_request, prompt_file
from moodloop.propose.drafts import overlapping
from moodloop.propose.model_pass.limits import Failures
from moodloop.store.comparisons import Comparisons, add_comparisons, key_of, load_comparisons
from moodloop.store.config import ModelSettings
from moodloop.store.patterns import PatternKind
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.project import USER_SCOPE

_RULE_LIMIT = 600
_OWN_WORDS = (PatternKind.OWN, PatternKind.REQUESTED)


class ModelConflict(BaseModel):
    rule: str
    contradicts: str


class ModelConflicts(BaseModel):
    conflicts: list[ModelConflict]


class Comparison(NamedTuple):
    """The rules of one call, by the ids that the model is shown."""

    new: dict[str, Rule]
    others: dict[str, Rule]

    @property
    def request(self) -> Request:
        material: dict[str, object] = {
            name: [{"id": key, "rule": redacted_excerpt(rule.rule, _RULE_LIMIT)} for key, rule in rules.items()]
            for name, rules in self._asdict().items()
        }
        return compose_request(prompt_file("comparer"), material, ModelConflicts)

    def found_in(self, answer: ModelConflicts) -> Comparisons:
        """What is to be stored. A pair counts only if both rules were shown, and one is new."""
        shown, pairs = self.new | self.others, [{each.rule, each.contradicts} for each in answer.conflicts]
        return {
            key_of(rule): [key_of(shown[other]) for other in shown if other != key and {key, other} in pairs]
            for key, rule in self.new.items()
        }


@dataclass
class ComparingResult:
    calls: int = 0  # that were answered
    error: ModelError | None = None


def due_comparisons(store: Store, wanted: Wanted) -> Iterator[Comparison]:
    """One for each scope with a rule that has not been compared, and another to compare it with."""
    rules = [r for r in load_rules(store.home, store.projects).active if r.scope == USER_SCOPE or wanted(r.scope)]
    done = load_comparisons(store.home)
    due = [rule for rule in rules if PatternKind.of(rule.meta.pattern) in _OWN_WORDS and key_of(rule) not in done]
    for scope in sorted({rule.scope for rule in due}):
        new = {f"n{number}": rule for number, rule in enumerate((r for r in due if r.scope == scope), 1)}
        beside = (rule for rule in rules if overlapping(scope, rule.scope) and rule not in new.values())
        others = {f"r{number}": rule for number, rule in enumerate(beside, 1)}
        if len(new) + len(others) > 1:
            yield Comparison(new, others)


def compare(store: Store, settings: ModelSettings, allowance: Allowance, wanted: Wanted) -> ComparingResult:
    """Makes the calls that are due, and stores each answer. Hold the model lock, and not the state lock."""
    result = ComparingResult()
    for comparison in due_comparisons(store, wanted):
        failures = Failures(store, "comparing", settings, *map(key_of, comparison.new.values()))
        if failures.are_too_many or not allowance.left:
            continue
        try:
            with allowance.call():
                answer = asyncio.run(ask(settings, comparison.request, ModelConflicts))
        except ModelError as error:
            failures.add()
            return ComparingResult(result.calls, error)
        add_comparisons(store.home, comparison.found_in(answer))
        result.calls += 1
    return result
