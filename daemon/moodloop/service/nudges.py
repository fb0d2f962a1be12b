"""Keeps running sessions current: takes the hooks' nudges and publishes each session's footer."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec

from moodloop.capture.catch_up import CatchUpMode, CatchUpResult, catch_up
from moodloop.deliver.footers import drop_session, publish_session
from moodloop.service.inbox import request_maintenance, waiting_nudges
from moodloop.store.config import Config
from moodloop.store.health import describe, report_outcome
from moodloop.store.home import Home
from moodloop.store.records import Reading

# A host may announce the end of a turn before it has written the reply.
LAG_SECONDS = 3.0
_POLL_SECONDS = 0.05


class Nudge(msgspec.Struct):
    event: str
    session_id: str = ""
    transcript: str | None = None


@dataclass
class _Waiting:
    nudge: Nudge
    deadline: float
    size: int = -1


def refresh_session(
    home: Home, config: Config, transcript: Path, mode: CatchUpMode = CatchUpMode.LIVE
) -> CatchUpResult:
    if not os.path.isfile(transcript):
        return CatchUpResult()
    path = os.path.realpath(transcript)
    result = catch_up(home, config, [(path, os.stat(path))], mode)
    if result.readings:
        cursor = result.transcripts[path]
        publish_session(home, cursor.host, cursor.session_id, result.readings, result.reply_id)
    if result.problems or result.added:
        report_outcome(home, "capture", "; ".join(result.problems))
    return result


def drain_inbox(home: Home, config: Config) -> None:
    """A nudge is removed only once it has been acted on, so a crash loses none."""
    waiting: dict[Path, _Waiting] = {}
    while paths := waiting_nudges(home):
        for path in paths:
            if path not in waiting:
                waiting[path] = _Waiting(_read_nudge(path), time.monotonic() + LAG_SECONDS)
        for path in _take_all(home, config, {path: waiting[path] for path in paths}):
            path.unlink(missing_ok=True)
            del waiting[path]
        if waiting:
            time.sleep(_POLL_SECONDS)


def _take_all(home: Home, config: Config, waiting: dict[Path, _Waiting]) -> list[Path]:
    """The nudges that are finished with."""
    alike: dict[tuple[str, str | None], list[Path]] = {}
    for path, entry in waiting.items():
        alike.setdefault((entry.nudge.session_id, entry.nudge.transcript), []).append(path)
    finished = []
    for paths in alike.values():
        if _take_alike(home, config, [waiting[path] for path in paths]):
            finished += paths
    return finished


def _take_alike(home: Home, config: Config, entries: list[_Waiting]) -> bool:
    """The nudges of one transcript are taken together, and the end of its session outranks the rest."""
    events = {entry.nudge.event for entry in entries}
    try:
        finished = _take(home, config, max(entries, key=lambda entry: (entry.nudge.event == "end", entry.deadline)))
    except Exception as error:
        # If it stayed, it would fail again ahead of every later nudge. The sweep tries once more instead.
        report_outcome(home, "capture", describe(error))  # on a full disk this fails too, and the nudge does stay
        request_maintenance(home)
        return True
    if finished and events & {"start", "end"}:
        request_maintenance(home)
    return finished


def _take(home: Home, config: Config, entry: _Waiting) -> bool:
    nudge, transcript = entry.nudge, Path(entry.nudge.transcript or os.devnull)
    out_of_time = time.monotonic() >= entry.deadline or not nudge.transcript
    size = transcript.stat().st_size if os.path.isfile(transcript) else 0
    if size == entry.size and not out_of_time:
        return False
    entry.size = size

    result = refresh_session(home, config, transcript)
    unfinished = any(cursor.open for cursor in result.transcripts.values())
    if nudge.event == "stop":
        if out_of_time and nudge.transcript and not (result.transcripts or result.problems):
            fault = "is in no format that this version reads" if size else "is missing or empty"
            report_outcome(home, "capture", f"a turn ended, but its transcript {nudge.transcript} {fault}")
        arrived = result.readings if config.analytics is False else result.added[Reading]
        return out_of_time or (bool(arrived) and not unfinished)
    if nudge.event == "end":
        if unfinished and not out_of_time:
            return False
        if unfinished:
            refresh_session(home, config, transcript, CatchUpMode.SESSION_END)
        drop_session(home, nudge.session_id)
    return True


def _read_nudge(path: Path) -> Nudge:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Nudge)
    except (OSError, ValueError):
        return Nudge("unreadable")  # the sweep finds whatever it was about
