"""Drafts for the patterns that a model worded, and for the rules and proposals that it has found again."""

from collections import Counter
from collections.abc import Iterator

from moodloop.propose.drafts import Draft, basis_of, enough, share_a_name
from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.matches import pattern_of
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import CHANGES_A_RULE
from moodloop.store.records import Quality, Rating, Reading, Signal
from moodloop.text.formatting import markdown_text, one_line
from moodloop_hook.project import USER_SCOPE

_WHAT = "It keeps coming up."
_WHY = "A new session knows nothing of the last one, unless a rule tells it."


def drafts(inputs: AnalysisInputs) -> Iterator[Draft]:
    for pattern in inputs.matches.model_patterns.values():
        # A general habit is proposed for every project once it has shown in two.
        projects = {pattern.project, *(match.project for match in inputs.matches.of(pattern.pattern))}
        scope = USER_SCOPE if pattern.general and not share_a_name(projects) else pattern.project
        if enough(evidence := inputs.matches.occurrences(pattern.pattern, scope), inputs.thresholds):
            yield Draft(
                pattern=pattern.pattern,
                scope=scope,
                title=pattern.title,
                rule=pattern.rule,
                what=markdown_text(pattern.what),
                why=f"{markdown_text(pattern.why)}\n\nA model worded this proposal.",
                category=Counter(map(_category, evidence)).most_common(1)[0][0],
                basis=basis_of(evidence),
                evidence=evidence,
                severity=pattern.severity,
            )
    yield from _found_again(inputs)


def _found_again(inputs: AnalysisInputs) -> Iterator[Draft]:
    """Drafts that bring new evidence to the rules and proposals whose words are not a model's or the catalogue's."""
    wordings = {
        (proposal.meta.pattern, proposal.scope): (proposal.title, proposal.rule, proposal.meta.signals)
        for proposal in inputs.proposals.values()
        if proposal.status in ("pending", "deferred") and proposal.meta.action not in CHANGES_A_RULE
    }
    wordings |= {(pattern_of(r, inputs.rules), r.scope): (r.meta.title, r.rule, []) for r in inputs.rules.active}
    for (pattern, scope), (title, rule, cited) in wordings.items():
        has_source = pattern in inputs.matches.model_patterns or pattern in inputs.catalogue.entries
        if has_source or PatternKind.of(pattern) in (PatternKind.IGNORED, PatternKind.QUALITY, PatternKind.LINE):
            continue
        found_again = any(match.labeller == "model" for match in inputs.matches.of(pattern, scope))
        if found_again and enough(evidence := inputs.evidence_of(pattern, scope, cited), inputs.thresholds):
            title, basis = title or one_line(rule, 60), basis_of(evidence)
            yield Draft(pattern, scope, title, rule, _WHAT, _WHY, "preference", basis, evidence, is_fallback=True)


def _category(signal: Signal) -> str:
    if isinstance(signal, Rating):
        return signal.cause or "other"
    if isinstance(signal, Reading):
        return signal.findings[0] if signal.findings else "paradox"
    return "code_quality" if isinstance(signal, Quality) else "preference"
