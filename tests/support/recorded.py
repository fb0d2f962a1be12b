"""Signals that a test holds in lists, and a store that holds just those."""

from dataclasses import dataclass, field
from itertools import chain

import msgspec

from moodloop.store.index import SIGNAL_FILES, connect, path_of
from moodloop.store.signals import Store


@dataclass
class Recorded:
    readings: list = field(default_factory=list)
    ratings: list = field(default_factory=list)
    instructions: list = field(default_factory=list)
    quality: list = field(default_factory=list)
    matches: list = field(default_factory=list)
    patterns: list = field(default_factory=list)
    coverage: list = field(default_factory=list)

    def store_in(self, home):
        home.signals.mkdir(parents=True, exist_ok=True)
        for kind, name in SIGNAL_FILES.items():
            own = [signal for signal in chain(*vars(self).values()) if type(signal) is kind]
            lines, path = msgspec.json.Encoder().encode_lines(own), path_of(home, name)
            if lines != (path.read_bytes() if path.exists() else b""):
                path.write_bytes(lines)
        return left_open(home)


def left_open(home):
    """A store that is closed when nothing refers to it any more."""
    return Store(home, connect(home))
