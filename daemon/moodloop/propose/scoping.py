"""Reshapes drafts in view of what the person has decided."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from moodloop.propose.drafts import Draft
from moodloop.propose.existing import UPKEEP, Existing, as_ignored
from moodloop.propose.proposal_file import may_be_withdrawn
from moodloop.propose.thresholds import enough
from moodloop.sense.matches import IGNORED
from moodloop.store.config import Thresholds
from moodloop.store.rules import Rule
from moodloop_hook.project import USER_SCOPE


def placed(drafts: Sequence[Draft], known: Existing, thresholds: Thresholds) -> list[Draft]:
    """A rule that is up for rewording or retiring needs no note that it is being ignored as well."""
    parts = [part for draft in drafts for part in _place(draft, known, thresholds)]
    reviewed = {part.target for part in parts if part.action in UPKEEP}
    return [part for part in parts if part.action != "note" or part.target not in reviewed]


def _place(draft: Draft, known: Existing, thresholds: Thresholds) -> Iterator[Draft]:
    if draft.action in UPKEEP:
        yield draft
    elif draft.scope == USER_SCOPE and _is_settled_locally(draft, known):
        for local in map(draft.within, draft.projects):
            if enough(local.evidence, thresholds):
                yield from _place(local, known, thresholds)
    elif rules := known.rules_like(draft):
        ignored = _ignoring(draft, rules[-1])
        if enough(ignored.evidence, thresholds) and not _has_halved(rules[-1], draft, known):
            yield ignored
    else:
        yield draft


def _is_settled_locally(draft: Draft, known: Existing) -> bool:
    """A rule for every project must not overrule what the person decided, or began to write, for one."""
    proposals, rules = known.proposals_like(draft), known.rules_like(draft)
    if USER_SCOPE in {proposal.scope for proposal in proposals} | {rule.scope for rule in rules}:
        return False
    broken = any(known.is_broken(replace(draft, scope=project)) for project in draft.projects)
    open_still = all(map(may_be_withdrawn, proposals))
    return broken or bool(rules) or not open_still


def _has_halved(rule: Rule, draft: Draft, known: Existing) -> bool:
    """No rule ends a fault altogether. One that has halved it is not being ignored."""
    turns = known.matches.turns_looked_at(draft.pattern, draft.scope)
    later_turns = Counter(reading.timestamp > rule.meta.approved for reading in turns)
    later = Counter(signal.timestamp > rule.meta.approved for signal in draft.evidence)
    return 2 * later[True] * later_turns[False] < later[False] * later_turns[True]


def _ignoring(draft: Draft, rule: Rule) -> Draft:
    """Only what happened after its approval counts against a rule."""
    since = replace(
        draft,
        pattern=IGNORED + rule.id,
        scope=rule.scope,
        rule=rule.rule,
        target=rule.id,
        evidence=[signal for signal in draft.evidence if signal.timestamp > rule.meta.approved],
        trigger=None if rule.meta.trigger else draft.trigger,
    )
    day = rule.meta.approved.date()
    return as_ignored(since, f"you approved it as rule `{rule.id}` on {day}, and all of this came later", "")
