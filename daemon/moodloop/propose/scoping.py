"""Reshapes drafts in view of what the person has decided: splits them by project, or says that a rule is ignored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from moodloop.propose.drafts import Draft, enough
from moodloop.propose.existing import ExistingRules, as_ignored
from moodloop.sense.matches import Matches
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import CHANGES_A_RULE
from moodloop.store.rules import Rule
from moodloop_hook.project import USER_SCOPE


def scoped(drafts: Sequence[Draft], existing: ExistingRules) -> list[Draft]:
    """The drafts, reshaped. A rule that is up for rewording or retiring gets no note that it is being ignored."""
    parts = [part for draft in drafts for part in _scoped(draft, existing)]
    changing = {part.target for part in parts if part.action in CHANGES_A_RULE}
    return [part for part in parts if part.action != "note" or part.target not in changing]


def _scoped(draft: Draft, existing: ExistingRules) -> Iterator[Draft]:
    thresholds = existing.inputs.thresholds
    if draft.action in CHANGES_A_RULE:
        yield draft
    elif draft.scope == USER_SCOPE and _is_settled_locally(draft, existing):
        for local in map(draft.within, draft.projects):
            if enough(local.evidence, thresholds):
                yield from _scoped(local, existing)
    elif rules := existing.rules_like(draft):
        ignored = _ignoring(draft, rules[-1])
        if enough(ignored.evidence, thresholds) and not _has_halved(rules[-1], draft, existing.inputs.matches):
            yield ignored
    else:
        yield draft


def _is_settled_locally(draft: Draft, existing: ExistingRules) -> bool:
    """Whether the person has decided it, or begun to write it, for one project. No rule for all may overrule that."""
    proposals, rules = existing.proposals_like(draft), existing.rules_like(draft)
    if USER_SCOPE in {proposal.scope for proposal in proposals} | {rule.scope for rule in rules}:
        return False
    broken = any(existing.is_broken(replace(draft, scope=project)) for project in draft.projects)
    return broken or bool(rules) or not all(proposal.may_be_withdrawn for proposal in proposals)


def _has_halved(rule: Rule, draft: Draft, matches: Matches) -> bool:
    """Whether the fault has halved since the rule's approval. No rule ends one altogether."""
    turns = matches.turns_looked_at(draft.pattern, draft.scope)
    later_turns = Counter(reading.timestamp > rule.meta.approved for reading in turns)
    later = Counter(signal.timestamp > rule.meta.approved for signal in draft.evidence)
    return 2 * later[True] * later_turns[False] < later[False] * later_turns[True]


def _ignoring(draft: Draft, rule: Rule) -> Draft:
    """A draft which says that the rule is being ignored, from what happened after its approval."""
    since = replace(
        draft,
        pattern=PatternKind.IGNORED.pattern(rule.id),
        scope=rule.scope,
        rule=rule.rule,
        target=rule.id,
        evidence=[signal for signal in draft.evidence if signal.timestamp > rule.meta.approved],
        trigger=None if rule.meta.trigger else draft.trigger,
    )
    day = rule.meta.approved.date()
    return as_ignored(since, f"you approved it as rule `{rule.id}` on {day}, and all of this came later", "")
