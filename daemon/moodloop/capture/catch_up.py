"""The one path from transcripts to signals, for live capture and old history alike.

Running it twice, or after a crash at any point, leaves the same state as running it once.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from moodloop.capture.projects import assign_projects
from moodloop.hosts.transcripts import EDITION, inspect
from moodloop.read.reader import SessionHeader, Transcript
from moodloop.resources import PACKAGE
from moodloop.store.catalogue_files import catalogue_digest
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor, cursor_of, load_cursors
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.projects import Projects
from moodloop.store.records import Reading, Signal
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import notice_edited_setting
from moodloop.store.unscored import Unscored

if TYPE_CHECKING:
    from moodloop.capture.sensing import TranscriptJob

Wanted = Callable[[str], bool]  # chooses among projects
Progress = Callable[[int, int], None]  # is told how much is done, and of how much

# No agent is silent for this long in the middle of a turn.
ABANDONED_AFTER = timedelta(minutes=30)
SCORED_WHOLE_BYTES = 100 * 10**6
RECENT_SESSIONS = 25  # of each project: enough to show a habit


class CatchUpMode(Enum):
    LEARN = auto()  # the person asked, so record even with analytics off
    LIVE = auto()  # the session may still be running
    SESSION_END = auto()


@dataclass
class CatchUpResult:
    transcripts: dict[str, Cursor] = field(default_factory=dict)  # by key, changed or not
    others: list[str] = field(default_factory=list)  # files that are no transcript
    unwanted: set[str] = field(default_factory=set)  # transcripts of other projects, left unread
    added: Counter[type[Signal]] = field(default_factory=Counter)
    live: dict[str, list[Signal]] = field(default_factory=dict)  # what was added, by key, unless by `learn`
    problems: list[str] = field(default_factory=list)
    footers: dict[str, tuple[list[Reading], str]] = field(default_factory=dict)  # latest readings, and the reply's id


def catch_up(
    home: Home,
    config: Config,
    transcripts: Iterable[Transcript],
    mode: CatchUpMode,
    progress: Progress = lambda done, total: None,
    wanted: Wanted = lambda project: True,
    score_all: bool = False,
) -> CatchUpResult:
    """Stores the signals of whatever is new in the transcripts. Progress is in bytes.

    Unless it is to `score_all`, a large `learn` leaves the quality scores of older sessions to `scoring.py`.
    """
    result = CatchUpResult()
    footer_only = config.analytics is False and mode is not CatchUpMode.LEARN
    with open_store(home) as store:
        notice_edited_setting(store, config)
        jobs = _plan(store, _by_key(transcripts, result), mode, result, keep=not footer_only)
    result.unwanted = {job.key for job in jobs if not wanted(job.current.project)}
    if not (jobs := [job for job in jobs if job.key not in result.unwanted]):
        return result
    is_large = mode is CatchUpMode.LEARN and sum(job.unread for job in jobs) > SCORED_WHOLE_BYTES
    for job in jobs:
        job.score_later &= is_large and config.quality.enabled and not score_all

    # The detectors are slow to import, and most runs find nothing new.
    from moodloop.capture.corrections import remove_wrong_signals
    from moodloop.capture.pool import in_batches
    from moodloop.capture.recording import hold_back_copied_scores, note_unscored, record, tombstones_for
    from moodloop.capture.sensing import sense_all

    done, total = 0, sum(job.current.size for job in jobs)
    progress(done, total)
    sense = partial(sense_all, home=home, config=config)
    for batch in in_batches(sense, jobs, lambda job: job.unread, may_fork=mode is CatchUpMode.LEARN):
        # Locked only while storing, so that a year of history never holds up the turn that just ended.
        with state_lock(home), open_store(home) as store:
            if not footer_only:
                remove_wrong_signals(store, batch)
            tombstones = tombstones_for(store, config, batch)
            unscored = note_unscored(store, tombstones, batch)
            for transcript in batch:
                result.transcripts[transcript.job.key] = transcript.cursor
                done += transcript.cursor.size
                if transcript.problem:
                    result.problems.append(transcript.problem)
                    continue
                if not footer_only:
                    hold_back_copied_scores(store, unscored, transcript)
                added, readings, reply_id = record(store, tombstones, transcript, footer_only=footer_only)
                result.added.update(map(type, added))
                if mode is not CatchUpMode.LEARN:
                    result.live[transcript.job.key] = added
                if readings:
                    result.footers[transcript.job.key] = readings, reply_id
        progress(done, total)
    return result


def changed_among(home: Home, transcripts: Iterable[Transcript], cursors: dict[str, Cursor]) -> list[Transcript]:
    """Those in which a live catch-up may find something to read."""
    usable, live = _usable(cursors, catalogue_digest(home)), CatchUpMode.LIVE
    return [each for each in transcripts if not ((c := usable.get(each.key)) and _is_current(c, each, live))]


def _usable(cursors: Mapping[str, Cursor | None], catalogue: str) -> dict[str, Cursor]:
    edition = _edition()
    return {key: c for key, c in cursors.items() if c and c.catalogue == catalogue and c.edition == edition}


def _by_key(transcripts: Iterable[Transcript], result: CatchUpResult) -> dict[str, Transcript]:
    """The transcripts by key, without those whose key is not UTF-8, which the index cannot hold."""
    kept = {}
    for transcript in transcripts:
        if (key := transcript.key) == (storable := key.encode(errors="replace").decode()):
            kept[key] = transcript
        else:
            result.problems.append(f"{storable}: skipped, since its name is not UTF-8")
    return kept


def _plan(
    store: Store, transcripts: dict[str, Transcript], mode: CatchUpMode, result: CatchUpResult, *, keep: bool
) -> "list[TranscriptJob]":
    """A job for each transcript that has changed, oldest first. `keep` records their projects."""
    stored = load_cursors(store) if mode is CatchUpMode.LEARN else {key: cursor_of(store, key) for key in transcripts}
    catalogue, edition = catalogue_digest(store.home), _edition()
    cursors = _usable(stored, catalogue)
    changed = []
    for key, transcript in transcripts.items():
        if key in cursors and _is_current(cursors[key], transcript, mode):
            result.transcripts[key] = cursors[key]
        else:
            changed.append(transcript)
    if not (headers := _headers(sorted(changed, key=lambda each: (each.modified_ns, each.key)), result)):
        return []
    written = {header: transcript.modified_ns for transcript, header in headers.items()}
    projects = assign_projects(written, Projects(store.home, keep=keep))

    from moodloop.capture.sensing import TranscriptJob

    jobs, unscored, recent = [], Unscored(store.home), _recent(headers, projects)
    for transcript, header in headers.items():
        known = store.project_of(header.session_id)
        project = known or projects[header]  # its folder may hold another by now
        current = Cursor(header.host, session_id=header.session_id, project=project, **transcript._asdict())
        current.catalogue, current.edition = catalogue, edition
        key, limit = transcript.key, _abandoned_before(transcript, mode)
        jobs.append(TranscriptJob(key, header.other_keys, cursors.get(key), current, limit, mode is CatchUpMode.LEARN))
        jobs[-1].score_later = header.session_id in unscored if known else header.session_id not in recent
    return jobs


def _recent(headers: dict[Transcript, SessionHeader], projects: dict[SessionHeader, str]) -> set[str]:
    """The ids of each project's newest sessions. A file's own time, by which they come, may be only that of a copy."""
    by_project: dict[str, list[str]] = defaultdict(list)
    for header in sorted(headers.values(), key=lambda header: header.began):
        by_project[projects[header]] += [] if header.subagent else [header.session_id]
    return {session_id for sessions in by_project.values() for session_id in sessions[-RECENT_SESSIONS:]}


@cache
def _edition() -> int:
    """A number that changes with the readers' `EDITION`, and when a language or a finding is added."""
    folders = ("text/languages", "sense/agent/findings")
    names = sorted(path.name for folder in folders for path in (PACKAGE / folder).glob("[a-z]*"))
    return zlib.crc32(" ".join(names).encode(), EDITION)


def _headers(transcripts: list[Transcript], result: CatchUpResult) -> dict[Transcript, SessionHeader]:
    headers = {}
    for transcript in transcripts:
        try:
            if header := inspect(Path(transcript.path), transcript.part):
                headers[transcript] = header
            elif not transcript.part:
                result.others.append(transcript.path)
        except OSError as error:
            result.problems.append(f"{transcript.key}: {error.strerror}")
    return headers


def _is_current(cursor: Cursor, transcript: Transcript, mode: CatchUpMode) -> bool:
    if (cursor.size, cursor.modified_ns) != (transcript.size, transcript.modified_ns):
        return False
    return not cursor.open or _abandoned_before(transcript, mode) is None


def _abandoned_before(transcript: Transcript, mode: CatchUpMode) -> datetime | None:
    """The time before which an unfinished last turn counts as over, if any."""
    if mode is CatchUpMode.SESSION_END:
        return datetime.max.replace(tzinfo=UTC)
    limit = datetime.now(UTC) - ABANDONED_AFTER
    # History that was copied here a moment ago is old all the same, so `learn` goes by the records' own times.
    return limit if mode is CatchUpMode.LEARN or transcript.modified_ns / 1e9 < limit.timestamp() else None
