"""The shape of the model's answer. proposals/prompts/reader.md explains each field."""

from typing import Annotated, Literal

from msgspec.structs import replace
from pydantic import BaseModel, Field, StringConstraints

from moodloop.backends.contract import ModelError
from moodloop.propose.model_pass.review import ModelReviews
from moodloop.sense.person import kind_of
from moodloop.store.documents import AnyCase
from moodloop.store.records import Rating
from moodloop.text.formatting import count
from moodloop.text.redact import redacted_excerpt

_MIDDLE = 5

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Ratings = dict[str, Rating | None]  # by a message's id; None for a neutral one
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


class ModelRating(BaseModel):
    id: str
    rating: Annotated[int, Field(ge=1, le=10, strict=True, json_schema_extra={"enum": [*range(1, 11)]})] | None
    cause: Annotated[Cause | None, AnyCase] = None
    summary: str | None = None

    def applied_to(self, blank: Rating) -> Rating | None:
        """The filled-in rating, or None if neutral. Models say 5 for "no opinion", so a 5 needs a cause."""
        if self.rating is None or (self.rating == _MIDDLE and not self.cause):
            return None
        complaint = self.rating <= _MIDDLE
        return replace(
            blank,
            rating=self.rating,
            kind=kind_of(self.rating),
            cause=(self.cause or "other") if complaint else None,
            sentiment_summary=redacted_excerpt(self.summary or "", 120),
            excerpt=blank.excerpt if complaint else None,
        )


class Links(BaseModel):
    same_as: list[str] = []
    conflicts_with: list[str] = []


class ModelMatch(Links):
    pattern: str
    shown_by: list[str] = []


class ModelProposal(Links):
    shown_by: list[str]
    title: Text
    what: Text
    rule: Text
    why: Text
    severity: Annotated[Literal["high", "medium", "low"], AnyCase]
    scope: Annotated[Literal["project", "user"], AnyCase] = "project"


class ModelAnswer(BaseModel):
    ratings: list[ModelRating] = []
    neutral: list[str] = []
    matches: list[ModelMatch] = []
    new_patterns: list[ModelProposal] = []
    loose: list[str] = []

    def rate(self, blanks: dict[str, Rating]) -> Ratings:
        """The ratings that it gives. A message that is left out keeps the rating that it has."""
        rated: Ratings = dict.fromkeys(blanks.keys() & self.neutral)
        rated |= {given.id: given.applied_to(blanks[given.id]) for given in self.ratings if given.id in blanks}
        if blanks and not rated:
            raise ModelError(f"the answer rates none of the {count(len(blanks), 'message')} that it was asked about")
        return rated


class ReviewingAnswer(ModelReviews, ModelAnswer):
    pass  # no docstring, which would be sent with the schema
