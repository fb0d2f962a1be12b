"""Finds the data in a model's answer. Wrapping is forgiven; invalid data is not."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from moodloop.backends.contract import ModelError

Shape = TypeVar("Shape", bound=BaseModel)

_MAX_CANDIDATES = 200
_REASONING_END = "</think>"
# An object, a list of objects, or an empty list on a line of its own. Other brackets are prose.
_OPENING = re.compile(r'\{\s*"|\[\s*\{|^\[\]\s*$', re.M)


def parse_answer(text: str, shape: type[Shape]) -> Shape:
    """The last JSON value that fits `shape`, since models draft before they answer. Each of its fields is a list."""
    field, *others = shape.model_fields
    if text.lstrip().startswith("<think>"):
        text = text.partition(_REASONING_END)[2]
    problem = ""
    for value in reversed(list(_values_in(text))):
        if isinstance(value, list) and not others:
            value = {field: value}
        if value is None:
            problem = problem or "its JSON is broken or cut short"
        elif isinstance(value, dict) and value.keys() & shape.model_fields:
            try:
                return shape.model_validate(value)
            except ValidationError as error:
                first = error.errors()[0]
                problem = f"{'.'.join(map(str, first['loc']))}: {first['msg'].removeprefix('Value error, ')}"
                break  # an earlier draft is no stand-in for a bad final answer
    if not text.strip():
        raise ModelError("the answer is empty")
    raise ModelError(f"the answer cannot be used ({problem or f'no JSON with {field}'})", text)


def _values_in(text: str) -> Iterator[Any]:
    """Each outermost JSON value, and None for a broken one, whose inner parts must not pass for the whole."""
    decoder = json.JSONDecoder(strict=False)  # models put raw line breaks in strings
    position = 0
    for _ in range(_MAX_CANDIDATES):
        if not (opening := _OPENING.search(text, position)):
            return
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            value, position = None, max(error.pos, opening.end())
        except (RecursionError, ValueError):  # nested too deep, or a number too long
            value, position = None, len(text)
        yield value
