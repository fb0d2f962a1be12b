"""Has a model rate a batch of messages, each with the turns before it as context."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from moodloop.base.redact import clip, clip_middle
from moodloop.base.text import count
from moodloop.model.request import ModelError, Request, compose_request, prompt_file
from moodloop.read.turns import Message, Turn
from moodloop.sense.agent.tag import strip_tag
from moodloop.sense.person import kind_of
from moodloop.sense.person.context import context_of
from moodloop.sense.person.ratings import is_about_work, rated_part, rating_id
from moodloop.sense.person.voice import own_words
from moodloop.store.documents import AnyCase
from moodloop.store.records import EXCERPT_LIMIT, Rating

CONTEXT_TURNS = 3

_MESSAGE_LIMIT = 800
_REPLY_LIMIT = 500
_MIDDLE = 5

Cause = Literal[
    "repeated_failure",
    "false_claim",
    "ignored_instruction",
    "scope_creep",
    "destructive",
    "wrong_format",
    "incomplete",
    "misunderstood",
    "preference",
    "other",
]


class Verdict(BaseModel):
    id: str
    rating: Annotated[int, Field(ge=1, le=10, strict=True, json_schema_extra={"enum": [*range(1, 11)]})] | None
    cause: Annotated[Cause | None, AnyCase] = None
    summary: str | None = None


class Verdicts(BaseModel):
    ratings: list[Verdict]


@dataclass
class Unrated:
    message: Message
    turn: Turn  # the one that holds the message
    earlier: list[Turn]  # on its branch, oldest first
    project: str

    @property
    def id(self) -> str:
        return rating_id(self.turn, self.message)


def rateable(turns: Sequence[Turn], project: str) -> Iterator[Unrated]:
    """Every message that has words of the person's own, and some work of the agent's to be about."""
    by_id = {turn.id: turn for turn in turns}
    for turn in turns:
        chain = [turn]
        while len(chain) <= CONTEXT_TURNS and (parent := by_id.get(chain[0].parent_id)):
            chain.insert(0, parent)
        for message in turn.messages:
            if is_about_work(message, chain[:-1]) and own_words(message.text).strip():
                yield Unrated(message, turn, chain[:-1], project)


def rating_request(batch: Sequence[Unrated]) -> Request:
    labels = {unrated.id: label for label, unrated in _labelled(batch).items()}
    conversations = [[entry for turn in run for entry in _entries(turn, labels)] for run in _runs(batch)]
    request = compose_request(prompt_file("rater"), {"conversations": conversations}, Verdicts, len(batch))
    # Where a server enforces the schema, this keeps a small model from making ids up.
    request.schema["properties"]["ratings"]["items"]["properties"]["id"]["enum"] = list(_labelled(batch))
    return request


def match_verdicts(batch: Sequence[Unrated], answer: Verdicts) -> list[tuple[Unrated, Verdict]]:
    """A message that the answer leaves out stays unrated."""
    verdicts = {verdict.id: verdict for verdict in answer.ratings}
    matched = [(unrated, verdicts[label]) for label, unrated in _labelled(batch).items() if label in verdicts]
    if not matched:
        raise ModelError(f"the answer rates none of the {count(len(batch), 'message')} that it was asked about")
    return matched


def as_rating(unrated: Unrated, verdict: Verdict, *, keep_words: bool) -> Rating | None:
    """None for a neutral message. Models say 5 for "no opinion", so a 5 counts only if it names a cause."""
    if verdict.rating is None or (verdict.rating == _MIDDLE and not verdict.cause):
        return None
    complaint, rated = verdict.rating <= _MIDDLE, rated_part(unrated.turn, unrated.message, unrated.earlier)
    return Rating(
        id=unrated.id,
        timestamp=rated.timestamp,
        host=unrated.turn.host,
        session_id=unrated.turn.session_id,
        turn_id=rated.id,
        project=unrated.project,
        rating=verdict.rating,
        source="implicit",
        kind=kind_of(verdict.rating),
        cause=(verdict.cause or "other") if complaint else None,
        sentiment_summary=clip(verdict.summary or "", 120) if keep_words else "",  # a summary may well quote
        excerpt=clip(own_words(unrated.message.text), EXCERPT_LIMIT) if complaint and keep_words else None,
        rater="model",
        message_id=unrated.message.id,
        context=context_of(rated),
    )


def _labelled(batch: Sequence[Unrated]) -> dict[str, Unrated]:
    """Short labels, which a small model copies more faithfully than a hash."""
    return {f"m{number}": unrated for number, unrated in enumerate(batch, 1)}


def _runs(batch: Sequence[Unrated]) -> list[list[Turn]]:
    """Turns that follow one another, so that neighbouring messages share their context."""
    runs: list[list[Turn]] = []
    for unrated in batch:
        chain = [*unrated.earlier, unrated.turn]
        reached = next((place for place, turn in enumerate(chain) if runs and turn is runs[-1][-1]), None)
        if reached is None:
            runs.append(chain)
        else:
            runs[-1] += chain[reached + 1 :]
    return runs


def _entries(turn: Turn, labels: dict[str, str]) -> Iterator[dict[str, object]]:
    """Takes the labels that it uses, since a turn comes again as the context of each branch from it."""
    for message in turn.messages:
        entry: dict[str, object] = {"person": clip_middle(own_words(message.text), _MESSAGE_LIMIT)}
        if message.after_steps is not None:
            said = [step.text for step in turn.steps[: message.after_steps] if step.text.strip()]
            entry["while_the_agent_was_saying"] = clip_middle(strip_tag(said[-1]), _REPLY_LIMIT) if said else ""
        label = labels.pop(rating_id(turn, message), None)
        yield {"id": label} | entry if label else entry
    reply: dict[str, object] = {"agent": clip_middle(strip_tag(turn.reply), _REPLY_LIMIT)}
    if turn.steps:
        reply["tool_calls"] = dict(Counter(step.tool for step in turn.steps))
    if turn.interrupted or any(step.rejected for step in turn.steps):
        reply["stopped_by_the_person"] = True
    yield reply
