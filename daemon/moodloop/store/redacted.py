"""Redacts signals as they are stored and read, since an older release or another machine knew fewer secrets."""

from typing import TypeVar

from msgspec.structs import replace

from moodloop.store.records import Instruction, Pattern, Rating, Signal
from moodloop.text.redact import redact

S = TypeVar("S", bound=Signal)

_TEXTS: dict[type[Signal], tuple[str, ...]] = {
    Rating: ("excerpt", "sentiment_summary"),
    Instruction: ("excerpt",),
    Pattern: ("title", "rule", "what", "why"),
}


def redacted(signal: S) -> S:
    """The signal without its secrets: the very same object if it holds none."""
    texts = ((name, getattr(signal, name)) for name in _TEXTS.get(type(signal), ()))
    changes = {name: clean for name, text in texts if text and (clean := redact(text)) != text}
    return replace(signal, **changes) if changes else signal
