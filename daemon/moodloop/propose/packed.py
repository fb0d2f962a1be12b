"""Keeps what a backtest has read for its next question, in a twentieth of the memory and within a limit."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from moodloop.store.cursors import Cursor

T = TypeVar("T")

_MOST_BYTES = 5 * 2**20  # enough for the 200 sessions of one scope


class Packed(Generic[T]):
    def __init__(self) -> None:
        self._packed: dict[tuple[str, str], bytes] = {}  # what has gone unused for longest comes first
        self._bytes = 0

    def of(self, cursor: Cursor, make: Callable[[], T]) -> T:
        """What is kept of the transcript, or else what `make` returns."""
        if (key := (cursor.path, cursor.part)) in self._packed:
            self._packed[key] = self._packed.pop(key)
            made: T = pickle.loads(zlib.decompress(self._packed[key]))
            return made
        made = make()
        with suppress(RecursionError):  # each command of a line points to the next, and a script has hundreds
            self._packed[key] = zlib.compress(pickle.dumps(made), 1)
            self._bytes += len(self._packed[key])
        while self._bytes > _MOST_BYTES:
            self._bytes -= len(self._packed.pop(next(iter(self._packed))))
        return made
