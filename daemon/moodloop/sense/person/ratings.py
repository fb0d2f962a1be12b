"""The ratings that a turn's messages give."""

from collections.abc import Sequence

from moodloop.read.turns import Message, Turn
from moodloop.sense.agent.tag import strip_tag
from moodloop.sense.person.context import concedes, context_of, repeats
from moodloop.sense.person.verdict import judge
from moodloop.store.records import Rating, signal_id

# For an agent that has worked without a word: an empty reply would mean the start of a session.
_SILENCE = "…"


def ratings_of(turn: Turn, earlier: Sequence[Turn], project: str) -> tuple[list[Rating], int]:
    """The ratings, and how many messages were in a language that cannot be scored."""
    ratings, unscored = [], 0
    # A prompt that is stopped and sent again with a change is being edited, not repeated.
    said_before = [message.text for before in earlier if not before.interrupted for message in before.messages]
    for message in turn.messages:
        if not (message.text and is_about_work(message, earlier)):
            continue
        rated = rated_part(turn, message, earlier)
        judgement = judge(
            message.text,
            _last_words([*earlier, rated]),
            interrupted=rated.interrupted or any(step.rejected for step in rated.steps[-1:]),
            repeated=repeats(message.text, said_before),
            conceded=concedes(_answer(turn, message)),
        )
        unscored += not judgement.scored
        if judgement.rating and judgement.source:
            ratings.append(
                Rating(
                    id=rating_id(turn, message),
                    timestamp=rated.timestamp,
                    host=turn.host,
                    session_id=turn.session_id,
                    turn_id=rated.id,
                    project=project,
                    rating=judgement.rating,
                    source=judgement.source,
                    kind=judgement.kind,
                    cause=judgement.cause,
                    sentiment_summary=judgement.summary,
                    excerpt=judgement.excerpt,
                    message_id=message.id,
                    context=context_of(rated),
                )
            )
    return ratings, unscored


def rating_id(turn: Turn, message: Message) -> str:
    """The same whoever rates the message, so that a model's rating replaces the heuristic's."""
    return signal_id("rating", turn.host, message.id)


def is_about_work(message: Message, earlier: Sequence[Turn]) -> bool:
    """The prompt that opens a session has nothing to rate."""
    return bool(earlier) or message.after_steps is not None


def rated_part(turn: Turn, message: Message, earlier: Sequence[Turn]) -> Turn:
    """What the person had seen: the turn before a prompt, or this turn as far as it had got."""
    if message.after_steps is None:
        return earlier[-1]
    return Turn(id=turn.id, timestamp=turn.timestamp, steps=turn.steps[: message.after_steps])


def _last_words(turns: Sequence[Turn]) -> str:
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
