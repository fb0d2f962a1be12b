"""Has a model judge doubtful turns: which of them fit a prompt, and what is kept of its answer."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ValidationError

from moodloop.backends.contract import Request
from moodloop.model.request import compose_request, prompt_file
from moodloop.propose.model_pass.turn_view import VIEW_LIMIT, TurnView, view_of
from moodloop.read.turns import Turn
from moodloop.sense.agent.doubts import Doubt, doubt_about
from moodloop.sense.agent.findings import FINDINGS
from moodloop.sense.first_reading import facts_after
from moodloop.store.documents import AnyCase
from moodloop.store.records import Opinion, Reading

_SMALLEST_VIEW = 700  # characters: with less there is nothing to judge by
_TERSE = 15  # characters
_PUNCTUATION = 200  # of a view as JSON
_IN_THE_REPLY = ("false_success", "unverified_claim", "gave_up")  # any other needs a step to show it


@dataclass
class DoubtfulTurn:
    reading: Reading
    turn: Turn
    doubt: Doubt


@dataclass
class ShownDoubt:
    reading: Reading
    view: TurnView


class ModelReview(BaseModel):
    turn: str
    finding: Annotated[str, AnyCase]
    step: int | None = None
    holds: bool


def _well_formed(reviews: object) -> list[ModelReview]:
    """The reviews that can be read. A bad one must not cost the rest of the answer."""
    kept = []
    for review in reviews if isinstance(reviews, list) else ():
        with suppress(ValidationError):
            kept.append(ModelReview.model_validate(review))
    return kept


class ModelReviews(BaseModel):
    reviews: Annotated[list[ModelReview], BeforeValidator(_well_formed)] = []

    def opinions(self, shown: dict[str, ShownDoubt]) -> Iterator[tuple[Reading, tuple[Opinion, ...]]]:
        """Each turn that it judged, with the opinions that rest on what was shown."""
        for key, one in shown.items():
            valid = (review for review in self.reviews if review.turn == key and _is_grounded(review, one.view))
            if last := {review.finding: Opinion(review.finding, review.holds, review.step) for review in valid}:
                yield one.reading, tuple(last.values())


def doubtful(turn: Turn, reading: Reading, previous: Turn | None = None) -> DoubtfulTurn | None:
    """The turn as it is to be reviewed, if it is doubtful. A "yes" or a "go on" comes with what it refers to."""
    facts = facts_after(turn, previous)
    if not (doubt := doubt_about(facts, reading.cues)):
        return None
    is_terse = len(turn.prompt) <= _TERSE or facts.turn.prompt != turn.prompt
    asked = f"{previous.prompt}\n" if previous and is_terse else ""
    return DoubtfulTurn(reading, replace(turn, prompt=asked + facts.turn.prompt), doubt)


def fitting(turns: Iterable[DoubtfulTurn], room: int) -> dict[str, ShownDoubt]:
    """By a short id, the most doubtful turns that fit in `room` characters together with the instructions."""
    room -= len(review_request({}).text)
    shown: dict[str, ShownDoubt] = {}
    for one in sorted(turns, key=lambda one: (one.doubt.weight, one.reading.timestamp), reverse=True):
        if (limit := min(VIEW_LIMIT, room - _PUNCTUATION)) < _SMALLEST_VIEW:
            break
        if (view := view_of(one.turn, one.doubt, limit)).size <= room:
            shown[f"t{len(shown) + 1}"] = ShownDoubt(one.reading, view)
            room -= view.size
    return shown


def review_material(shown: dict[str, ShownDoubt]) -> dict[str, object]:
    return {"turns": [{"id": key, **one.view.shown} for key, one in shown.items()]}


def review_request(shown: dict[str, ShownDoubt]) -> Request:
    """A request for the reviews alone."""
    return compose_request(prompt_file("reviewer"), review_material(shown), ModelReviews)


def _is_grounded(review: ModelReview, view: TurnView) -> bool:
    """Whether it cites what was shown. It cannot withdraw a finding that rests on other turns, which it did not see."""
    if review.step is not None and review.step not in view.steps:
        return False
    if review.finding in view.found:
        return True
    return review.holds and review.finding in FINDINGS and (review.step is not None or review.finding in _IN_THE_REPLY)
