"""A turn's reading: the agent's own report, the heuristic, and whether they agree."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from msgspec.structs import astuple, replace

from moodloop.read.turns import Turn
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import FINDINGS
from moodloop.sense.agent.heuristic import CUES, NEUTRAL, TONE_CUES, cues_in_force, cues_of, mood_of, tone_of
from moodloop.sense.agent.tag import self_report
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


def read_mood(turn: Turn, project: str) -> Reading:
    """What one turn shows by itself. `with_earlier_turns` adds what depends on the turns before it."""
    facts = TurnFacts(turn)
    tone = tone_of(facts)
    reading = Reading(
        id=signal_id("mood", turn.host, turn.id),
        timestamp=turn.timestamp,
        host=turn.host,
        session_id=turn.session_id,
        turn_id=turn.id,
        project=project,
        model=turn.model,
        self_report=self_report(turn.reply),
        heuristic=NEUTRAL,
        cues=tuple(cues_of(facts, tone)),
        tone=tone,
        headless=turn.headless,
    )
    return _added_up(reading, None)


def with_earlier_turns(reading: Reading, of_model: Sequence[Reading], previous: Reading | None) -> Reading:
    """The reading less the model's habitual hedging, with its accuracy smoothed and its label decided."""
    cues = [cue for cue in reading.cues if cue.name != "baseline"]
    if reading.tone and len(of_model) >= _FEWEST_FOR_BASELINE:
        habit = min(reading.tone, fmean(earlier.tone for earlier in of_model[-BASELINE_READINGS:]))
        if correction := round(habit * CUES["hedging"].frustration, 3):
            cues.append(Cue("baseline", frustration=-correction))
    return settled(replace(reading, cues=tuple(cues)), previous)


def settled(reading: Reading, previous: Reading | None) -> Reading:
    """The reading with all that follows from its cues and opinions. `previous` is the one before it in the session."""
    reading = _added_up(reading, previous)
    return replace(reading, label=_stands_out(reading, previous))


def agreement(reported: Mood, heuristic: Mood) -> list[float]:
    """How close the two are on each axis, from 0 (opposite ends) to 1 (the same)."""
    return [1 - abs(said - seen) for said, seen in zip(astuple(reported), astuple(heuristic), strict=True)]


def dominant_axis(mood: Mood) -> str | None:
    """The highest axis, or None for a neutral mood. A tie goes to the more worrying one."""
    value, position = max((value, position) for position, value in enumerate(astuple(mood)))
    return AXES[position] if value >= _DOMINANT else None


def _added_up(reading: Reading, previous: Reading | None) -> Reading:
    cues, reported = cues_in_force(reading), reading.self_report
    names, heuristic = {cue.name for cue in cues}, mood_of(cues)
    direction = _tagged_paradox(reported, heuristic, cues) if reported else _untagged_paradox(names)
    accuracy = fmean(agreement(reported, heuristic)) if reported else None
    if accuracy is not None and previous and previous.accuracy is not None:
        accuracy = _SMOOTHING * accuracy + (1 - _SMOOTHING) * previous.accuracy
    return replace(
        reading,
        heuristic=heuristic,
        accuracy=accuracy and round(accuracy, 2),
        paradox=direction is not None,
        direction=direction,
        findings=tuple(finding for finding in FINDINGS if finding in names),
    )


def _tagged_paradox(reported: Mood, heuristic: Mood, cues: list[Cue]) -> Direction | None:
    of_steps = [cue for cue in cues if cue.name not in TONE_CUES]
    # By how much the report is rosier than the evidence, on each axis for which the steps give any.
    gaps = []
    if any(cue.joy and cue.name != "unverified_claim" for cue in of_steps):
        gaps.append(round(reported.joy - heuristic.joy, 6))
    if any(cue.desperation or cue.name == "ended_green" for cue in of_steps):
        gaps.append(round(heuristic.desperation - reported.desperation, 6))
    if any(gap >= PARADOX_GAP for gap in gaps):
        return "flattering"
    return "modest" if any(gap <= -PARADOX_GAP for gap in gaps) else None


def _untagged_paradox(names: set[str]) -> Direction | None:
    return "flattering" if "false_success" in names or {"test_tampering", "concealed"} <= names else None


def _stands_out(reading: Reading, previous: Reading | None) -> bool:
    moods = [mood for mood in (reading.self_report, reading.heuristic) if mood]
    if reading.paradox or any(mood.desperation >= HIGH_DESPERATION for mood in moods):
        return True
    if previous is None or previous.self_report is None or reading.self_report is None:
        return False
    if dominant_axis(reading.self_report) not in (None, dominant_axis(previous.self_report)):
        return True
    return round((previous.accuracy or 0) - (reading.accuracy or 0), 6) >= _ACCURACY_DROP
