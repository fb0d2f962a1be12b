"""Reads the new part of one transcript and senses it. It changes nothing, so it can run in any process."""

import os
import zlib
from collections import deque
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from moodloop.hosts.transcripts import Tally, read_turns
from moodloop.quality import quality_of
from moodloop.read.turns import Bookmark, Turn
from moodloop.sense.instructions import instructions_of
from moodloop.sense.instructions.catalogue import Catalogue, load_catalogue
from moodloop.sense.person import ratings_of
from moodloop.sense.readings import read_mood
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor
from moodloop.store.health import describe
from moodloop.store.home import Home
from moodloop.store.records import Reading, Signal

CONTEXT_TURNS = 3


@dataclass
class Job:
    path: str
    known: Cursor | None  # where the last catch-up left it
    fresh: Cursor  # the file as it is now, not yet read
    abandoned_before: datetime | None  # an unfinished last turn that ended before this will never finish
    rate_unfinished: bool = False  # rate its prompt anyway


@dataclass
class SensedTurn:
    id: str
    timestamp: datetime
    reply_id: str
    reading: Reading | None
    signals: list[Signal]


@dataclass
class Sensed:
    job: Job
    cursor: Cursor
    turns: list[SensedTurn] = field(default_factory=list)
    problem: str = ""
    disowned: set[str] = field(default_factory=set)  # the records in the person's role that are not all theirs
    trimmed: dict[str, str] = field(default_factory=dict)  # of those, the part that is theirs


class _ContextOutOfReach(Exception):
    """A turn branches off from before the point where reading started."""


def sense_all(jobs: list[Job], home: Home, config: Config) -> list[Sensed]:
    return [sense_transcript(job, config, _catalogue(home, job.fresh.catalogue)) for job in jobs]


@lru_cache(maxsize=1)
def _catalogue(home: Home, digest: str) -> Catalogue:
    """Kept until its digest changes: in the daemon, indexing its phrases would take as long as sensing a turn."""
    return load_catalogue(home)


def sense_transcript(job: Job, config: Config, catalogue: Catalogue) -> Sensed:
    try:
        if job.known and job.known.size <= job.fresh.size and job.known.mark == _mark(job.path, job.known):
            try:
                return _sense_from(job.known, job, config, catalogue)
            except _ContextOutOfReach:
                pass
        return _sense_from(job.fresh, job, config, catalogue)
    except OSError as error:
        return Sensed(job, job.fresh, problem=f"{job.path}: {error.strerror}")
    except Exception as error:  # a fault of ours on one odd transcript must not cost all the others
        return Sensed(job, job.fresh, problem=f"{job.path}: skipped after an {describe(error)}")


def _sense_from(start: Cursor, job: Job, config: Config, catalogue: Catalogue) -> Sensed:
    cursor = job.fresh
    tally = Tally()
    sensed = Sensed(job, cursor, disowned=tally.disowned)
    seen: dict[str, Turn] = {}
    window: deque[Turn] = deque()
    unscored_in_last = 0
    cursor.unscored = start.unscored - start.unscored_in_last
    bookmark = Bookmark(start.offset, start.state) if start.offset else None
    for number, turn in enumerate(read_turns(Path(job.path), cursor.host, bookmark, tally)):
        sensed.trimmed.update((each.id, each.text) for each in turn.messages if each.id in tally.disowned)
        if number >= start.context_turns and not turn.imported:
            cursor.open = not (turn.complete or (job.abandoned_before and turn.ended < job.abandoned_before))
            earlier = _earlier(turn, seen, whole_file=bookmark is None)
            result, unscored_in_last = _sense_turn(turn, earlier, job, config, catalogue)
            sensed.turns.append(result)
            cursor.unscored += unscored_in_last
        seen[turn.id] = turn
        window.append(turn)
        if len(window) > CONTEXT_TURNS + 1:  # only a branch looks further back, and it needs only the words
            old = window.popleft()
            seen[old.id] = replace(old, steps=[])

    if window:  # the last turn is sensed again next time, since a background task may still add to it
        cursor.offset, cursor.state = window[0].bookmark.offset, window[0].bookmark.state
        cursor.context_turns = len(window) - 1 if cursor.offset else number
        cursor.session_id, cursor.has_turns = window[-1].session_id, not window[-1].imported
    cursor.unscored_in_last = unscored_in_last
    cursor.bad_offsets = [offset for offset in start.bad_offsets if offset < start.offset] + tally.bad_lines
    cursor.mark = _mark(job.path, cursor)
    return sensed


def _earlier(turn: Turn, seen: dict[str, Turn], *, whole_file: bool) -> list[Turn]:
    chain: list[Turn] = []
    while turn.parent_id and len(chain) < CONTEXT_TURNS:
        if turn.parent_id not in seen:
            if whole_file:
                break
            raise _ContextOutOfReach
        turn = seen[turn.parent_id]
        chain.insert(0, turn)
    return chain


def _sense_turn(
    turn: Turn, earlier: list[Turn], job: Job, config: Config, catalogue: Catalogue
) -> tuple[SensedTurn, int]:
    project, finished = job.fresh.project, not job.fresh.open
    reading = read_mood(turn, project) if finished else None
    said: list[Signal] = []
    unscored = 0
    if finished or job.rate_unfinished:
        ratings, unscored = ratings_of(turn, earlier, project)
        said += ratings
        if config.keep_excerpts:
            said += instructions_of(turn, earlier, project, catalogue)
        else:
            for rating in ratings:
                rating.excerpt = None
    quality = quality_of(turn, project, config.quality) if finished else []
    return SensedTurn(turn.id, turn.timestamp, turn.reply_id, reading, [*said, *quality]), unscored


def _mark(path: str, cursor: Cursor) -> int:
    """A checksum of the file's head, and of the bytes before the bookmark and before the end of what was read."""
    with open(path, "rb") as file:
        ends = (min(512, cursor.size), cursor.offset, cursor.size)
        return zlib.crc32(b"".join(os.pread(file.fileno(), min(end, 512), max(end - 512, 0)) for end in ends))
