"""When something has happened often enough to be proposed."""

import os
from collections.abc import Iterable, Sequence

from moodloop.store.config import Thresholds
from moodloop.store.records import Instruction, Rating, Signal


def namesakes(projects: Iterable[str]) -> bool:
    """Whether they all have one name. Such folders may well be one repository, so they never make a rule general."""
    return len({os.path.basename(project).partition("@")[0] for project in projects}) == 1


def sessions_of(signals: Iterable[Signal]) -> set[str]:
    return {signal.session_id for signal in signals}


def observed_enough(signals: Sequence[Signal], thresholds: Thresholds) -> bool:
    return len(signals) >= thresholds.observed_occurrences and len(sessions_of(signals)) >= thresholds.observed_sessions


def enough(signals: Sequence[Signal], thresholds: Thresholds) -> bool:
    """By either measure: what the person said, or what the agent did."""
    said = sessions_of(signal for signal in signals if isinstance(signal, Instruction | Rating))
    observed = any(not isinstance(signal, Instruction | Rating) for signal in signals)
    return len(said) >= thresholds.said_sessions or (observed and observed_enough(signals, thresholds))
