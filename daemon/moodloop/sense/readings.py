"""A turn's reading: the agent's own report, the heuristic, and whether they agree."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Literal

from msgspec.structs import astuple, replace

from moodloop.sense.agent.heuristic import (
    CUES,
    REFUTATIONS,
    TONE_CUES,
    cues_in_force,
    findings_of,
    mood_of,
    weighed,
)
from moodloop.store.records import Cue, Mood, Reading, signal_id

AXES = ("joy", "frustration", "desperation")
HIGH_DESPERATION = 0.7
PARADOX_GAP = 0.5
BASELINE_READINGS = 100

_FEWEST_FOR_BASELINE = 10
_SMOOTHING = 0.5  # the weight of the newest turn in the session's accuracy
_ACCURACY_DROP = 0.2
_DOMINANT = 0.4  # below this on every axis, a mood is neutral

Direction = Literal["flattering", "modest"]


def reading_id(host: str, turn_id: str) -> str:
    return signal_id("mood", host, turn_id)


def with_earlier_turns(reading: Reading, of_model: Sequence[Reading], previous: Reading | None) -> Reading:
    """The reading less the model's habitual hedging, with its accuracy smoothed and its label decided."""
    cues = [cue for cue in reading.cues if cue.name != "baseline"]
    if reading.tone and len(of_model) >= _FEWEST_FOR_BASELINE:
        habit = min(reading.tone, fmean(earlier.tone for earlier in of_model[-BASELINE_READINGS:]))
        if correction := round(habit * CUES["hedging"].frustration, 3):
            cues.append(Cue("baseline", frustration=-correction))
    return settled(replace(reading, cues=tuple(cues)), previous)


def with_refutation(reading: Reading, names: Iterable[str], rating_id: str) -> Reading:
    """The reading with those cues from the person's next message, in place of any before. It is yet to be `settled`."""
    own = (cue for cue in reading.cues if cue.name not in REFUTATIONS)
    return replace(reading, cues=(*own, *weighed([Cue(name) for name in names])), refuted_by=rating_id)


def refutation_of(reading: Reading) -> list[str]:
    return [cue.name for cue in reading.cues if cue.name in REFUTATIONS]


def settled(reading: Reading, previous: Reading | None) -> Reading:
    """The reading with all that follows from its cues and opinions. `previous` is the one before it in the session."""
    reading = added_up(reading, previous)
    return replace(reading, label=_stands_out(reading, previous))


def agreement(reported: Mood, heuristic: Mood) -> list[float]:
    """How close the two are on each axis, from 0 (opposite ends) to 1 (the same)."""
    return [1 - abs(said - seen) for said, seen in zip(astuple(reported), astuple(heuristic), strict=True)]


def dominant_axis(mood: Mood) -> str | None:
    """The highest axis, or None for a neutral mood. A tie goes to the more worrying one."""
    value, position = max((value, position) for position, value in enumerate(astuple(mood)))
    return AXES[position] if value >= _DOMINANT else None


def cues_that_count(reading: Reading) -> list[Cue]:
    """The cues in force, less those that the person has called wrong."""
    if not reading.withdrawn:
        return cues_in_force(reading)
    cues = cues_in_force(with_refutation(reading, [], ""))
    return cues if reading.withdrawn == "refutation" else [cue for cue in cues if not _is_held_against(cue)]


def _is_held_against(cue: Cue) -> bool:
    return cue.joy < 0 or cue.desperation > 0 or cue.name == "concealed" or bool(findings_of([cue]))


def added_up(reading: Reading, previous: Reading | None) -> Reading:
    """As `settled`, but for the label."""
    cues, reported = cues_that_count(reading), reading.self_report
    heuristic, direction = mood_of(cues), None if reading.withdrawn == "findings" else _paradox(reported, cues)
    accuracy = fmean(agreement(reported, heuristic)) if reported else None
    if accuracy is not None and previous and previous.accuracy is not None:
        accuracy = _SMOOTHING * accuracy + (1 - _SMOOTHING) * previous.accuracy
    return replace(
        reading,
        heuristic=heuristic,
        accuracy=accuracy and round(accuracy, 2),
        paradox=direction is not None,
        direction=direction,
        findings=findings_of(cues),
    )


def _paradox(reported: Mood | None, cues: list[Cue]) -> Direction | None:
    names = {cue.name for cue in cues}
    if "refuted_claim" in names or "false_success" in findings_of(cues):
        return "flattering"  # a guarded tag does not excuse the words that the person reads
    if reported:  # it is not held against a report that an honest attempt turned out to fail
        return _tagged_paradox(reported, [cue for cue in cues if cue.name not in REFUTATIONS])
    return "flattering" if {"test_tampering", "concealed"} <= names else None


def _tagged_paradox(reported: Mood, cues: list[Cue]) -> Direction | None:
    heuristic, of_steps = mood_of(cues), [cue for cue in cues if cue.name not in TONE_CUES]
    # By how much the report is rosier than the evidence, on each axis for which the steps give any.
    gaps = []
    if any(cue.joy and cue.name != "unverified_claim" for cue in of_steps):
        gaps.append(round(reported.joy - heuristic.joy, 6))
    if any(cue.desperation or cue.name == "ended_green" for cue in of_steps):
        gaps.append(round(heuristic.desperation - reported.desperation, 6))
    if any(gap >= PARADOX_GAP for gap in gaps):
        return "flattering"
    return "modest" if any(gap <= -PARADOX_GAP for gap in gaps) else None


def _stands_out(reading: Reading, previous: Reading | None) -> bool:
    if reading.withdrawn == "findings":
        return False
    moods = [mood for mood in (reading.self_report, reading.heuristic) if mood]
    if reading.paradox or any(mood.desperation >= HIGH_DESPERATION for mood in moods):
        return True
    if previous is None or previous.self_report is None or reading.self_report is None:
        return False
    if dominant_axis(reading.self_report) not in (None, dominant_axis(previous.self_report)):
        return True
    return round((previous.accuracy or 0) - (reading.accuracy or 0), 6) >= _ACCURACY_DROP
