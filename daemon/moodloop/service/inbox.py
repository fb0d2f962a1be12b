"""Work that is waiting. It is kept in files, so that it outlives whichever process noticed it."""

import fcntl
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from moodloop.store.home import Home
from moodloop.store.lock import acquire
from moodloop_hook.paths import make_folder


def waiting_nudges(home: Home) -> list[Path]:
    with suppress(FileNotFoundError):
        return sorted(path for path in home.inbox.iterdir() if path.suffix == ".json" and path.name[0] != ".")
    return []


def request_maintenance(home: Home) -> None:
    make_folder(str(home.cache))
    home.maintenance_flag.touch(0o600)


def work_alone(lock: Path, is_waiting: Callable[[], object], work: Callable[[], None]) -> bool:
    """Does the waiting work unless another process is doing it. Returns whether this one did any.

    The holder looks again after letting go, so work that arrives just as it finishes is not left behind.
    """
    worked = False
    while is_waiting() and (descriptor := acquire(lock, wait=False)) is not None:
        try:
            work()
            worked = True
        finally:
            os.close(descriptor)
    return worked


def daemon_pid(home: Home) -> int | None:
    """The id of the running daemon, if any. The lock says whether one runs, since the number outlasts it."""
    with suppress(FileNotFoundError), home.daemon_lock.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(file.read() or 0)
    return None
