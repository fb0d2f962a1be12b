"""Runs the detectors over rows of JSONL that a person or a script supplies."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Annotated, Any, BinaryIO, TypeVar

import msgspec
from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator

from moodloop.errors import MoodloopError
from moodloop.read.turns import Step, Tool, Turn
from moodloop.store.config import Config
from moodloop.store.documents import AnyCase
from moodloop.store.expectations import Expectation
from moodloop.store.records import Rating, Reading
from moodloop.text.decoding import decode_or_refuse

_PROBLEMS_NAMED = 10


def _whole_text(value: object) -> object:
    """The value with null as no text, and with a replacement for half an emoji that a cut has left."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else "" if value is None else value


Text = Annotated[str, BeforeValidator(_whole_text)]
Flag = Annotated[bool, BeforeValidator(lambda value: value or False)]


class _Fields(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, fields: object) -> object:
        return {key.strip().lower(): value for key, value in fields.items()} if isinstance(fields, dict) else fields


class _MessageRow(_Fields):
    id: Any = None
    text: Text
    previous: Text = ""


class _StepRow(_Fields):
    tool: Annotated[Tool, AnyCase]
    command: Text = ""
    path: Text = ""
    old: Text = ""
    new: Text = ""
    output: Text = ""
    text: Text = ""
    ok: bool | None = None
    rejected: Flag = False
    blocked: Flag = False


class _TurnRow(_Fields):
    id: Any = None
    prompt: Text = ""
    steps: list[_StepRow] | None
    reply: Text = ""
    cwd: Text = ""


R = TypeVar("R", bound=BaseModel)


def score_messages(file: BinaryIO, config: Config | None) -> Iterator[dict[str, object]]:
    """A rating for each row. With `config`, its model gives them, and a bad row is refused before any is sent."""
    from moodloop.sense.person import MessageRating, judge

    rows: Iterable[_MessageRow] = _rows(file, _MessageRow)
    rated: dict[int, Rating | None] = {}
    if config:
        from moodloop.propose.model_pass.rows import rate_rows

        rows = list(rows)
        rated = rate_rows([(row.text, row.previous) for row in rows], config)
    for number, row in enumerate(rows):
        guess = judge(row.text, row.previous)
        found = (rated[number] or MessageRating()) if number in rated and guess.source != "explicit" else guess
        yield {"id": row.id, "kind": found.kind, "rating": found.rating, "source": found.source, "cause": found.cause}


def score_turns(
    file: BinaryIO, config: Config | None = None, expectation: Expectation | None = None
) -> Iterator[dict[str, object]]:
    """A reading for each row. With `config`, its model reviews the doubtful ones, and a bad row is refused first."""
    from moodloop.sense.breaches import outcomes_of, turn_acts
    from moodloop.sense.first_reading import read_mood
    from moodloop.sense.readings import with_earlier_turns

    def read(number: int, row: _TurnRow) -> tuple[object, Turn, Reading]:
        steps = [Step(**step.model_dump()) for step in row.steps or ()]
        turn = Turn(row.prompt, steps, row.reply, id=str(number), cwd=row.cwd)
        return row.id, turn, with_earlier_turns(read_mood(turn, ""), [], None)

    rows: Iterable[tuple[object, Turn, Reading]] = starmap(read, enumerate(_rows(file, _TurnRow)))
    reviewed: dict[str, Reading] = {}
    if config:
        from moodloop.propose.model_pass.rows import review_rows

        rows = list(rows)
        reviewed = review_rows([(turn, reading) for _, turn, reading in rows], config)
    for name, turn, reading in rows:
        fields = msgspec.to_builtins(reviewed.get(reading.id, reading))
        result = {"id": name} | {key: fields[key] for key in ("findings", "paradox", "self_report", "heuristic")}
        if expectation:
            outcomes = outcomes_of(expectation, [turn_acts(turn)])
            result["expectation"] = next(("kept" if outcome.kept else "broken" for outcome in outcomes), None)
        yield result


def _rows(file: BinaryIO, shape: type[R]) -> Iterator[R]:
    """Every good row. The bad ones are named at the end, so that they cost only themselves."""
    name = getattr(file, "name", "<stdin>")
    text = decode_or_refuse(file.read(), name)
    if re.match(r"\s*\[\s*\{", text) and text.rstrip().endswith("]"):
        raise MoodloopError(f"{name} is a JSON array, and each line must hold one object; `jq -c '.[]'` converts it")
    problems = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield shape.model_validate(json.loads(line.strip().lstrip("\ufeff")))  # files may be joined
        except ValidationError as error:
            first = error.errors()[0]
            what = f"{'.'.join(map(str, first['loc']))}: {first['msg']}" if first["loc"] else "not a JSON object"
            problems.append(f"{name}, line {number}: {what}")
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "nested too deeply")
            problems.append(f"{name}, line {number}: not JSON ({reason}); each line must hold one whole object")
    if problems:
        more = [f"and {len(problems) - _PROBLEMS_NAMED} more"] * (len(problems) > _PROBLEMS_NAMED)
        raise MoodloopError("\n".join(problems[:_PROBLEMS_NAMED] + more))
