"""Tells the daemon, or else a one-shot worker, that a transcript has more to read, and waits for the reading."""

import fcntl
import os
import time

from moodloop_hook import paths
from moodloop_hook.events import HookEvent
from moodloop_hook.quick_json import dumps, read_object

INBOX = "cache/inbox"
WORKER_LOCK = "cache/worker.lock"

_STATUS_SECONDS = 3  # from the end of the turn, so that a worker that is stuck holds up no later status line


def nudge(home: str, event: HookEvent) -> str:
    """Leaves a note in the inbox and returns its path. The note is deleted once it has been dealt with."""
    inbox, name = os.path.join(home, INBOX), f"{time.time_ns()}-{os.getpid()}.json"
    fields = {"host": event.host, "session_id": event.session_id, "transcript": event.transcript, "cwd": event.cwd}
    temporary, path = os.path.join(inbox, f".{name}"), os.path.join(inbox, name)
    try:
        paths.write_private(temporary, dumps({**fields, "event": event.kind}).encode())
        os.replace(temporary, path)
    except OSError:
        if os.path.exists(temporary):
            os.unlink(temporary)
        raise
    # A worker looks at the inbox once more after it lets go of its lock, so this nudge cannot be missed.
    if not any(is_held(os.path.join(home, lock)) for lock in (paths.DAEMON_LOCK, WORKER_LOCK)):
        _start_worker()
    return path


def is_done_within(nudge_path: str, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while os.path.exists(nudge_path):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.01)
    return True


def wait_for_reading(home: str, session_id: str) -> None:
    """Returns at once unless a turn of this session has just ended and is still being read."""
    inbox = os.path.join(home, INBOX)
    for name in os.listdir(inbox) if os.path.isdir(inbox) else ():
        sent, path = name.partition("-")[0], os.path.join(inbox, name)
        age = time.time() - int(sent) / 1e9 if sent.isdecimal() else -1
        note = read_object(path) if 0 <= age < _STATUS_SECONDS else {}
        if (note.get("session_id"), note.get("event")) == (session_id, "stop"):
            is_done_within(path, _STATUS_SECONDS - age)


def is_held(lock: str) -> bool:
    try:
        with open(lock, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _start_worker() -> None:
    """Starts it with none of our pipes, which hosts wait for, and not as our descendant, which they may kill."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if os.fork() == 0:
            nothing = os.open(os.devnull, os.O_RDWR)
            for stream in (0, 1, 2):
                os.dup2(nothing, stream)
            os.closerange(3, 1024)
            from moodloop_hook.processes import environment, library_command  # here, where the host no longer waits

            command = library_command("moodloop.service.worker")
            variables = environment(PYDANTIC_DISABLE_PLUGINS="__all__")  # looking for them would delay the reading
            os.chdir("/")
            os.execve(command[0], command, variables)
    finally:
        os._exit(0)
