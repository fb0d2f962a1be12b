"""Locks that the kernel releases, so that a crash never leaves one behind."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from moodloop.store.home import Home
from moodloop_hook.paths import make_folder


def acquire(path: Path, *, wait: bool = True) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if another process has it."""
    while True:
        make_folder(str(path.parent))
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            os.close(descriptor)
            return None
        if is_same_file(path, descriptor):
            return descriptor
        os.close(descriptor)


def is_same_file(path: Path, descriptor: int) -> bool:
    """Whether the path still leads to the open file. A lock on one that was removed or replaced keeps nobody out."""
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False


@contextmanager
def holding(path: Path) -> Iterator[None]:
    descriptor = acquire(path)
    assert descriptor is not None
    try:
        yield
    finally:
        os.close(descriptor)


def state_lock(home: Home) -> AbstractContextManager[None]:
    """The one lock for changing signals, proposals and rules. It is not re-entrant."""
    return holding(home.root / ".lock")
