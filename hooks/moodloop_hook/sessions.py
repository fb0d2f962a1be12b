"""The small files of a running session: what the hook remembers, and what the worker has published."""

import os
from io import FileIO

from moodloop_hook.events import HookEvent
from moodloop_hook.files import open_locked
from moodloop_hook.quick_json import Object, dumps, parse_object
from moodloop_hook.trace import note_error

SESSIONS = "cache/sessions"

_PATIENCE_SECONDS = 0.5


def file_stem(name: str) -> str:
    """An id as part of a file name. It holds no dot, so a session's files are those that begin with it and a dot."""
    return "".join(c if c.isascii() and (c.isalnum() or c in "-_") else f"%{ord(c):x}" for c in name[:100])[:100]


def footer_file(home: str, session_id: str) -> str:
    return os.path.join(home, SESSIONS, f"{file_stem(session_id)}.published.json")


def notices_file(home: str, session_id: str) -> str:
    return os.path.join(home, SESSIONS, f"{file_stem(session_id)}.notices.json")


def scripted_file(home: str, session_id: str) -> str:
    """The file of the times at which a script sent a prompt. It outlasts the session's end, which may be read late."""
    return os.path.join(home, SESSIONS, f".{file_stem(session_id)}.scripted")


def memory_file(home: str, event: HookEvent) -> str:
    """The file of what one agent, the session's own or a subagent, has been told and has done."""
    return os.path.join(home, SESSIONS, f"{file_stem(event.session_id)}.memory{file_stem(event.agent_id)}")


def progress_file(home: str, session_id: str) -> str:
    """The file of where a session stands with each expectation. It outlasts the session's end, for a resume."""
    return os.path.join(home, SESSIONS, f".{file_stem(session_id)}.progress")


def pause_flag(home: str, host: str) -> str:
    """A file that exists from when a paused session is used until the person hears that another one records."""
    return os.path.join(home, SESSIONS, f".{host}.paused")


class Memory:
    """What the hook remembers from call to call, in one file. Never what anyone said.

    It is locked while in use, because parallel tool calls run their hooks at once. If it cannot be kept the hook
    goes on without: a rule said twice is better than a rule not said.
    """

    def __init__(self, path: str, host: str) -> None:
        self.is_saved = False  # until the block has ended, and all of it is in the file
        self._host = host
        self._path = path
        self._file: FileIO | None = None
        self._stored = b"{}"

    def __enter__(self) -> Object:
        try:
            self._file = open_locked(self._path, _PATIENCE_SECONDS)
            self._stored = self._file.read()
        except OSError as error:
            note_error(self._host, error)
        self._facts = parse_object(self._stored) or {}
        return self._facts

    def __exit__(self, *_: object) -> None:
        if self._file is None:
            return
        try:
            with self._file as file:
                if (data := dumps(self._facts).encode()) != self._stored:
                    file.truncate(os.pwrite(file.fileno(), data, 0))
                self.is_saved = os.fstat(file.fileno()).st_size == len(data)  # a write that fills the disk is short
        except OSError as error:
            note_error(self._host, error)
