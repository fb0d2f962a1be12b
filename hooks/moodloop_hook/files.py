"""Reads, locks and appends to files that other processes write too."""

import fcntl
import os
import time
from io import FileIO

from moodloop_hook.paths import open_private
from moodloop_hook.quick_json import Object, parse_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from mmap import mmap


def read_text(path: str, limit_bytes: float = 1 << 20) -> str:
    """The text, or "" for anything but a readable file within the limit."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > limit_bytes:
            return ""
        with open(path, "rb") as file:
            return file.read().decode(errors="replace").lstrip("\ufeff")
    except OSError:
        return ""


def map_file(path: str) -> "mmap":
    """A long file, to search without reading it. Raises OSError if it is missing, and ValueError if it is empty."""
    import mmap

    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)


def record_at(lines: "bytes | mmap", offset: int) -> Object:
    """The JSON object on the line that holds this offset. Empty for the -1 of a search that found nothing."""
    if offset < 0:
        return {}
    start, end = lines.rfind(b"\n", 0, offset) + 1, lines.find(b"\n", offset)
    return parse_object(lines[start : end if end >= 0 else None]) or {}


def first_record(path: str) -> Object:
    with open(path, "rb") as file:
        return parse_object(file.readline()) or {}


def records_with(path: str, *words: bytes) -> "Iterator[Object]":
    """The JSON objects on the lines that hold any of the words. None at all if the file cannot be read."""
    try:
        with open(path if os.path.isfile(path) else os.devnull, "rb") as file:  # a pipe would block
            yield from (parse_object(line) or {} for line in file if any(map(line.__contains__, words)))
    except OSError:
        return


def append_lines(path: str, lines: bytes, patience: float = 0.2) -> None:
    """Adds `lines`, which end in a newline, with one write. Waits at most `patience` seconds for another writer."""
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
    """A descriptor for the file that has this name now, and whether it is locked. `forget` may replace the file."""
    while True:
        descriptor = open_private(path, os.O_RDWR | os.O_APPEND)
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


def open_locked(path: str, seconds: float) -> FileIO:
    """The file, made if it is missing, and locked until it is closed. After `seconds` it comes without the lock."""
    file = FileIO(open_private(path, os.O_RDWR), "r+")
    deadline, pause = time.monotonic() + seconds, 0.002
    while time.monotonic() < deadline:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            time.sleep(pause)
            pause = min(2 * pause, seconds / 200)
    return file
