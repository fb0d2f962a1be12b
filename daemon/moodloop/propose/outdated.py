"""The pending proposals that are no longer called for."""

from collections.abc import Iterator, Sequence

from moodloop.propose.drafts import Draft
from moodloop.propose.existing import ExistingRules
from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.labelling import signs_of
from moodloop.sense.rule_labels import is_by_phrases
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import CHANGES_A_RULE, Proposal
from moodloop.store.records import Reading, Signal, subject_of
from moodloop_hook.project import USER_SCOPE


def outdated_upkeep(drafts: Sequence[Draft], inputs: AnalysisInputs) -> Iterator[Proposal]:
    """The proposals about a rule that has since begun to help, been edited or gone."""
    current = {(draft.pattern, draft.scope, draft.rule) for draft in drafts}
    upkeep = (p for p in inputs.proposals.values() if PatternKind.of(p.meta.pattern) == PatternKind.UPKEEP)
    return (proposal for proposal in upkeep if (proposal.meta.pattern, proposal.scope, proposal.rule) not in current)


def spare_twins(inputs: AnalysisInputs) -> Iterator[Proposal]:
    """The extra proposals of projects that turned out to be one. One that was decided or edited stays."""
    twins: dict[tuple[str, str], list[Proposal]] = {}
    for proposal in (p for p in inputs.proposals.values() if not (p.meta.action in CHANGES_A_RULE or p.meta.for_line)):
        twins.setdefault((proposal.meta.pattern, proposal.scope), []).append(proposal)
    for same in (same for same in twins.values() if len(same) > 1):
        yield from same[1:] if all(proposal.may_be_withdrawn for proposal in same) else same


def overruled(drafts: Sequence[Draft], inputs: AnalysisInputs) -> Iterator[Proposal]:
    """What was proposed from messages that a model has read, or findings since withdrawn, unless still called for."""
    called_for, matches = {draft.pattern for draft in drafts}, inputs.matches
    read = matches.messages_read.union(*(d.subjects for d in drafts if d.pattern in matches.model_patterns))
    for proposal in inputs.proposals.values():
        meta = proposal.meta
        if proposal.status == "pending" and meta.pattern not in called_for and is_by_phrases(meta.pattern):
            evidence = inputs.evidence_of(meta.pattern, proposal.scope, meta.signals)
            is_read = any(subject_of(signal) in read for signal in evidence)
            if is_read or any(map(_is_cleared, inputs.signals_with(meta.signals))):
                yield proposal


def _is_cleared(signal: Signal) -> bool:
    return isinstance(signal, Reading) and not (signs_of(signal) and all(one.holds for one in signal.opinions))


def covered_by_a_rule(draft: Draft, existing: ExistingRules) -> Iterator[Proposal]:
    """The draft's proposals that would add what a rule has come to say since."""
    scopes = {rule.scope for rule in existing.rules_like(draft)}
    alike = existing.proposals_like(draft) if scopes else ()
    return (p for p in alike if p.meta.action == "add" and not scopes.isdisjoint({USER_SCOPE, p.scope}))
