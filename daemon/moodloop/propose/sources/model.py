"""Drafts for the patterns that a model worded."""

from collections import Counter
from collections.abc import Iterator

from moodloop.propose.drafts import Draft, basis_of, enough, share_a_name
from moodloop.propose.inputs import AnalysisInputs
from moodloop.store.records import Pattern, Quality, Rating, Reading, Signal
from moodloop.text.formatting import markdown_text
from moodloop_hook.project import USER_SCOPE


def drafts(inputs: AnalysisInputs) -> Iterator[Draft]:
    """One for each pattern. A general habit is proposed for every project once it has shown in two."""
    for pattern in inputs.matches.model_patterns.values():
        projects = {pattern.project, *(match.project for match in inputs.matches.of(pattern.pattern))}
        scope = USER_SCOPE if pattern.general and not share_a_name(projects) else pattern.project
        if enough(evidence := inputs.matches.occurrences(pattern.pattern, scope), inputs.thresholds):
            yield _draft(pattern, scope, evidence)


def _draft(pattern: Pattern, scope: str, evidence: list[Signal]) -> Draft:
    return Draft(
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


def _category(signal: Signal) -> str:
    if isinstance(signal, Rating):
        return signal.cause or "other"
    if isinstance(signal, Reading):
        return signal.findings[0] if signal.findings else "paradox"
    return "code_quality" if isinstance(signal, Quality) else "preference"
