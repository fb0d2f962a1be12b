"""Each row of `turn` is a prompt and, once there is one, its reply. A bookmark is a row's number."""

import errno
import sqlite3
from contextlib import closing
from pathlib import Path

from moodloop.hosts.ledger import HOST

from moodloop.read.reader import SessionHeader, Transcript
from moodloop.read.turns import Message, Turn
from moodloop.read.values import moment

_DATABASE = "ledger.db"
_TRANSCRIPTS = """
SELECT sum(length(prompt || ifnull(reply, ''))), max(time) * 1000000000, session
FROM turn WHERE ? IN ('', session) GROUP BY session
"""
_TURNS = """
SELECT * FROM (SELECT rowid AS number, lag(id, 1, '') OVER (ORDER BY rowid), id, cwd, time, prompt, reply
FROM turn WHERE session = ?) WHERE number >= ?
"""


class LedgerReader:
    def folders(self):
        return [HOST.folder()]

    def claims(self, name):
        return name in (_DATABASE, f"{_DATABASE}-wal")

    def transcripts(self, path, session_id):
        path = path.removesuffix("-wal")
        return [Transcript(path, *row) for row in _query(path, _TRANSCRIPTS, session_id)]

    def header(self, path, part, reach):
        rows = _query(path, "SELECT cwd FROM turn WHERE session = ? LIMIT 1", part) if self.claims(path.name) else []
        return SessionHeader(HOST.name, part, *rows[0]) if rows else None

    def turns(self, path, part, bookmark, omissions):
        for number, parent_id, turn_id, cwd, time, prompt, reply in _query(path, _TURNS, part, bookmark or 0):
            turn = Turn(prompt, [], reply or "", [Message(turn_id, prompt, moment(time))], turn_id, parent_id)
            turn.host, turn.session_id, turn.cwd = HOST.name, part, cwd
            turn.timestamp = turn.ended = moment(time)
            turn.complete, turn.bookmark = reply is not None, number
            yield turn


def _query(path, query, *values):
    try:
        # Read-only, it never folds the log into the database, which the daemon would take for a change.
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise OSError(errno.EIO, str(error)) from error


READER = LedgerReader()
