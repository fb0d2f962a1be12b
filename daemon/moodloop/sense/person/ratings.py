"""Rates each message of a turn: a typed rating, a complaint, praise, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from moodloop.read.turns import Message, Turn
from moodloop.sense.agent.tag import strip_tag
from moodloop.sense.person.context import concedes, context_of, repeats
from moodloop.sense.person.facts import MessageFacts, facts_of, fitted_weights, margin
from moodloop.sense.person.phrase_classes import ANGER, REASONS, reason_for
from moodloop.sense.person.typed import typed_rating
from moodloop.store.records import EXCERPT_LIMIT, Rating, RatingKind, rating_id_of
from moodloop.text.formatting import one_line
from moodloop.text.redact import redact, redacted_excerpt

# Log odds that a transcript's context adds. They are set by judgement, since labelled messages come without
# their context, and are never negative: a message that is read again once more is known can only gain.
_INTERRUPTED = 0.8
_REPEATED = 0.8
_CONCEDED = 1.3
# For an agent that has worked without a word: an empty reply would mean the start of a session.
_SILENCE = "…"


@dataclass(frozen=True, slots=True)
class MessageRating:
    kind: RatingKind = "neutral"
    rating: int | None = None
    source: Literal["explicit", "implicit"] | None = None
    cause: str | None = None
    summary: str = ""  # our words, never the person's
    excerpt: str | None = None  # the person's words, redacted
    scored: bool = True  # False if the message is in a language that has no [person] section


def ratings_of(turn: Turn, earlier: Sequence[Turn], project: str) -> tuple[list[Rating], int]:
    """The ratings, and how many messages were in a language that cannot be scored."""
    ratings, unscored = [], 0
    # A prompt that is stopped and sent again with a change is being edited, not repeated.
    said_before = [message.text for before in earlier if not before.interrupted for message in before.messages]
    for message in turn.messages:
        if not (message.text and is_about_work(message, earlier)):
            continue
        rated = rated_part(turn, message, earlier)
        previous = last_words([*earlier, rated])
        is_close = _context_may_decide(message.text, previous)
        message_rating = judge(
            message.text,
            previous,
            interrupted=rated.interrupted or any(step.rejected for step in rated.steps[-1:]),
            repeated=is_close and repeats(message.text, said_before),
            conceded=is_close and concedes(_answer(turn, message)),
        )
        unscored += not message_rating.scored
        if message_rating.rating and message_rating.source:
            ratings.append(
                Rating(
                    id=rating_id(turn, message),
                    timestamp=rated.timestamp,
                    host=turn.host,
                    session_id=turn.session_id,
                    turn_id=rated.id,
                    project=project,
                    rating=message_rating.rating,
                    source=message_rating.source,
                    kind=message_rating.kind,
                    cause=message_rating.cause,
                    sentiment_summary=message_rating.summary,
                    excerpt=message_rating.excerpt,
                    message_id=message.id,
                    context=context_of(rated),
                )
            )
    return ratings, unscored


def _context_may_decide(text: str, previous: str) -> bool:
    """Whether the words alone are no complaint, and could be one in context. Only then is that worth reading."""
    return -(_INTERRUPTED + _REPEATED + _CONCEDED) < margin(facts_of(text, previous).features, fitted_weights()) <= 0


def rating_id(turn: Turn, message: Message) -> str:
    """The id of a message's rating. It is the same whoever rates, so a model's rating replaces the heuristic's."""
    return rating_id_of(turn.host, message.id)


def is_about_work(message: Message, earlier: Sequence[Turn]) -> bool:
    """Whether there is work for it to rate. The prompt that opens a session has none."""
    return bool(earlier) or message.after_steps is not None


def rated_part(turn: Turn, message: Message, earlier: Sequence[Turn]) -> Turn:
    """What the person had seen: the turn before a prompt, or this turn as far as it had got."""
    if message.after_steps is None:
        return earlier[-1]
    return Turn(id=turn.id, timestamp=turn.timestamp, steps=turn.steps[: message.after_steps])


