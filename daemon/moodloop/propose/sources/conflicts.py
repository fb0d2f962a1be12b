"""Drafts that retire the older of two rules, where a model has found that they contradict each other."""

from collections.abc import Iterator

from moodloop.propose.drafts import Draft, overlapping
from moodloop.propose.inputs import AnalysisInputs
from moodloop.store.comparisons import key_of
from moodloop.store.patterns import PatternKind
from moodloop.text.formatting import markdown_text
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.project import USER_SCOPE

_WHY = "The agent cannot keep both. Approving retires the older. To keep that one, reject this and retire the newer."


def drafts(inputs: AnalysisInputs) -> Iterator[Draft]:
    """One for each such pair, for as long as both are in force in the same words."""
    rules = {key_of(rule): rule for rule in inputs.rules.active}
    pairs = {frozenset((key, other)) for key, others in inputs.comparisons.items() for other in others}
    for pair in sorted(sorted(pair) for pair in pairs if pair <= rules.keys() and len(pair) == 2):
        old, new = sorted((rules[key] for key in pair), key=lambda rule: rule.meta.approved)
        if not overlapping(old.scope, new.scope):
            continue
        quote = markdown_text(redacted_excerpt(new.rule, 400))
        wider = " The older is for every project, and would go from all." * (old.scope == USER_SCOPE != new.scope)
        yield Draft(
            pattern=PatternKind.UPKEEP.pattern(old.id, "conflict", new.id),
            scope=old.scope,
            title=f"Retire, for a conflict: {redacted_excerpt(old.rule, 50)}",
            rule=old.rule,
            what=f"A model found that rule `{old.id}` conflicts with your newer rule `{new.id}`:\n\n> {quote}",
            why=_WHY + wider,
            category="upkeep",
            basis="said",
            severity=1,
            action="retire",
            target=old.id,
        )
