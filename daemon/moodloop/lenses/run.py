"""Asks several lenses about one subject at once, and collects their suggestions."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator

from moodloop.errors import MoodloopError
from moodloop.lenses.subjects import Subject
from moodloop.model.ask import ask
from moodloop.model.request import compose_request, prompt_file
from moodloop.store.config import ModelSettings
from moodloop.store.documents import AnyCase
from moodloop.store.files import read_text
from moodloop.text.redact import redacted_excerpt

MAX_SUGGESTIONS = 3

Severity = Literal["high", "medium", "low"]

_SEVERITIES = {"critical": "high", "major": "high", "moderate": "medium", "minor": "low", "info": "low"}
_MAX_LENS_BYTES = 32 * 1024
_NO_CHANGE = re.compile(r"\W*(n/?a|none|null|nothing|tbd|todo|no changes?( needed| required)?)?\W*", re.I)


class Suggestion(BaseModel):
    severity: Annotated[Severity, BeforeValidator(lambda word: _SEVERITIES.get(str(word), word)), AnyCase]
    title: Annotated[str, Field(pattern=r"\S")]
    place: str | None = Field(None, description="a path, or path:name for one function, key or heading in it")
    rationale: str
    suggested_change: str

    @field_validator("title", "place", "rationale", "suggested_change")
    @classmethod
    def _tidy(cls, text: str | None) -> str | None:
        return text and redacted_excerpt(text, 1000)


class Opinion(BaseModel):
    suggestions: list[Suggestion]

    @field_validator("suggestions", mode="before")
    @classmethod
    def _concrete_only(cls, items: object) -> object:
        """The suggestions that change something. A malformed one is dropped, unless all are, which is an error."""
        if not isinstance(items, list):
            return items
        concrete = [item for item in items if not _changes_nothing(item)]
        return list(filter(_is_well_formed, concrete)) or concrete


def _is_well_formed(item: object) -> bool:
    try:
        Suggestion.model_validate(item)
    except ValidationError:
        return False
    return True


@dataclass
class LensRun:
    subject: Subject
    opinions: dict[str, list[Suggestion]] = field(default_factory=dict)  # by lens, gravest first
    failed: dict[str, str] = field(default_factory=dict)  # lens -> why


def run_lenses(settings: ModelSettings, lenses: dict[str, Path], subject: Subject) -> LensRun:
    async def ask_all() -> list[list[Suggestion] | MoodloopError]:
        return await asyncio.gather(*(_ask_lens(settings, path, subject) for path in lenses.values()))

    run = LensRun(subject)
    for name, outcome in zip(lenses, asyncio.run(ask_all()), strict=True):
        if isinstance(outcome, MoodloopError):
            run.failed[name] = str(outcome)
        else:
            run.opinions[name] = outcome
    return run


def shared_places(run: LensRun) -> dict[str, list[str]]:
    """Each place that more than one lens points at, with those lenses. A whole file covers every name in it."""
    places = [
        (lens, *_place_of(suggestion, run.subject.files))
        for lens, suggestions in run.opinions.items()
        for suggestion in suggestions
    ]
    shared: dict[str, dict[str, None]] = {}
    for (lens, file, name), (other_lens, other_file, other_name) in combinations(places, 2):
        if lens != other_lens and file and file == other_file and (name == other_name or not (name and other_name)):
            place = f"{file}:{name}" if name and other_name else file
            shared.setdefault(place, {}).update({lens: None, other_lens: None})
    return {place: list(lenses) for place, lenses in shared.items()}


async def _ask_lens(settings: ModelSettings, lens: Path, subject: Subject) -> list[Suggestion] | MoodloopError:
    try:
        if not (prompt := read_text(lens, _MAX_LENS_BYTES).strip()):
            return MoodloopError(f"{lens} is empty")
        instructions = "\n\n".join((prompt, prompt_file(subject.prompt), prompt_file("lens")))
        request = compose_request(instructions, subject.material, Opinion, MAX_SUGGESTIONS)
        opinion = await ask(settings, request, Opinion)
    except MoodloopError as error:
        return error
    return sorted(opinion.suggestions, key=lambda item: get_args(Severity).index(item.severity))[:MAX_SUGGESTIONS]


def _changes_nothing(item: object) -> bool:
    """Whether a suggestion proposes no change. One with no title is left for validation to refuse."""
    if not isinstance(item, dict) or "title" not in item:
        return False
    return bool(_NO_CHANGE.fullmatch(redacted_excerpt(str(item.get("suggested_change") or ""), 100)))


def _place_of(suggestion: Suggestion, files: Iterable[str]) -> tuple[str, str]:
    """The file that a suggestion is about, and the name in it. Either may be empty."""
    if suggestion.place:
        file, _, name = suggestion.place.strip("`").removeprefix("./").partition(":")
        return file.strip(), name.strip().removesuffix("()")
    words = f"{suggestion.title} {suggestion.suggested_change} {suggestion.rationale}"
    return max((file for file in files if file in words), key=len, default=""), ""
