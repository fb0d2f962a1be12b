"""Reads a signal from a file whose name does not say which kind it holds."""

from typing import Any

import msgspec

from moodloop.store.records import (
    FORMAT_VERSION,
    Coverage,
    Instruction,
    Match,
    Pattern,
    Quality,
    Rating,
    Reading,
    Signal,
)

_OWN_FIELD: dict[str, type[Signal]] = {
    "heuristic": Reading,
    "rating": Rating,
    "violations": Quality,
    "labeller": Match,
    "rule": Pattern,
    "messages": Coverage,
}


def parse_signal(line: bytes) -> Signal | None:
    """None for anything but a signal of a format that we know."""
    try:
        fields = msgspec.json.decode(line, type=dict[str, Any])
        signal = msgspec.convert(fields, next((kind for key, kind in _OWN_FIELD.items() if key in fields), Instruction))
    except (ValueError, RecursionError):
        return None
    return signal if signal.v <= FORMAT_VERSION else None
