"""Marks work as due when files change. Handlers do no work: one that raised would silently end the observer."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog.events import (
    FileCreatedEvent,
    FileDeletedEvent,
    FileModifiedEvent,
    FileMovedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Not "opened" or "closed": reading a file would then mark it again, for ever.
_CHANGES: list[type[FileSystemEvent]] = [FileCreatedEvent, FileModifiedEvent, FileMovedEvent, FileDeletedEvent]


class DueWork:
    """Names of work to do, each with the time from which it is due. Marking again never puts work off."""

    def __init__(self) -> None:
        self._due: dict[str, float] = {}
        self._changed = threading.Condition()

    def mark(self, name: str, delay: float = 0) -> None:
        with self._changed:
            due = time.monotonic() + delay
            if due < self._due.get(name, float("inf")):
                self._due[name] = due
                self._changed.notify()

    def take(self) -> list[str]:
        """Waits until work is due, and returns its names. A signal handler may add a mark at any step of this."""
        with self._changed:
            while not (names := [name for name, due in self._due.copy().items() if due <= time.monotonic()]):
                self._changed.wait(min(self._due.values()) - time.monotonic() if self._due else None)
            for name in names:
                del self._due[name]
            return names


class _Handler(FileSystemEventHandler):
    def __init__(self, on_change: Callable[[str], None]) -> None:
        self._on_change = on_change

    def on_any_event(self, event: FileSystemEvent) -> None:
        # Editors save by renaming, so the name that matters may be the destination.
        for path in filter(None, (event.src_path, event.dest_path)):
            self._on_change(os.fsdecode(path))


class Watcher:
    def __init__(self) -> None:
        self._observer = Observer()
        self._observer.start()
        self._watches: dict[Path, tuple[ObservedWatch, int]] = {}

    def follow(self, wanted: dict[Path, tuple[Callable[[str], None], bool]]) -> list[Path]:
        """Watches just these folders, each with its callback and whether to descend. Returns the new watches.

        The watch of a folder that was removed and made again goes silent without an error, so it is replaced.
        """
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
        for folder, (watch, inode) in list(self._watches.items()):
            if folder not in wanted or watch not in alive or inode != _inode(folder):
                self._observer.unschedule(self._watches.pop(folder)[0])
        started = []
        for folder, (on_change, recursive) in wanted.items():
            if folder not in self._watches and (inode := _inode(folder)):
                with suppress(OSError):  # gone again, or out of inotify watches: the sweep covers it
                    handler = _Handler(on_change)
                    watch = self._observer.schedule(handler, str(folder), recursive=recursive, event_filter=_CHANGES)
                    self._watches[folder] = (watch, inode)
                    started.append(folder)
        return started

    def stop(self) -> None:
        self._observer.stop()
        self._observer.join(5)


def _inode(folder: Path) -> int:
    return folder.stat().st_ino if folder.is_dir() else 0
