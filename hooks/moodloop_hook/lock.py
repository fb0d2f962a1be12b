"""A lock that a hook can do without, since failing would cost the model its rules."""

import fcntl
import os
import time

from moodloop_hook import paths


class Lock:
    """Waits at most `seconds` for the file. Then, or if it cannot be made, the work goes ahead unlocked."""

    def __init__(self, path: str, seconds: float) -> None:
        self._path, self._seconds = path, seconds
        self._descriptor: int | None = None

    def __enter__(self) -> None:
        try:
            paths.make_folder(os.path.dirname(self._path))
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            wait_for_lock(self._descriptor, self._seconds)
        except OSError:
            pass

    def __exit__(self, *_: object) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)


def wait_for_lock(descriptor: int, seconds: float) -> None:
    deadline, pause = time.monotonic() + seconds, 0.002
    while time.monotonic() < deadline:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(pause)
            pause = min(2 * pause, seconds / 200)
    return None
