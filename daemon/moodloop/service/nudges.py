"""Keeps running sessions current: takes the hooks' nudges and publishes each session's footer."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec

from moodloop.capture.catch_up import CatchUpMode, CatchUpResult, catch_up
from moodloop.capture.counting import count_turns
from moodloop.deliver.footers import acknowledge_ratings, drop_session, write_footer
from moodloop.deliver.refresh import refresh_prepared
from moodloop.hosts.transcripts import transcripts_in
from moodloop.read.reader import Transcript
from moodloop.service.inbox import request_maintenance, waiting_nudges
from moodloop.service.requests import answer_requests
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.outcomes import error_message, report_outcome
from moodloop.store.records import Reading

# A host may announce the end of a turn before it has written the reply.
LAG_SECONDS = 3.0
_POLL_SECONDS = 0.05
_COUNTED_BYTES = 4 * 1024 * 1024


class Nudge(msgspec.Struct):
    event: str
    session_id: str = ""
    transcript: str | None = None


@dataclass
class _WaitingNudge:
    nudge: Nudge
    deadline: float
    seen: list[Transcript] | None = None  # as they stood at the last try


def refresh_session(
    home: Home, config: Config, path: Path, session_id: str = "", mode: CatchUpMode = CatchUpMode.LIVE
) -> CatchUpResult:
    """Catches up on a file and publishes the footers. `session_id` chooses among the sessions of a shared file."""
    if not (transcripts := _transcripts(path, session_id)):
        return CatchUpResult()
    result = catch_up(home, config, transcripts, mode)
    for key, added in result.live.items():  # before the footer, which is what the hook waits for
        result.problems += answer_requests(home, config, result.transcripts[key].session_id, added)
    for key, (readings, reply_id) in result.footers.items():
        cursor = result.transcripts[key]
        acknowledge_ratings(home, result.live.get(key, ()), readings)
        write_footer(home, cursor.host, cursor.session_id, readings, reply_id)
    # With the footers out, nobody waits for this. A long transcript is left to the analysis, since it is read whole.
    ended = {key: c for key in result.footers if not (c := result.transcripts[key]).open and c.size < _COUNTED_BYTES}
    if ended and config.analytics is not False:
        result.problems += count_turns(home, config, ended)
    if result.problems or result.added:
        report_outcome(home, "capture", "; ".join(result.problems))
    return result


def _transcripts(path: Path, session_id: str) -> list[Transcript]:
    return transcripts_in(os.path.realpath(path), session_id) if os.path.isfile(path) else []


def drain_inbox(home: Home, config: Config) -> None:
    """Acts on every nudge. One is removed only afterwards, so a crash loses none."""
    waiting: dict[Path, _WaitingNudge] = {}
    while paths := waiting_nudges(home):
        alike: dict[tuple[str, str | None], list[Path]] = {}
        for path in paths:
            if path not in waiting:
                waiting[path] = _WaitingNudge(_read_nudge(path), time.monotonic() + LAG_SECONDS)
            alike.setdefault((waiting[path].nudge.session_id, waiting[path].nudge.transcript), []).append(path)
        for group in alike.values():
            if _take_alike(home, config, [waiting[path] for path in group]):
                for path in group:
                    path.unlink(missing_ok=True)
                    del waiting[path]
        if waiting:
            time.sleep(_POLL_SECONDS)


def _take_alike(home: Home, config: Config, entries: list[_WaitingNudge]) -> bool:
    """Acts on one transcript's nudges, and returns whether they are finished with. An "end" outranks the rest."""
    events = {entry.nudge.event for entry in entries}
    try:
        finished = _take(home, config, max(entries, key=lambda entry: (entry.nudge.event == "end", entry.deadline)))
        # At a start, a rule's project may have moved or have a new remote, which no file of ours shows.
        refresh_prepared(home, always="start" in events)
    except Exception as error:
        # If it stayed, it would fail again ahead of every later nudge. The sweep tries once more instead.
        report_outcome(home, "capture", error_message(error))  # on a full disk this fails too, and the nudge does stay
        request_maintenance(home)
        return True
    if finished and events & {"start", "end"}:
        request_maintenance(home)
    return finished


def _take(home: Home, config: Config, entry: _WaitingNudge) -> bool:
    nudge, path = entry.nudge, Path(entry.nudge.transcript or os.devnull)
    out_of_time = time.monotonic() >= entry.deadline or not nudge.transcript
    found = _transcripts(path, nudge.session_id)
    if found == entry.seen and not out_of_time:
        return False
    entry.seen = found

    result = refresh_session(home, config, path, nudge.session_id)
    unfinished = any(cursor.open for cursor in result.transcripts.values())
    if nudge.event == "stop":
        if out_of_time and nudge.transcript and not (result.transcripts or result.problems):
            fault = "is in no format that this version reads" if found and found[0].size else "is missing or empty"
            report_outcome(home, "capture", f"a turn ended, but its transcript {nudge.transcript} {fault}")
        arrived = result.footers if config.analytics is False else result.added[Reading]
        return out_of_time or (bool(arrived) and not unfinished)
    if nudge.event == "end":
        if unfinished and not out_of_time:
            return False
        if unfinished:
            refresh_session(home, config, path, nudge.session_id, CatchUpMode.SESSION_END)
        drop_session(home, nudge.session_id)
    return True


def _read_nudge(path: Path) -> Nudge:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Nudge)
    except (OSError, ValueError):
        return Nudge("unreadable")  # the sweep finds whatever it was about
