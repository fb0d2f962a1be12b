"""When something has happened often enough to be proposed."""

from collections.abc import Iterable, Sequence

from moodloop.base.config import Thresholds
from moodloop.store.records import Instruction, Rating, Signal


def sessions_of(signals: Iterable[Signal]) -> set[str]:
    return {signal.session_id for signal in signals}


def weight_in_sessions(firm: Iterable[Signal], weak: Iterable[tuple[object, Signal]]) -> float:
    """Three weak signs weigh as two firm ones. Each wording counts once: one request again and again is routine."""
    sessions = sessions_of(firm)
    others = [(wording, signal) for wording, signal in weak if signal.session_id not in sessions]
    wordings = {wording for wording, _ in others}
    return len(sessions) + min(len(wordings), len(sessions_of(signal for _, signal in others))) * 2 / 3


def observed_enough(signals: Sequence[Signal], thresholds: Thresholds) -> bool:
    return len(signals) >= thresholds.observed_occurrences and len(sessions_of(signals)) >= thresholds.observed_sessions


def enough(signals: Sequence[Signal], thresholds: Thresholds) -> bool:
    """By either measure: what the person said, or what the agent did."""
    said = sessions_of(signal for signal in signals if isinstance(signal, Instruction | Rating))
    observed = any(not isinstance(signal, Instruction | Rating) for signal in signals)
    return len(said) >= thresholds.said_sessions or (observed and observed_enough(signals, thresholds))
