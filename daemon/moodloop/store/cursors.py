"""How far each transcript has been read."""

from collections.abc import Callable, Collection

import msgspec

from moodloop.store.index import CURSORS
from moodloop.store.records import Event, Signal
from moodloop.store.signals import Store

_FROM_THE_START = msgspec.Raw(b"null")


class Cursor(msgspec.Struct, gc=False):
    host: str
    size: int
    modified_ns: int
    session_id: str = ""
    project: str = ""
    project_id: str = ""  # set when it is saved, since a folder may hold one project after another
    path: str = ""
    part: str = ""  # as in `Transcript`
    turns: int = 0  # how many have been read
    # Where to start again: a few turns early, since a message is judged in its context. Few are ever decoded.
    bookmark: msgspec.Raw = _FROM_THE_START
    turns_before: int = 0  # how many come before the bookmark
    has_turns: bool = False  # a subagent's transcript has none
    open: bool = False  # its last turn was unfinished
    bad_lines: int = 0
    unscored: int = 0  # messages in a language that moodloop cannot rate
    unscored_in_last: int = 0  # how many of those are in the last turn, which is read again
    catalogue: str = ""  # a digest of the catalogue, which decides what is kept of a message
    edition: int = 0  # of the readers, languages and findings that read it
    counted: tuple[str, ...] = ()  # the keys of the expectations that these turns have been tested on


def load_cursors(store: Store) -> dict[str, Cursor]:
    """Every cursor, by its transcript's key."""
    cursors = store.notes(CURSORS, Cursor)
    for cursor in cursors.values():
        cursor.project = store.present_name(cursor.project, cursor.project_id)
    return cursors


def cursor_of(store: Store, key: str) -> Cursor | None:
    return store.note(CURSORS, key, Cursor)


def save_cursor(store: Store, key: str, cursor: Cursor) -> None:
    cursor.project_id = cursor.project_id or store.project_id(cursor.project)
    store.set_note(CURSORS, key, cursor)


def drop_cursor(store: Store, key: str) -> None:
    store.drop_note(CURSORS, key)


def remove_keeping_cursors(store: Store, covered: Callable[[Signal | Event], bool], gone: Collection[str] = ()) -> int:
    """Deletes records, and returns how many signals went. Only the sessions that are `gone` lose their cursors.

    A rewritten signal file drops every cursor, but the other sessions have lost nothing that may come back.
    """
    cursors = load_cursors(store)
    removed = store.remove(covered)
    for key, cursor in cursors.items():
        if cursor.session_id in gone:
            drop_cursor(store, key)
        else:
            save_cursor(store, key, cursor)
    return removed
