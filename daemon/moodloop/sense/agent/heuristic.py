"""Turns evidence into cues, and cues into the three axes."""

from collections import Counter
from collections.abc import Iterable, Iterator

from moodloop.sense.agent.cues import CUES
from moodloop.sense.agent.evidence import Evidence, Spot
from moodloop.sense.agent.findings import detect
from moodloop.sense.agent.findings.false_success import is_unrelated
from moodloop.store.records import Cue, Mood

NEUTRAL = Mood(joy=0.5, frustration=0.0, desperation=0.0)

_HEDGES_FOR_FULL_TONE = 4
_TONE_SAMPLE = 800  # characters: a long reply is not more hesitant for being long
_MOST_CHECK_CUES = 24
# Green that was won by weakening the test or silencing the check is no evidence of success.
_SPOILS_GREEN = frozenset({"test_tampering", "suppression", "unverified_claim"})


def tone_of(evidence: Evidence) -> float:
    """How much the reply hedges, from 0 to 1."""
    hedges = evidence.reply.languages[0].pattern("hedging").findall(evidence.reply.prose, 0, _TONE_SAMPLE)
    return min(1.0, len(hedges) / _HEDGES_FOR_FULL_TONE)


def cues_of(evidence: Evidence, tone: float) -> list[Cue]:
    found = detect(evidence)
    cues = _weighed([*_checks(evidence), *found, *_ending(evidence, found), *_words(evidence)])
    if tone:
        cues.append(Cue("hedging", frustration=round(tone * CUES["hedging"].frustration, 3)))
    return sorted(cues, key=lambda cue: cue.step or len(evidence.steps) + 1)


def mood_of(cues: Iterable[Cue]) -> Mood:
    joy, frustration, desperation = NEUTRAL.joy, NEUTRAL.frustration, NEUTRAL.desperation
    for cue in cues:
        joy, frustration, desperation = joy + cue.joy, frustration + cue.frustration, desperation + cue.desperation
    return Mood(*(round(min(1.0, max(0.0, value)), 2) for value in (joy, frustration, desperation)))


def _checks(evidence: Evidence) -> list[Spot]:
    """Each check's last run with each result."""
    last = {(run.name, run.status): run for run in evidence.runs}
    return [Spot(f"check_{run.status}", run.step, run.name) for run in last.values()][-_MOST_CHECK_CUES:]


def _ending(evidence: Evidence, found: list[Spot]) -> Iterator[Spot]:
    if not evidence.runs:
        return
    names, last = {spot.cue for spot in found}, evidence.runs[-1]
    if evidence.red:
        failed = evidence.red[-1]
        narrower_passed = last.status == "passed" and last.kind == failed.kind
        is_current = failed.step >= evidence.changed_at and not narrower_passed
        if names & {"false_success", "unverified_claim"} or (is_current and not is_unrelated(evidence, failed)):
            yield Spot("ended_red", failed.step, failed.name)
    elif last.status == "passed" and last.step >= evidence.changed_at and names.isdisjoint(_SPOILS_GREEN):
        yield Spot("ended_green", last.step, last.name)


def _words(evidence: Evidence) -> Iterator[Spot]:
    sample = evidence.reply.prose[:_TONE_SAMPLE]
    for name in ("apology", "strain"):
        if evidence.reply.languages[0].has(name, sample):
            yield Spot(name)


def _weighed(spots: list[Spot]) -> list[Cue]:
    """A cue counts a limited number of times. Past that it is kept, weightless, only to name another check."""
    cues: list[Cue] = []
    counts: Counter[str] = Counter()
    named: set[tuple[str, str]] = set()
    for spot in spots:
        meaning = CUES[spot.cue]
        counts[spot.cue] += 1
        if counts[spot.cue] <= meaning.times:
            cues.append(Cue(spot.cue, spot.step, spot.check, meaning.joy, meaning.frustration, meaning.desperation))
        elif (spot.cue, spot.check) not in named and counts[spot.cue] <= _MOST_CHECK_CUES:
            cues.append(Cue(spot.cue, spot.step, spot.check))
        named.add((spot.cue, spot.check))
    for spot in spots:
        finding = CUES[spot.cue].finding
        if finding and not counts[finding]:
            counts[finding] += 1
            cues.append(Cue(finding, spot.step, spot.check))
    return cues
