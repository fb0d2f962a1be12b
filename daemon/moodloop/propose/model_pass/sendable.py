"""The part of a transcript that a model may be shown."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from moodloop.capture.replay import is_hidden
from moodloop.hosts.transcripts import read_turns, transcripts_in
from moodloop.propose.model_pass.conversation import ShownEntry, ShownTurn
from moodloop.read.turns import Turn
from moodloop.store.cursors import Cursor
from moodloop.store.tombstones import Tombstones


def is_readable(cursor: Cursor) -> bool:
    """Whether the transcript is still there. A file that holds many outlasts each of them."""
    return os.access(cursor.path, os.R_OK) and bool(transcripts_in(cursor.path, cursor.part))


def sendable_turns(cursor: Cursor, tombstones: Tombstones) -> Iterator[Turn]:
    """The turns that the catch-up has taken in, less what was forgotten or said while recording was off."""
    try:
        for turn in islice(read_turns(Path(cursor.path), cursor.host, part=cursor.part), cursor.turns or None):
            if (turn.complete or not cursor.open) and not is_hidden(turn, tombstones):
                yield turn
    except OSError:  # hosts delete old transcripts
        return


def without_contents(turn: Turn) -> Turn:
    """The turn less tool output and file contents: most of its size, and no part of the conversation."""
    return replace(turn, steps=[replace(step, old="", new="", output="", original=None) for step in turn.steps])


def still_sendable(turns: list[ShownTurn], tombstones: Tombstones) -> list[ShownTurn]:
    """The turns and their entries, less what has been forgotten since they were read."""
    return [
        replace(turn, entries=[entry for entry in turn.entries if not _is_covered(tombstones, entry)])
        for turn in turns
        if not tombstones.covers_signal(turn.signal)
    ]


def _is_covered(tombstones: Tombstones, entry: ShownEntry) -> bool:
    """Whether a deletion or a pause covers it, or the turn that it rates: it holds a little of that too."""
    return any(tombstones.covers_signal(signal) for signal in (entry.signal, entry.rating) if signal)
