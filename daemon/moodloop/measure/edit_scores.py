"""What the quality scores of a period's edits add up to."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from moodloop.quality.checks import CHECKS
from moodloop.store.records import Quality


@dataclass(frozen=True)
class Scores:
    edits: int  # that have a score
    mean: float | None
    lowest: float | None
    flawed: int  # edits that added a violation


@dataclass(frozen=True)
class EditScores(Scores):
    violations: dict[str, int]  # edits, by check; the commonest first
    languages: dict[str, Scores]  # the most edited first


def edit_scores(edits: Sequence[Quality]) -> EditScores:
    scored = [edit for edit in edits if edit.score is not None]
    checks = Counter(check for edit in scored for check in sorted({found.check for found in edit.violations}))
    languages = Counter(edit.language for edit in scored).most_common()
    return EditScores(
        **vars(_scores(scored)),
        violations=dict(checks.most_common()),
        languages={name: _scores([edit for edit in scored if edit.language == name]) for name, _ in languages},
    )


def check_label(name: str) -> str:
    return CHECKS[name].label if name in CHECKS else name


def _scores(edits: Sequence[Quality]) -> Scores:
    values = [edit.score for edit in edits if edit.score is not None]
    mean = math.floor(round(100 * fmean(values), 6)) / 100 if values else None  # down, so that 10 means no violation
    return Scores(len(values), mean, min(values, default=None), sum(bool(edit.violations) for edit in edits))
