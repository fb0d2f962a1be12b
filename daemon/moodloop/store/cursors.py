"""How far each transcript has been read."""

from collections.abc import Callable, Collection
from typing import Any

import msgspec

from moodloop.store.index import CURSORS
from moodloop.store.records import Event, Signal
from moodloop.store.signals import Store


class Cursor(msgspec.Struct, gc=False):
    host: str
    size: int
    modified_ns: int
    session_id: str = ""
    project: str = ""
    offset: int = 0  # where to start again: a few turns early, since a message is judged in its context
    state: dict[str, Any] = {}
    mark: int = 0  # a checksum of some of what was read, to notice a rewritten file
    context_turns: int = 0  # how many of the turns after `offset` are only context
    has_turns: bool = False  # a subagent's transcript has none
    open: bool = False  # its last turn was unfinished
    bad_offsets: list[int] = []
    unscored: int = 0  # messages in a language that moodloop cannot rate
    unscored_in_last: int = 0  # how many of those are in the last turn, which is read again
    catalogue: str = ""  # a digest of the catalogue, which decides what is kept of a message
    edition: int = 0  # of the readers that read it

    @property
    def bad_lines(self) -> int:
        return len(self.bad_offsets)


def load_cursors(store: Store) -> dict[str, Cursor]:
    """By the transcript's absolute path."""
    cursors = store.notes(CURSORS, Cursor)
    for cursor in cursors.values():
        cursor.project = store.present_name(cursor.project)
    return cursors


def cursor_of(store: Store, path: str) -> Cursor | None:
    return store.note(CURSORS, path, Cursor)


def save_cursor(store: Store, path: str, cursor: Cursor) -> None:
    store.set_note(CURSORS, path, cursor)


def drop_cursor(store: Store, path: str) -> None:
    store.drop_note(CURSORS, path)


def remove_keeping_cursors(store: Store, doomed: Callable[[Signal | Event], bool], gone: Collection[str] = ()) -> int:
    """Returns how many signals went. Only the sessions that are `gone` lose their place in their transcripts.

    A rewritten signal file drops every cursor, but the other sessions have lost nothing that may come back.
    """
    cursors = load_cursors(store)
    removed = store.remove(doomed)
    for path, cursor in cursors.items():
        if cursor.session_id in gone:
            drop_cursor(store, path)
        else:
            save_cursor(store, path, cursor)
    return removed
