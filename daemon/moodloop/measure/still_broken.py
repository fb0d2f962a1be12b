"""Whether the steps show that a rule is still broken. Such a rule is never `helping`, however sure the fall is."""

from collections.abc import Sequence

from moodloop.measure.interval import Sample, hits_of, rate_of

_TOO_OFTEN = 1 / 3  # of the turns that it applies to, whatever went before
_SAME_BY_SESSION = 0.75  # of the breaches that a session used to have
_LATEST_SESSIONS = 5
_CLEAN_SESSIONS = 10
_LATEST_BREACHES = 12  # at the old rate, the latest sessions would hold this many: with fewer, a relapse may be chance


def why_still_broken(before: Sequence[Sample], after: Sequence[Sample]) -> str:
    """What shows it, or "". Both sides are oldest first, and `before` may be empty."""
    if not hits_of(after) or has_stopped(before, after):
        return ""
    halved = rate_of(before) / 2
    if rate_of(after) > _TOO_OFTEN:
        return "it is still broken too often"
    if rate_of(after) > halved:
        return "it is still broken"
    if hits_of(after) / len(after) > _SAME_BY_SESSION * hits_of(before) / len(before):
        return "the sessions have grown longer, and each has about as many breaches"
    if rate_of(latest := _latest(after, rate_of(before), _LATEST_SESSIONS)) > halved:
        return f"it is being broken again, in the last {len(latest)} sessions"
    return ""


def has_stopped(before: Sequence[Sample], after: Sequence[Sample]) -> bool:
    """Whether there has been no breach for long, as when a rule that went unheeded has since been made binding."""
    return not hits_of(_latest(after, rate_of(before), _CLEAN_SESSIONS))


def _latest(after: Sequence[Sample], old_rate: float, fewest: int) -> Sequence[Sample]:
    turns = 0.0
    for length, sample in enumerate(reversed(after), 1):
        turns += sample.turns
        if length >= fewest and turns * old_rate >= _LATEST_BREACHES:
            return after[-length:]
    return after
