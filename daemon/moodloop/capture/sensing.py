"""Reads the new part of one transcript and senses it. It changes nothing, so it can run in any process."""

from collections import deque
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import msgspec

from moodloop.hosts.transcripts import read_turns
from moodloop.quality.edits import quality_of
from moodloop.read.reader import Omissions, StaleBookmark
from moodloop.read.turns import Turn
from moodloop.sense.agent.carried import CARRIED_TURNS
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.first_reading import facts_after, read_facts
from moodloop.sense.instructions import instructions_of
from moodloop.sense.instructions.catalogue import Catalogue, load_catalogue
from moodloop.sense.instructions.requests import requests_of
from moodloop.sense.person import ratings_of
from moodloop.sense.refutation import Refutation, refutation_by
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor
from moodloop.store.home import Home
from moodloop.store.outcomes import error_message
from moodloop.store.records import Reading, Signal

CONTEXT_TURNS = 6  # room for a failed fix and the one before it, with talk between them
_RATED_AGAINST = 3  # of those, the turns against which a message is read


@dataclass
class TranscriptJob:
    key: str
    other_keys: tuple[str, ...]  # those that the transcript may have had before
    previous: Cursor | None  # where the last catch-up left it
    current: Cursor  # the transcript as it is now, not yet read
    abandoned_before: datetime | None  # an unfinished last turn that ended before this will never finish
    rate_unfinished: bool  # rate its prompt anyway
    score_later: bool = False  # leave its edits without quality scores for now

    @property
    def unread(self) -> int:
        """In bytes."""
        return max(self.current.size - (self.previous.size if self.previous else 0), 0)


@dataclass
class TurnSignals:
    id: str
    timestamp: datetime
    reply_id: str
    signals: list[Signal]
    unscored: int
    refutation: Refutation | None
    reading: Reading | None = None
    # If the reading rests on a check that earlier turns left red: their ids and times, and the reading without them.
    rests_on: list[tuple[str, datetime]] = field(default_factory=list)
    alone: Reading | None = None
    score_later: bool = False  # it has edits, whose quality scores are not among its signals


@dataclass
class TranscriptSignals:
    job: TranscriptJob
    cursor: Cursor
    turns: list[TurnSignals] = field(default_factory=list)
    problem: str = ""
    machine_written: set[str] = field(default_factory=set)  # as in `Omissions`
    trimmed: dict[str, str] = field(default_factory=dict)  # of those, the part that was typed


def sense_all(jobs: list[TranscriptJob], home: Home, config: Config) -> list[TranscriptSignals]:
    return [_sense_transcript(job, config, _catalogue(home, job.current.catalogue)) for job in jobs]


@lru_cache(maxsize=1)
def _catalogue(home: Home, digest: str) -> Catalogue:
    """The catalogue, kept until its digest changes: indexing its phrases takes as long as sensing a turn."""
    return load_catalogue(home)


def _sense_transcript(job: TranscriptJob, config: Config, catalogue: Catalogue) -> TranscriptSignals:
    try:
        if job.previous:
            with suppress(StaleBookmark):
                return _sense_from(job.previous, job, config, catalogue)
        return _sense_from(job.current, job, config, catalogue)
    except OSError as error:
        return TranscriptSignals(job, job.current, problem=f"{job.key}: {error.strerror}")
    except Exception as error:  # a fault of ours on one odd transcript must not cost all the others
        return TranscriptSignals(job, job.current, problem=f"{job.key}: skipped after an {error_message(error)}")


