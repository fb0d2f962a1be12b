"""Which rules a model has compared with the others, and which it found to contradict them. It holds only digests."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.store.records import signal_id

if TYPE_CHECKING:
    from moodloop.store.rules import Rule

Comparisons = dict[str, list[str]]  # by a rule's key, the keys of those that it contradicts


def key_of(rule: "Rule") -> str:
    """A digest that changes with the rule's words."""
    return signal_id(rule.id, *rule.rule.split())


def comparisons_file(home: Home) -> Path:
    return home.root / "calls" / "compared.json"  # not in cache/: it was paid for


def load_comparisons(home: Home) -> Comparisons:
    try:
        return msgspec.json.decode(comparisons_file(home).read_bytes(), type=Comparisons)
    except (OSError, ValueError):
        return {}


def add_comparisons(home: Home, found: Comparisons) -> None:
    """Hold the model lock."""
    write_atomically(comparisons_file(home), msgspec.json.encode(load_comparisons(home) | found))
