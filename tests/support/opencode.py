"""OpenCode: its real client, and a writer of its database."""

import json
import sqlite3
import zlib
from contextlib import closing
from copy import copy
from datetime import UTC, datetime, timedelta
from pathlib import Path

from support.client import KEY, Client
from support.writer import Transcript

DATABASE = ".local/share/opencode/opencode.db"
# The tables and columns that moodloop reads.
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS session (
    id PRIMARY KEY, parent_id, directory, title, permission, time_created, time_updated);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
"""
_NO_QUESTIONS = json.dumps([{"permission": "question", "pattern": "*", "action": "deny"}])


class OpenCode(Client):
    host = folder = program = "opencode"
    headless = ("run", "--")
    ready = "ctrl+p"
    shell_tool = ("bash", "command")
    write_tool = ("write", "filePath")

    def configure(self, **more):
        quiet = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        self.box.env |= {f"OPENCODE_DISABLE_{what}": "1" for what in quiet} | {"npm_config_offline": "true"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{self.server.url}/v1", "apiKey": KEY}}
        settings = {"model": "scripted/scripted-1", "enabled_providers": ["scripted"], "share": "disabled"}
        providers = {"scripted": provider | {"models": {"scripted-1": {}}}}
        self.write(".config/opencode/opencode.json", settings | {"provider": providers} | more)
        # Or it would try to install this package at each start, under a lock that a closed terminal leaves behind.
        self.write(".config/opencode/node_modules/.keep", "")
        installed = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        self.write(".config/opencode/package-lock.json", installed)

    def say(self, terminal, text):
        """A "!" that comes in one burst with the start of the line is taken for the key that opens a shell."""
        head, sign, rest = text.partition("!")
        if sign:
            terminal.type(head)
            terminal.wait_for(head[-20:])
        super().say(terminal, sign + rest or text)

    def command(self, terminal, text, answer):
        found = super().command(terminal, text, answer)
        terminal.wait_for(self.ready)  # a first command may be answered before the new session has its input box
        return found


def connect(path):
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript(_SCHEMA)
    return database


def restored(recording, folder):
    """A database that holds the rows of a recording."""
    with closing(connect(Path(folder, "opencode.db"))) as database:
        database.executescript(recording.replace("INSERT INTO", "REPLACE INTO"))
    return Path(folder, "opencode.db")


class OpenCodeTranscript(Transcript):
    """The sessions of a folder share one database, which stands in for the file that was asked for."""

    def __init__(self, path, session_id=None, cwd="/home/dev/shop", start=None, model="m-1", headless=False, remote=""):
        self.path = Path(path).with_name("opencode.db")
        self.session_id = self.part = session_id or Path(path).stem
        self.cwd, self.model, self.serial, self.last_id = str(cwd), model, 0, None
        # Turns are told apart by their times, which in real sessions never agree to the millisecond.
        self.clock = start or datetime.now(UTC) - timedelta(hours=1)
        self.skew = zlib.crc32(self.part.encode()) % 1000
        self.path.parent.mkdir(parents=True, exist_ok=True)
        for table in ("message", "part"):
            self.sql(f"DELETE FROM {table} WHERE session_id = ?", self.part)
        made = self.now()
        self.add("session", self.part, None, self.cwd, self.part, _NO_QUESTIONS if headless else None, made, made)

    def sql(self, statement, *values):
        with closing(connect(self.path)) as database:
            return database.execute(statement, values).fetchall()

    def add(self, table, *row):
        self.sql(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", *row)

    def now(self):
        self.tick()
        return int(self.clock.timestamp() * 1000) + self.skew

    def new_id(self):
        self.serial += 1
        return f"{self.part}_{self.serial:06}"

    def message(self, role, *parts, is_over=True, **fields):
        key, time = self.new_id(), self.now()
        if role == "user":
            self.last_id, info = key, {"time": {"created": time}}
        else:
            times = {"created": time} | ({"completed": time + 500} if is_over else {})
            info = {"parentID": self.last_id, "modelID": self.model, "time": times}
        self.add("message", key, self.part, time, time, json.dumps({"role": role} | info | fields))
        for part in parts:
            self.add("part", self.new_id(), key, self.part, time, time, json.dumps(part))

    def prompt(self, text, **fields):
        self.message("user", {"type": "text", "text": text} | fields)

    def call(self, name, arguments, text="", finish="tool-calls", **state):
        state = {"status": "error" if "error" in state else "completed", "input": arguments} | state
        call = {"type": "tool", "tool": name, "state": state}
        self.message("assistant", {"type": "text", "text": text}, call, finish=finish)

    def step(self, step):
        name, arguments = {
            "shell": ("bash", {"command": step.command}),
            "edit": ("edit", {"filePath": step.path, "oldString": step.old, "newString": step.new}),
            "write": ("write", {"filePath": step.path, "content": step.new}),
            "read": ("read", {"filePath": step.path}),
        }[step.tool]
        if step.rejected:
            self.call(name, arguments, step.text, error="The user rejected permission to use this specific tool call.")
        elif step.ok or name == "bash":
            self.call(name, arguments, step.text, output=step.output, metadata={"exit": int(not step.ok)})
        else:
            self.call(name, arguments, step.text, error=step.output or "Could not find oldString in the file.")

    def finish(self, reply):
        self.message("assistant", {"type": "text", "text": reply}, finish="stop")

    def interrupt(self):
        self.message("assistant", error={"name": "MessageAbortedError"})

    def earlier_states(self):
        """A message is written before its parts, and is marked as completed after them."""
        for (key,) in self.sql("SELECT id FROM message UNION SELECT id FROM part ORDER BY id DESC"):
            owner = "(SELECT message_id FROM part WHERE id = ?)"
            self.sql(f"UPDATE message SET data = json_remove(data, '$.time.completed') WHERE id = {owner}", key)
            yield [self.sql(f"DELETE FROM {table} WHERE id = ?", key) for table in ("part", "message")]

    def fork(self, path):
        """The copies have new ids and their old times, and nothing names the origin."""
        fork = copy(self)
        fork.session_id = fork.part = Path(path).stem
        ((title,),) = self.sql("SELECT title FROM session WHERE id = ?", self.part)
        stem, _, number = title.removesuffix(")").partition(" (fork #")
        made = max(fork.now(), int(datetime.now(UTC).timestamp() * 1000))
        self.add("session", fork.part, None, self.cwd, f"{stem} (fork #{int(number or 0) + 1})", None, made, made)
        for table, ids in (("message", "?1 || id, ?1"), ("part", "?1 || id, ?1 || message_id, ?1")):
            rows = f"SELECT {ids}, time_created, time_updated, data FROM {table} WHERE session_id = ?2"
            self.sql(f"INSERT INTO {table} {rows}", fork.part, self.part)
        return fork
