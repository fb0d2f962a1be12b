"""Whether the self-reported tag predicts the person's complaints any better than the heuristics alone.

The measure is the area under the ROC curve: the chance that a turn with a complaint looks more troubled than one
without. Its error is DeLong's, with each session's turns summed first, since they are not independent.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from moodloop.store.records import Mood, Reading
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


def tag_value(readings: Sequence[Reading], complained: set[str]) -> TagValue:
    tagged = [(turn, turn.self_report) for turn in readings if turn.self_report and not turn.headless]
    outcomes = [turn.turn_id in complained for turn, _ in tagged]
    complaints = sum(outcomes)
    sessions = {turn.session_id for (turn, _), bad in zip(tagged, outcomes, strict=True) if bad}
    if min(complaints, len(tagged) - complaints) < FEWEST_TURNS or len(sessions) < FEWEST_SESSIONS:
        return TagValue("too_early", len(tagged), complaints)

    alone, errors_alone = _area([_trouble(turn.heuristic) for turn, _ in tagged], outcomes)
    both, errors_both = _area([_trouble(turn.heuristic) + _trouble(tag) for turn, tag in tagged], outcomes)
    by_session: dict[str, float] = defaultdict(float)
    for (turn, _), with_tag, without in zip(tagged, errors_both, errors_alone, strict=True):
        by_session[turn.session_id] += with_tag - without
    variance = sum(error**2 for error in by_session.values()) * len(sessions) / (len(sessions) - 1)
    low, high = (round(both - alone + side * _Z * math.sqrt(variance), 3) for side in (-1, 1))
    return TagValue(
        "better" if low > 0 else "no_better" if high < _WORTH_HAVING else "too_early",
        len(tagged),
        complaints,
        round(alone, 3),
        round(both, 3),
        (low, high),
    )


def _trouble(mood: Mood) -> int:
    """How troubled a mood is, in whole thousandths so that equal moods tie."""
    return round(1000 * (mood.frustration + mood.desperation - mood.joy))


def _area(scores: list[int], outcomes: list[bool]) -> tuple[float, list[float]]:
    """The area, and each turn's share in its error."""
    turns = list(zip(scores, outcomes, strict=True))
    tally, bad = Counter(turns), sum(outcomes)
    sizes, below = {True: bad, False: len(turns) - bad}, {True: 0, False: 0}
    in_order = {}  # for a turn, the share of those with the other outcome that it is rightly ranked against
    for score in sorted(set(scores)):
        for outcome in (True, False):
            lower = (below[not outcome] + tally[score, not outcome] / 2) / sizes[not outcome]
            in_order[score, outcome] = lower if outcome else 1 - lower
        below = {outcome: below[outcome] + tally[score, outcome] for outcome in below}
    area = sum(in_order[turn] * number for turn, number in tally.items() if turn[1]) / bad
    return area, [(in_order[turn] - area) / sizes[turn[1]] for turn in turns]