def judge(
    text: str, previous: str, *, interrupted: bool = False, repeated: bool = False, conceded: bool = False
) -> MessageRating:
    """Rates one message. `previous` is the reply that it follows, empty at the start of a session.

    The keywords say that the person had just stopped the agent or refused a call, that they are repeating an
    earlier message, and that the agent's answer admitted a fault.
    """
    if typed := typed_rating(text, previous):
        return _explicit(*typed, previous)
    facts = facts_of(text, previous)
    if not facts.scored:
        return MessageRating(scored=False)
    context = _INTERRUPTED * interrupted + _REPEATED * repeated + _CONCEDED * conceded
    if "own_fault" in facts.places and "objection" not in facts.features:
        context = 0  # they stopped the agent to own up, and it was polite about that
    if margin(facts.features, fitted_weights()) + context > 0 and facts.sentences:
        # Secrets go before the text is cut, which could leave one unrecognisable.
        redacted = redact(text, previous)
        return _complaint(facts, _excerpt(facts if redacted == text else facts_of(redacted, previous)))
    if previous.strip() and "delight" in facts.places:
        return MessageRating("praise", 9, "implicit", summary="Is delighted with the result")
    if previous.strip() and "praise" in facts.places:
        return MessageRating("praise", 7, "implicit", summary="Is pleased with the result")
    return MessageRating()


def kind_of(rating: int) -> RatingKind:
    """The kind of rating that a typed number is."""
    return "frustrated" if rating <= 3 else "correction" if rating <= 5 else "praise"


def _explicit(rating: int, reason: str, previous: str) -> MessageRating:
    kind = kind_of(rating)
    summary = f"Rated {rating}/10"
    cause = None
    if kind != "praise":
        classes = facts_of(reason, previous).places
        cause, why = reason_for(classes)
        summary += f": {why[0].lower()}{why[1:]}" if classes.keys() & REASONS else ""
    return MessageRating(kind, rating, "explicit", cause, summary, redacted_excerpt(reason, EXCERPT_LIMIT) or None)


def _complaint(facts: MessageFacts, excerpt: str | None) -> MessageRating:
    cause, summary = reason_for(facts.places)
    annoyance = _annoyance(facts)
    if annoyance < 1:
        return MessageRating("correction", 4 if annoyance else 5, "implicit", cause, summary, excerpt)
    rating = max(1, 5 - int(annoyance))
    return MessageRating("frustrated", rating, "implicit", cause, f"{summary}, with annoyance", excerpt)


def _annoyance(facts: MessageFacts) -> float:
    """Points of annoyance. One makes a complaint frustrated, and each further one lowers the rating."""
    signs = facts.features.keys()
    return (
        1.5 * len(signs & ANGER)
        + len(signs & {"shouting", "doubled_marks", "told", "unasked"})
        + 0.5 * len(signs & {"persists", "why_you", "damaged", "untrue", "rejection", "halt"})
    )


def _excerpt(facts: MessageFacts) -> str | None:
    """The sentence that carries most of the complaint, with as many of its neighbours as fit."""
    said = [one_line(sentence) for sentence in facts.sentences]
    if not said:
        return None
    weights = fitted_weights()
    blame = [0.0] * len(said)
    for name, place in facts.places.items():
        blame[place] += max(weights.get(name, 0.0), 0.0) + (name in REASONS)
    first = last = blame.index(max(blame))
    for _ in range(len(said)):
        if last + 1 < len(said) and len(" ".join(said[first : last + 2])) <= EXCERPT_LIMIT:
            last += 1
        if first > 0 and len(" ".join(said[first - 1 : last + 1])) <= EXCERPT_LIMIT:
            first -= 1
    return one_line(" ".join(said[first : last + 1]), EXCERPT_LIMIT)


def last_words(turns: Sequence[Turn]) -> str:
    """The last thing that the agent said. After a silent turn, an earlier menu may still be waiting for its answer."""
    said = (
        strip_tag(text).strip()
        for turn in reversed(turns)
        for text in (turn.reply, *(step.text for step in reversed(turn.steps)))
    )
    return next(filter(None, said), _SILENCE)


def _answer(turn: Turn, message: Message) -> str:
    """The first thing that the agent said after the message."""
    return next((step.text for step in turn.steps[message.after_steps or 0 :] if step.text.strip()), turn.reply)
