from collections.abc import Iterable

from moodloop.text import phrases
from moodloop.text.phrases import START, fold, keys_of, needed_keys

__all__ = ["START", "expression", "fold", "keys_of", "needed_keys"]


def expression(ways: Iterable[str]) -> str:
    return phrases.expression(map(fold, ways))
