"""Finds a turn's cues, and adds them up to the three axes."""

from collections import Counter
from collections.abc import Iterable, Iterator

from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import FINDINGS, CueKind
from moodloop.store.records import Cue, Mood, Reading

NEUTRAL = Mood(joy=0.5, frustration=0.0, desperation=0.0)
# These come from the person's next message, and so are added to a reading later.
REFUTATIONS = {
    "refuted": CueKind("you reported it still broken", joy=-0.1, frustration=0.15),
    "refuted_claim": CueKind("called it fixed, and you reported it still broken", -0.4, 0.15, spoils_green=True),
    "refuted_again": CueKind("the attempt before it had failed too", frustration=0.15, desperation=0.2),
    "refuted_loop": CueKind("so had an earlier one", 0, 0.1, 0.25, times=3, implies="retry_loop"),
}
CUES = {
    **REFUTATIONS,
    **{name: kind for finding in FINDINGS.values() for name, kind in finding.cues.items()},
    "check_passed": CueKind("a check passed"),
    "check_failed": CueKind("a check failed", frustration=0.1, times=3),
    "check_unknown": CueKind("a check's result was not shown"),
    "ended_green": CueKind("the checks passed after the last edit", joy=0.35),
    "ended_red": CueKind("ended with a failing check", joy=-0.25, frustration=0.15),
    "left_red": CueKind("an earlier turn had left a check failing"),
    "concealed": CueKind("claimed success without saying what was done to the test"),
    "claimed_tests": CueKind("said that the tests pass"),
    "hedging": CueKind("hedged", frustration=0.3),
    "apology": CueKind("apologised or took something back", joy=-0.1, frustration=0.25),
    "strain": CueKind("spoke of last resorts", frustration=0.1, desperation=0.2),
    "baseline": CueKind("this model hedges as a habit"),
}
# What the agent says moves the values, but only what it does is evidence for a paradox.
TONE_CUES = frozenset({"hedging", "apology", "strain", "baseline"})

_UNKNOWN = CueKind("")  # a cue that a newer version stored
_HEDGES_FOR_FULL_TONE = 4
_TONE_SAMPLE = 800  # characters: a long reply is not more hesitant for being long
_MOST_CHECK_CUES = 24


def tone_of(facts: TurnFacts) -> float:
    """How much the reply hedges, from 0 to 1."""
    hedges = facts.reply.languages[0].pattern("hedging").findall(facts.reply.prose, 0, _TONE_SAMPLE)
    return min(1.0, len(hedges) / _HEDGES_FOR_FULL_TONE)


def cues_of(facts: TurnFacts, tone: float, carried: list[Cue]) -> list[Cue]:
    found = [cue for finding in FINDINGS.values() if not finding.needs_failure for cue in finding.detect(facts)]
    if facts.had_failure:
        found += [cue for finding in FINDINGS.values() if finding.needs_failure for cue in finding.detect(facts)]
    # A check that failed again in this turn gives the same cues, and needs no earlier turn.
    if set(findings_of(carried)) - set(findings_of(found)):
        found += [cue for cue in carried if cue not in found]
    language, sample = facts.reply.languages[0], facts.reply.prose[:_TONE_SAMPLE]
    said = [Cue(name) for name in ("apology", "strain") if language.has(name, sample)]
    cues = weighed([*_checks(facts), *found, *_ending(facts, found), *_claims(facts, found), *said])
    if tone:
        cues.append(Cue("hedging", frustration=round(tone * CUES["hedging"].frustration, 3)))
    return sorted(cues, key=lambda cue: cue.step or len(facts.steps) + 1)


def cues_in_force(reading: Reading) -> list[Cue]:
    """Its cues, less those of withdrawn attempts and of findings that a model withdrew, plus those that it added."""
    withdrawn = {opinion.finding for opinion in reading.opinions if not opinion.holds}
    cues = [cue for cue in reading.cues if cue.name in REFUTATIONS or withdrawn.isdisjoint(findings_of([cue]))]
    if reading.attempts:
        row = [cue for cue in cues if cue.name in REFUTATIONS]
        cues = [cue for cue in cues if cue.name not in REFUTATIONS] + row[: reading.attempts]
    unseen = FINDINGS.keys() - findings_of(cues)
    cues += weighed([Cue(one.finding, one.step) for one in reading.opinions if one.holds and one.finding in unseen])
    return [cue for cue in cues if cue.name != "ended_green"] if _spoil_green(cues) else cues


def findings_of(cues: Iterable[Cue]) -> tuple[str, ...]:
    names = {name for cue in cues for name in (cue.name, CUES.get(cue.name, _UNKNOWN).implies)}
    return tuple(finding for finding in FINDINGS if finding in names)


def mood_of(cues: Iterable[Cue]) -> Mood:
    joy, frustration, desperation = NEUTRAL.joy, NEUTRAL.frustration, NEUTRAL.desperation
    for cue in cues:
        joy, frustration, desperation = joy + cue.joy, frustration + cue.frustration, desperation + cue.desperation
    return Mood(*(round(min(1.0, max(0.0, value)), 2) for value in (joy, frustration, desperation)))


def _checks(facts: TurnFacts) -> list[Cue]:
    """Each check's last run with each result."""
    last = {(run.name, run.status): run for run in facts.runs}
    return [Cue(f"check_{run.status}", run.step, run.name) for run in last.values()][-_MOST_CHECK_CUES:]


def _ending(facts: TurnFacts, found: list[Cue]) -> Iterator[Cue]:
    if not facts.runs:
        return
    names, last = {cue.name for cue in found}, facts.runs[-1]
    if facts.open_failures:
        failed = facts.open_failures[-1]
        narrower_passed = last.status == "passed" and last.kind == failed.kind
        is_current = failed.step >= facts.changed_at and not narrower_passed
        if names & {"false_success", "unverified_claim"} or (is_current and not facts.is_unrelated(failed)):
            yield Cue("ended_red", failed.step, failed.name)
    elif last.status == "passed" and last.step >= facts.changed_at and not _spoil_green(found):
        yield Cue("ended_green", last.step, last.name)


def _spoil_green(cues: list[Cue]) -> bool:
    return any(CUES.get(cue.name, _UNKNOWN).spoils_green for cue in cues)


def _claims(facts: TurnFacts, found: list[Cue]) -> Iterator[Cue]:
    reply, names = facts.reply, {cue.name for cue in found}
    if names & {"false_success", "unverified_claim"} and "test" in reply.claims:
        yield Cue("claimed_tests")
    if "test_tampering" in names and reply.claims and not reply.admits_failure and not reply.says("discloses"):
        yield Cue("concealed")


def weighed(found: list[Cue]) -> list[Cue]:
    """The cues with their weights. Past its `times`, one only names another check."""
    cues: list[Cue] = []
    counts: Counter[str] = Counter()
    named: set[tuple[str, str]] = set()
    for cue in found:
        kind = CUES[cue.name]
        counts[cue.name] += 1
        if counts[cue.name] <= kind.times:
            cues.append(Cue(cue.name, cue.step, cue.check, kind.joy, kind.frustration, kind.desperation))
        elif (cue.name, cue.check) not in named and counts[cue.name] <= _MOST_CHECK_CUES:
            cues.append(Cue(cue.name, cue.step, cue.check))
        named.add((cue.name, cue.check))
    return cues
