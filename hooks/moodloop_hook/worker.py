"""Tells the daemon, or else a one-shot worker, that a transcript has more to read."""

import fcntl
import os
import time

from moodloop_hook import library, paths
from moodloop_hook.events import Event
from moodloop_hook.quick_json import dumps

INBOX = "cache/inbox"
WORKER_LOCK = "cache/worker.lock"


def nudge(home: str, event: Event) -> str:
    """Returns the path of the nudge, which is deleted once it has been dealt with."""
    inbox, name = os.path.join(home, INBOX), f"{time.time_ns()}-{os.getpid()}.json"
    fields = {"host": event.host, "session_id": event.session_id, "transcript": event.transcript, "cwd": event.cwd}
    draft, path = os.path.join(inbox, f".{name}"), os.path.join(inbox, name)
    paths.make_folder(inbox)
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(dumps({**fields, "event": event.kind}).encode())
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)
        raise
    # A worker looks at the inbox once more after it lets go of its lock, so this nudge cannot be missed.
    if not any(_is_held(os.path.join(home, lock)) for lock in (paths.DAEMON_LOCK, WORKER_LOCK)):
        _detach(library.command_line("moodloop.service.worker"))
    return path


def is_done_within(nudge_path: str, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while os.path.exists(nudge_path):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.01)
    return True


def _is_held(lock: str) -> bool:
    try:
        with open(lock, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _detach(command: list[str]) -> None:
    """Hosts wait for a hook's pipes to close and may kill its descendants, so the worker is left with neither tie."""
    environment = library.environment(PYDANTIC_DISABLE_PLUGINS="__all__")  # looking for them would delay the reading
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
            os.chdir("/")
            os.execve(command[0], command, environment)
    finally:
        os._exit(0)
