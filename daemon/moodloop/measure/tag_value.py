"""Whether the self-reported tag predicts the person's complaints any better than the heuristics alone.

The measure is the area under the ROC curve: the chance that a turn with a complaint looks more troubled than one
without. Its error is DeLong's, with each session's turns summed first, since they are not independent.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Literal

from moodloop.measure.figures import Place, Turns
from moodloop.text.formatting import count

FEWEST_TURNS = 20  # with a complaint, and without
FEWEST_SESSIONS = 10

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


def tag_value(turns: Sequence[Turns], complained: Mapping[Place, list[int]]) -> TagValue:
    """`complained` has the places of the turns with a complaint, by the `first` of those that they lie among."""
    bad = [(each, at) for each in turns for at in complained[each.first] if each.troubles[at] is not None]
    bad.sort(key=lambda turn: turn[0].times[turn[1]])
    tagged, complaints = sum(len(each.troubles) - each.troubles.count(None) for each in turns), len(bad)
    sessions = {each.session_id for each, _ in bad}
    if min(complaints, tagged - complaints) < FEWEST_TURNS or len(sessions) < FEWEST_SESSIONS:
        return TagValue("too_early", tagged, complaints)

    alone, errors_alone = _area(turns, bad, attrgetter("troubles"))
    both, errors_both = _area(turns, bad, attrgetter("troubles_with_tag"))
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


def _area(
    turns: Sequence[Turns], bad: list[tuple[Turns, int]], scores_of: Callable[[Turns], list[int | None]]
) -> tuple[float, dict[str, float]]:
    """The area, and each session's share in its error."""
    with_complaint = Counter(scores_of(each)[at] for each, at in bad)
    without = Counter(chain.from_iterable(map(scores_of, turns))) - with_complaint
    del without[None]
    tally, sizes = {True: with_complaint, False: without}, {True: len(bad), False: without.total()}
    below = {True: 0, False: 0}
    # For a turn, the share of those with the other outcome that it is rightly ranked against.
    in_order: dict[tuple[int | None, bool], float] = {}
    for score in sorted(with_complaint | without, key=lambda score: score or 0):
        for outcome in (True, False):
            lower = (below[not outcome] + tally[not outcome][score] / 2) / sizes[not outcome]
            in_order[score, outcome] = lower if outcome else 1 - lower
        below = {outcome: below[outcome] + tally[outcome][score] for outcome in below}
    area = sum(in_order[score, True] * number for score, number in with_complaint.items()) / len(bad)
    if_bad, if_good = ({s: (v - area) / sizes[o] for (s, o), v in in_order.items() if o == side} for side in below)
    if_good[None], errors = 0.0, dict.fromkeys((each.session_id for each in turns), 0.0)
    for each in turns:  # at first, as if none had drawn a complaint
        errors[each.session_id] += sum(map(if_good.__getitem__, scores_of(each)))
    for each, at in bad:
        errors[each.session_id] += if_bad[scores_of(each)[at]] - if_good[scores_of(each)[at]]
    return area, errors
