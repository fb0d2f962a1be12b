"""Deleting reaches the files that moodloop did not write: sync tools' conflict copies and editors' backups.

Their names differ from tool to tool, so they are known by where they lie and what they hold.
"""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.privacy.scrub import ForgottenSignals, scrub_file
from moodloop.store import index, jsonl
from moodloop.store.files import modified
from moodloop.store.home import Home
from moodloop.store.proposals import ProposalQueue
from moodloop.store.records import Event, Signal
from moodloop.store.tombstones import Tombstones
from moodloop.text.decoding import decode

_VERSION_CONTROL = (".git", ".hg", ".jj", ".svn")
_ARCHIVES = (".gz", ".tgz", ".zip", ".zst", ".xz", ".bz2", ".7z")
# These hold ids, numbers, folders and the rules that were approved.
_WORDLESS = ("cache/sessions", "cache/inbox", "cache/prepared.json", "installed", "calls", "projects.jsonl")
_REPORT, _REPORT_TITLE = re.compile(r"report.*\.html"), "<title>moodloop report"
# A copy of a signal file or of the index, or what an editor or a sync tool keeps while it works on one.
_NAMED_AFTER_OURS = re.compile(rf"(?<![a-z])(?:{'|'.join(index.SIGNAL_FILES.values())})(?![a-z]).*jsonl", re.I)
_INDEX = re.compile(r"index-\d+\b.*sqlite")
_LARGEST = 64 * 1024 * 1024  # of any other file, this much is looked through


class Copies:
    """Every file of the state folder but the signals in force, their index and the rules."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.records: dict[Path, list[Signal | Event]] = {}
        self._others: list[Path] = []
        for path in _files(home):
            with suppress(OSError, MoodloopError):
                if "jsonl" in path.name.lower() or self._is_in("signals", path):
                    self.records[path] = [record for line in jsonl.all_lines(path) if (record := _record(line))]
            if not self.records.get(path):
                self.records.pop(path, None)
                self._others.append(path)

    @property
    def signals(self) -> list[Signal]:
        return [record for records in self.records.values() for record in records if isinstance(record, Signal)]

    def erase(self, queue: ProposalQueue, forgotten: ForgottenSignals, since: datetime) -> list[str]:
        """Deletes what is forgotten, and returns remarks for the person. Reports from before `since` go too."""
        remarks = []
        for path in [*self._others, *self.records]:  # last: once the records are gone, nothing says whose words went
            try:
                if path in self.records:
                    remarks.append(self._remove_records(path, forgotten))
                else:
                    remarks.append(self._scrub(queue, path, forgotten, since))
            except FileNotFoundError:
                continue
            except (OSError, MoodloopError) as error:
                remarks.append(f"{path} may still hold forgotten words: {getattr(error, 'strerror', error)}")
        return list(filter(None, remarks))

    def _remove_records(self, path: Path, forgotten: ForgottenSignals) -> str:
        """Removes only the forgotten records, since the others may be nowhere else. Returns a remark, or ""."""
        covered = partial(is_forgotten, forgotten.tombstones)
        is_copy = _NAMED_AFTER_OURS.search(path.name)  # in any other file, a line that is no record is the person's

        def keep(line: bytes) -> bool:
            record = _record(line)
            return not covered(record) if record else not is_copy or jsonl.is_newer(line)

        if not (forgotten.ids or any(map(covered, self.records[path]))):
            return ""
        jsonl.keep_lines(path, keep)
        rest = b"\n".join(line for line in jsonl.all_lines(path) if not _record(line))
        return _left_in(path) if forgotten.quotations.are_in(decode(rest, "replace")) else ""

    def _scrub(self, queue: ProposalQueue, path: Path, forgotten: ForgottenSignals, since: datetime) -> str:
        if self._is_in("proposals", path) and not path.name.endswith(_ARCHIVES):
            return scrub_file(queue, path, forgotten)
        if _REPORT.search(path.name) and _REPORT_TITLE in _text(path):
            if forgotten.ids or (modified(path) or since) <= since:
                path.unlink()
            return ""
        if not forgotten.ids or self._is_in("rules", path):
            return ""
        if path.name.endswith(_ARCHIVES):
            return f"{path} is an archive, and was not looked into"
        if not forgotten.quotations.are_in(_text(path)):
            return ""
        is_temporary = path.name.startswith(".") and _NAMED_AFTER_OURS.search(path.name)
        if path.parent == self.home.logs and not path.is_symlink():
            os.truncate(path, 0)  # the daemon has it open
        elif path.is_relative_to(self.home.cache) or _INDEX.search(path.name) or is_temporary:
            path.unlink()
        else:
            return _left_in(path)
        return ""

    def _is_in(self, folder: str, path: Path) -> bool:
        """Whether the file is in that folder or in a copy of it, such as "signals 2" or ".stversions/signals"."""
        return any(part.startswith(folder) for part in path.relative_to(self.home.root).parts[:-1])


def is_forgotten(tombstones: Tombstones, record: Signal | Event) -> bool:
    return tombstones.is_event_deleted(record) if isinstance(record, Event) else tombstones.is_signal_deleted(record)


def compact_index(home: Home) -> None:
    """Rewrites the index. SQLite blanks what it deletes, but not the copies that it left when it moved a row."""
    with closing(sqlite3.connect(home.cache / index.INDEX, timeout=120)) as database:
        database.execute("VACUUM")


def version_history_remarks(home: Home) -> list[str]:
    """A line on the version history that the state folder is part of, if there is one."""
    root = home.root.resolve()
    found = (folder / name for folder in (root, *root.parents) for name in _VERSION_CONTROL)
    history = next((path for path in found if path.exists()), None)
    return [f"{history} still holds whatever was committed from the state folder"] if history else []


def _left_in(path: Path) -> str:
    return f"{path} has some of the forgotten words. It is not moodloop's, so they were left in it"


def _text(path: Path) -> str:
    with path.open("rb") as file:
        return decode(file.read(_LARGEST), "replace")


def _record(line: bytes) -> Signal | Event | None:
    return jsonl.parse_signal(line) or jsonl.parse_event(line)


def _files(home: Home) -> Iterator[Path]:
    ours = {index.path_of(home, name) for name in (*index.SIGNAL_FILES.values(), index.EVENTS)}
    ours |= {home.rules, home.cache / index.INDEX, home.cache / f"{index.INDEX}-journal"}
    ours |= {home.root / name for name in _WORDLESS}
    for top in (home.root, *(folder for folder in (home.signals, home.proposals) if folder.is_symlink())):
        for folder, folders, names in os.walk(top):
            folders[:] = [name for name in folders if name not in _VERSION_CONTROL and Path(folder, name) not in ours]
            paths = (Path(folder, name) for name in sorted(names))
            yield from (path for path in paths if path not in ours and path.is_file())
