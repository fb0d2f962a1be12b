"""Work that is waiting. It is kept in files, so that it outlives whichever process noticed it."""

import fcntl
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from moodloop.store.home import Home
from moodloop.store.lock import acquire
from moodloop_hook.paths import DAEMON_LOCK, make_folder
from moodloop_hook.worker import INBOX, WORKER_LOCK


def inbox(home: Home) -> Path:
    return home.root / INBOX


def waiting_nudges(home: Home) -> list[Path]:
    with suppress(FileNotFoundError):
        return sorted(path for path in inbox(home).iterdir() if path.suffix == ".json" and path.name[0] != ".")
    return []


def maintenance_flag(home: Home) -> Path:
    return home.cache / "maintenance.due"


def request_maintenance(home: Home) -> None:
    make_folder(str(home.cache))
    maintenance_flag(home).touch(0o600)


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


def worker_lock(home: Home) -> Path:
    return home.root / WORKER_LOCK


def daemon_lock(home: Home) -> Path:
    return home.root / DAEMON_LOCK


def daemon_pid(home: Home) -> int | None:
    """The id of the running daemon, if any. The lock says whether one runs, since the number outlasts it."""
    try:
        with daemon_lock(home).open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read() or 0)
    except FileNotFoundError:
        pass
    return None
