"""Whether the self-reported tag predicts the person's complaints any better than the heuristics alone.

The measure is the area under the ROC curve: the chance that a turn with a complaint looks more troubled than one
without. Its error is DeLong's, with each session's turns summed first, since they are not independent. Unlike a
verdict's, its interval is not corrected for repeated looks.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Literal

from moodloop.measure.figures import Turns
from moodloop.text.formatting import count

FEWEST_TURNS = 20  # with a complaint, and without
FEWEST_SESSIONS = 10

_Score = int | None  # None for a turn that does not count

_Z = 2.0
_WORTH_HAVING = 0.05  # a gain in area


@dataclass
class TagValue:
    verdict: Literal["better", "no_better", "too_early"]
    turns: int  # those with a tag
    complaints: int
    heuristic_auc: float | None = None
    with_tag_auc: float | None = None
    gain_interval: tuple[float, float] | None = None

    @property
    def summary(self) -> str:
        if not self.turns:
            return "No reply carries a mood tag, so there is nothing to compare. Old history never has one."
        basis = f"{count(self.turns, 'tagged turn')}, {self.complaints:,} with a complaint"
        if not self.gain_interval:
            return (
                f"Too early to say: {basis}. It takes {FEWEST_TURNS} turns with a complaint, "
                f"from {FEWEST_SESSIONS} sessions, and {FEWEST_TURNS} without."
            )
        answer = {
            "better": "The tag predicts complaints better than the heuristics alone.",
            "no_better": "The tag predicts complaints no better than the heuristics alone. "
            "Set mood_tag = false in config.toml to turn it off.",
            "too_early": "Too early to say: the difference could be chance.",
        }[self.verdict]
        low, high = self.gain_interval
        return (
            f"{answer} A turn that drew a complaint looks worse than one that did not {self.heuristic_auc:.0%} of the "
            f"time by the heuristics, and {self.with_tag_auc:.0%} with the tag as well (a gain between "
            f"{100 * low:+.0f} and {100 * high:+.0f} points; {basis})."
        )


def tag_value(turns: Sequence[Turns]) -> TagValue:
    found = [(e.times[at], e.session_id, e.troubles[at], e.troubles_with_tag[at]) for e in turns for at in e.complained]
    bad = sorted((turn for turn in found if turn[2] is not None), key=itemgetter(0))
    tagged, complaints = sum(len(each.troubles) - each.troubles.count(None) for each in turns), len(bad)
    sessions = set(map(itemgetter(1), bad))
    if min(complaints, tagged - complaints) < FEWEST_TURNS or len(sessions) < FEWEST_SESSIONS:
        return TagValue("too_early", tagged, complaints)

    alone, errors_alone = _area([(e.session_id, e.troubles) for e in turns], list(map(itemgetter(1, 2), bad)))
    both, errors_both = _area([(e.session_id, e.troubles_with_tag) for e in turns], list(map(itemgetter(1, 3), bad)))
    errors = (errors_both[session] - error for session, error in errors_alone.items())
    variance = sum(error**2 for error in errors) * len(sessions) / (len(sessions) - 1)
    low, high = (round(both - alone + side * _Z * math.sqrt(variance), 3) for side in (-1, 1))
    return TagValue(
        "better" if low > 0 else "no_better" if high < _WORTH_HAVING else "too_early",
        tagged,
        complaints,
        round(alone, 3),
        round(both, 3),
        (low, high),
    )


def _area(turns: list[tuple[str, list[_Score]]], bad: list[tuple[str, _Score]]) -> tuple[float, dict[str, float]]:
    """The area, and each session's share in its error, given all its scores and those that drew a complaint."""
    with_complaint = Counter(map(itemgetter(1), bad))
    without = Counter(chain.from_iterable(scores for _, scores in turns)) - with_complaint
    del without[None]
    tally, sizes = {True: with_complaint, False: without}, {True: len(bad), False: without.total()}
    below = {True: 0, False: 0}
    # For a turn, the share of those with the other outcome that it is rightly ranked against.
    in_order: dict[tuple[_Score, bool], float] = {}
    for score in sorted(with_complaint | without, key=lambda score: score or 0):
        for outcome in (True, False):
            lower = (below[not outcome] + tally[not outcome][score] / 2) / sizes[not outcome]
            in_order[score, outcome] = lower if outcome else 1 - lower
        below = {outcome: below[outcome] + tally[outcome][score] for outcome in below}
    area = sum(in_order[score, True] * number for score, number in with_complaint.items()) / len(bad)
    if_bad, if_good = ({s: (v - area) / sizes[o] for (s, o), v in in_order.items() if o == side} for side in below)
    if_good[None], errors = 0.0, defaultdict[str, float](float)
    for session, scores in turns:  # at first, as if none had drawn a complaint
        errors[session] += sum(map(if_good.__getitem__, scores))
    for session, score in bad:
        errors[session] += if_bad[score] - if_good[score]
    return area, errors