def _sense_from(start: Cursor, job: TranscriptJob, config: Config, catalogue: Catalogue) -> TranscriptSignals:
    cursor, omissions = copy(job.current), Omissions()
    result = TranscriptSignals(job, cursor, machine_written=omissions.machine_written)
    seen: dict[str, Turn] = {}
    window: deque[Turn] = deque()
    # Each turn's facts serve the next few too.
    facts = lru_cache(CARRIED_TURNS + 1)(lambda key: facts_after(seen[key], seen.get(seen[key].parent_id)))
    turns = read_turns(Path(cursor.path), cursor.host, msgspec.json.decode(start.bookmark), omissions, cursor.part)
    for cursor.turns, turn in enumerate(turns, start.turns_before + 1):
        result.trimmed.update((each.id, each.text) for each in turn.messages if each.id in omissions.machine_written)
        if turn.id in seen:  # a file may hold a turn twice
            facts.cache_clear()
        seen[turn.id] = turn
        # The turn that was the last is sensed again, since a background task may have added to it.
        if cursor.turns >= start.turns and not turn.imported:
            cursor.open = not (turn.complete or (job.abandoned_before and turn.ended < job.abandoned_before))
            earlier = _earlier(turn, seen, seen_all=not start.turns_before)
            result.turns.append(_sense_turn(turn, earlier, not cursor.open, job, config, catalogue))
            if not cursor.open:
                before = [facts(each.id) for each in earlier[-CARRIED_TURNS:]]
                _add_reading(result.turns[-1], facts(turn.id), before, job.current.project)
        window.append(turn)
        if len(window) > CONTEXT_TURNS + 1:  # only a branch looks further back, and it needs only the words
            old = window.popleft()
            seen[old.id] = replace(old, steps=[])

    if window:
        cursor.bookmark = msgspec.Raw(msgspec.json.encode(window[0].bookmark))
        cursor.turns_before = cursor.turns - len(window)
        cursor.session_id, cursor.has_turns = window[-1].session_id, not window[-1].imported
    cursor.unscored = start.unscored - start.unscored_in_last + sum(turn.unscored for turn in result.turns)
    cursor.unscored_in_last = result.turns[-1].unscored if result.turns else 0
    cursor.bad_lines = omissions.bad_before + len(omissions.bad_lines)
    return result


def _earlier(turn: Turn, seen: dict[str, Turn], *, seen_all: bool) -> list[Turn]:
    """The turns that led up to this one, oldest first."""
    chain: list[Turn] = []
    while turn.parent_id and len(chain) < CONTEXT_TURNS:
        if turn.parent_id not in seen:
            if seen_all:
                break
            raise StaleBookmark  # the turn branches off from before it
        turn = seen[turn.parent_id]
        chain.insert(0, turn)
    return chain


def _sense_turn(
    turn: Turn, earlier: list[Turn], finished: bool, job: TranscriptJob, config: Config, catalogue: Catalogue
) -> TurnSignals:
    project = job.current.project
    said: list[Signal] = []
    unscored, refutation = 0, None
    if finished or job.rate_unfinished:
        ratings, unscored = ratings_of(turn, earlier[-_RATED_AGAINST:], project)
        refutation = refutation_by(turn, earlier)
        said += ratings
        if config.keep_excerpts:
            said += instructions_of(turn, earlier[-_RATED_AGAINST:], project, catalogue)
        else:
            for rating in ratings:
                rating.excerpt = None
        said += requests_of(turn, earlier, project, keep_words=config.keep_excerpts)
    quality = quality_of(turn, project, config.quality) if finished and not job.score_later else []
    sensed = TurnSignals(turn.id, turn.timestamp, turn.reply_id, [*said, *quality], unscored, refutation)
    sensed.score_later = job.score_later and any(step.tool in ("write", "edit") for step in turn.steps)
    return sensed


def _add_reading(sensed: TurnSignals, facts: TurnFacts, earlier: list[TurnFacts], project: str) -> None:
    sensed.reading = read_facts(facts, project, earlier)
    if any(cue.name == "left_red" for cue in sensed.reading.cues):
        sensed.rests_on = [(each.turn.id, each.turn.timestamp) for each in earlier]
        sensed.alone = read_facts(facts, project, ())
    for reading in filter(None, (sensed.reading, sensed.alone)):
        reading.unrated = sensed.unscored
