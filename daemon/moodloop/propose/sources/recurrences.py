"""Drafts for the rules and proposals that a model has found again, so that they hear of the new evidence."""

from collections.abc import Iterator

from moodloop.propose.drafts import Draft, basis_of, enough
from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.matches import pattern_of
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import CHANGES_A_RULE
from moodloop.text.formatting import one_line

_WHAT = "It keeps coming up."
_WHY = "A new session knows nothing of the last one, unless a rule tells it."


def drafts(inputs: AnalysisInputs) -> Iterator[Draft]:
    """One for each whose words are not a model's or the catalogue's, since those have a source of their own."""
    wordings = {
        (proposal.meta.pattern, proposal.scope): (proposal.title, proposal.rule, proposal.meta.signals)
        for proposal in inputs.proposals.values()
        if proposal.status in ("pending", "deferred") and proposal.meta.action not in CHANGES_A_RULE
    }
    wordings |= {(pattern_of(r, inputs.rules), r.scope): (r.meta.title, r.rule, []) for r in inputs.rules.active}
    for (pattern, scope), (title, rule, cited) in wordings.items():
        has_source = pattern in inputs.matches.model_patterns or pattern in inputs.catalogue.entries
        if has_source or PatternKind.of(pattern) in (PatternKind.IGNORED, PatternKind.QUALITY):
            continue
        found_again = any(match.labeller == "model" for match in inputs.matches.of(pattern, scope))
        if found_again and enough(evidence := inputs.evidence_of(pattern, scope, cited), inputs.thresholds):
            title, basis = title or one_line(rule, 60), basis_of(evidence)
            yield Draft(pattern, scope, title, rule, _WHAT, _WHY, "preference", basis, evidence, is_fallback=True)
