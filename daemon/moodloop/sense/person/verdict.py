"""Judges one message: a typed rating, a complaint, praise, or nothing."""

from dataclasses import dataclass
from typing import Literal

from moodloop.sense.person.classes import ANGER, REASONS, reason_for
from moodloop.sense.person.evidence import Evidence, evidence_of
from moodloop.sense.person.model import fitted_weights, margin
from moodloop.sense.person.typed import Typed, typed_rating
from moodloop.store.records import EXCERPT_LIMIT, Kind
from moodloop.text.formatting import one_line
from moodloop.text.redact import redact, redacted_excerpt

# Log odds that a transcript's context adds. They are set by judgement, since labelled messages come without
# their context, and are never negative: a message that is read again once more is known can only gain.
_INTERRUPTED = 0.8
_REPEATED = 0.8
_CONCEDED = 1.3


@dataclass(frozen=True, slots=True)
class Judgement:
    kind: Kind = "neutral"
    rating: int | None = None
    source: Literal["explicit", "implicit"] | None = None
    cause: str | None = None
    summary: str = ""  # our words, never the person's
    excerpt: str | None = None  # the person's words, redacted
    scored: bool = True  # False if the message is in a language that has no cues


def judge(
    text: str, previous: str, *, interrupted: bool = False, repeated: bool = False, conceded: bool = False
) -> Judgement:
    """`previous` is the reply that the message follows, empty at the start of a session.

    The keywords say that the person had just stopped the agent or refused a call, that they are repeating an
    earlier message, and that the agent's answer admitted a fault.
    """
    if typed := typed_rating(text, previous):
        return _explicit(typed, previous)
    evidence = evidence_of(text, previous)
    if not evidence.scored:
        return Judgement(scored=False)
    context = _INTERRUPTED * interrupted + _REPEATED * repeated + _CONCEDED * conceded
    if "own_fault" in evidence.places and "objection" not in evidence.features:
        context = 0  # they stopped the agent to own up, and it was polite about that
    if margin(evidence.features, fitted_weights()) + context > 0 and evidence.sentences:
        # Secrets go before the text is cut, which could leave one unrecognisable.
        redacted = redact(text, previous)
        return _complaint(evidence, _excerpt(evidence if redacted == text else evidence_of(redacted, previous)))
    if previous.strip() and "delight" in evidence.places:
        return Judgement("praise", 9, "implicit", summary="Is delighted with the result")
    if previous.strip() and "praise" in evidence.places:
        return Judgement("praise", 7, "implicit", summary="Is pleased with the result")
    return Judgement()


def kind_of(rating: int) -> Kind:
    """What a typed number means."""
    return "frustrated" if rating <= 3 else "correction" if rating <= 5 else "praise"


def _explicit(typed: Typed, previous: str) -> Judgement:
    kind = kind_of(typed.rating)
    summary = f"Rated {typed.rating}/10"
    cause = None
    if kind != "praise":
        cues = evidence_of(typed.reason, previous).places
        cause, why = reason_for(cues)
        summary += f": {why[0].lower()}{why[1:]}" if cues.keys() & REASONS else ""
    return Judgement(
        kind, typed.rating, "explicit", cause, summary, redacted_excerpt(typed.reason, EXCERPT_LIMIT) or None
    )


def _complaint(evidence: Evidence, excerpt: str | None) -> Judgement:
    cause, summary = reason_for(evidence.places)
    heat = _heat(evidence)
    if heat < 1:
        return Judgement("correction", 4 if heat else 5, "implicit", cause, summary, excerpt)
    rating = max(1, 5 - int(heat))
    return Judgement("frustrated", rating, "implicit", cause, f"{summary}, with annoyance", excerpt)


def _heat(evidence: Evidence) -> float:
    """Audible annoyance. One point is enough to be heard; each further one lowers the rating."""
    signs = evidence.features.keys()
    return (
        1.5 * len(signs & ANGER)
        + len(signs & {"shouting", "doubled_marks", "told", "unasked"})
        + 0.5 * len(signs & {"persists", "why_you", "damaged", "untrue", "rejection", "halt"})
    )


def _excerpt(evidence: Evidence) -> str | None:
    """The sentence that carries most of the complaint, with as many of its neighbours as fit."""
    said = [one_line(sentence) for sentence in evidence.sentences]
    if not said:
        return None
    weights = fitted_weights()
    blame = [0.0] * len(said)
    for name, place in evidence.places.items():
        blame[place] += max(weights.get(name, 0.0), 0.0) + (name in REASONS)
    first = last = blame.index(max(blame))
    for _ in range(len(said)):
        if last + 1 < len(said) and len(" ".join(said[first : last + 2])) <= EXCERPT_LIMIT:
            last += 1
        if first > 0 and len(" ".join(said[first - 1 : last + 1])) <= EXCERPT_LIMIT:
            first -= 1
    return one_line(" ".join(said[first : last + 1]), EXCERPT_LIMIT)
