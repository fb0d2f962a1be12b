"""What the writers of all JSONL transcripts share."""

import json
import shutil
import uuid
from copy import copy
from datetime import UTC, datetime, timedelta
from pathlib import Path


class Transcript:
    """A session on disk. By default it began an hour ago; each record takes a second."""

    part = ""  # the session's id, if the file holds many

    def __init__(self, path, session_id=None, cwd="/home/dev/shop", start=None, model="m-1", headless=False, remote=""):
        self.path = Path(path)
        self.session_id = session_id or self.path.stem
        self.cwd, self.model, self.headless, self.remote = str(cwd), model, headless, remote
        self.clock = start or datetime.now(UTC) - timedelta(hours=1)
        self.serial = 0
        self.last_id = None
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(b"")
        self.header()

    def __fspath__(self):
        return str(self.path)

    def __str__(self):
        return str(self.path)

    def append(self, *exchanges):
        for turn in exchanges:
            self.clock = turn.at or self.clock
            self.prompt(turn.prompt)
            for step in turn.steps:
                self.aside(step) if isinstance(step, str) else self.step(step)
            if turn.interrupted:
                self.interrupt()
            elif turn.reply is not None:
                self.finish(turn.reply)
        return self

    def fork(self, path):
        """A new session that starts with a copy of this one's records."""
        fork = copy(self)
        fork.path = Path(shutil.copy(self.path, path))
        fork.session_id = fork.path.stem
        old, new = (f'd": "{session.session_id}"' for session in (self, fork))  # "id" or "sessionId"
        fork.path.write_text(fork.path.read_text().replace(old, new))
        return fork

    def earlier_states(self):
        """Cuts the transcript short at one place after another, and yields at each."""
        data = self.path.read_bytes()
        for size in range(0, len(data), 23):
            yield self.path.write_bytes(data[:size])

    def header(self):
        pass

    def aside(self, text):
        self.prompt(text)

    def raw(self, record):
        with self.path.open("a") as file:
            file.write(json.dumps(record) + "\n")

    def new_id(self):
        self.serial += 1
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.session_id}/{self.serial}"))

    def tick(self):
        self.clock += timedelta(seconds=1)
        return self.clock.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
