"""Appends to a JSONL file that other processes write too, and may have been killed while writing."""

import fcntl
import os
import time

from moodloop_hook.paths import make_folder


def append_lines(path: str, lines: bytes, patience: float = 0.2) -> None:
    """Add `lines`, which end in a newline, with one write. Waits at most `patience` seconds for another writer."""
    make_folder(os.path.dirname(path))
    descriptor, locked = _open_current(path, time.monotonic() + patience)
    try:
        size = os.fstat(descriptor).st_size
        # A killed writer leaves a fragment that would swallow our first record. Without the lock we cannot
        # know how the file will end, and a blank line does no harm.
        if size and not (locked and os.pread(descriptor, 1, size - 1) == b"\n"):
            lines = b"\n" + lines
        while lines:  # a write that fills the disk is short, and only the next one fails
            lines = lines[os.write(descriptor, lines) :]
    finally:
        os.close(descriptor)


def _open_current(path: str, deadline: float) -> tuple[int, bool]:
    """Open and lock the file that has this name now, since `forget` may replace it while we wait."""
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return descriptor, True
        except (BlockingIOError, FileNotFoundError):
            pass
        if time.monotonic() >= deadline:
            return descriptor, False
        os.close(descriptor)
        time.sleep(0.002)
