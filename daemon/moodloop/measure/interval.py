"""An interval for the ratio of two rates, made to be looked at every day. docs/methods.md gives the reasoning."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from msgspec import Struct

LONGEST_SESSION = 30  # a longer session counts as this many turns, at its own rate

# With no effect, the test statistic moves like Brownian motion in t = after / (before + after), which never passes 1.
# It crosses the line a + b·t with chance 1 - Φ(a + b) + exp(-2ab)·Φ(b - a): for these, 2.4% on each side.
_INTERCEPT, _SLOPE = 1.0, 1.8
_PEAK_Z = 1.5  # how far the last sessions must stand out to be a peak
_LONGEST_PEAK = 1 / 3  # of the sessions before approval

_Mix = dict[Hashable, float]  # turns by group


class Sample(Struct, gc=False):
    """One session. A hit is a turn that showed the pattern."""

    group: Hashable  # sessions are compared only within their group
    turns: float
    hits: float


class Interval(NamedTuple):
    """Bounds on the rate after, as a multiple of the rate before."""

    low: float
    high: float


def turns_of(samples: Sequence[Sample]) -> float:
    return sum([sample.turns for sample in samples])


def hits_of(samples: Sequence[Sample]) -> float:
    return sum([sample.hits for sample in samples])


def ratio_interval(before: Sequence[Sample], after: Sequence[Sample], threshold: int, common: bool = False) -> Interval:
    """Bounds on the change in rate. Both sides hold the same groups, oldest first. `threshold` hits got it proposed.

    `common` is for hits that may be in most turns. Their number varies less than that of rare ones.
    """
    before, after = _capped(before), _capped(after)
    mix_before, mix_after = _turns_by_group(before), _turns_by_group(after)
    before, after = _balanced(before, mix_before, mix_after), _balanced(after, mix_after, mix_before)
    spread = _dispersion(before, after, common=common)
    turns, hits = turns_of(before), hits_of(before)
    calm, peak = _split_at_peak(before, spread)
    # Each bound takes the view of the past that is least kind to it. There would be no rule without the hits
    # that got it proposed, the last of which came in a clump, so those say nothing about the usual rate.
    at_least = min(hits - (threshold - 1) - spread, turns * rate_of(calm))
    at_most = max(hits, turns * rate_of(peak))

    odds = turns_of(after) / turns
    time = odds / (1 + odds)
    z = (_INTERCEPT + _SLOPE * time) / math.sqrt(time)
    seen = hits_of(after) / spread
    low, _ = _odds_interval(seen, at_most / spread, z)
    _, high = _odds_interval(seen, max(at_least, 0) / spread, z)
    return Interval(low / odds, high / odds)


def rate_of(samples: Sequence[Sample]) -> float:
    return hits_of(samples) / turns_of(samples) if samples else 0.0


def _scaled(sample: Sample, weight: float) -> Sample:
    return Sample(sample.group, sample.turns * weight, sample.hits * weight)


def _capped(samples: Sequence[Sample]) -> list[Sample]:
    return [_scaled(each, LONGEST_SESSION / each.turns) if each.turns > LONGEST_SESSION else each for each in samples]


def _balanced(side: Sequence[Sample], here: _Mix, there: _Mix) -> Sequence[Sample]:
    """The side with Mantel-Haenszel weights, which give both one mix of groups, scaled to its effective size."""
    if len(here) == 1:
        return side
    weights = {group: there[group] / (here[group] + there[group]) for group in here}
    scale = sum(weights[group] * here[group] for group in here) / sum(weights[g] ** 2 * here[g] for g in here)
    return [_scaled(sample, weights[sample.group] * scale) for sample in side]


def _turns_by_group(samples: Sequence[Sample]) -> _Mix:
    turns: _Mix = defaultdict(float)
    for sample in samples:
        turns[sample.group] += sample.turns
    return turns


def _dispersion(*sides: Sequence[Sample], common: bool) -> float:
    """How many hits are worth one independent one, going by how much the sessions differ."""
    squares = 0.0
    for side in sides:
        rate = rate_of(side)
        squares += sum([(each.hits - rate * each.turns) ** 2 for each in side]) * len(side) / max(len(side) - 1, 1)
    hits = sum(map(hits_of, sides))
    least = 1 - hits / (sum(map(turns_of, sides)) + 2) if common else 1.0  # binomial, or else Poisson
    return max(least, squares / hits) if hits else 1.0


def _split_at_peak(before: Sequence[Sample], spread: float) -> tuple[Sequence[Sample], Sequence[Sample]]:
    """The sessions before the run-up to approval, and the run-up itself, which is empty unless it stands out."""
    rate, all_turns = rate_of(before), turns_of(before)
    best, start = _PEAK_Z, len(before)
    turns = hits = 0.0
    for length, sample in enumerate(before[::-1][: int(len(before) * _LONGEST_PEAK)] if rate else (), 1):
        turns, hits = turns + sample.turns, hits + sample.hits
        z = (hits - rate * turns) / math.sqrt(spread * rate * turns * (1 - turns / all_turns))
        if z > best:
            best, start = z, len(before) - length
    return before[:start], before[start:]


def _odds_interval(these: float, those: float, z: float) -> tuple[float, float]:
    """Wilson's interval for the share of all hits that are `these`, as odds."""
    total = these + those
    if not total:
        return 0.0, math.inf
    centre, half = these + z * z / 2, z * math.sqrt(these * those / total + z * z / 4)
    low, high, whole = centre - half, centre + half, total + z * z
    return low / (whole - low) if these else 0.0, high / (whole - high) if those > 1e-9 else math.inf
