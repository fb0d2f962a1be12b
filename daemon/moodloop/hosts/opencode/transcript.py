"""OpenCode: one SQLite database for all sessions. A message and its parts are rows of JSON, which change as it runs."""

import errno
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from moodloop.hosts.opencode import HOST
from moodloop.hosts.opencode.messages import OpenCodeParser, Record
from moodloop.hosts.opencode.settings import databases
from moodloop.read.parser import Bookmark
from moodloop.read.reader import Omissions, SessionHeader, StaleBookmark, Transcript
from moodloop.read.turns import Turn
from moodloop.read.values import json_object, mappings, moment
from moodloop_hook.hosts.opencode import read_only

# To add up the true sizes would read the whole database. A message's row changes when its last part is done.
_TRANSCRIPTS = """
SELECT 1000 * (SELECT count(*) FROM part WHERE session_id = session.id), (SELECT max(time_updated) FROM (
    SELECT time_updated FROM message WHERE session_id = session.id ORDER BY time_created DESC LIMIT 5)), id
FROM session WHERE parent_id IS NULL AND ? IN ('', id)
"""
_SESSION = "SELECT directory, parent_id IS NOT NULL, time_created FROM session WHERE id = ?"
_MESSAGES = "SELECT id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id"
# `opencode run` forbids questions in the sessions that it makes. A fork is known by its copy of the first message.
_PERMISSIONS = """
SELECT permission FROM session WHERE id = :id UNION ALL SELECT permission FROM session WHERE :first < :made
AND parent_id IS NULL AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id AND time_created = :first)
"""


class OpenCodeReader:
    def folders(self) -> list[Path]:
        return databases()

    def claims(self, name: str) -> bool:
        name = name.removesuffix("-wal")
        is_usual = name.startswith("opencode") and name.endswith(".db")
        return is_usual or name == os.environ.get("OPENCODE_DB", "/").rpartition("/")[2]

    def transcripts(self, path: str, session_id: str) -> list[Transcript]:
        with _snapshot(path := path.removesuffix("-wal")) as database:
            rows = database.execute(_TRANSCRIPTS, [session_id]).fetchall()
        return [Transcript(path, size, time * 10**6, key) for size, time, key in rows if isinstance(time, int)]

    def header(self, path: Path, part: str, reach: int) -> SessionHeader | None:
        if not (part or self.claims(path.name)) or path.name.endswith("-wal"):
            return None
        with _snapshot(str(path)) as database:
            row = database.execute(_SESSION, [part]).fetchone()
        return SessionHeader(HOST.name, part, row[0], subagent=bool(row[1]), began=moment(row[2])) if row else None

    def turns(self, path: Path, part: str, bookmark: object, omissions: Omissions) -> Iterator[Turn]:
        """A bookmark counts messages. Its checksum is of the ids of all that were read, since /undo deletes some."""
        start = msgspec.convert(bookmark or {}, Bookmark, from_attributes=True)
        parser = OpenCodeParser(path, start, omissions)
        with _snapshot(str(path)) as database:
            if not (session := database.execute(_SESSION, [part]).fetchone()):
                raise OSError(errno.ENOENT, "the session has been deleted")
            messages = [] if session[1] else database.execute(_MESSAGES, [part]).fetchall()
            if start.checksum != _checksum(messages[: start.size]):
                raise StaleBookmark
            parser.context.session_id, parser.context.cwd = part, session[0]
            facts = {"id": part, "made": session[2], "first": messages[0][1] if messages else None}
            parser.is_scripted = any(_forbids_questions(rules) for (rules,) in database.execute(_PERMISSIONS, facts))
            omissions.bad_before, omissions.bad_lines = start.bad_before, []
            for parser.offset, (key, time) in enumerate(messages[start.offset :], start.offset):
                record = _record(database, key, time)
                if not (record.info and all(record.parts)):
                    omissions.bad_lines.append(parser.offset)
                parser.feed(record)
        parser.close()
        checksum = _checksum(messages)
        for turn in parser.closed:  # only now, since the client cannot trim its log while a snapshot is held
            mark = turn.bookmark
            mark.size, mark.checksum = len(messages), checksum
            mark.bad_before = start.bad_before + sum(at < mark.offset for at in omissions.bad_lines)
            yield turn


@contextmanager
def _snapshot(path: str) -> Iterator[sqlite3.Connection]:
    """The database as it stands at one moment, whatever the client goes on to write."""
    if not os.path.isfile(path):
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    try:
        with closing(read_only(path)) as database:
            database.execute("BEGIN")
            yield database
    except sqlite3.Error as error:
        raise OSError(errno.EIO, str(error)) from error


def _record(database: sqlite3.Connection, key: str, time: Any) -> Record:
    (info,) = database.execute("SELECT data FROM message WHERE id = ?", [key]).fetchone()
    parts = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", [key])
    return Record(key, time, json_object(info), [json_object(data) for (data,) in parts])


def _forbids_questions(permissions: object) -> bool:
    rules = mappings(json_object(f'{{"rules": {permissions}}}').get("rules"))
    return any((rule.get("permission"), rule.get("action")) == ("question", "deny") for rule in rules)


def _checksum(messages: list[tuple[str, Any]]) -> int:
    return zlib.crc32("".join(map(str, messages)).encode())


READER = OpenCodeReader()
