"""The one path from transcripts to signals, for live capture and old history alike.

Running it twice, or after a crash at any point, leaves the same state as running it once.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from moodloop.capture.projects import assign_projects
from moodloop.hosts.transcripts import EDITION, Origin, inspect
from moodloop.read.forms import forms_of
from moodloop.store.catalogue_files import catalogue_digest
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor, cursor_of, drop_cursor, load_cursors
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.projects import Projects
from moodloop.store.records import Reading, Signal
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import notice_edited_setting

if TYPE_CHECKING:
    from moodloop.capture.sensing import Job

File = tuple[str, os.stat_result]

# No agent is silent for this long in the middle of a turn.
ABANDONED_AFTER = timedelta(minutes=30)


class CatchUpMode(Enum):
    LEARN = auto()  # the person asked, so record even with analytics off
    LIVE = auto()  # the session may still be running
    SESSION_END = auto()


@dataclass
class CatchUpResult:
    """What a catch-up found."""

    transcripts: dict[str, Cursor] = field(default_factory=dict)  # changed or not
    others: list[str] = field(default_factory=list)  # files that are no transcript
    unwanted: set[str] = field(default_factory=set)  # transcripts of other projects, left unread
    added: Counter[type[Signal]] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)  # the latest of the last transcript, for its footer
    reply_id: str = ""


def catch_up(
    home: Home,
    config: Config,
    files: Iterable[File],
    mode: CatchUpMode,
    progress: Callable[[int, int], None] = lambda done, total: None,
    wanted: Callable[[str], bool] = lambda project: True,
) -> CatchUpResult:
    """`progress` is told how many of the bytes to read have been read."""
    result = CatchUpResult()
    footer_only = config.analytics is False and mode is not CatchUpMode.LEARN
    with open_store(home) as store:
        notice_edited_setting(store, config)
        jobs = _plan(store, _with_utf8_names(files, result), mode, result, keep=not footer_only)
    result.unwanted = {job.path for job in jobs if not wanted(job.fresh.project)}
    if not (jobs := [job for job in jobs if job.path not in result.unwanted]):
        return result

    # The detectors are slow to import, and most runs find nothing new.
    from moodloop.capture.corrections import remove_disowned
    from moodloop.capture.pool import sense_in_batches
    from moodloop.capture.recording import record

    done, total = 0, sum(job.fresh.size for job in jobs)
    progress(done, total)
    for batch in sense_in_batches(jobs, home, config):
        # Locked only while storing, so that a year of history never holds up the turn that just ended.
        with state_lock(home), open_store(home) as store:
            if not footer_only:
                remove_disowned(store, batch)
            for sensed, recorded in zip(batch, record(store, config, batch, footer_only=footer_only), strict=True):
                result.transcripts[sensed.job.path] = sensed.cursor
                result.added.update(map(type, recorded.added))
                result.problems += [sensed.problem] if sensed.problem else []
                result.readings, result.reply_id = recorded.readings, recorded.reply_id
                _drop_other_forms(store, sensed.job.path)
        done += sum(sensed.cursor.size for sensed in batch)
        progress(done, total)
    return result


def _drop_other_forms(store: Store, path: str) -> None:
    """A transcript that its host has compressed or converted is still one transcript."""
    for other in forms_of(path):
        if other != path and cursor_of(store, other) and cursor_of(store, path):
            drop_cursor(store, other)


def _with_utf8_names(files: Iterable[File], result: CatchUpResult) -> dict[str, os.stat_result]:
    """The index can hold no other name."""
    kept = {}
    for path, status in files:
        if path == (storable := path.encode(errors="replace").decode()):
            kept[path] = status
        else:
            result.problems.append(f"{storable}: skipped, since its name is not UTF-8")
    return kept


def _plan(
    store: Store, files: dict[str, os.stat_result], mode: CatchUpMode, result: CatchUpResult, *, keep: bool
) -> "list[Job]":
    """A job for each transcript that has changed, oldest first. `keep` records their projects."""
    cursors = load_cursors(store) if len(files) > 1 else {path: cursor_of(store, path) for path in files}
    changed, catalogue = [], catalogue_digest(store.home)
    for path, status in files.items():
        cursor = cursors.get(path)
        if cursor and _is_read_alike(cursor, catalogue) and _is_current(cursor, status, mode):
            result.transcripts[path] = cursor
        else:
            changed.append(path)
    origins = _inspect_all(sorted(changed, key=lambda path: (files[path].st_mtime_ns, path)), result)
    if not origins:
        return []
    written = {origin: files[path].st_mtime_ns for path, origin in origins.items()}
    projects = assign_projects(written, Projects(store.home, keep=keep))

    from moodloop.capture.sensing import Job

    jobs = []
    for path, origin in origins.items():
        status, known = files[path], cursors.get(path)
        project = store.project_of(origin.session_id) or projects[origin]  # its folder may hold another by now
        fresh = Cursor(origin.host, status.st_size, status.st_mtime_ns, origin.session_id, project)
        fresh.catalogue, fresh.edition = catalogue, EDITION
        known = known if known and _is_read_alike(known, catalogue) else None
        jobs.append(Job(path, known, fresh, _abandoned_before(status, mode), mode is CatchUpMode.LEARN))
    return jobs


def _inspect_all(paths: list[str], result: CatchUpResult) -> dict[str, Origin]:
    origins = {}
    for path in paths:
        try:
            origin = inspect(Path(path))
        except OSError as error:
            result.problems.append(f"{path}: {error.strerror}")
            continue
        if origin:
            origins[path] = origin
        else:
            result.others.append(path)
    return origins


def _is_read_alike(cursor: Cursor, catalogue: str) -> bool:
    return (cursor.catalogue, cursor.edition) == (catalogue, EDITION)


def _is_current(cursor: Cursor, status: os.stat_result, mode: CatchUpMode) -> bool:
    if (cursor.size, cursor.modified_ns) != (status.st_size, status.st_mtime_ns):
        return False
    return not cursor.open or _abandoned_before(status, mode) is None


def _abandoned_before(status: os.stat_result, mode: CatchUpMode) -> datetime | None:
    if mode is CatchUpMode.SESSION_END:
        return datetime.max.replace(tzinfo=UTC)
    limit = datetime.now(UTC) - ABANDONED_AFTER
    # History that was copied here a moment ago is old all the same, so `learn` goes by the records' own times.
    return limit if mode is CatchUpMode.LEARN or status.st_mtime < limit.timestamp() else None
