"""Turns a message into features, and weighs them by logistic regression. benchmarks/fit_ratings.py fits the weights."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from moodloop.sense.person.context import asks_question, offers
from moodloop.sense.person.phrase_classes import ANGER, GOODWILL, REASONS, as_lines, classes_in, sentences
from moodloop.text.language import rated_languages_of
from moodloop.text.own_words import own_words, without_quotations

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
BIAS = "bias"

_HEAD, _TAIL = 1000, 300  # of a longer message only the ends are read: that is where people react
_HALF_WEIGHT_AT = 130  # characters into the message

# A run-on sentence is taken in parts, so that an excerpt can centre on any of them.
_EXCERPT_SIZED = re.compile(r".{1,280}$|.{100,280}[,;，、]|.{100,280} |.{280}")
_MARKS = {
    "question": re.compile(r"\?"),
    "doubled_marks": re.compile(r"[?!]{2}"),
    "trailing_off": re.compile(r"\.\.\.|(?<!\w)[:;]-?[(/](?!\S)"),
}
_SOUR_SIGN = re.compile(r"[😠😡🤬😤🤦🙄👎💩😒😩😫]|\?[?!]{2}")
_GLAD_SIGN = re.compile("[🎉👏🙌😍🥳💯❤]")
_CAPITALS = re.compile(r"\b(?:NOT|NO|NEVER|ONLY|STOP|WHY|STILL|AGAIN|DON'?T|NICHT|NEIN|NÃO|PAS|NON|NIE|НЕ|НЕТ)\b")
_PICTURE = re.compile(r"\[image|screenshot|\.png\b", re.IGNORECASE)


@dataclass(frozen=True)
class MessageFacts:
    features: dict[str, float]
    sentences: list[str]  # the person's own, as typed
    places: dict[str, int]  # for each class of phrase found, the first sentence that holds it
    scored: bool  # False if the language has no [person] section


@lru_cache(maxsize=4)  # a prompt is rated, and then read for what it says of the last fix
def facts_of(text: str, previous: str) -> MessageFacts:
    words = own_words(text)
    ends = words if len(words) <= _HEAD + _TAIL else f"{words[:_HEAD]}\n{words[-_TAIL:]}"
    said = [part.strip() for sentence in sentences(ends) for part in _EXCERPT_SIZED.findall(sentence)]
    bare = [without_quotations(sentence) for sentence in said]
    plain, spoken = as_lines(bare), " ".join(bare)
    languages = rated_languages_of(spoken, previous)
    offsets = classes_in(plain, languages, offered=offers(previous))
    for name, sign in (("exasperated", _SOUR_SIGN), ("praise", _GLAD_SIGN)):
        if match := sign.search(plain):
            offsets.setdefault(name, match.start())

    features = {name: _HALF_WEIGHT_AT / (_HALF_WEIGHT_AT + offset) for name, offset in offsets.items()}
    objection = max((value for name, value in features.items() if name in REASONS or name in ANGER), default=0.0)
    size = len(plain.encode(errors="replace"))  # in bytes, so that a Chinese character counts for a few letters
    is_curt = size < 60 and "?" not in plain and offsets.keys().isdisjoint(GOODWILL) and not asks_question(previous)
    features |= {name: float(bool(mark.search(plain))) for name, mark in _MARKS.items()}
    features |= {
        "objection": objection,
        "opens_session": float(not previous.strip()),
        "shouting": float(_shouts(spoken)),
        "pasted": float(len(text) - len(words) > 80),
        "picture": float(bool(_PICTURE.search(text[:_HEAD]))),
        "curt_negative": float(is_curt and ("negation" in offsets or "trouble" in offsets)),
        "very_short": float(size < 16),
        "long": math.log1p(len(plain) / _HALF_WEIGHT_AT),
    }
    places = {name: plain.count("\n", 0, offset) for name, offset in offsets.items()}
    return MessageFacts({name: value for name, value in features.items() if value}, said, places, bool(languages))


@cache
def fitted_weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights


def margin(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """Log odds beyond the threshold: above 0 is a complaint."""
    return weights[BIAS] + sum(weights.get(name, 0.0) * value for name, value in features.items())


def _shouts(words: str) -> bool:
    """Whether a stressed word, or a whole sentence, is in capitals."""
    capitals = sum(map(str.isupper, words))
    return bool(_CAPITALS.search(words)) or (capitals >= 12 and capitals > 0.75 * sum(map(str.isalpha, words)))
