"""Drafts from a model's matches: for the patterns that it worded, and for those that it was asked to look for."""

from collections import Counter
from collections.abc import Iterator

from moodloop.propose.drafts import Basis, Draft
from moodloop.propose.thresholds import enough, namesakes
from moodloop.sense.matches import Matches
from moodloop.store.config import Thresholds
from moodloop.store.records import Instruction, Pattern, Quality, Rating, Reading, Signal
from moodloop.text.formatting import markdown_text, one_line
from moodloop_hook.project import USER_SCOPE


def model_drafts(matches: Matches, thresholds: Thresholds) -> Iterator[Draft]:
    """A general habit is proposed for every project once it has shown in two."""
    for pattern in matches.worded.values():
        spread = pattern.general and not namesakes({pattern.project, *(m.project for m in matches.of(pattern.pattern))})
        scope = USER_SCOPE if spread else pattern.project
        if enough(evidence := matches.occurrences(pattern.pattern, scope), thresholds):
            yield _draft(pattern, scope, evidence)


def repeat_draft(pattern: str, scope: str, title: str, rule: str, evidence: list[Signal]) -> Draft:
    """For a rule or a proposal whose words came from elsewhere, so that it hears of new evidence too."""
    what, why = "It keeps coming up.", "A new session knows nothing of the last one, unless a rule tells it."
    return Draft(pattern, scope, title or one_line(rule, 60), rule, what, why, "preference", _basis(evidence), evidence)


def _draft(pattern: Pattern, scope: str, evidence: list[Signal]) -> Draft:
    return Draft(
        pattern=pattern.pattern,
        scope=scope,
        title=pattern.title,
        rule=pattern.rule,
        what=markdown_text(pattern.what),
        why=f"{markdown_text(pattern.why)}\n\nA model worded this proposal.",
        category=Counter(map(_category, evidence)).most_common(1)[0][0],
        basis=_basis(evidence),
        evidence=evidence,
        severity=pattern.severity,
    )


def _basis(evidence: list[Signal]) -> Basis:
    return "said" if any(isinstance(signal, Rating | Instruction) for signal in evidence) else "observed"


def _category(signal: Signal) -> str:
    if isinstance(signal, Rating):
        return signal.cause or "other"
    if isinstance(signal, Reading):
        return signal.findings[0] if signal.findings else "paradox"
    return "code_quality" if isinstance(signal, Quality) else "preference"
