"""What the quality scores of a period's edits add up to."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean

from moodloop.measure.figures import Edits, commonest, grouped
from moodloop.quality.checks import CHECKS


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


def edit_scores(found: Iterable[Edits]) -> EditScores:
    edits = sorted(found, key=attrgetter("first"))
    languages = ((name, _scores(own)) for name, own in grouped(edits, attrgetter("language")).items())
    return EditScores(
        **vars(_scores(edits)),
        violations=commonest(each.flawed for each in edits),
        languages=dict(sorted(languages, key=lambda each: -each[1].edits)),
    )


def check_label(name: str) -> str:
    return CHECKS[name].label if name in CHECKS else name


def _scores(edits: list[Edits]) -> Scores:
    values = [score for each in edits for score in each.scores]
    mean = math.floor(round(100 * fmean(values), 6)) / 100 if values else None  # down, so that 10 means no violation
    return Scores(len(values), mean, min(values, default=None), sum(len(each.flawed) for each in edits))
